package gate

import (
	"cmp"
	"slices"
	"strings"

	"belay/internal/tool"
)

// A policy is a gate's state at one moment. Nothing in it changes.
type policy struct {
	*Options
	checks  []Check
	profile Profile
	// assumed is set when the profile holds only if the sandbox turns out to work.
	assumed bool
	rules   []rule
	// ceiling is all that the modes and limits of this gate and its parents leave room for.
	ceiling tool.Access
	// limiter is the mode that lowers the ceiling, if one does.
	limiter Mode
}

func (g *Gate) policy() policy {
	g.mu.Lock()
	defer g.mu.Unlock()
	p := policy{Options: g.place, checks: g.common, ceiling: everything}
	p.profile = cmp.Or(g.chosen, Profile(strings.ToLower(g.settings.Profile)))
	if p.profile == "" && p.Interactive && p.Trusted && !p.SandboxOff {
		p.profile, p.assumed = Workspace, true
	}
	for _, r := range g.configured {
		if p.profile != ReadOnly || r.verdict != Allow {
			p.rules = append(p.rules, r)
		}
	}
	for _, r := range g.session {
		if !slices.ContainsFunc(p.rules, func(old rule) bool { return old.verdict == r.verdict && old.same(r) }) {
			p.rules = append(p.rules, r)
		}
	}
	for each := g; each != nil; each = each.parent {
		if !each.mode.ceiling().Has(p.ceiling) {
			p.limiter = each.mode
		}
		p.ceiling &= each.ceiling & each.mode.ceiling()
	}
	return p
}

// settled returns p once it is known whether an assumed profile holds. That may
// start the sandbox, which itself asks for [Gate.Access].
func (p policy) settled() policy {
	if p.assumed && !p.sandboxed() {
		p.profile = ""
	}
	p.assumed = false
	return p
}

func (p policy) confined() bool {
	return !p.SandboxOff && (p.profile != Full || !p.ceiling.Has(tool.Write))
}

func (p policy) sandboxed() bool { return p.confined() && p.Sandboxed != nil && p.Sandboxed() }

// named returns the powers that rules with this verdict name as a whole.
func (p policy) named(verdict Verdict) (access tool.Access) {
	for _, r := range p.rules {
		if r.verdict == verdict {
			access |= r.power
		}
	}
	return access
}

// held returns the powers that need no further rule.
func (p policy) held() tool.Access {
	return (p.profile.access() | p.named(Allow)) &^ p.named(Deny) & p.ceiling
}

func (p policy) commandAccess() tool.Access {
	held := p.held()
	if p.Interactive && p.profile != ReadOnly && !held.Has(tool.Shell) {
		held |= tool.Write &^ p.named(Deny) & p.ceiling
	}
	return held
}

// find returns the first rule of a verdict and kind that has patterns and passes test.
func (p policy) find(verdict Verdict, kind string, test func(rule) bool) *rule {
	for i, r := range p.rules {
		if r.verdict == verdict && r.kind == kind && r.power == 0 && test(r) {
			return &p.rules[i]
		}
	}
	return nil
}

func anyRule(rule) bool { return true }
