package worktree

import (
	"context"
	"os"
	"path/filepath"
)

// Waiting returns the isolated worktrees that are whole and not merged.
func (r *Repo) Waiting() (all []*Isolated) {
	entries, _ := os.ReadDir(filepath.Join(r.main, Folder)) // it is made with the first worktree
	for _, entry := range entries {
		name, isolated := IsolatedIn(entry.Name())
		if w, err := r.Reopen(name); isolated && err == nil {
			all = append(all, w)
		}
	}
	return all
}

// Unmerged returns, by name, a patch of each isolated worktree that still holds changes.
func (r *Repo) Unmerged(ctx context.Context) (map[string]string, error) {
	patches := map[string]string{}
	for _, w := range r.Waiting() {
		patch, err := r.Patch(ctx, w.Path, w.Base)
		if err != nil {
			return patches, err
		}
		if patch != "" {
			patches[w.Name] = patch
		}
	}
	return patches, nil
}

// Patch returns what leads from base to the files of the worktree at path, committed or not.
func (r *Repo) Patch(ctx context.Context, path, base string) (string, error) {
	if err := r.checkTree(path); err != nil {
		return "", err
	}
	tree, err := r.snapshot(ctx, path)
	if err != nil {
		return "", err
	}
	return r.git(path).Run(ctx, "diff-tree", "--patch", "--binary", "--end-of-options", base, tree)
}
