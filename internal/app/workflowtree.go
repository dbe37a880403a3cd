package app

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/session"
	"belay/internal/tool"
	"belay/internal/workflow"
	"belay/internal/worktree"
)

// workInWorktree has a step work in a copy of the workspace. The copy is named
// by the run and the step's key, so a later attempt finds it.
func (h *workflowHost) workInWorktree(ctx context.Context, a workflow.Assignment) workflow.Outcome {
	if !h.Gate.Permits(tool.Write) {
		return workflow.Outcome{Code: event.FailedDenied, Message: fmt.Sprintf("the %s mode changes nothing, so it makes no worktree", h.Gate.Mode())}
	}
	repo, err := h.Worktrees()
	if err != nil {
		return workflow.Unstarted(err)
	}
	phase, index, _ := strings.Cut(a.ID, "#")
	name := fmt.Sprintf("%.16s-%s-%.10s", phase, index, session.Fingerprint(h.journal.ID+a.Key))
	tree, err := repo.Reopen(name)
	if errors.Is(err, worktree.ErrNotFound) {
		a.Continue = "" // what that child did is gone
		tree, err = repo.Isolate(ctx, name)
	}
	if err != nil {
		return workflow.Unstarted(err)
	}
	outcome := h.workAsChild(ctx, a, confinement{dir: tree.Dir})
	changes, err := tree.Changes(context.WithoutCancel(ctx))
	changed := err != nil || len(changes) > 0
	switch outcome.Changed = false; {
	case outcome.Code == "":
		outcome.Hold, outcome.Changed = name, changed
	case changed:
		outcome.Message += "; its changes are kept in " + tree.Path
	case ctx.Err() == nil: // an interrupted step goes on there
		if err := h.Merge(ctx, name); err != nil {
			outcome.Message += "; " + err.Error()
		}
	}
	return outcome
}

// Merge implements [workflow.Host]. It is an edit like any other: the gate judges it, and undo takes it back.
func (h *workflowHost) Merge(ctx context.Context, hold string) error {
	repo, err := h.Worktrees()
	if err != nil {
		return err
	}
	var done func() ([]string, error)
	err = repo.Merge(ctx, hold, func(paths []string) (err error) {
		for _, path := range paths {
			if !filepath.IsLocal(path) {
				return fmt.Errorf("%s is outside the workspace", path)
			}
		}
		if err = h.Dispatcher.Authorize(ctx, gate.Request{Tool: "merge", Effects: tool.Effects{Writes: paths}}); err == nil {
			done, err = h.Keeper.Guard(ctx, paths, false)
		}
		return err
	})
	if done != nil {
		if _, unrecorded := done(); unrecorded != nil {
			h.Session.Emit(event.Warnf("undo may miss what was merged: %v", unrecorded))
		}
	}
	if errors.Is(err, worktree.ErrNotFound) {
		return fmt.Errorf("%w: %w", workflow.ErrLost, err)
	}
	return err
}
