package worktree

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"belay/internal/disk"
	"belay/internal/git"
)

// A KeptError says why a worktree was not removed.
type KeptError struct {
	Worktree Worktree
	// Work describes what exists only there.
	Work []string
}

func (e *KeptError) Error() string {
	return fmt.Sprintf("kept %s, which has %s; 'belay worktree cleanup %d --discard' throws that away",
		e.Worktree.Path, strings.Join(e.Work, " and "), e.Worktree.ID)
}

// Cleanup removes a worktree with its local and remote branch. Unless told to
// discard it, work that exists nowhere else is a [*KeptError].
func (r *Repo) Cleanup(ctx context.Context, w Worktree, discard bool) error {
	t, pushed, err := r.pushed(ctx, w)
	if err != nil {
		return err
	}
	if !discard {
		if err := r.check(ctx, w, t, pushed); err != nil {
			return err
		}
	}
	if pushed != "" {
		lease := "--force-with-lease=" + w.Branch + ":" + pushed
		if _, err := r.git(r.main).Run(ctx, "push", "--quiet", lease, t.remote, ":refs/heads/"+w.Branch); err != nil {
			return err
		}
	}
	return r.locked(ctx, func() error {
		if err := r.dismantle(ctx, w, discard); err != nil {
			return err
		}
		return r.update(func(known *registry) {
			if i := slices.IndexFunc(known.Entries, func(e Entry) bool { return e.ID == w.ID }); i >= 0 {
				known.Entries[i].Cleaned = true
			}
		})
	})
}

// pushed returns the commit of a worktree's branch on the remote, or "". The
// remote is not asked about a branch that was never pushed from here.
func (r *Repo) pushed(ctx context.Context, w Worktree) (t target, commit string, err error) {
	remote := r.git(r.main).PushRemote(ctx, w.Branch)
	if r.resolve(ctx, tracking(remote, w.Branch)) == "" {
		return target{}, "", nil
	}
	t, err = r.fetch(ctx, w)
	return t, r.resolve(ctx, tracking(remote, w.Branch)), err
}

// Stale returns the worktrees that were created before a time.
func (r *Repo) Stale(before time.Time) ([]Worktree, error) {
	all, err := r.List()
	return slices.DeleteFunc(all, func(w Worktree) bool { return w.Created.After(before) }), err
}

// Check returns a [*KeptError] if [Repo.Prune] would keep a worktree.
func (r *Repo) Check(ctx context.Context, w Worktree) error { return r.check(ctx, w, target{}, "") }

// Prune is [Repo.Cleanup] that leaves the remote alone, and drops the worktree from the registry.
func (r *Repo) Prune(ctx context.Context, w Worktree, discard bool) error {
	return r.locked(ctx, func() error {
		if !discard {
			if err := r.Check(ctx, w); err != nil {
				return err
			}
		}
		if err := r.dismantle(ctx, w, discard); err != nil {
			return err
		}
		return r.forget(w.ID)
	})
}

func (r *Repo) dismantle(ctx context.Context, w Worktree, discard bool) (err error) {
	if err = r.remove(ctx, w.Path, discard); err == nil && r.resolve(ctx, "refs/heads/"+w.Branch) != "" {
		_, err = r.git(r.main).Run(ctx, "branch", "--delete", "--force", w.Branch)
	}
	return err
}

// check looks for work that only a worktree, its branch or its pushed commit holds.
func (r *Repo) check(ctx context.Context, w Worktree, t target, pushed string) error {
	var work []string
	tips := []string{r.resolve(ctx, "refs/heads/"+w.Branch), pushed}
	if disk.Exists(w.Path) {
		if err := r.checkTree(w.Path); err != nil {
			return err
		}
		tree := r.git(w.Path).Briefly(ctx)
		status, err := tree.Status(ctx)
		if err != nil {
			return err
		}
		tips = append(tips, status.Commit)
		if len(status.Changes) > 0 {
			work = append(work, uncommitted(status))
		}
		if unique, err := r.uniqueIgnored(ctx, tree, w); err != nil {
			return err
		} else if unique != nil {
			work = append(work, "ignored files that the main work tree lacks or has otherwise ("+some(unique)+")")
		}
	}
	if commits, err := r.unmerged(ctx, w, t, tips); err != nil {
		return err
	} else if commits > 0 {
		work = append(work, fmt.Sprintf("unmerged commits (%d)", commits))
	}
	if work != nil {
		return &KeptError{w, work}
	}
	return nil
}

// unmerged counts the commits behind tips that neither another local branch nor a remote's default branch has.
func (r *Repo) unmerged(ctx context.Context, w Worktree, t target, tips []string) (int, error) {
	revisions := append(slices.DeleteFunc(tips, func(tip string) bool { return tip == "" }),
		"--not", "--exclude="+w.Branch, "--branches", "--remotes=*/HEAD", "--remotes=*/main", "--remotes=*/master")
	if t.remote != "" {
		revisions = append(revisions, t.ref())
	}
	return r.count(ctx, revisions...)
}

// uniqueIgnored returns the files that git status does not look at, but for exact copies of the main work tree's.
func (r *Repo) uniqueIgnored(ctx context.Context, g git.Git, w Worktree) (unique []string, err error) {
	ignored, err := g.Run(ctx, "ls-files", "-v", "-z", "--others", "--ignored", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	tracked, err := g.Run(ctx, "ls-files", "-v", "-z")
	if err != nil {
		return nil, err
	}
	err = between(w.Path, r.main, func(tree, main *os.Root) error {
		for entry := range strings.SplitSeq(ignored+tracked, "\x00") {
			// Any tag but H is for a file that is ignored, assumed unchanged or skipped.
			if tag, name, _ := strings.Cut(entry, " "); name != "" && tag != "H" && !isCopy(tree, main, name) {
				unique = append(unique, name)
			}
		}
		return nil
	})
	return unique, err
}

// isCopy reports whether main has all that removing name from tree would lose.
func isCopy(tree, main *os.Root, name string) bool {
	info, err := tree.Lstat(name)
	if err != nil {
		return os.IsNotExist(err)
	}
	if other, err := main.Lstat(name); err != nil || info.IsDir() || other.Size() != info.Size() {
		return false
	}
	copied, errCopy := readFile(tree, name)
	original, err := readFile(main, name)
	return errCopy == nil && err == nil && copied.equal(original)
}
