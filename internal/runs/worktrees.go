package runs

import (
	"context"
	"errors"
	"fmt"

	"belay/internal/app"
	"belay/internal/event"
	"belay/internal/git"
	"belay/internal/workflow/deliver"
)

// verdictIn returns the verdict that an entry holds, if it ends a step of a gates phase.
func verdictIn(body event.Body) (deliver.Verdict, bool) {
	ended, _ := body.(event.StepEnded)
	verdict, err := deliver.Read(ended.Result)
	return verdict, err == nil && verdict.Worktree != ""
}

// takeDelivery brings the work of a delivery into the checkout, since its branch
// would be removed with that.
func takeDelivery(ctx context.Context, worker *app.Agent) error {
	var last deliver.Verdict
	for e := range worker.Session.Events(event.StepEnded{}.Kind()) {
		if verdict, ok := verdictIn(e.Body); ok {
			last = verdict
		}
	}
	if last.Worktree == "" {
		return nil
	}
	repo, err := worker.Worktrees()
	if err != nil {
		return err
	}
	tree, err := repo.Find(last.Worktree)
	if err != nil {
		return err
	}
	patch, err := repo.Patch(ctx, tree.Path, last.Base)
	if err != nil || patch == "" {
		return err
	}
	if _, err := git.New(worker.Local, worker.Root()).WithInput(patch).Run(ctx, "apply", "--whitespace=nowarn"); err != nil {
		return errors.Join(fmt.Errorf("%w; the run's patch has it in %s", err, unmergedFolder), setAside(worker.Project, "delivery", patch))
	}
	return nil
}

// withoutWorktrees makes an earlier worker's log true on this one. What was in a
// worktree is lost, so a step that waited there to be merged is done again, and so is all of a delivery.
func withoutWorktrees(entries []event.Event) []event.Event {
	delivering := false
	for i, e := range entries {
		_, isVerdict := verdictIn(e.Body)
		delivering = delivering || isVerdict
		var lost bool
		switch e.Body.(type) {
		case event.StepHeld:
			lost = true
		case event.StepStarted, event.StepEnded:
			lost = delivering
		}
		if lost {
			entries[i].Body = event.Notef("a step's worktree was lost with its worker")
			entries[i].Kind = entries[i].Body.Kind()
		}
	}
	return entries
}
