package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
)

// A ConflictError is a merge that changed nothing, because the workspace and the child disagree.
type ConflictError struct {
	// Worktree is the path at which the child's work is kept.
	Worktree string
	// Paths are relative to the workspace.
	Paths []string
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("the changes to %s conflict with the workspace, so none was merged; they are kept in %s", some(e.Paths), e.Worktree)
}

// Merge brings the changes of an [Isolated] worktree into the workspace's files,
// all or none, and then removes the worktree. The user's index, refs and stash
// stay as they are. A name that was merged may be merged again, to no effect.
//
// before is told the paths that are about to change, if there are any, relative
// to the workspace; its error stops the merge. It must not call r. After any
// error, such as a [*ConflictError], the worktree is kept.
func (r *Repo) Merge(ctx context.Context, name string, before func(paths []string) error) error {
	return r.locked(ctx, func() error {
		w, err := r.lookUp(name)
		if err != nil {
			return err
		}
		if !w.Merged {
			if err := w.merge(ctx, before); err != nil {
				return err
			}
		}
		return r.remove(context.WithoutCancel(ctx), w.Path, true)
	})
}

func (w *Isolated) merge(ctx context.Context, before func(paths []string) error) error {
	err := between(w.repo.top, w.Path, func(parent, child *os.Root) error {
		edits, err := (&planner{Isolated: w, parent: parent, child: child}).plan(ctx)
		if err != nil || len(edits) == 0 {
			return err
		}
		paths := make([]string, len(edits))
		for i, e := range edits {
			paths[i] = w.repo.shown(e.path)
		}
		if err := before(paths); err != nil {
			return err
		}
		return apply(parent, edits)
	})
	if _, conflict := errors.AsType[*ConflictError](err); conflict {
		return err
	} else if err != nil {
		return fmt.Errorf("%w; the changes are kept in %s", err, w.Path)
	}
	w.Merged = true
	return save(w.record(), w.isolation)
}

// An edit turns one file of the parent's into another.
type edit struct {
	path     string
	old, new file
}

// apply makes all the edits, or takes back those that it made. After a crash
// each file is either old or new, and merging again does the rest.
func apply(root *os.Root, edits []edit) error {
	for i, e := range edits {
		if err := e.apply(root); err != nil {
			for _, made := range slices.Backward(edits[:i]) {
				err = errors.Join(err, edit{made.path, made.new, made.old}.apply(root))
			}
			return err
		}
	}
	return nil
}

func (e edit) apply(root *os.Root) error {
	if now, err := readFile(root, e.path); err != nil {
		return err
	} else if !now.equal(e.old) {
		return fmt.Errorf("%s was changed during the merge", e.path)
	}
	if err := e.new.put(root, e.path); err != nil || !e.new.absent() {
		return err
	}
	// As in git, a folder goes with its last file.
	for dir := path.Dir(e.path); dir != "." && root.Remove(dir) == nil; {
		dir = path.Dir(dir)
	}
	return nil
}
