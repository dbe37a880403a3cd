package app

import (
	"slices"

	"belay/internal/agent"
	"belay/internal/dispatch"
	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/tool/files"
	"belay/internal/tool/history"
	"belay/internal/tool/planning"
)

func (a *Agent) wireTools() error {
	a.Tools.Add(files.Tools(files.Options{Workspace: a.Workspace.Unlisting(a.Gate.Unreadable), Session: a.Session})...)
	a.addCommandTools()
	a.Tools.Add(a.Dispatcher.Discovery()...)
	a.Tools.Add(planning.Tools(a.Session, a.asker())...)
	a.Tools.Add(history.Tools(a.Session, a.Sessions(), a.WorkflowRuns())...)
	if a.start.ResultSchema != nil {
		submit, err := agent.SubmitResult(a.start.ResultSchema)
		if err != nil {
			return Usagef("the output schema is %w", err)
		}
		a.Tools.Add(submit)
	}
	return nil
}

// coreTools names the tools that are advertised unless the user chooses. The
// rest cost nothing until the model looks them up.
func (a *Agent) coreTools(info model.Info) []string {
	edit := "replace_in_file"
	if info.PrefersPatch {
		edit = "apply_patch"
	}
	names := []string{"read_file", "search_files", "list_files", edit, "write_file", "run_shell", "task", dispatch.FindTools, dispatch.UseTool}
	if a.Options.Interactive {
		names = append(names, "ask_user", "todo_write")
	}
	return names
}

func (a *Agent) requireTools(chosen []string) error {
	for _, name := range chosen {
		if _, known := a.Tools.Lookup(name); !known && !slices.Equal(chosen, []string{"all"}) {
			return Usagef("--tools: there is no tool %q (see 'belay tools')", name)
		}
	}
	return nil
}

// Advertised returns the tools that a new session offers to a model.
func (a *Agent) Advertised(info model.Info) ([]event.ToolSpec, error) {
	if a.child != nil {
		return a.child.advertised(info), nil
	}
	chosen := []string(a.Settings.Tools)
	all := slices.Equal(chosen, []string{"all"})
	if err := a.requireTools(chosen); err != nil {
		return nil, err
	}
	if len(chosen) == 0 {
		chosen = a.coreTools(info)
	}
	var specs []event.ToolSpec
	for _, t := range a.Tools.All() {
		if all || slices.Contains(chosen, t.Name) || t.Name == agent.SubmitResultName {
			specs = append(specs, t.Spec())
		}
	}
	return specs, nil
}
