// Package app is the one place where settings become a wired agent. A
// [Project] is a workspace with its settings, and is enough for most commands;
// an [Agent] adds a session and all that a turn needs.
package app

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"

	"belay/internal/board"
	"belay/internal/config"
	"belay/internal/event"
	"belay/internal/policy"
	"belay/internal/printable"
	"belay/internal/proc"
	"belay/internal/route"
	"belay/internal/secret"
	"belay/internal/session"
	"belay/internal/tool"
	"belay/internal/trust"
	"belay/internal/workflow"
	"belay/internal/workspace"
)

// Options are what the user said when starting belay.
type Options struct {
	// Workspace overrides the search for the root.
	Workspace string
	AddDirs   []string
	Profile   string
	// Flags are settings that win over all others.
	Flags config.Settings
	// Access and Allow are granted on top of the permission profile.
	Access tool.Access
	Allow  []string
	// Servers names the disabled MCP servers to switch on.
	Servers []string
	// EditorServers are the MCP servers that the user's editor brings.
	EditorServers map[string]config.MCPServer
	// Trust trusts the repository for this run.
	Trust bool
	// CopyOf is the workspace that this one was checked out from for a task. What
	// the user has approved there holds here, but trust alone grants no power.
	CopyOf string
	// Disposable is set for a workspace that is removed after the run, and so keeps no trail.
	Disposable bool
	// Interactive is set when a person can answer questions.
	Interactive bool
	// Guest is set when the agent works for someone who is not this machine's
	// user. No answer of theirs opens the sandbox or lends the user's credentials.
	Guest bool
	// ShowWorkflow lets a client follow and steer a conversation's runs. It sets
	// the run's subscribers and controls, and end is told the result, which may be zero.
	ShowWorkflow func(*WorkflowRun) (end func(workflow.Aggregate))
}

// A UsageError is a mistake in how belay was called. It ends a command with status 2.
type UsageError struct{ error }

func (e UsageError) Unwrap() error { return e.error }

// Usagef returns a [UsageError].
func Usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// A Project is one workspace, with the settings and services that hold there.
type Project struct {
	Host    Host
	Options Options
	// Home is belay's own folder, and Dir this project's within it.
	Home, Dir string
	Workspace *workspace.Workspace
	Settings  *config.Loaded
	Router    *route.Router
	Masker    *secret.Masker
	Trust     *trust.Ledger
	Board     *board.Board
	Policies  *policy.Set
	// Local runs belay's own programs, unsandboxed and without credentials.
	Local *proc.Local
	// Notices are what opening the project has to tell the user.
	Notices []event.Notice
}

// Open finds the workspace and reads its settings. It starts nothing.
func Open(host Host, options Options) (*Project, error) {
	p, err := Locate(host, options)
	if err != nil {
		return nil, err
	}
	if err := p.loadSettings(); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	p.openRouter()
	p.Local = proc.NewLocal(secret.CleanEnv(p.envWithoutModelKeys())) // only the settings can name them all
	return p, nil
}

// Locate is [Open] without the settings and the router, for the commands that
// must work while the settings are wrong.
func Locate(host Host, options Options) (*Project, error) {
	home, err := host.Home()
	if err != nil {
		return nil, err
	}
	p := &Project{Host: host, Options: options, Home: home, Masker: secret.NewMasker()}
	if err := p.openWorkspace(); err != nil {
		return nil, err
	}
	p.Dir = filepath.Join(home, "projects", projectKey(p.Root()))
	p.Local = proc.NewLocal(secret.CleanEnv(host.Env))
	p.openTrust()
	p.openBoard()
	p.Policies = policy.NewSet(home, p.Root())
	return p, nil
}

func (p *Project) openWorkspace() (err error) {
	root := cmp.Or(p.Options.Workspace, p.Host.Env.Get("BELAY_WORKSPACE"))
	if root == "" {
		root = workspace.Find(p.Host.Dir)
	}
	var added []string
	for _, dir := range p.Options.AddDirs {
		added = append(added, p.Host.Abs(dir))
	}
	if p.Workspace, err = workspace.Open(p.Host.Abs(root), added...); err != nil {
		return Usagef("cannot open the workspace: %w", err)
	}
	p.Workspace.Excludes, p.Workspace.Linked = workspace.UserExcludes(p.Host.Env), p.Masker.LinkTargets
	p.Workspace.KeepOut(p.Home)
	return nil
}

// projectKey names a workspace's folder in belay's home. The name is for
// people; the hash is what keeps projects apart.
func projectKey(root string) string {
	name := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '-'
	}, printable.Excerpt(filepath.Base(root), 32))
	return name + "-" + session.Fingerprint(root)[:16]
}

// Root returns the absolute path of the workspace.
func (p *Project) Root() string { return p.Workspace.Root() }

// Close ends the project's processes.
func (p *Project) Close() error {
	return errors.Join(p.Board.Close(), p.Local.Close(), p.Workspace.Close())
}
