package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"belay/internal/app"
	"belay/internal/config"
	"belay/internal/session"
)

// A place is where the editor wants a session to work.
type place struct {
	dir     string
	added   []string
	servers []sdk.McpServer
}

func (s *server) NewSession(ctx context.Context, request sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	t, err := s.open(ctx, "", place{request.Cwd, request.AdditionalDirectories, request.McpServers})
	if err != nil {
		return sdk.NewSessionResponse{}, refusal(err)
	}
	s.mu.Lock()
	s.unannounced[t.feed.id] = t
	s.mu.Unlock()
	return sdk.NewSessionResponse{SessionId: t.feed.id, Modes: t.modes(), ConfigOptions: t.configOptions(ctx)}, nil
}

func (s *server) LoadSession(ctx context.Context, request sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	t, err := s.reopen(ctx, request.SessionId, place{request.Cwd, request.AdditionalDirectories, request.McpServers})
	if err != nil {
		return sdk.LoadSessionResponse{}, refusal(err)
	}
	t.feed.replay(t.agent.Session)
	t.feed.release()
	return sdk.LoadSessionResponse{Modes: t.modes(), ConfigOptions: t.configOptions(ctx)}, nil
}

func (s *server) ResumeSession(ctx context.Context, request sdk.ResumeSessionRequest) (sdk.ResumeSessionResponse, error) {
	t, err := s.reopen(ctx, request.SessionId, place{request.Cwd, request.AdditionalDirectories, request.McpServers})
	if err != nil {
		return sdk.ResumeSessionResponse{}, refusal(err)
	}
	t.feed.release()
	return sdk.ResumeSessionResponse{Modes: t.modes(), ConfigOptions: t.configOptions(ctx)}, nil
}

func (s *server) CloseSession(_ context.Context, request sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	return sdk.CloseSessionResponse{}, refusal(s.close(request.SessionId))
}

// DeleteSession takes a session that is gone already for deleted, as the protocol asks.
func (s *server) DeleteSession(_ context.Context, request sdk.DeleteSessionRequest) (response sdk.DeleteSessionResponse, _ error) {
	if err := s.close(request.SessionId); err != nil {
		return response, refusal(err)
	}
	p, err := app.Locate(s.host, s.options)
	if err != nil {
		return response, refusal(err)
	}
	defer p.Close()
	found, err := find(p.AllSessions(), request.SessionId)
	if err == nil {
		_, err = p.DeleteSession(found.ID)
	} else if errors.Is(err, session.ErrNotFound) {
		err = nil
	}
	return response, refusal(err)
}

func (s *server) ListSessions(_ context.Context, request sdk.ListSessionsRequest) (sdk.ListSessionsResponse, error) {
	page, err := s.list(*cmp.Or(request.Cwd, new("")), *cmp.Or(request.Cursor, new("0")))
	return page, refusal(err)
}

// list gives the sessions of dir's workspace, or all.
func (s *server) list(dir, cursor string) (page sdk.ListSessionsResponse, _ error) {
	const pageSize = 100
	first, err := strconv.Atoi(cursor)
	if err != nil || first < 0 {
		return page, app.Usagef("the cursor %.40q is not one that belay gave", cursor)
	}
	p, err := s.project(app.Locate, place{dir: cmp.Or(dir, s.host.Dir)})
	if err != nil {
		return page, err
	}
	defer p.Close()
	stores := session.Stores{p.Sessions()}
	if dir == "" {
		stores = p.AllSessions()
	}
	listed, next, err := stores.Page(first, pageSize)
	for _, found := range listed {
		page.Sessions = append(page.Sessions, sdk.SessionInfo{
			SessionId: sdk.SessionId(found.ID), Cwd: cmp.Or(dir, found.Workspace), Title: &found.Title, UpdatedAt: new(found.Updated.Format(time.RFC3339)),
		})
	}
	if next > 0 {
		page.NextCursor = new(strconv.Itoa(next))
	}
	return page, err
}

// find takes only a whole id, not the short forms that people type.
func find(stores session.Stores, id sdk.SessionId) (session.Summary, error) {
	found, err := stores.Find(string(id))
	if err == nil && found.ID != string(id) {
		err = fmt.Errorf("%w: %q", session.ErrNotFound, id)
	}
	return found, err
}

func (s *server) project(open func(app.Host, app.Options) (*app.Project, error), at place) (_ *app.Project, err error) {
	for _, dir := range append([]string{at.dir}, at.added...) {
		if !filepath.IsAbs(dir) {
			return nil, app.Usagef("the folder %q is not an absolute path", dir)
		}
	}
	host, options := s.host, s.options
	host.Dir, options.AddDirs = filepath.Clean(at.dir), slices.Concat(options.AddDirs, at.added)
	if options.EditorServers, err = serversOf(at.servers); err != nil {
		return nil, err
	}
	return open(host, options)
}

func serversOf(offered []sdk.McpServer) (map[string]config.MCPServer, error) {
	servers := map[string]config.MCPServer{}
	remote := func(transport, name, url string, headers []sdk.HttpHeader) {
		servers[name] = config.MCPServer{Type: transport, URL: url, Headers: map[string]string{}}
		for _, header := range headers {
			servers[name].Headers[header.Name] = header.Value
		}
	}
	for _, server := range offered {
		switch local := server.Stdio; {
		case server.Http != nil:
			remote("http", server.Http.Name, server.Http.Url, server.Http.Headers)
		case server.Sse != nil:
			remote("sse", server.Sse.Name, server.Sse.Url, server.Sse.Headers)
		case local != nil:
			servers[local.Name] = config.MCPServer{Command: local.Command, Args: local.Args, Env: map[string]string{}}
			for _, variable := range local.Env {
				servers[local.Name].Env[variable.Name] = variable.Value
			}
		default:
			return nil, app.Usagef("belay reaches MCP servers by stdio, http or sse only")
		}
	}
	return servers, nil
}

// reopen is open for a stored session, which may be open already.
func (s *server) reopen(ctx context.Context, id sdk.SessionId, at place) (*thread, error) {
	if id == "" {
		return nil, session.ErrNotFound
	}
	if err := s.close(id); err != nil {
		return nil, err
	}
	return s.open(ctx, id, at)
}

// open starts a thread on the session of that id, or on a new one for "".
func (s *server) open(ctx context.Context, id sdk.SessionId, at place) (*thread, error) {
	p, err := s.project(app.Open, at)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	offers := s.offers
	s.mu.Unlock()
	t, err := startThread(ctx, p, id, s.editor(), offers)
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	s.mu.Lock()
	connected := s.threads != nil
	if connected {
		s.threads[t.feed.id] = t
	}
	s.mu.Unlock()
	if !connected {
		return nil, errors.Join(io.ErrClosedPipe, t.close())
	}
	return t, nil
}

func (s *server) thread(id sdk.SessionId) (*thread, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.threads[id]; t != nil {
		return t, nil
	}
	return nil, fmt.Errorf("%w is open: %.40q; load it first", session.ErrNotFound, id)
}

// close ends a session's work and processes, if it is open.
func (s *server) close(id sdk.SessionId) error {
	s.mu.Lock()
	t := s.threads[id]
	delete(s.threads, id)
	s.mu.Unlock()
	if t == nil {
		return nil
	}
	return t.close()
}
