package tool

import (
	"context"
	"errors"
	"slices"
)

// A Source supplies tools that arrive late and may change, such as a server's.
type Source interface {
	// Tools returns those that it has now, without waiting.
	Tools() []Tool
	// Await returns once Tools is up to date, after a bounded time, or says why
	// it cannot be. Given a name, it waits only if that tool could be its own.
	Await(ctx context.Context, name string) error
}

// AddSource registers whatever tools source has at any time.
func (r *Registry) AddSource(source Source) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sources = append(r.sources, source)
}

// Await waits for the source of the named tool, or with "" for every source.
func (r *Registry) Await(ctx context.Context, name string) (err error) {
	r.mu.RLock()
	sources := slices.Clip(r.sources)
	r.mu.RUnlock()
	for _, source := range sources {
		err = errors.Join(err, source.Await(ctx, name))
	}
	return err
}

// AwaitSearch waits for the sources that a [Registry.Search] for query depends on.
func (r *Registry) AwaitSearch(ctx context.Context, query string) error {
	for _, name := range namesIn(query) {
		if err := r.Await(ctx, name); err != nil {
			return err
		}
		if _, known := r.Lookup(name); !known {
			return r.Await(ctx, "")
		}
	}
	return nil
}
