package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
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
	if err == nil && a.Continue == "" {
		err = h.prepareTree(ctx, a, tree)
	}
	if err != nil {
		return workflow.Unstarted(err)
	}
	outcome := h.workAsChild(ctx, a, confinement{dir: tree.Dir})
	lasting := context.WithoutCancel(ctx)
	unseen := tree.Include(lasting, outcome.Files)
	if unseen != nil && outcome.Code == "" {
		outcome.Code, outcome.Message = event.FailedSetup, unseen.Error()
	}
	changes, err := tree.Changes(lasting)
	changed := unseen != nil || err != nil || len(changes) > 0
	outcome.Changed, outcome.Files = false, nil
	switch {
	case outcome.Code == "":
		outcome.Hold, outcome.Changed = name, changed
	case changed:
		outcome.Message += "; its changes are kept in " + tree.Path
	case ctx.Err() == nil: // an interrupted step goes on there
		if _, err := h.Merge(ctx, name); err != nil {
			outcome.Message += "; " + err.Error()
		}
	}
	return outcome
}

// prepareTree runs worktree.setup for a step that can run commands. Earlier steps may
// have changed what it runs, so it reaches the network only if they could.
func (h *workflowHost) prepareTree(ctx context.Context, a workflow.Assignment, tree *worktree.Isolated) error {
	cast, err := h.castOnce(ctx, a.Step)
	access := h.Gate.Access() & cast.ceiling
	if err != nil || h.Settings.Worktree.Setup == "" || !access.Has(tool.Write|tool.Shell) {
		return err
	}
	return tree.Prepare(ctx, func() error {
		if err := h.setUp(ctx, tree.Dir, access, io.Discard); err != nil && ctx.Err() == nil {
			h.Session.Emit(event.Warnf("%s goes on without worktree.setup, which failed and may need --allow-network: %v", a.ID, err))
		}
		return context.Cause(ctx)
	})
}

// Merge implements [workflow.Host]. It is an edit like any other: the gate judges it, and undo takes it back.
func (h *workflowHost) Merge(ctx context.Context, hold string) (files []string, err error) {
	repo, err := h.Worktrees()
	if err != nil {
		return nil, err
	}
	var done func() ([]string, error)
	err = repo.Merge(ctx, hold, func(paths []string) (err error) {
		files = slices.Clone(paths)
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
		return nil, fmt.Errorf("%w: %w", workflow.ErrLost, err)
	}
	if err != nil && done == nil && files != nil {
		err = fmt.Errorf("it was not merged: %w", err)
	}
	return files, err
}
