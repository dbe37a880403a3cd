package app

import (
	"belay/internal/proc"
	"belay/internal/tool"
	"belay/internal/tool/shell"
	"belay/internal/tool/vcs"
)

// addCommandTools registers the shell, and the git tools that run through it.
func (a *Agent) addCommandTools() {
	outside := proc.NewLocal(a.Host.Env)
	a.onClose(outside.Close)
	a.Shell = shell.New(shell.Options{
		Runner: a.shellRunner(a.Gate), Outside: a.sandbox.Outside(outside), Reconsider: a.reconsider,
		Env: a.Host.Env, Root: a.Root(), Outputs: a.Session.Outputs, Masker: a.Masker,
	})
	a.onClose(a.Shell.Close)
	a.Tools.Add(a.Shell.Tools()...)
	a.Tools.Add(tool.InFamily("git", vcs.Tools(a.Workspace, a.Local, a.Shell))...)
}
