package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/internal/agent"
	"belay/internal/dispatch"
	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/tool"
	"belay/internal/workflow"
	"belay/internal/workflow/specs"
)

// Specs returns the folders that workflows keep their documents in.
func (p *Project) Specs() specs.Shelf {
	return specs.Shelf{Workspace: p.Workspace, Bookmark: filepath.Join(p.Dir, "current-spec.json")}
}

// wireSpecHint tells the model of /spec once the user speaks of a specification, so
// that specifications stay in one place. Only a client that shows workflows has that command.
func (a *Agent) wireSpecHint() error {
	if a.Options.ShowWorkflow == nil || !a.Settings.Workflow.Enabled {
		return nil
	}
	isSpec := func(word string) bool {
		return slices.Contains([]string{"spec", "specification", "prd"}, strings.Trim(word, ".,:;?!"))
	}
	a.on(agent.Hooks{Before: func(_ context.Context, message event.UserMessage) error {
		if slices.ContainsFunc(strings.Fields(strings.ToLower(message.Text)), isSpec) {
			a.Tell(event.Context{Source: "specs", Text: Request("spec-hint", "")})
		}
		return nil
	}})
	return nil
}

// settleFolder fills in the argument slug of a workflow that keeps a folder.
func (p *Project) settleFolder(run *WorkflowRun) (err error) {
	if run.Workflow.Folder == "" {
		return nil
	}
	slug := workflow.Readable(run.Args["slug"])
	if run.Workflow.Folder == "new" {
		slug = cmp.Or(slug, p.Specs().SlugFor(run.Workflow.Name, p.titleOf(*run)))
		err = specs.CheckSlug(slug)
	} else {
		slug, err = p.Specs().Ready(slug)
	}
	run.Args["slug"], _ = json.Marshal(slug)
	return err
}

func (p *Project) titleOf(run WorkflowRun) string {
	return p.Masker.Mask(workflow.Readable(run.Args["title"]))
}

// inFolder keeps the meta.json of a run's folder true, before and after an attempt.
func (a *Agent) inFolder(ctx context.Context, run WorkflowRun, id string, attempt func() (workflow.Aggregate, error)) (result workflow.Aggregate, err error) {
	if run.Workflow.Folder == "" {
		return attempt()
	}
	f := a.Specs().Read(workflow.Readable(run.Args["slug"]))
	if f.Problem != "" {
		return result, errors.New(f.Problem)
	}
	f.Kind = cmp.Or(f.Kind, run.Workflow.Name)
	if run.Workflow.Folder == "new" {
		f.Title, f.Kind, f.Run, f.ApprovedAt = a.titleOf(run), run.Workflow.Name, id, time.Time{}
	}
	meta := f.Path(specs.MetaFile)
	if err = a.mayKeep(ctx, meta); err == nil {
		err = errors.Join(a.keep(ctx, meta, f.With(specs.Started, time.Now())), a.Specs().SetCurrent(f.Slug))
	}
	if err != nil {
		return result, err
	}
	f.CreatedAt = a.Specs().Read(f.Slug).CreatedAt
	result, err = attempt()
	status := cmp.Or(result.Conclusion, string(result.Status))
	if result.Status == event.RunWaiting {
		status = specs.Awaiting
	}
	return result, errors.Join(err, a.keep(context.WithoutCancel(ctx), meta, f.With(status, time.Now())))
}

// mayKeep puts to the gate a file that belay writes for a workflow.
func (a *Agent) mayKeep(ctx context.Context, paths ...string) (err error) {
	for i, path := range paths {
		if paths[i], err = a.Workspace.ResolveFile(path); err != nil {
			return err
		}
	}
	err = a.Dispatcher.Authorize(ctx, gate.Request{Tool: "write_file", Effects: tool.Effects{Writes: paths}})
	if denial, denied := errors.AsType[*dispatch.Denial](err); denied {
		return Usagef("this workflow keeps its files in %s. %s", specs.Dir, denial.Reason)
	}
	return err
}

// keep writes a file that [Agent.mayKeep] has passed, so that undo takes it back.
func (a *Agent) keep(ctx context.Context, path string, data []byte) error {
	path, err := a.Workspace.ResolveFile(path)
	if err != nil {
		return err
	}
	done, err := a.Keeper.Guard(ctx, []string{path}, false)
	if err != nil {
		return err
	}
	err = a.Workspace.Write(path, data, 0)
	_, unrecorded := done()
	return errors.Join(err, unrecorded)
}

// fileReport saves a run's report as review.md: in the current folder, unless the run had a subject of its own.
func (a *Agent) fileReport(ctx context.Context, subject string, result workflow.Aggregate) error {
	f, none := a.Specs().Get("")
	apart := none != nil || subject != ""
	if apart {
		title := a.Masker.Mask(strings.TrimSpace(result.Name + " " + subject))
		f = specs.Folder{Meta: specs.Meta{Slug: a.Specs().SlugFor(result.Name, title), Title: title, Kind: result.Name}}
		f.CreatedAt = a.Specs().Read(f.Slug).CreatedAt
	}
	review, meta := f.Path(specs.ReviewFile), f.Path(specs.MetaFile)
	err := a.mayKeep(ctx, review, meta)
	if err == nil {
		err = a.keep(ctx, review, []byte(result.Report+"\n"))
	}
	if err == nil && apart {
		err = a.keep(ctx, meta, f.With(result.Conclusion, time.Now()))
	}
	if err == nil {
		a.Session.Emit(event.Notef("Saved in %s.", review))
	}
	return err
}

// ApproveSpec approves a folder that no run on this machine waits on, such as one that a colleague committed.
func (a *Agent) ApproveSpec(ctx context.Context, f specs.Folder) error {
	meta := f.Path(specs.MetaFile)
	if err := a.mayKeep(ctx, meta); err != nil {
		return err
	}
	return a.Workspace.Write(meta, f.With(specs.Approved, time.Now()), 0)
}

// ImplementAll returns the run that carries out every task of a folder.
func (p *Project) ImplementAll(f specs.Folder) (run WorkflowRun, err error) {
	run = WorkflowRun{Text: f.Slug, Args: map[string]json.RawMessage{"all": workflow.ArgValue("true")}}
	run.Workflow, err = p.LoadWorkflow("implement-plan")
	return run, err
}
