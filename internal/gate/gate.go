package gate

import (
	"context"

	"belay/internal/config"
	"belay/internal/tool"
)

// Options are what a [Gate] starts with.
type Options struct {
	Permissions config.Permissions
	// Access and Allow come from the --allow-* and --allow flags.
	Access tool.Access
	Allow  []string
	// Interactive is set when a person can answer.
	Interactive bool
	Trusted     bool
	Mode        Mode
	// Root is the workspace's absolute path.
	Root string
	// Sandboxed reports whether commands run in a working sandbox. It is called only for a command.
	Sandboxed func() bool
	// SandboxOff is set when the user chose to run commands without one.
	SandboxOff bool
	// Undoable reports whether undo covers all that is at a path, relative to Root.
	Undoable func(path string) bool
	// Remember stores the rules that [Gate.Grant] is given.
	Remember func(rules ...string) error
	Checks   []Check
}

// A Mode is a way of working.
type Mode string

// A Gate judges the calls of one agent.
type Gate struct{ options Options }

// New returns a gate, or says what is wrong with the options.
func New(options Options) (*Gate, error) { return &Gate{options}, nil }

// Decide judges one call.
func (g *Gate) Decide(_ context.Context, request Request) Decision {
	var findings []Finding
	for _, power := range []tool.Access{tool.Write, tool.Shell, tool.Network} {
		if request.Effects.Access().Has(power) && !g.Access().Has(power) {
			findings = append(findings, Finding{Verdict: Ask, Reason: "This needs " + power.String() + " access.", Flags: []string{"--allow-" + power.String()}})
		}
	}
	return decide(findings, g.options.Interactive)
}

// Grant allows what rules match, now and in the project's later sessions.
func (g *Gate) Grant(rules ...string) error { return g.options.Remember(rules...) }

// Access returns what commands may do now.
func (g *Gate) Access() tool.Access { return g.options.Access }

// Permits reports whether the mode has a place for a tool that needs this access.
func (g *Gate) Permits(tool.Access) bool { return true }

// Mode returns the current mode.
func (g *Gate) Mode() Mode { return g.options.Mode }
