// Package route turns a model's name into a chain of models that is ready to
// answer: it finds the provider and its key, and adds prices, retries, repairs
// and fallback.
package route

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"

	"charm.land/catwalk/pkg/catwalk"

	"belay/internal/config"
	"belay/internal/model"
	"belay/internal/proc"
)

// Options are all that a [Router] knows of the world.
type Options struct {
	Settings config.Models
	Env      proc.Env
	// Home is belay's home, where the saved keys are.
	Home string
	// Beneath is the model that the settings name where a flag has put a tier or a role in its place.
	Beneath string
	// Outcomes is the file of verified outcomes.
	Outcomes string
	// Dial opens every connection. Nil means the system's network.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Launch starts the server of a model that has a launch command, unless that is running, and returns when it is ready.
	Launch func(context.Context, Launch) (Launched, error)
}

// A Router finds models by name. It is safe for concurrent use, and the chains
// that it returns share its connections, its limits and what it has learned.
type Router struct {
	opts   Options
	client func() (*http.Client, error)
	valid  func() error
	// session is the tier or role that is the default, if one is. The settings' Model is never one.
	session string

	providers memo[*provider]
	members   memo[*member]
	// found holds, for each model's name, the local server that was discovered.
	found memo[*provider]
	saved memo[logins]
	// launched holds the server that was started for each model.
	launched memo[*provider]
	// offered holds the first model of each server that was asked for one.
	offered    memo[string]
	catalogues memo[[]catwalk.Model]
}

// New returns a Router. It does no I/O.
func New(opts Options) *Router {
	r := &Router{opts: opts, client: sync.OnceValues(opts.newClient)}
	r.valid = sync.OnceValue(r.validate)
	if name := &r.opts.Settings.Model; r.IsTier(*name) {
		r.session, *name = *name, ""
		if !r.IsTier(opts.Beneath) {
			*name = opts.Beneath
		}
	}
	return r
}

// Model returns the chain for a session that runs on a name: "" for the default,
// a tier, a role, MODEL or PROVIDER/MODEL. NAME+N is the one that takes over
// after N failures. Settings that lead nowhere give a [*SetupError].
func (r *Router) Model(ctx context.Context, name string) (model.Model, error) {
	m, _, err := r.tableOn(name).Model(ctx, "")
	return m, err
}

func (r *Router) resolve(ctx context.Context, name string) (target, error) {
	found, err := r.tableOn(name).resolve(ctx, "")
	return found.target, err
}

// A SetupError says that the settings lead to no model, and how to mend them.
type SetupError struct {
	Text string
	// Unconfigured is set when nothing was chosen and nothing was found.
	Unconfigured bool
}

func (e *SetupError) Error() string { return e.Text }

func setupErrorf(format string, args ...any) error {
	return &SetupError{Text: fmt.Sprintf(format, args...)}
}

// A memo remembers what was built for each key. A failure is not remembered.
type memo[V any] struct {
	mu     sync.Mutex
	values map[string]V
}

func (m *memo[V]) get(key string, build func() (V, error)) (V, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if value, ok := m.values[key]; ok {
		return value, nil
	}
	value, err := build()
	if err == nil {
		if m.values == nil {
			m.values = map[string]V{}
		}
		m.values[key] = value
	}
	return value, err
}

func (m *memo[V]) clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.values = nil
}
