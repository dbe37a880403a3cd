package route

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"belay/internal/model"
)

// A Status describes a provider. It never holds the key.
type Status struct {
	Name    string `json:"name"`
	Wire    string `json:"wire"`
	BaseURL string `json:"baseUrl,omitempty"`
	// KeySource is the variable or file that the key comes from, if there is one.
	KeySource string `json:"keySource,omitempty"`
	// KeyPage is where a hosted provider issues keys.
	KeyPage string `json:"keyPage,omitempty"`
	Local   bool   `json:"local,omitempty"`
	// Launched is set for a model whose server belay starts, at an address that it then picks.
	Launched bool `json:"launched,omitempty"`
	// Problem says what keeps the provider from being used, if anything is known to.
	Problem string `json:"problem,omitempty"`
	// Models are those of a server that was found running, or that belay can launch.
	Models []string `json:"models,omitempty"`
}

// DescribeKey says in a few words where the key comes from.
func (s Status) DescribeKey() string {
	if s.KeySource == "" {
		return "no key"
	}
	return "key from " + s.KeySource
}

func (p *provider) status() Status {
	return Status{Name: p.name, Wire: p.wire, BaseURL: p.where(), KeySource: p.key.source, KeyPage: p.keyPage, Local: p.local()}
}

// Providers describes every provider, the ready ones first, without the network.
func (r *Router) Providers() []Status {
	var all []Status
	for _, name := range r.names() {
		ready, _ := findPreset(name)
		status := (&provider{preset: ready}).status()
		t, err := r.at(name, "")
		if t.provider != nil {
			status = t.provider.status()
			status.Models = r.launchable(t.provider)
		}
		if err != nil {
			status.Problem = err.Error()
		}
		all = append(all, status)
	}
	return all
}

// Identify says which provider and model a name leads to.
func (r *Router) Identify(ctx context.Context, name string) (provider Status, model string, err error) {
	t, err := r.resolve(ctx, name)
	if err != nil {
		return Status{}, "", err
	}
	t, err = r.complete(ctx, t)
	provider = t.provider.status()
	if r.launches(t) {
		provider.Launched, provider.BaseURL, provider.KeySource = true, "", ""
	}
	return provider, t.model, err
}

// Check asks the provider behind a name whether it is there and takes the key.
// It spends no tokens.
func (r *Router) Check(ctx context.Context, name string) error {
	t, err := r.resolve(ctx, name)
	if err != nil || t.provider.name == Echo {
		return err
	}
	return t.provider.running(ctx).checkKey(ctx)
}

// LocalServers returns the model servers that are running on their usual ports.
func (r *Router) LocalServers(ctx context.Context) ([]Status, error) {
	found, err := r.discover(ctx)
	var servers []Status
	for _, server := range found {
		status := server.provider.status()
		for _, m := range server.models {
			status.Models = append(status.Models, m.ID)
		}
		servers = append(servers, status)
	}
	return servers, err
}

// Models lists a provider's models: those that belay can launch or the catalogue
// has, or else the server's own. A window that is not known is 0.
func (r *Router) Models(ctx context.Context, providerName string) ([]model.Info, error) {
	p, err := r.provider(providerName)
	if err != nil {
		return nil, err
	}
	ids := r.launchable(p)
	for _, entry := range r.catalogue(p) {
		ids = append(ids, entry.ID)
	}
	if len(ids) == 0 && p.name != Echo {
		listed, err := p.running(ctx).list(ctx)
		if err != nil {
			return nil, err
		}
		for _, entry := range listed {
			ids = append(ids, entry.ID)
		}
	}
	if p.medium != "" && !slices.Contains(ids, p.medium) {
		ids = append(ids, p.medium)
	}
	infos := make([]model.Info, len(ids))
	for i, id := range ids {
		infos[i], _ = r.describe(target{p, id})
	}
	return infos, nil
}

// Choices lists the current model, then the others of its provider and of each
// that has a key. Beside an error it returns those that it could list.
func (r *Router) Choices(ctx context.Context, current model.Info) (_ []model.Info, err error) {
	providers := []string{current.Provider}
	for _, p := range r.Providers() {
		if (p.KeySource != "" || p.Models != nil) && p.Name != current.Provider {
			providers = append(providers, p.Name)
		}
	}
	choices := []model.Info{current}
	for _, provider := range providers {
		models, failure := r.Models(ctx, provider)
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("the models of %s are not listed: %w", provider, failure))
		}
		choices = append(choices, slices.DeleteFunc(models, func(m model.Info) bool { return m.Name() == current.Name() })...)
	}
	return choices, err
}
