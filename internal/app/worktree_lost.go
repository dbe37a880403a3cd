package app

import (
	"context"
	"io"

	"belay/internal/event"
	"belay/internal/tool"
	"belay/internal/worktree"
)

// A LostWorktree was on another machine, and its files were kept.
type LostWorktree struct {
	// Folder is its name within [worktree.Folder].
	Folder string
	// ToStart gives it the files that it started with, and ToLatest those that it came to have.
	ToStart, ToLatest func() error
	// Made names the files that it has gained.
	Made []string
}

// RemakeWorktree makes a worktree again, so that the work in it can go on. Numbered
// ones must come in order. As at first, worktree.setup meets none of that work.
func (p *Project) RemakeWorktree(ctx context.Context, lost LostWorktree) error {
	repo, err := p.Worktrees()
	if err != nil {
		return err
	}
	warn := func(err error) {
		if err != nil {
			p.Notices = append(p.Notices, event.Warnf("%s goes on without worktree.setup: %v", lost.Folder, err))
		}
	}
	name, isolated := worktree.IsolatedIn(lost.Folder)
	if !isolated {
		w, err := repo.Recreate(ctx, name)
		if err != nil {
			return err
		}
		warn(p.setUpQuietly(ctx, repo.WorkspaceIn(w.Path)))
		return lost.ToLatest()
	}
	tree, err := repo.Isolate(ctx, name)
	if err != nil {
		return err
	}
	err = tree.Prepare(ctx, func() error {
		if err := lost.ToStart(); err != nil || p.Settings.Worktree.Setup == "" || !p.Options.Access.Has(tool.Write|tool.Shell) {
			return err
		}
		warn(p.setUp(ctx, tree.Dir, p.Options.Access, io.Discard))
		return lost.ToStart()
	})
	if err == nil {
		err = lost.ToLatest()
	}
	if err != nil {
		return err
	}
	return tree.Include(ctx, lost.Made)
}
