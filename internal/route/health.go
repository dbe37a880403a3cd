package route

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// A Checkup is an entry after its provider was asked about it.
type Checkup struct {
	Entry
	// Unchecked says why the model could be neither found nor ruled out.
	Unchecked string `json:"unchecked,omitempty"`
}

// Health asks each provider in the table, once, whether it takes the key and has the models. It spends no tokens.
func (t Table) Health(ctx context.Context) ([]Checkup, error) {
	entries, err := t.Entries(ctx)
	checkups, byProvider := make([]Checkup, len(entries)), map[string][]*Checkup{}
	for i, entry := range entries {
		checkups[i].Entry = entry
		if len(t.router.opts.Settings.PerModel[entry.Model].Launch) > 0 {
			checkups[i].Unchecked = "belay starts its server at first use"
		} else if provider, _, _ := strings.Cut(entry.Model, "/"); provider != "" {
			byProvider[provider] = append(byProvider[provider], &checkups[i])
		}
	}
	var asking errgroup.Group
	for name, its := range byProvider {
		asking.Go(func() error { return t.router.examine(ctx, name, its) })
	}
	return checkups, errors.Join(err, asking.Wait())
}

func (r *Router) examine(ctx context.Context, providerName string, checkups []*Checkup) error {
	p, err := r.provider(providerName)
	if err != nil {
		return err
	}
	var listed []listing
	err = errors.New("it is the offline stand-in, and does no work")
	if p.name != Echo {
		p = p.running(ctx)
		if err = p.checkKey(ctx); err == nil {
			listed, err = p.list(ctx)
		}
	}
	for _, c := range checkups {
		_, id, _ := strings.Cut(c.Model, "/")
		offered := slices.ContainsFunc(listed, func(m listing) bool {
			return slices.Contains([]string{id, id + ":latest", "models/" + id}, m.ID) || strings.HasPrefix(m.ID, id+"-20")
		})
		switch {
		case errors.Is(err, ErrKeyRefused) || errors.Is(err, ErrUnreachable):
			c.Problem = err.Error()
		case err != nil:
			c.Unchecked = err.Error()
		case offered:
		case p.name == "azure" || p.name == "llamacpp" || len(listed) == 0:
			c.Unchecked = "this server may answer to names that it does not list"
		default:
			c.Problem = fmt.Sprintf("%s does not list %s; it has, for one, %s", p.where(), id, listed[0].ID)
		}
	}
	return nil
}

// Presets describes the models that fill the tiers of each ready provider, without the network.
func (r *Router) Presets() (entries []Entry) {
	for _, p := range presets {
		for i, id := range []string{p.small, p.medium, p.large} {
			if id != "" && p.hosted() {
				info, _ := r.describe(target{&provider{preset: p}, id})
				entries = append(entries, Entry{
					Name: builtinTiers()[i+1], Model: info.Name(), Handles: []Complexity{Low, High, Critical}[i], Window: info.Window, Price: info.Price,
				})
			}
		}
	}
	return entries
}

// Offered lists the models to choose among: those in the table, and the presets of each provider that has a key.
func (t Table) Offered(ctx context.Context) (offered []Entry, _ error) {
	entries, err := t.Entries(ctx)
	for _, entry := range t.router.Presets() {
		if provider, _, _ := strings.Cut(entry.Model, "/"); t.router.hasKey(provider) {
			entries = append(entries, entry)
		}
	}
	for _, entry := range entries {
		if entry.Problem == "" && !slices.ContainsFunc(offered, func(other Entry) bool { return other.Model == entry.Model }) {
			offered = append(offered, entry)
		}
	}
	return offered, err
}
