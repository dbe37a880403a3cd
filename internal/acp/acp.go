// Package acp lets an editor drive belay over the Agent Client Protocol, version 1.
// It is a client of the sessions' events, like the terminal interface.
package acp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"belay/internal/app"
	"belay/internal/route"
	"belay/internal/session"
)

// A server is one connection to an editor.
type server struct {
	host    app.Host
	options app.Options
	out     io.Writer
	// editor waits for the connection, which takes requests before its constructor returns.
	editor func() *sdk.AgentSideConnection

	mu      sync.Mutex
	offers  sdk.ClientCapabilities
	threads map[sdk.SessionId]*thread
	// unannounced are the new threads whose id the editor has yet to be sent.
	unannounced map[sdk.SessionId]*thread
}

// Serve answers the editor until in or ctx ends, and then closes its sessions.
func Serve(ctx context.Context, host app.Host, options app.Options, in io.Reader, out io.Writer) (err error) {
	options.Interactive = true
	s := &server{host: host, options: options, out: out, threads: map[sdk.SessionId]*thread{}, unannounced: map[sdk.SessionId]*thread{}}
	s.editor = sync.OnceValue(func() *sdk.AgentSideConnection { return sdk.NewAgentSideConnection(s, s, in) })
	select {
	case <-s.editor().Done():
	case <-ctx.Done():
	}
	s.mu.Lock()
	threads := s.threads
	s.threads = nil
	s.mu.Unlock()
	for _, t := range threads {
		err = errors.Join(err, t.close())
	}
	return err
}

// Write sends one message. An editor drops the updates of a session that it does
// not know, so a new thread speaks only after the response that names it.
func (s *server) Write(message []byte) (int, error) {
	n, err := s.out.Write(message)
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, t := range s.unannounced {
		if bytes.Contains(message, []byte(id)) {
			delete(s.unannounced, id)
			go t.feed.release()
		}
	}
	return n, err
}

func (s *server) Initialize(_ context.Context, request sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.offers = request.ClientCapabilities
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "belay", Version: s.host.Version},
		AuthMethods: []sdk.AuthMethod{{Agent: &sdk.AuthMethodAgent{
			Id: "login", Name: "Use belay's own login", Description: new("Run `belay login` in a terminal, or set a provider's key in the environment."),
		}}},
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			McpCapabilities:    sdk.McpCapabilities{Http: true, Sse: true},
			PromptCapabilities: sdk.PromptCapabilities{Image: true, EmbeddedContext: true},
			SessionCapabilities: sdk.SessionCapabilities{
				AdditionalDirectories: &sdk.SessionAdditionalDirectoriesCapabilities{},
				List:                  &sdk.SessionListCapabilities{}, Resume: &sdk.SessionResumeCapabilities{},
				Close: &sdk.SessionCloseCapabilities{}, Delete: &sdk.SessionDeleteCapabilities{},
			},
		},
	}, nil
}

// Authenticate only checks that the user has set a model up. No key passes through the editor.
func (s *server) Authenticate(ctx context.Context, _ sdk.AuthenticateRequest) (sdk.AuthenticateResponse, error) {
	p, err := app.Open(s.host, s.options)
	if err == nil {
		defer p.Close()
		_, err = p.Router.Model(ctx, "")
	}
	return sdk.AuthenticateResponse{}, refusal(err)
}

func (s *server) Logout(context.Context, sdk.LogoutRequest) (sdk.LogoutResponse, error) {
	return sdk.LogoutResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodLogout)
}

// Cancel has nothing to do: the connection ends the context of the session's prompt.
func (s *server) Cancel(context.Context, sdk.CancelNotification) error { return nil }

// The protocol's error codes.
const (
	codeLoginNeeded = -32000
	codeNotFound    = -32002
	codeInvalid     = -32602
	codeFailed      = -32603
)

// refusal puts an error's own words where editors show them.
func refusal(err error) error {
	if err == nil {
		return nil
	}
	code := codeFailed
	switch {
	case errors.As(err, new(*route.SetupError)):
		code = codeLoginNeeded
	case errors.Is(err, session.ErrNotFound):
		code = codeNotFound
	case errors.As(err, new(app.UsageError)):
		code = codeInvalid
	}
	return sdk.NewRequestError(code, err.Error(), nil)
}
