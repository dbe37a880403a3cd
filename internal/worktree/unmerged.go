package worktree

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// Waiting returns the isolated worktrees that are whole and not merged.
func (r *Repo) Waiting() (all []*Isolated) {
	entries, _ := os.ReadDir(filepath.Join(r.main, Folder)) // it is made with the first worktree
	for _, entry := range entries {
		name, isolated := strings.CutPrefix(entry.Name(), isolatedPrefix)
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
		tree, err := r.snapshot(ctx, w.Path)
		if err != nil {
			return patches, err
		}
		patch, err := r.git(w.Path).Run(ctx, "diff-tree", "--patch", "--binary", "--end-of-options", w.Base, tree)
		if err != nil {
			return patches, err
		}
		if patch != "" {
			patches[w.Name] = patch
		}
	}
	return patches, nil
}
