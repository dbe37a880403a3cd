package route

import (
	"context"
	"slices"
	"sync"
)

// A sighting is a local server that offers models.
type sighting struct {
	provider *provider
	models   []listing
}

// discover looks for every kind of local server at each address that it may have.
func (r *Router) discover(ctx context.Context) ([]sighting, error) {
	var candidates []*provider
	for _, ready := range presets {
		if !ready.local() {
			continue
		}
		p, err := r.provider(ready.name)
		if err != nil {
			return nil, err
		}
		candidates = append(candidates, p.candidates()...)
	}
	return sight(ctx, candidates), context.Cause(ctx)
}

// candidates returns p at each of its usual ports, unless it was given an address.
func (p *provider) candidates() []*provider {
	if !p.guessed {
		return []*provider{p}
	}
	var all []*provider
	for _, port := range p.ports {
		moved := *p
		moved.url, _ = p.parseURL(loopback(port)) // the address is belay's own
		moved.guessed = false
		all = append(all, &moved)
	}
	return all
}

// running returns p at whichever of its usual ports answers.
func (p *provider) running(ctx context.Context) *provider {
	if candidates := p.candidates(); len(candidates) > 1 {
		if found := sight(ctx, candidates); len(found) > 0 {
			return found[0].provider
		}
	}
	return p
}

// sight asks the candidates for their models, all at once.
func sight(ctx context.Context, candidates []*provider) []sighting {
	ctx, cancel := context.WithTimeout(ctx, discoverTimeout)
	defer cancel()
	found := make([]sighting, len(candidates))
	var asking sync.WaitGroup
	for i, p := range candidates {
		asking.Go(func() {
			// Whatever listens there has not been chosen, so it is shown no key.
			stranger := *p
			stranger.key, stranger.headers = credential{}, nil
			models, _ := stranger.list(ctx)
			found[i] = sighting{p, models}
		})
	}
	asking.Wait()
	return slices.DeleteFunc(found, func(s sighting) bool { return len(s.models) == 0 })
}
