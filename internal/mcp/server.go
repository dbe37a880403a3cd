package mcp

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"belay/internal/event"
	"belay/internal/proc"
)

// A Server is one server of a [Pool]. It outlives its connections: one that was
// lost is made again by the next request.
type Server struct {
	Definition
	options *Options
	prefix  string
	catalog atomic.Pointer[Catalog]
	// stale is set when the server says that its lists have changed.
	stale atomic.Bool
	// watched is set when the user is to be told of a failure to start.
	watched atomic.Bool
	listing sync.Mutex
	stderr  tail

	mu     sync.Mutex
	link   *link
	closed bool
}

// Start begins to connect, unless that has been tried. It does not wait: a failure
// goes to [Options.Notify].
func (s *Server) Start() {
	s.watched.Store(true)
	s.currentLink(false)
}

// currentLink returns nil once the server is closed.
func (s *Server) currentLink(renew bool) *link {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	if s.link == nil || renew && s.link.isOver() {
		s.link = s.newLink(s.link)
	}
	return s.link
}

// Await starts the server if need be, and returns once its [Catalog] is up to
// date or it is known to have failed. That takes at most startTimeout.
func (s *Server) Await(ctx context.Context) error { return s.await(ctx, false) }

// Reconnect is [Server.Await], with a new attempt if the last one failed or was lost.
func (s *Server) Reconnect(ctx context.Context) error { return s.await(ctx, true) }

func (s *Server) await(ctx context.Context, renew bool) error {
	l, err := s.ready(ctx, renew)
	if err != nil {
		return err
	}
	s.listing.Lock()
	defer s.listing.Unlock()
	if s.stale.Load() && !l.isOver() {
		ctx, cancel := context.WithTimeout(ctx, startTimeout)
		defer cancel()
		if err := s.list(ctx, l.session); err != nil {
			s.options.Notify(event.Warnf("MCP server %s changed its tools and did not list them: %s", s.Name, cause(err)))
		}
	}
	return nil
}

func (s *Server) ready(ctx context.Context, renew bool) (*link, error) {
	l := s.currentLink(renew)
	if l == nil {
		return nil, proc.ErrClosed
	}
	select {
	case <-l.settled:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if l.failure != nil {
		return nil, s.unavailable(l.failure)
	}
	return l, nil
}

func (s *Server) unavailable(reason error) error {
	return fmt.Errorf("MCP server %s is not available: %w", s.Name, reason)
}

// Catalog returns what the server last listed, or nil if it has not. It does not wait.
func (s *Server) Catalog() *Catalog { return s.catalog.Load() }

// Stderr returns the end of what the server's process wrote there, masked.
func (s *Server) Stderr() string { return s.options.Masker.Mask(s.stderr.String()) }

func (s *Server) close() {
	s.mu.Lock()
	s.closed = true
	l := s.link
	s.mu.Unlock()
	if l != nil {
		l.close()
	}
}
