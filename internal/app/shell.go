package app

import (
	"context"
	"errors"

	"belay/internal/proc"
	"belay/internal/tool"
	"belay/internal/tool/shell"
	"belay/internal/tool/vcs"
)

// addCommandTools registers the shell, and the git tools that run through it.
func (a *Agent) addCommandTools() {
	outside := proc.NewLocal(a.envWithoutModelKeys())
	a.onClose(outside.Close)
	options := shell.Options{
		Runner: a.shellRunner(a.Gate), Outside: a.lending(outside), Reconsider: a.reconsider,
		Env: a.Host.Env, Root: a.Root(), Outputs: a.Session.Outputs, Masker: a.Masker,
	}
	if a.child == nil || a.child.dir == "" {
		options.Job = a.Keeper.Job
	}
	a.Shell = shell.New(options)
	a.onClose(a.Shell.Close)
	a.Tools.Add(a.Shell.Tools()...)
	a.Tools.Add(tool.InFamily("git", vcs.Tools(a.Workspace, a.Local, a.Shell, a.Gate.Unreadable))...)
}

// lending returns the runner of commands that get the user's credentials, which a guest's never do.
func (a *Agent) lending(outside proc.Runner) proc.Runner {
	if a.Options.Guest {
		return closedDoor{}
	}
	return a.sandbox.Outside(outside)
}

type closedDoor struct{}

func (closedDoor) Start(context.Context, proc.Spec) (proc.Process, error) {
	return nil, errors.New("no command leaves the sandbox in a run on a shared server; leave your changes in the files, and they are delivered")
}
