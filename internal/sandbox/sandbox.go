// Package sandbox confines project and model-written code.
//
// belay re-executes itself once as a helper. For each policy the helper keeps
// a view: one confined thread from which commands are forked. A command thus
// costs a fork, and a change of policy disturbs no running job. What the
// kernel cannot protect, a guard checks after each command and restores.
package sandbox

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"

	"belay/internal/config"
	"belay/internal/disk"
	"belay/internal/event"
	"belay/internal/proc"
)

// A Backend is a way of confining commands.
type Backend string

// The back ends.
const (
	Namespaces Backend = "namespaces"
	Landlock   Backend = "landlock"
	Seatbelt   Backend = "seatbelt"
)

// mostViews bounds the threads that a fan-out's steps, each with paths of its own, leave behind.
const mostViews = 32

// errUnavailable is the error of a system that has no sandbox to offer.
var errUnavailable = errors.New("no sandbox is to be had")

// Options describe a [Sandbox]. Paths are absolute.
type Options struct {
	config.Sandbox
	// Roots are the workspace and the folders added to it, links resolved.
	Roots []string
	// Home is belay's own, which is hidden. Store is the project's folder for
	// build caches and for what the guard sets aside.
	Home, Store string
	// Stores is the pattern of every project's Store, for pruning.
	Stores string
	// Environ is the user's environment, credentials included.
	Environ proc.Env
	// Locked, if set, returns more paths in the workspace that the next command may not change.
	Locked func() []string
	// Denied, if set, returns in order the paths that the next command may not read.
	Denied func() []string
	// Approve is asked, while a connection waits, about a host that the settings
	// do not name. Its error is the reason for refusing.
	Approve func(ctx context.Context, host Host) error
	Notify  event.Sink
	// Authorities returns those that vouch for the user's own proxy, or nil for the system's.
	Authorities func() (*x509.CertPool, error)
	// Resolve and Dial are the proxy's way out. Nil means the system's.
	Resolve func(ctx context.Context, network, name string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)
}

// A Sandbox runs the commands of one workspace. It is safe for concurrent use.
type Sandbox struct {
	options Options
	proxy   *proxy
	prepare func() error
	// warnOfDenied tells the user of a rule that the back end cannot enforce.
	warnOfDenied sync.Once

	mu     sync.Mutex
	grants config.Sandbox
	locked []string
	denied []string
	guard  *guard
	helper *helper
	closed bool
	// release ends the hold on the store.
	release func() error
}

// New returns a sandbox that sets itself up when it is first needed.
func New(options Options) (*Sandbox, error) {
	if i := slices.IndexFunc(options.Ports, func(port int) bool { return port < 1 || port > 65535 }); i >= 0 {
		return nil, fmt.Errorf("sandbox.ports: %d is not a port; use 1 to 65535", options.Ports[i])
	}
	s := &Sandbox{options: options, grants: options.Sandbox, proxy: newProxy(options)}
	s.prepare = sync.OnceValue(s.setUp)
	return s, nil
}

// Ready sets the sandbox up, or waits until that is done. Call it in the
// background to have it ready for the first command.
func (s *Sandbox) Ready() error { return s.prepare() }

func (s *Sandbox) setUp() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return proc.ErrClosed
	}
	if err := os.MkdirAll(s.options.Store, disk.DirMode); err != nil {
		return fmt.Errorf("%w: %w", errUnavailable, err)
	}
	s.options.Store = disk.Canonical(s.options.Store)
	s.release = holdStore(s.options)
	go pruneStores(s.options.Stores)
	go measureCaches(s.options.Store)
	s.guard = newGuard(s.options)
	candidates := backends()
	if forced := s.options.Backend; forced != "" && forced != "auto" {
		candidates = []Backend{Backend(forced)}
	}
	failure := errUnavailable
	for _, backend := range candidates {
		err := s.open(backend)
		if err == nil {
			return nil
		}
		failure = fmt.Errorf("%w; %s: %w", failure, backend, err)
	}
	return failure
}

// open starts a helper and proves it by building the usual view.
func (s *Sandbox) open(backend Backend) error {
	if !slices.Contains(backends(), backend) {
		return errors.New("this system does not have it")
	}
	h, err := startHelper(backend, s.options, s.proxy)
	if err != nil {
		return err
	}
	s.guard.enforcedBy(backend)
	if _, err := s.view(h, scope{}); err != nil {
		h.close()
		return err
	}
	s.helper = h
	if backend == Namespaces {
		go h.forwardServers(s.guard, s.options.Notify)
	}
	return nil
}

// Runner returns a runner whose commands can write to the workspace, or else only
// to those of the absolute paths in it that exist. Its processes are of type [*Process].
func (s *Sandbox) Runner(writable bool, but ...string) proc.Runner {
	return runner{s, scope{!writable, strings.Join(slices.Sorted(slices.Values(but)), "\x00")}}
}

type runner struct {
	sandbox *Sandbox
	scope   scope
}

func (r runner) Start(ctx context.Context, spec proc.Spec) (proc.Process, error) {
	if err := r.sandbox.Ready(); err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return r.sandbox.start(ctx, spec, r.scope)
}

func (s *Sandbox) start(ctx context.Context, spec proc.Spec, scope scope) (proc.Process, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, proc.ErrClosed
	}
	if s.helper.isGone() {
		s.helper.close()
		if err := s.open(s.helper.backend); err != nil {
			return nil, fmt.Errorf("restart the sandbox: %w", err)
		}
	}
	p := &Process{sandbox: s, spec: spec, restored: s.guard.begin(), refusals: s.proxy.begin()}
	var err error
	if p.view, err = s.view(s.helper, scope); err == nil {
		err = p.start(ctx)
	}
	if err != nil {
		s.guard.abandon()
		return nil, err
	}
	return p, nil
}

// view returns the view for a policy. It builds another when a path that the
// old one covers was replaced from outside, which takes the cover off.
func (s *Sandbox) view(h *helper, scope scope) (*view, error) {
	follow := func(paths *[]string, current func() []string) {
		if current == nil {
			return
		}
		if now := current(); !slices.Equal(now, *paths) {
			*paths = now
			h.retireViews()
		}
	}
	follow(&s.locked, s.options.Locked)
	follow(&s.denied, s.options.Denied)
	if v := h.views[scope]; v != nil && v.isCurrent() {
		return v, nil
	}
	if len(h.views) >= mostViews {
		h.retireViews()
	}
	v := s.plan(h, scope)
	if err := h.build(v); err != nil {
		return nil, err
	}
	return v, nil
}

// Grant widens the sandbox for the commands that start from now on. It takes
// the paths, ports and sockets of more.
func (s *Sandbox) Grant(more config.Sandbox) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.grants.Write = slices.Concat(s.grants.Write, more.Write)
	s.grants.Read = slices.Concat(s.grants.Read, more.Read)
	s.grants.Ports = slices.Concat(s.grants.Ports, more.Ports)
	s.grants.Sockets = slices.Concat(s.grants.Sockets, more.Sockets)
	if s.helper != nil {
		s.helper.retireViews()
	}
}

// Close ends every process in the sandbox, and checks what they left.
func (s *Sandbox) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	s.proxy.close()
	if s.helper != nil {
		s.helper.close()
		s.guard.check()
	}
	if s.release != nil {
		return s.release()
	}
	return nil
}
