package app

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"belay/internal/config"
	"belay/internal/disk"
	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/git"
)

func (a *Agent) wireGate() error {
	permissions, err := a.withGrants(a.Settings)
	if err != nil {
		return err
	}
	options := gate.Options{
		Permissions: permissions, Reload: a.permissionReloader(),
		Warn: func(err error) {
			a.Session.Emit(event.Warnf("%v; the permissions in force stay as they were", err))
		},
		Access: a.Options.Access, Allow: a.Options.Allow, Remember: a.rememberGrants,
		Interactive: a.Options.Interactive, Trusted: a.Options.CopyOf == "" && a.Trusted(), Mode: gate.Mode(a.startingMode()),
		Home: a.Host.UserHome(), SandboxOff: a.Settings.Sandbox.Backend == "off", Undoable: a.Keeper.Covers,
		Git: func(ctx context.Context, dir string, args ...string) (string, error) {
			return git.New(a.Local, dir).Run(ctx, args...)
		},
	}
	a.locateGate(&options)
	if a.Gate, err = gate.New(options); err != nil {
		return UsageError{err}
	}
	a.Masker.Forbid(a.Gate.Forbids)
	return nil
}

// locateGate tells a gate of this agent's workspace and sandbox.
func (a *Agent) locateGate(o *gate.Options) {
	o.Root, o.Resolve, o.Sandboxed = a.Root(), a.Workspace.Resolve, a.Sandboxed
	o.Linked = a.Masker.LinkTargets
	o.Writable = func() []string { return a.sandbox.Writable() }
	o.Protected = func(path string) bool { return a.sandbox.Protects(a.Workspace.Abs(path)) }
}

// grantsHome holds a settings file of the user's answers for this project,
// where the repository cannot reach it.
func (p *Project) grantsHome() string { return filepath.Join(p.Dir, "grants") }

func (p *Project) rememberGrants(rules ...string) (err error) {
	for _, rule := range rules {
		err = errors.Join(err, config.Editor{File: config.UserFile(p.grantsHome())}.Add("permissions.allow", rule))
	}
	return err
}

// withGrants returns the permissions in settings, and the rules that the user answered "always" to.
func (p *Project) withGrants(settings *config.Loaded) (config.Permissions, error) {
	permissions := settings.Permissions
	if _, err := os.Stat(p.grantsHome()); err != nil {
		return permissions, nil
	}
	grants, err := config.Load(config.Sources{Home: p.grantsHome()})
	if err == nil {
		permissions.Allow = slices.Concat(permissions.Allow, grants.Permissions.Allow)
	}
	return permissions, err
}

// permissionReloader returns a function that loads the permissions again only when a file of theirs has changed.
func (p *Project) permissionReloader() func() (config.Permissions, error) {
	files := [...]string{config.UserFile(p.Home), config.ProjectFile(p.Root()), config.UserFile(p.grantsHome())}
	var mu sync.Mutex
	var seen [len(files)]disk.Status
	var load func() (config.Permissions, error)
	return func() (config.Permissions, error) {
		var now [len(files)]disk.Status
		for i, file := range files {
			now[i], _ = disk.Stat(file) // zero while there is none
		}
		mu.Lock()
		defer mu.Unlock()
		if load == nil || now != seen {
			seen, load = now, sync.OnceValues(p.readPermissions)
		}
		return load()
	}
}

func (p *Project) readPermissions() (config.Permissions, error) {
	settings, err := p.ReadSettings()
	if err != nil {
		return config.Permissions{}, err
	}
	return p.withGrants(settings)
}
