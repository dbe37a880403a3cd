package gate

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"belay/internal/config"
	"belay/internal/tool"
)

// A Mode is a way of working. Plan and review also bound what may run.
type Mode string

// The modes.
const (
	Default  Mode = "default"
	Coding   Mode = "coding"
	Security Mode = "security"
	Plan     Mode = "plan"
	Review   Mode = "review"
)

// Modes lists every mode.
func Modes() []Mode { return []Mode{Default, Coding, Security, Plan, Review} }

func (m Mode) ceiling() tool.Access {
	switch m {
	case Plan:
		return tool.Network
	case Review:
		return tool.Shell | tool.Network
	}
	return everything
}

// A Profile is the access that a session holds before any rule. Without one it
// holds none, and asks.
type Profile string

// The profiles.
const (
	ReadOnly  Profile = "readonly"
	Workspace Profile = "workspace"
	Full      Profile = "full"
)

// Profiles lists every profile.
func Profiles() []Profile { return []Profile{ReadOnly, Workspace, Full} }

func (p Profile) access() tool.Access {
	switch p {
	case Workspace:
		return tool.Write | tool.Shell
	case Full:
		return everything
	}
	return 0
}

// pick returns the choice that name spells, in any letter case.
func pick[T ~string](what string, name T, choices []T) (T, error) {
	var names []string
	for _, choice := range choices {
		if strings.EqualFold(strings.TrimSpace(string(name)), string(choice)) {
			return choice, nil
		}
		names = append(names, string(choice))
	}
	return "", fmt.Errorf("there is no %s %q; use one of %s", what, name, strings.Join(names, ", "))
}

// Mode returns the current mode.
func (g *Gate) Mode() Mode {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.mode
}

// SetMode changes this gate's mode. A child stays bound by its parent's too.
func (g *Gate) SetMode(mode Mode) error {
	mode, err := pick("mode", cmp.Or(mode, Default), Modes())
	if err != nil {
		return err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.mode = mode
	return nil
}

// Profile returns the profile in force, or "" when the session holds none.
func (g *Gate) Profile() Profile { return g.policy().settled().profile }

// SetProfile changes the session's profile. It replaces any whole access that the
// session was allowed or denied, and readonly also drops the session's allow rules.
func (g *Gate) SetProfile(profile Profile) error {
	profile, err := pick("profile", profile, Profiles())
	if err != nil {
		return err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.chosen = profile
	g.session = slices.DeleteFunc(slices.Clone(g.session), func(r rule) bool {
		return r.power != 0 || profile == ReadOnly && r.verdict == Allow
	})
	return nil
}

// Succeed takes over the mode, the profile and the rules that the user gave an
// earlier gate of the same conversation and workspace.
func (g *Gate) Succeed(earlier *Gate) {
	earlier.mu.Lock()
	mode, chosen, session := earlier.mode, earlier.chosen, earlier.session
	earlier.mu.Unlock()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.mode, g.chosen, g.session = mode, chosen, session
}

// Inherit takes over the profile and the denials that the user gave the gate of
// another conversation in the same workspace. What they allowed there is asked again,
// but for what the command line allows and they have not taken back.
func (g *Gate) Inherit(other *Gate) {
	other.mu.Lock()
	chosen, session := other.chosen, slices.Clone(other.session)
	other.mu.Unlock()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.chosen, g.session = chosen, slices.DeleteFunc(session, func(r rule) bool { return r.verdict != Deny && !slices.ContainsFunc(g.session, r.same) })
}

// Allow lets what rules match run unasked for the rest of the session. It takes
// back a [Gate.Deny] of the same rule, but nothing that the settings deny.
func (g *Gate) Allow(rules ...string) error { return g.add(Allow, rules) }

// Deny refuses what rules match for the rest of the session.
func (g *Gate) Deny(rules ...string) error { return g.add(Deny, rules) }

// Grant is [Gate.Allow], remembered for the project's later sessions.
func (g *Gate) Grant(rules ...string) error {
	if err := g.Allow(rules...); err != nil || g.options.Remember == nil {
		return err
	}
	return g.options.Remember(rules...)
}

func (g *Gate) add(verdict Verdict, texts []string) error {
	added, err := compile(verdict, texts, &g.options)
	if err != nil {
		return err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	kept := slices.DeleteFunc(slices.Clone(g.session), func(old rule) bool { return slices.ContainsFunc(added, old.same) })
	g.session = slices.Concat(kept, added)
	return nil
}

// load makes settings the configured permissions, all or nothing.
func (s *shared) load(settings config.Permissions) error {
	if settings.Profile != "" {
		if _, err := pick("profile", Profile(settings.Profile), Profiles()); err != nil {
			return err
		}
	}
	var rules []rule
	for verdict, texts := range [][]config.Rule{Allow: settings.Allow, Ask: settings.Ask, Deny: settings.Deny} {
		more, err := compile(Verdict(verdict), texts, &s.options)
		if err != nil {
			return fmt.Errorf("permissions.%s: %w", Verdict(verdict), err)
		}
		rules = append(rules, more...)
	}
	s.settings, s.configured = settings, rules
	return nil
}

func (s *shared) reload() {
	if s.options.Reload == nil {
		return
	}
	settings, err := s.options.Reload()
	s.mu.Lock()
	if err == nil && !reflect.DeepEqual(settings, s.settings) {
		err = s.load(settings)
	}
	news := err != nil && err.Error() != s.warned
	s.warned = fmt.Sprint(err)
	s.mu.Unlock()
	if news && s.options.Warn != nil {
		s.options.Warn(err)
	}
}

// Describe returns the gate's state in a few lines, for a person.
func (g *Gate) Describe() string {
	g.reload()
	p := g.policy().settled()
	var text strings.Builder
	line := func(name, value string) { fmt.Fprintf(&text, "%-8s %s\n", name, value) }
	line("profile", cmp.Or(string(p.profile), "none"))
	line("mode", string(g.Mode()))
	for _, power := range powers(everything) {
		line(power.String(), p.describe(power))
	}
	for _, r := range p.rules {
		line(r.verdict.String(), r.text)
	}
	return text.String()
}

func (p policy) describe(power tool.Access) string {
	asks := !p.held().Has(power) || p.named(Ask).Has(power)
	switch {
	case !p.ceiling.Has(power):
		return "not in this mode"
	case p.named(Deny).Has(power), asks && (!p.Interactive || p.profile == ReadOnly):
		return "denied"
	case power == tool.Shell && p.confined() && !p.sandboxed():
		return "asks each time: there is no sandbox"
	case asks:
		return "asks"
	case power == tool.Shell && !p.confined():
		return "allowed, not sandboxed"
	}
	return "allowed"
}
