package worktree

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// Unmerged returns, by name, a patch of each isolated worktree that still holds changes.
func (r *Repo) Unmerged(ctx context.Context) (map[string]string, error) {
	patches := map[string]string{}
	entries, _ := os.ReadDir(filepath.Join(r.main, Folder)) // it is made with the first worktree
	for _, entry := range entries {
		name, isolated := strings.CutPrefix(entry.Name(), isolatedPrefix)
		w, err := r.Reopen(name)
		if !isolated || err != nil {
			continue // it was merged, or never whole
		}
		tree, err := r.snapshot(ctx, w.Path)
		if err != nil {
			return patches, err
		}
		patch, err := r.git(w.Path).Run(ctx, "diff-tree", "--patch", "--binary", "--end-of-options", w.Base, tree)
		if err != nil {
			return patches, err
		}
		if patch != "" {
			patches[name] = patch
		}
	}
	return patches, nil
}
