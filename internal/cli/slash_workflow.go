package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"belay/internal/app"
	"belay/internal/event"
	"belay/internal/tui"
	"belay/internal/workflow"
	"belay/internal/workflow/specs"
)

func (ui *interactive) workflowCommands() []tui.Command {
	return []tui.Command{
		{
			Name: "workflow", Args: "[run NAME [TEXT]|exec TEXT|…]", Help: "Let the model run workflows, or run one yourself",
			Complete: workflowWords, Run: ui.workflow,
		},
		{Name: "review", Args: "[TARGET]", Help: "Review a change from four sides, and write review.md", Run: func(ctx context.Context, c *tui.Console, target string) error {
			return runSaved(ctx, c, "review", app.WorkflowRun{Text: target, FileReport: true})
		}},
		{Name: "spec", Args: "TITLE", Help: "Write a specification, and stop for /approve", Run: specifying("spec")},
		{Name: "feature-dev", Args: "TITLE", Help: "Explore, design, write a specification and tasks, and stop for /approve", Run: specifying("feature-dev")},
		{Name: "approve", Args: "[SLUG]", Help: "Approve a specification, and implement its tasks", Complete: specSlugs, Run: approveSpec},
		{Name: "implement-plan", Args: "[SLUG]", Help: "Implement and verify the next task of a specification", Complete: specSlugs, Run: func(ctx context.Context, c *tui.Console, slug string) error {
			return runSaved(ctx, c, "implement-plan", app.WorkflowRun{Text: slug})
		}},
		ui.offerAs("workflows", "List the specifications, with their status and files", "workflow", "specs"),
	}
}

func workflowWords(c *tui.Console) []string {
	words := []string{"exec", "list", "status", "resume", "approve", "show", "validate", "extensions", "promote"}
	for _, entry := range c.Agent().Workflows() {
		words = append(words, "run "+entry.Name())
	}
	return words
}

func specSlugs(c *tui.Console) (slugs []string) {
	for _, f := range c.Agent().Specs().List() {
		slugs = append(slugs, f.Slug)
	}
	return slugs
}

func (ui *interactive) workflow(ctx context.Context, c *tui.Console, args string) error {
	verb, rest := app.FirstWord(args)
	name, text := app.FirstWord(rest)
	switch {
	case verb == "":
		err := c.Agent().EnableWorkflows()
		if err == nil {
			c.Notef("The model can run workflows from now on. /workflow list shows the saved ones.")
		}
		return err
	case rest == "" && (verb == "exec" || verb == "run"):
		return app.Usagef("write /workflow exec REQUEST, or /workflow run NAME [TEXT]; /workflow list has the names")
	case verb == "exec":
		if err := c.Agent().EnableWorkflows(); err != nil {
			return err
		}
		return c.Turn(ctx, rest)
	case verb == "run":
		run := app.WorkflowRun{Text: text}
		if strings.HasPrefix(text, "{") && json.Unmarshal([]byte(text), &run.Args) == nil {
			run.Text = ""
		}
		return runSaved(ctx, c, name, run)
	case verb == "resume" || verb == "approve":
		return runAndFollow(ctx, c, app.WorkflowRun{Continue: cmp.Or(name, "last"), Approve: verb == "approve", Note: text})
	}
	return ui.offer("workflow", "").Run(ctx, c, args)
}

func specifying(name string) func(context.Context, *tui.Console, string) error {
	return func(ctx context.Context, c *tui.Console, title string) error {
		if title == "" {
			return app.Usagef("say what is to be built, as in /%s Export reports as CSV", name)
		}
		return runSaved(ctx, c, name, app.WorkflowRun{Text: title})
	}
}

func runSaved(ctx context.Context, c *tui.Console, name string, run app.WorkflowRun) (err error) {
	if run.Workflow, err = c.Agent().LoadWorkflow(name); err != nil {
		return err
	}
	return runAndFollow(ctx, c, run)
}

// runAndFollow shows a run's answer, and goes on from a specification that it has had approved to its tasks.
func runAndFollow(ctx context.Context, c *tui.Console, run app.WorkflowRun) error {
	result, err := c.Agent().RunWorkflowForUser(ctx, run)
	if result.Run == "" {
		return err
	}
	if result.Report == "" && result.Return != nil {
		result.Report = workflow.Readable(result.Return)
	}
	c.Markdown(result.Report)
	switch f := c.Agent().Specs().OfRun(result.Run); {
	case err != nil:
	case f.Status == specs.Approved:
		return implementAll(ctx, c, f)
	case f.Status == specs.Awaiting:
		c.Notef("Read or edit the files in %s. /approve then goes on.", f.Path(""))
	case result.Status == event.RunWaiting:
		c.Notef("/workflow approve %s goes on.", result.Run)
	case result.Status == event.RunAborted && ctx.Err() != nil:
		c.Notef("What was done is kept, and /workflow resume %s goes on from there.", result.Run)
	case result.Status != event.RunFinished && !result.Succeeded():
		c.Notef("Stopped short: %s. /workflow resume %s goes on from there.", result.Reason, result.Run)
	}
	return err
}

func approveSpec(ctx context.Context, c *tui.Console, slug string) error {
	a := c.Agent()
	f, err := a.Specs().Get(slug)
	if err != nil {
		return err
	}
	if f.ApprovedAt.IsZero() && f.Run != "" {
		// meta.json is the repository's word, so it must name the run in full: "last" could be any.
		if state, err := a.WorkflowState(f.Run); err == nil && state.Run == f.Run && state.Status == event.RunWaiting {
			return runAndFollow(ctx, c, app.WorkflowRun{Continue: f.Run, Approve: true})
		}
	}
	if !slices.Contains(f.Files, "tasks.md") {
		return app.Usagef("%s has no tasks.md; settle what spec.md leaves open and give /spec the same title again, or write the tasks yourself", f.Path(""))
	}
	if err := a.ApproveSpec(ctx, f); err != nil {
		return err
	}
	return implementAll(ctx, c, f)
}

func implementAll(ctx context.Context, c *tui.Console, f specs.Folder) error {
	run, err := c.Agent().ImplementAll(f)
	if err != nil {
		return err
	}
	return runAndFollow(ctx, c, run)
}

// showWorkflow is [app.Options.ShowWorkflow]: the board, or in plain mode a line for each change.
func (ui *interactive) showWorkflow(c *tui.Console, run *app.WorkflowRun) func(workflow.Aggregate) {
	if !ui.plain {
		return c.ShowWorkflow(run)
	}
	lines := &cli{out: c, err: c}
	run.Receive = lines.workflowReporter(false)
	return func(result workflow.Aggregate) {
		if result.Run != "" {
			lines.concludeWorkflow(result, "")
		}
	}
}
