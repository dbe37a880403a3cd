package app

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"path/filepath"
	"slices"
	"sync"

	"belay/internal/gate"
	"belay/internal/memory"
	"belay/internal/tool"
	"belay/internal/tool/efforts"
	"belay/internal/tool/recall"
	"belay/internal/tool/serve"
	"belay/internal/tool/skills"
)

// Offer returns what another agent of this user is given: the memories, the
// skills and the trail. With backend, a belay can keep its own memories here.
func (a *Agent) Offer(backend bool) serve.Offer {
	offer := a.offer(a.recallOptions())
	offer.Tools = append(offer.Tools, efforts.Tools(a.lentTrail())...)
	if backend {
		offer.Tools = append(offer.Tools, recall.Backend(a.Memory))
	}
	return offer
}

func (a *Agent) offer(memories recall.Options) serve.Offer {
	return serve.Offer{
		Version: a.Host.Version, Mask: a.Masker.Mask,
		Tools: slices.Concat(recall.Tools(memories), recall.TurnTools(memories.Store), skills.Tools(a.Skills)),
		Admit: func(ctx context.Context, name string, arguments json.RawMessage, effects tool.Effects) error {
			a.Masker.Poll()
			return a.Dispatcher.Authorize(ctx, gate.Request{Tool: name, Arguments: arguments, Effects: effects})
		},
	}
}

// ServedTokens returns the list of who may connect over HTTP.
func (p *Project) ServedTokens() serve.Tokens {
	return serve.Tokens{Path: filepath.Join(p.Home, "served", "tokens.json")}
}

// ServeUsers answers the holders of tokens until ctx ends. Each has memories of
// their own, in all three scopes, and sees none of this machine's. The trail
// is this user's private one, so they get it only with shareTrail.
func (a *Agent) ServeUsers(ctx context.Context, listener net.Listener, shareTrail bool, warn func(string)) error {
	var mu sync.Mutex
	var libraries []*memory.Library
	lent := a.lentTrail()
	err := serve.HTTP(ctx, listener, a.ServedTokens(), func(client serve.Client) serve.Offer {
		home := filepath.Join(a.Home, "served", "users", client.User)
		dir := filepath.Join(home, "projects", projectKey(client.Project))
		library := a.library(memory.Options{
			Personal: filepath.Join(home, "personal"), Project: filepath.Join(dir, "project"), Private: filepath.Join(dir, "private"), Warn: warn,
		})
		mu.Lock()
		defer mu.Unlock()
		libraries = append(libraries, library)
		offer := a.offer(recall.Options{Store: library})
		offer.Tools = append(offer.Tools, recall.Backend(library))
		if shareTrail {
			offer.Tools = append(offer.Tools, efforts.ForOthers(lent)...)
		}
		return offer
	})
	mu.Lock()
	defer mu.Unlock()
	for _, library := range libraries {
		err = errors.Join(err, library.Close())
	}
	return err
}
