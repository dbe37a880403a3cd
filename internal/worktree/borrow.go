package worktree

import (
	"context"
	"errors"
	"os"

	"belay/internal/disk"
)

// Borrow lends the workspace within a new checkout of a commit, with the copy
// list, and then discards the checkout. So does the next loan of the same name,
// if a crash left it.
func (r *Repo) Borrow(ctx context.Context, name, commit string, use func(dir string) error) error {
	path, lasting := r.path("borrowed-"+name), context.WithoutCancel(ctx)
	discard := func() error {
		// Twice forced, since git keeps a worktree locked while it adds it.
		if _, err := r.git(r.main).Run(lasting, "worktree", "remove", "--force", "--force", path); err != nil && disk.Exists(path) {
			return os.RemoveAll(path)
		}
		return nil
	}
	err := r.locked(ctx, func() error {
		return errors.Join(discard(), r.add(ctx, "--force", "--force", "--detach", path, commit))
	})
	if err == nil {
		err = r.copyListed(path)
	}
	if err == nil {
		err = use(r.WorkspaceIn(path))
	}
	return errors.Join(err, r.locked(lasting, discard))
}
