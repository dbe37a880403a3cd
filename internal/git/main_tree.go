package git

import (
	"cmp"
	"path/filepath"

	"belay/internal/disk"
)

// MainRoot returns the work tree that a linked one was added to. Any folder
// can point at another's repository, so the answer is "" unless that
// repository itself records this work tree.
func (r Repo) MainRoot() string {
	if common := r.recordedIn(); filepath.Base(common) == ".git" {
		return filepath.Dir(common)
	}
	return ""
}

// LinkedTo is [Repo.MainRoot], or else the bare repository that records this work tree.
func (r Repo) LinkedTo() string { return cmp.Or(r.MainRoot(), r.recordedIn()) }

// recordedIn returns the git folder that lists this work tree among its linked ones, or "".
func (r Repo) recordedIn() string {
	recorded := disk.Abs(r.GitDir, readLine(filepath.Join(r.GitDir, "gitdir")))
	gitDir, err := filepath.EvalSymlinks(r.GitDir)
	worktrees := filepath.Dir(gitDir)
	if err != nil || !r.Linked() || !disk.Same(filepath.Dir(recorded), r.Root) || filepath.Base(worktrees) != "worktrees" {
		return ""
	}
	return filepath.Dir(worktrees)
}
