package gate

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"belay/internal/config"
	"belay/internal/tool"
)

// Options are what a [Gate] starts with. A nil function answers no, or does nothing.
type Options struct {
	Permissions config.Permissions
	// Reload returns the permissions as they are now. It is called for every
	// decision; on an error the last good ones stay, and Warn is told once.
	Reload func() (config.Permissions, error)
	Warn   func(error)
	// Access and Allow come from the --allow-* and --allow flags.
	Access tool.Access
	Allow  []string
	// Interactive is set when a person can answer.
	Interactive bool
	Trusted     bool
	Mode        Mode
	// Root and Home are the absolute paths of the workspace and the user's home.
	Root, Home string
	// Resolve is the workspace's: it names an absolute path as effects do, and fails outside.
	Resolve func(path string) (string, error)
	// Linked returns the absolute paths that a link with a secret file's name leads to.
	Linked func() []string
	// Writable returns the absolute paths outside the workspace that commands may write to.
	Writable func() []string
	// Protected names more paths, resolved, that decide what runs outside the
	// sandbox, such as the hooks folder that a repository's settings point to.
	Protected func(path string) bool
	// Sandboxed reports whether commands run in a working sandbox.
	Sandboxed func() bool
	// SandboxOff is set when the user chose to run commands without one.
	SandboxOff bool
	// Undoable reports whether undo covers all that is at a resolved path.
	Undoable func(path string) bool
	// Git runs a git command that only reads, in an absolute folder.
	Git func(ctx context.Context, dir string, args ...string) (string, error)
	// Remember stores the rules that [Gate.Grant] is given, for later sessions' Permissions.
	Remember func(rules ...string) error
}

// A Gate judges the calls of one agent. It is safe for concurrent use.
type Gate struct {
	*shared
	parent *Gate
	// mode and ceiling are this gate's own. The shared lock guards them.
	mode    Mode
	ceiling tool.Access
	// place is the shared options, but for a gate from [Gate.Elsewhere].
	place     *Options
	exception *Exception
	// checks are this gate's own and its parents', beside those of the session.
	checks []Check
}

// shared is what a gate has in common with its children.
type shared struct {
	options Options
	mu      sync.Mutex
	// settings were last loaded, and configured are their rules.
	settings   config.Permissions
	configured []rule
	// chosen is the profile, and session the rules, that the user gave this session.
	chosen  Profile
	session []rule
	warned  string
	// common are the checks of every call.
	common []Check
}

const everything = tool.Write | tool.Shell | tool.Network

// New returns a gate, or says which rule or name is wrong.
func New(options Options) (*Gate, error) {
	g := &Gate{shared: &shared{options: options}, ceiling: everything}
	g.place = &g.options
	if err := g.load(options.Permissions); err != nil {
		return nil, err
	}
	flagged := options.Allow
	for _, power := range powers(options.Access) {
		flagged = append([]string{power.String()}, flagged...)
	}
	if err := g.Allow(flagged...); err != nil {
		return nil, fmt.Errorf("--allow: %w", err)
	}
	if err := g.SetMode(options.Mode); err != nil {
		return nil, err
	}
	return g, nil
}

// Child returns a gate that never holds more than g does at the time, nor more
// than access. The rules, the profile and the checks stay those of the session.
func (g *Gate) Child(access tool.Access) *Gate {
	return &Gate{shared: g.shared, parent: g, mode: g.Mode(), ceiling: access, place: g.place, checks: g.checks}
}

// AddCheck has every later call examined by check too, those of children included.
func (g *Gate) AddCheck(check Check) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.common = append(g.common, check)
}

// Decide judges one call.
func (g *Gate) Decide(ctx context.Context, request Request) Decision {
	if e := g.exception; e != nil && e.Covers(request) {
		return g.parent.Decide(ctx, request)
	} else if e != nil && request.Effects.Access().Has(tool.Write) {
		return Decision{Verdict: Deny, Reason: e.Reason}
	}
	g.reload()
	j := &judge{policy: g.policy(), request: request, excepted: Exception{Paths: g.Excepted()}}
	j.examine(ctx)
	for _, check := range slices.Concat(g.checks, j.checks) {
		findings, err := run(ctx, check, j.request)
		if err != nil {
			j.deny("A check failed, so the call is refused: %v.", err)
		}
		j.findings = append(j.findings, findings...)
	}
	revised := revision(j.findings)
	if request.Revised != nil {
		j.findings, revised = append(j.findings, *request.Revised), nil
	}
	if j.profile != ReadOnly {
		j.findings = withoutVouched(j.findings)
	}
	decision := decide(j.findings, g.options.Interactive)
	decision.Revision = revised
	decision.Outside = j.outside && decision.Verdict != Deny
	return decision
}

func run(ctx context.Context, check Check, request Request) (findings []Finding, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it crashed (%v)", cause)
		}
	}()
	return check(ctx, request)
}

// Access returns what commands may do now. In a session that asks before each
// command it includes Write, since the user approves a command with its changes.
func (g *Gate) Access() tool.Access { return g.policy().commandAccess() }

// Permits reports whether the mode has a place for a tool that needs this access.
func (g *Gate) Permits(access tool.Access) bool { return g.policy().ceiling.Has(access) }

// Confined reports whether commands belong in the sandbox. Only the user's choice
// lets them out, and never in a mode that relies on a read-only workspace.
func (g *Gate) Confined() bool { return g.policy().confined() }

// Unreadable returns a test for the resolved paths that the rules keep from
// listings and searches, or nil when there are none.
func (g *Gate) Unreadable() func(path string) bool {
	p := g.policy()
	if p.find(Deny, "read", anyRule) == nil && p.find(Ask, "read", anyRule) == nil {
		return nil
	}
	return func(path string) bool {
		covers := func(r rule) bool { return r.coversPath(path) }
		return p.find(Deny, "read", covers) != nil || p.find(Ask, "read", covers) != nil
	}
}

// Forbids reports whether a rule denies reading a file.
func (g *Gate) Forbids(file string) bool {
	p := g.policy()
	if p.find(Deny, "read", anyRule) == nil {
		return false
	}
	resolved, err := p.Resolve(file)
	return err == nil && p.find(Deny, "read", func(r rule) bool { return r.coversPath(resolved) }) != nil
}

// powers splits an access into its single powers.
func powers(access tool.Access) (each []tool.Access) {
	for _, power := range []tool.Access{tool.Write, tool.Shell, tool.Network} {
		if access.Has(power) {
			each = append(each, power)
		}
	}
	return each
}
