package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/event"
	"belay/internal/proc"
)

const (
	// startTimeout leaves room for a package runner to download the server.
	startTimeout = 30 * time.Second
	// farewell is how long a server has to end by itself.
	farewell = 300 * time.Millisecond
)

// A link is one attempt at a connection, and its life.
type link struct {
	// life ends the connection and any process; gone is closed after both.
	life context.Context
	end  context.CancelCauseFunc
	gone chan struct{}
	// settled is closed once session or failure is set.
	settled chan struct{}
	session *sdk.ClientSession
	failure error
	// exited is closed when the process has ended. It is nil without one.
	exited chan struct{}
	// asking counts the requests under way, and abandoned is set once belay gave one up.
	asking    atomic.Int32
	abandoned atomic.Bool
}

// newLink connects once the previous link, if any, has let go of its ports and locks.
func (s *Server) newLink(previous *link) *link {
	l := &link{gone: make(chan struct{}), settled: make(chan struct{})}
	l.life, l.end = context.WithCancelCause(context.Background())
	go func() {
		defer close(l.gone)
		if previous != nil {
			<-previous.gone
		}
		if l.failure = s.connect(l); l.failure != nil {
			l.end(l.failure)
			if s.watched.Swap(false) && !errors.Is(context.Cause(l.life), proc.ErrClosed) {
				s.options.Notify(event.Warnf("%v", s.unavailable(l.failure)))
			}
		}
		close(l.settled)
		if l.session != nil {
			go func() { _ = l.session.Wait(); l.end(errLost) }()
			<-l.life.Done()
			go l.session.Close()
		}
		if l.exited != nil {
			<-l.exited
		}
	}()
	return l
}

// hold keeps the link for one request. Nothing tells whether a process heeded a
// cancel, so one with abandoned work is stopped when it has no other.
func (l *link) hold() (release func()) {
	l.asking.Add(1)
	return func() {
		if l.asking.Add(-1) == 0 && l.abandoned.Load() {
			l.end(reason("it was stopped after a call that it did not answer"))
		}
	}
}

func (l *link) isOver() bool { return l.life.Err() != nil }

func (l *link) close() {
	select {
	case <-l.settled:
		if !l.isOver() {
			l.takeLeave()
		}
	default:
	}
	l.end(proc.ErrClosed)
	<-l.gone
}

// takeLeave ends the session as the protocol asks, for as long as that is quick.
func (l *link) takeLeave() {
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	_, _ = within(ctx, func() (struct{}, error) { return struct{}{}, l.session.Close() })
}

func (s *Server) connect(l *link) error {
	d, err := s.prepare()
	if err != nil {
		return err
	}
	// The SSE transport keeps the context that it connects with, so a deadline would cut it off later.
	late := time.AfterFunc(startTimeout, func() { l.end(reason("it was not ready within " + startTimeout.String())) })
	defer late.Stop()
	var transport sdk.Transport
	switch TransportOf(d.MCPServer) {
	case Stdio:
		if transport, err = s.launch(l, d); err != nil {
			return fmt.Errorf("its command did not start: %w", err)
		}
	case HTTP:
		transport = &sdk.StreamableClientTransport{Endpoint: d.URL, HTTPClient: s.httpClient(d)}
	case SSE:
		transport = &sdk.SSEClientTransport{Endpoint: d.URL, HTTPClient: s.httpClient(d)}
	}
	if l.session, err = s.client().Connect(l.life, transport, nil); err != nil {
		return l.explain("the handshake", err)
	}
	s.listing.Lock()
	defer s.listing.Unlock()
	if err := s.list(l.life, l.session); err != nil {
		return l.explain("listing its tools", err)
	}
	return nil
}

// prepare returns the definition as it is used, with its credentials known to the masker.
func (s *Server) prepare() (Definition, error) {
	if s.Admit != nil {
		if err := s.Admit(); err != nil {
			return Definition{}, err
		}
	}
	d, err := s.resolved()
	s.options.Masker.AddEnv(entries(d.Env).With(entries(d.Headers)...).With("URL=" + d.URL))
	s.options.Masker.Add(d.OAuth.ClientSecret)
	if err != nil || d.URL == "" {
		return d, err
	}
	if d.transport, err = s.options.Transport(); err != nil {
		return d, err
	}
	// The SDK keeps OAuth discovery away from private addresses only on a transport with no dialer of its own.
	d.transport.DialContext = nil
	return d, nil
}

func (l *link) explain(phase string, err error) error {
	if login, ok := errors.AsType[*LoginError](err); ok {
		return login
	}
	return fmt.Errorf("%s failed: %s", phase, cause(cmp.Or(context.Cause(l.life), err)))
}

func (s *Server) client() *sdk.Client {
	options := &sdk.ClientOptions{
		ToolListChangedHandler:   func(context.Context, *sdk.ToolListChangedRequest) { s.stale.Store(true) },
		PromptListChangedHandler: func(context.Context, *sdk.PromptListChangedRequest) { s.stale.Store(true) },
	}
	if s.options.Ask != nil {
		options.ElicitationHandler = s.elicit
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "belay", Version: cmp.Or(s.options.Version, "devel")}, options)
	for _, root := range s.options.Roots {
		uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(root), "/")}
		client.AddRoots(&sdk.Root{URI: uri.String(), Name: filepath.Base(root)}) //nolint:staticcheck // file servers still ask for roots
	}
	return client
}

// within returns when do does or ctx ends. The SDK heeds no context while it
// writes to a server that has stopped reading.
func within[T any](ctx context.Context, do func() (T, error)) (zero T, _ error) {
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		value, err := do()
		done <- outcome{value, err}
	}()
	select {
	case o := <-done:
		return o.value, o.err
	case <-ctx.Done():
		return zero, context.Cause(ctx)
	}
}
