// Package route turns a model's name into a chain of models that is ready to
// answer: it finds the provider and its key, and adds prices, retries, repairs
// and fallback.
package route

import (
	"context"
	"fmt"
	"net"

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
	// Dial opens every connection. Nil means the system's network.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// A Router finds models by name. It is safe for concurrent use.
type Router struct{ opts Options }

// New returns a Router. It does no I/O.
func New(opts Options) *Router { return &Router{opts} }

// Model returns the chain that answers to a name: "" for the default, a tier
// (small, medium or large), MODEL or PROVIDER/MODEL.
func (r *Router) Model(ctx context.Context, name string) (model.Model, error) {
	return nil, &SetupError{Unconfigured: true, Text: fmt.Sprintf("no provider serves %q", name)}
}

// Keys returns every key that the router knows, so that they can be masked.
func (r *Router) Keys() []string { return nil }

// A SetupError says that the settings lead to no model, and how to mend them.
type SetupError struct {
	Text string
	// Unconfigured is set when nothing was chosen and nothing was found.
	Unconfigured bool
}

func (e *SetupError) Error() string { return e.Text }
