package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/disk"
)

const isolatedPrefix = "isolated-"

// IsolatedIn returns the name of the worktree in one of [Folder]'s folders, and whether it is an [Isolated].
func IsolatedIn(folder string) (name string, isolated bool) {
	return strings.CutPrefix(folder, isolatedPrefix)
}

// An Isolated is a child agent's worktree. It has no branch: it starts as the
// workspace is, and [Repo.Merge] brings its changes back as changes to files.
type Isolated struct {
	Name string
	// Path is the worktree, and Dir the child's workspace within it.
	Path, Dir string

	repo *Repo
	isolation
}

// An isolation is the stored record of an [Isolated]. It is written once the worktree is whole.
type isolation struct {
	Version int `json:"version"`
	// Parent is the work tree that it was made from, and Base the git tree of what that held.
	Parent string `json:"parent"`
	Base   string `json:"base"`
	// Prepared is set once Base includes what [Isolated.Prepare] left.
	Prepared bool `json:"prepared,omitempty"`
	// Merged outlasts the worktree, to tell one that was merged from one that was lost.
	Merged bool `json:"merged,omitempty"`
}

func (w *Isolated) record() string { return filepath.Join(w.repo.store, isolatedPrefix+w.Name+".json") }

// lookUp returns the worktree of a name, with [ErrNotFound] if it has no record.
func (r *Repo) lookUp(name string) (*Isolated, error) {
	if err := CheckSlug(name); err != nil {
		return nil, err
	}
	w := &Isolated{Name: name, Path: r.path(isolatedPrefix + name), repo: r}
	w.Dir = r.WorkspaceIn(w.Path)
	switch err := load(w.record(), &w.isolation); {
	case errors.Is(err, fs.ErrNotExist):
		return w, fmt.Errorf("%s: %w", w.Path, ErrNotFound)
	case err != nil:
		return nil, err
	case !w.Merged && !disk.Exists(w.Path):
		return w, fmt.Errorf("%s was removed before it was merged: %w", w.Path, ErrNotFound)
	case !w.Merged && w.Parent != r.top:
		return nil, fmt.Errorf("%s belongs to %s", w.Path, w.Parent)
	}
	return w, nil
}

// Isolate makes a worktree at the workspace's HEAD, with its uncommitted and
// untracked files and the copy list. It refuses a name that is in use.
func (r *Repo) Isolate(ctx context.Context, name string) (w *Isolated, err error) {
	err = r.locked(ctx, func() error {
		if w, err = r.lookUp(name); err == nil && !w.Merged {
			return fmt.Errorf("%s: %w", w.Path, fs.ErrExist)
		} else if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
		// Whatever is there was merged, or left half made by a crash.
		if err := r.remove(ctx, w.Path, true); err != nil {
			return err
		}
		if err := w.build(ctx); err != nil {
			return errors.Join(err, r.remove(context.WithoutCancel(ctx), w.Path, true))
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("cannot isolate %s: %w", name, err)
	}
	return w, nil
}

func (w *Isolated) build(ctx context.Context) error {
	r := w.repo
	head, err := r.commit(ctx, "HEAD")
	if err != nil {
		return err
	}
	base, err := r.snapshot(ctx, r.top)
	if err != nil {
		return err
	}
	if err := r.add(ctx, "--detach", "--no-checkout", w.Path, head); err != nil {
		return err
	}
	if _, err := r.git(w.Path).Run(ctx, "read-tree", "--reset", "-u", base); err != nil {
		return err
	}
	if !disk.Exists(w.Dir) {
		return fmt.Errorf("git sees no file in %s", r.options.Dir)
	}
	if err := r.copyListed(w.Path); err != nil {
		return err
	}
	w.isolation = isolation{Version: formatVersion, Parent: r.top, Base: base}
	return save(w.record(), w.isolation)
}

// Reopen returns the worktree that [Repo.Isolate] made under a name, in this
// process or another. One that was merged or removed is [ErrNotFound].
func (r *Repo) Reopen(name string) (*Isolated, error) {
	w, err := r.lookUp(name)
	if err != nil {
		return nil, err
	} else if w.Merged {
		return nil, fmt.Errorf("%s was merged: %w", w.Path, ErrNotFound)
	}
	return w, r.checkTree(w.Path)
}

// Prepare has setUp ready a worktree that nobody has worked in, unless that has
// been done. What it leaves there is not counted among the changes.
func (w *Isolated) Prepare(ctx context.Context, setUp func() error) (err error) {
	if w.Prepared {
		return nil
	}
	if err = setUp(); err != nil {
		return err
	}
	if w.Base, err = w.repo.snapshot(ctx, w.Path); err != nil {
		return err
	}
	w.Prepared = true
	return save(w.record(), w.isolation)
}

// Include counts files among the changes even if git ignores them. They are relative to Dir, and need not exist.
func (w *Isolated) Include(ctx context.Context, files []string) error {
	tree := w.repo.git(w.Dir)
	for batch := range slices.Chunk(files, 100) { // a command line is bounded
		list := []string{"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--"}
		for _, name := range batch {
			list = append(list, ":(literal)"+name)
		}
		ignored, err := tree.Run(ctx, list...)
		if err == nil && ignored != "" {
			_, err = tree.Run(ctx, append([]string{"update-index", "--add", "--"}, strings.Split(strings.TrimSuffix(ignored, "\x00"), "\x00")...)...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Changes returns the files that were added, changed or deleted in the worktree,
// committed or not, relative to the workspace. Ignored files count only after [Isolated.Include].
func (w *Isolated) Changes(ctx context.Context) ([]string, error) {
	changes, err := w.changes(ctx)
	paths := make([]string, len(changes))
	for i, c := range changes {
		paths[i] = w.repo.shown(c.path)
	}
	return paths, err
}

// shown turns a path from the top of the work tree into one from the workspace.
func (r *Repo) shown(name string) string {
	relative, _ := filepath.Rel(r.options.Dir, filepath.Join(r.top, name)) // both are absolute
	return filepath.ToSlash(relative)
}
