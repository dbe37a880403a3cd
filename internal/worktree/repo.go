// Package worktree keeps lines of work apart in git worktrees under .worktrees/:
// numbered ones on feature branches for people, and [Isolated] ones for child
// agents. Nothing that exists only in a worktree is removed unasked.
package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"belay/internal/disk"
	"belay/internal/git"
	"belay/internal/proc"
)

// Folder holds the worktrees, at the top of the main work tree.
const Folder = ".worktrees"

// Options are what a [Repo] needs.
type Options struct {
	// Dir is the workspace: absolute, with links resolved.
	Dir string
	// Runner runs git and gh. Only what reaches a remote needs the user's credentials.
	Runner proc.Runner
	// Copy has the patterns of the files that a new worktree gets although git ignores them.
	Copy []string
}

// A Repo manages the worktrees of one repository. Any number of goroutines and processes may do so at once.
type Repo struct {
	options Options
	// top is the work tree that holds the workspace, and main the one that holds [Folder].
	top, main string
	// store is belay's folder within git's, which all work trees share.
	store string
}

// Open finds the repository. It starts no process.
func Open(options Options) (*Repo, error) {
	found, err := git.Discover(options.Dir)
	if err != nil {
		return nil, fmt.Errorf("worktrees need git, and %s is %w", options.Dir, err)
	}
	return &Repo{options, found.Root, cmp.Or(found.MainRoot(), found.Root), filepath.Join(found.CommonDir, "belay")}, nil
}

// Inside reports whether an absolute folder is in a worktree under [Folder].
func Inside(dir string) bool {
	found, err := git.Discover(dir)
	return err == nil && found.Linked() && filepath.Base(filepath.Dir(found.Root)) == Folder
}

// WorkspaceIn returns the folder of a worktree that stands for the workspace.
func (r *Repo) WorkspaceIn(tree string) string {
	return filepath.Join(tree, r.options.Dir[len(r.top):])
}

func (r *Repo) git(dir string) git.Git { return git.New(r.options.Runner, dir) }

func (r *Repo) path(name string) string { return filepath.Join(r.main, Folder, name) }

// locked runs one change at a time: git itself trips over a worktree that is half added.
func (r *Repo) locked(ctx context.Context, change func() error) error {
	if err := os.MkdirAll(r.store, disk.DirMode); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(r.store, "worktrees.lock"))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	return change()
}

// commit returns the id that a revision has in the workspace.
func (r *Repo) commit(ctx context.Context, revision string) (string, error) {
	id, err := r.git(r.top).Commit(ctx, revision)
	if git.Exited(err, 1) {
		return "", fmt.Errorf("%q names no commit, and a worktree must start from one", revision)
	}
	return id, err
}

// add runs git worktree add, in a folder that hides itself from git.
func (r *Repo) add(ctx context.Context, args ...string) error {
	folder := r.path("")
	if err := os.Mkdir(folder, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if info, err := os.Lstat(folder); err != nil || !info.IsDir() {
		return fmt.Errorf("%s is a link or a file; move it away", folder)
	}
	if ignore := r.path(".gitignore"); !disk.Exists(ignore) {
		if err := os.WriteFile(ignore, []byte("*\n"), 0o666); err != nil {
			return err
		}
	}
	_, err := r.git(r.main).Run(ctx, append([]string{"worktree", "add", "--quiet"}, args...)...)
	return err
}

// remove runs git worktree remove. A worktree that is gone already is no error.
func (r *Repo) remove(ctx context.Context, path string, force bool) error {
	args := []string{"worktree", "remove", path}
	if force {
		args = append(args, "--force")
	}
	if _, err := r.git(r.main).Run(ctx, args...); err != nil && disk.Exists(path) {
		return err
	}
	return nil
}

// checkTree keeps git from taking a folder that lost its .git file for a part of the main work
// tree, and from following one that a command has pointed at another repository.
func (r *Repo) checkTree(path string) error {
	found, _ := git.Discover(path)
	theirs, _ := os.Stat(found.CommonDir)
	if ours, _ := os.Stat(filepath.Dir(r.store)); found.Root != path || !os.SameFile(ours, theirs) {
		return fmt.Errorf("%s is no longer a git worktree", path)
	}
	return nil
}
