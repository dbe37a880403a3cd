package route

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"belay/internal/config"
	"belay/internal/model"
)

// A Table is the tiers and the roles as one session sees them.
type Table struct {
	router *Router
	// main is the model that the user named, if any. It fills every tier that they did not.
	main string
	// session is the tier or role that the session runs on, if it does not run on main.
	session string
}

// Table returns the table of a session that runs on m, or on the default model if m is not the router's.
func (r *Router) Table(m model.Model) Table {
	if c, ok := m.(*chain); ok {
		return Table{r, c.table.main, c.table.session}
	}
	return r.tableOn("")
}

func (r *Router) tableOn(name string) Table {
	name = cmp.Or(strings.TrimSpace(name), r.session, r.opts.Settings.Model)
	t := Table{router: r, main: r.opts.Settings.Model, session: name}
	if !r.IsTier(name) {
		t.main, _ = cutFailures(name)
	}
	return t
}

// IsAuto reports whether the session has each of its tasks routed.
func (t Table) IsAuto() bool { return t.session == Auto }

// A seat is a target, and how hard it is to think when the caller does not say.
type seat struct {
	target
	effort string
}

// resolve is the one place where a name becomes a target.
func (t Table) resolve(ctx context.Context, name string) (seat, error) {
	r := t.router
	if err := r.valid(); err != nil {
		return seat{}, err
	}
	name, failures := cutFailures(strings.TrimSpace(name))
	switch name = cmp.Or(name, sessionName); {
	case failures > 0:
		return t.escalate(ctx, name, failures)
	case name == sessionName && t.session != "":
		return Table{router: r, main: t.main}.resolve(ctx, t.session)
	case name == sessionName:
		main, err := t.mainTarget(ctx)
		return seat{target: main}, err
	case isReserved(name):
		return t.resolve(ctx, r.standsFor(name))
	case slices.Contains(r.tierNames(), name):
		return t.resolveTier(ctx, name)
	}
	found, err := r.locate(ctx, name)
	return seat{target: found}, err
}

func (t Table) mainTarget(ctx context.Context) (target, error) {
	r := t.router
	if chain := r.opts.Settings.Fallback.Chain; t.main == "" && r.Chosen() == "" && len(chain) > 0 && chain[0].Provider != "" && chain[0].Provider != Echo {
		return r.at(chain[0].Provider, chain[0].Model)
	}
	return r.locate(ctx, t.main)
}

// tier lays the settings over what is built in, and those for the main model's provider over both.
func (t Table) tier(ctx context.Context, name string) config.Tier {
	s := t.router.opts.Settings
	tier := overlay(builtin().Tiers[name], s.Tiers[name])
	if len(s.ProviderTiers) > 0 {
		if main, _ := t.mainTarget(ctx); main.provider != nil {
			tier = overlay(tier, s.ProviderTiers[main.provider.name][name])
		}
	}
	return tier
}

func (t Table) resolveTier(ctx context.Context, name string) (seat, error) {
	tier := t.tier(ctx, name)
	if named := cmp.Or(tier.Model, map[string]string{"tiny": "small", "huge": "large"}[name]); named != "" {
		found, err := t.resolve(ctx, named)
		return seat{found.target, tier.ThinkingLevel}, err
	}
	main, err := t.mainTarget(ctx)
	if p := main.provider; err == nil && t.main == "" && p.serves(p.url, p.baseURL) {
		main.model = cmp.Or(map[string]string{"small": p.small, "large": p.large}[name], main.model)
	}
	return seat{main, tier.ThinkingLevel}, err
}

// Model is [Router.Model] with this session's tiers. It also returns the name's thinking level, or "".
func (t Table) Model(ctx context.Context, name string) (_ model.Model, effort string, _ error) {
	r := t.router
	head, err := t.resolve(ctx, name)
	if err != nil {
		return nil, "", err
	}
	first, err := r.member(ctx, head.target)
	if err != nil {
		return nil, "", err
	}
	backups, err := t.backups(ctx, head.target)
	if err != nil {
		return nil, "", err
	}
	return &chain{
		table: t, effort: head.effort, policy: newPolicy(r.opts.Settings.Fallback),
		targets: append([]target{head.target}, backups...), head: first, current: first,
	}, head.effort, nil
}

// backups returns the fallback chain without the entries that head stands for.
func (t Table) backups(ctx context.Context, head target) ([]target, error) {
	var targets []target
	for i, link := range t.router.opts.Settings.Fallback.Chain {
		backup, err := t.resolveLink(ctx, link)
		if err != nil {
			return nil, setupErrorf("entry %d of fallback.chain: %v", i+1, err)
		}
		isHead := backup.provider.name == head.provider.name && (link.Model == "" || backup.model == head.model)
		if !isHead && !slices.Contains(targets, backup) {
			targets = append(targets, backup)
		}
	}
	return targets, nil
}

func (t Table) resolveLink(ctx context.Context, link config.Link) (target, error) {
	if link.Provider != "" {
		return t.router.at(link.Provider, link.Model)
	}
	found, err := t.resolve(ctx, link.Model)
	return found.target, err
}

// Rubric tells a model that hands out work which tier suits what.
func (t Table) Rubric(ctx context.Context) string {
	rubric := `A step's or a child's "model" may be a tier:`
	for _, name := range t.router.tierNames() {
		if found, err := t.resolve(ctx, name); err == nil {
			rubric += fmt.Sprintf("\n%s (%s): %s", name, found.target, t.tier(ctx, name).Instructions)
		}
	}
	return rubric + "\n" + `In a repeat, "executor+{index}" moves to a stronger model as rounds fail.`
}
