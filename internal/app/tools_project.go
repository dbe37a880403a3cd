package app

import (
	"path/filepath"

	"belay/internal/tool"
	"belay/internal/tool/astsearch"
	"belay/internal/tool/checks"
	"belay/internal/tool/evidence"
	"belay/internal/tool/survey"
)

// wireProjectTools registers the tools that describe, search and check the project.
func (a *Agent) wireProjectTools() error {
	ws := a.Workspace.Unlisting(a.Gate.Unreadable)
	runner := checks.Runner{
		Workspace: ws, Shell: a.Shell, Env: a.Host.Env, Masker: a.Masker, Scratch: a.scratch, Caller: a.Session.ID,
		ReadOnly: func() bool { return a.Gate.Confined() && !a.Gate.Access().Has(tool.Write) },
	}
	textSearch, _ := a.Tools.Lookup("search_files")
	a.Tools.Add(runner.Tools()...)
	a.Tools.Add(survey.Tools(survey.Options{Checks: runner, Git: a.Local, Session: a.Session})...)
	a.Tools.Add(astsearch.Tool(astsearch.Options{Workspace: ws, Shell: a.Shell, Env: a.Host.Env, TextSearch: textSearch, MayRun: a.mayRunCommands}))
	return nil
}

// scratch holds the checkers' caches. What sandboxed commands wrote is never given to unconfined ones.
func (a *Agent) scratch() string {
	if a.Gate.Confined() {
		return a.sandbox.CacheDir()
	}
	return filepath.Join(a.Dir, "checks")
}

// mayRunCommands reports whether an ordinary command would run without a question.
func (a *Agent) mayRunCommands() bool {
	return a.Gate.Access().Has(tool.Shell) && (!a.Gate.Confined() || a.Sandboxed())
}

func (a *Agent) wireEvidence() error {
	a.Tools.Add(evidence.Tools(evidence.Options{Workspace: a.Workspace, Unreadable: a.Gate.Unreadable, Masker: a.Masker, Local: a.Local})...)
	return nil
}
