package policy

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"belay/internal/disk"
	"belay/internal/git"
	"belay/internal/schemadiff"
	"belay/internal/workspace"
)

// A tree is the workspace, or its counterpart in another worktree of the repository.
type tree struct {
	dir string
	// repo is zero outside git.
	repo git.Repo
	// uncommitted and forced list paths from dir: those that differ from HEAD,
	// and those that git tracks in spite of its ignore rules.
	uncommitted, forced func() ([]string, error)
	// committed has, for each path, the latest commit since the call's mark that changed it.
	committed func() map[string]string
}

// tree returns where the operation takes place. Paths count from there, so that
// a policy holds alike in every worktree.
func (o *operation) tree() *tree {
	if o.place != nil {
		return o.place
	}
	dir := o.Dir
	if o.file != "" {
		dir = filepath.Dir(o.file)
	} else if calls := o.running([]string{"{git,gh}"}); calls != nil {
		dir = cmp.Or(calls[len(calls)-1].Dir, dir)
	}
	home := o.treeAt(o.Root)
	o.place = home
	if dir == o.Root || home.repo.Root == "" {
		return home
	}
	repo, _ := git.Discover(dir)
	if repo.Root != home.repo.Root && repo.CommonDir == home.repo.CommonDir && (!repo.Linked() || repo.LinkedTo() != "") {
		o.place = o.treeAt(filepath.Join(repo.Root, strings.TrimPrefix(o.Root, home.repo.Root)))
	}
	return o.place
}

func (q *inquiry) treeAt(dir string) *tree {
	if q.trees[dir] != nil {
		return q.trees[dir]
	}
	t := &tree{dir: dir}
	t.repo, _ = git.Discover(dir)
	t.forced = sync.OnceValues(func() ([]string, error) { return q.gitPaths(t, "ls-files", "-ci", "--exclude-standard") })
	t.uncommitted = sync.OnceValues(func() (paths []string, err error) {
		if t.repo.Root == "" {
			return nil, nil
		}
		status, err := git.New(q.Local, dir).Status(q.ctx)
		for _, change := range status.Changes {
			for _, name := range []string{change.Path, change.From} {
				if path, inside := disk.Within(dir, filepath.Join(t.repo.Root, name)); inside && name != "" {
					paths = append(paths, path)
				}
			}
		}
		return paths, err
	})
	t.committed = sync.OnceValue(func() map[string]string {
		commits := map[string]string{}
		if q.Mark == nil {
			return commits
		}
		for _, commit := range t.repo.CommittedSince(q.Mark) {
			paths, _ := q.gitPaths(t, "diff-tree", "-r", "-c", "--root", "--no-commit-id", "--name-only", "--relative", "--end-of-options", commit)
			for _, path := range paths {
				commits[path] = commit
			}
		}
		return commits
	})
	q.trees[dir] = t
	return t
}

func (q *inquiry) gitPaths(t *tree, command string, args ...string) ([]string, error) {
	if t.repo.Root == "" {
		return nil, nil
	}
	listed, err := git.New(q.Local, t.dir).Run(q.ctx, append([]string{command, "-z"}, args...)...)
	return strings.FieldsFunc(listed, func(r rune) bool { return r == 0 }), err
}

func (o *operation) path() (path string, inside bool) {
	if o.file == "" {
		return "", false
	}
	return disk.Within(o.tree().dir, o.file)
}

// ignored reports whether the file is no part of the project's history: it is
// outside, or git ignores it and does not track it.
func (o *operation) ignored() bool {
	path, inside := o.path()
	if !inside {
		return o.file != ""
	}
	ws, err := workspace.Open(o.tree().dir)
	if err != nil {
		return false
	}
	defer ws.Close()
	ws.Excludes = workspace.UserExcludes(o.Env)
	if !ws.Ignored(path, disk.IsFolder(o.file)) {
		return false
	}
	forced, err := o.tree().forced()
	return err == nil && !slices.Contains(forced, path)
}

// base returns the commit at which HEAD left the default branch, or else HEAD.
// It is "" before the first commit.
func (o *operation) base() string {
	t := o.tree()
	if t.repo.Root == "" {
		return ""
	}
	for _, branch := range []string{"origin/HEAD", "origin/main", "origin/master", "main", "master", "HEAD"} {
		if commit, err := git.New(o.Local, t.dir).Line(o.ctx, "merge-base", "HEAD", branch); err == nil {
			return commit
		}
	}
	return ""
}

// diff lists what the work changes: what a git merge would bring in, or else
// what the branch and the work tree have changed since the base.
func (o *operation) diff() (paths []string) {
	t := o.tree()
	between := func(commits string) {
		changed, err := o.gitPaths(t, "diff", "--name-only", "--no-renames", "--relative", commits, "--")
		o.fail(err)
		paths = append(paths, changed...)
	}
	merges := o.running([]string{"git merge"})
	for _, c := range merges {
		c = unwrapped(c)
		for _, i := range c.Operands()[1:] {
			if commit, err := git.New(o.Local, t.dir).Commit(o.ctx, c.Arg(i)); err == nil {
				between("HEAD..." + commit)
			}
		}
	}
	if merges != nil {
		return paths
	}
	if base := o.base(); base != "" {
		between(base + "..HEAD")
	}
	uncommitted, err := t.uncommitted()
	o.fail(err)
	return append(paths, uncommitted...)
}

// breaking returns the breaking changes to schemas, as "path:line: what".
// A commit answers for what it adds to HEAD, and all else for the whole branch.
func (o *operation) breaking() (found []string) {
	base := o.base()
	if base == "" {
		return nil
	} else if o.is("commit") && !o.completes() {
		base = "HEAD"
	}
	changes, err := schemadiff.WorkTree(o.ctx, o.Local, o.tree().dir, base)
	o.fail(err)
	for _, change := range changes.Only(schemadiff.Breaking) {
		found = append(found, change.Place()+": "+change.Path+": "+change.What)
	}
	return found
}
