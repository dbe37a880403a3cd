package git

import "path/filepath"

// MainRoot returns the work tree that a linked one was added to. Any folder
// can point at another's repository, so the answer is "" unless that
// repository itself records this work tree.
func (r Repo) MainRoot() string {
	recorded := resolve(r.GitDir, readLine(filepath.Join(r.GitDir, "gitdir")))
	gitDir, err := filepath.EvalSymlinks(r.GitDir)
	if err != nil || !r.Linked() || !sameFile(filepath.Dir(recorded), r.Root) {
		return ""
	}
	worktrees := filepath.Dir(gitDir)
	if filepath.Base(worktrees) != "worktrees" || filepath.Base(filepath.Dir(worktrees)) != ".git" {
		return ""
	}
	return filepath.Dir(filepath.Dir(worktrees))
}
