package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"belay/internal/disk"
)

// Create makes a worktree with the next ID, on a new branch that starts at from, or at HEAD.
func (r *Repo) Create(ctx context.Context, slug, from, description string) (Worktree, error) {
	if err := CheckSlug(slug); err != nil {
		return Worktree{}, err
	}
	start, err := r.commit(ctx, cmp.Or(from, "HEAD"))
	if err != nil {
		return Worktree{}, err
	}
	e := Entry{Slug: slug, Description: description, Created: time.Now().UTC().Truncate(time.Second)}
	err = r.locked(ctx, func() error {
		if err := r.register(ctx, &e); err != nil {
			return err
		}
		w := r.describe(e)
		if err := r.add(ctx, "-b", w.Branch, w.Path, start); err != nil {
			return errors.Join(err, r.forget(e.ID))
		}
		return nil
	})
	if err != nil {
		return Worktree{}, err
	}
	w := r.describe(e)
	return w, r.copyListed(w.Path)
}

// Recreate is [Repo.Create] at HEAD for a name that was given in another clone. Its ID must be above all here.
func (r *Repo) Recreate(ctx context.Context, name string) (Worktree, error) {
	number, slug, _ := strings.Cut(name, "-")
	id, err := strconv.Atoi(number)
	if err == nil {
		err = r.locked(ctx, func() error {
			return r.update(func(known *registry) { known.LastID = max(known.LastID, id-1) })
		})
	}
	if err != nil {
		return Worktree{}, err
	}
	w, err := r.Create(ctx, slug, "", "")
	if err == nil && w.Name != name {
		err = fmt.Errorf("the number of %s is taken", name)
	}
	return w, err
}

// register gives an entry an ID that the registry never gave, and that no known branch has.
func (r *Repo) register(ctx context.Context, e *Entry) error {
	refs, err := r.git(r.main).Run(ctx, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")
	if err != nil {
		return err
	}
	return r.update(func(known *registry) {
		e.ID = known.LastID + 1
		for strings.Contains(refs, fmt.Sprintf("/%s%03d-", branchPrefix, e.ID)) {
			e.ID++
		}
		known.LastID, known.Entries = e.ID, append(known.Entries, *e)
	})
}

// copyListed copies what the copy list names, and a new worktree lacks, from the workspace.
func (r *Repo) copyListed(tree string) error {
	if len(r.options.Copy) == 0 || !disk.Exists(r.WorkspaceIn(tree)) {
		return nil
	}
	return between(r.options.Dir, r.WorkspaceIn(tree), func(from, to *os.Root) error {
		for _, pattern := range r.options.Copy {
			if err := copyMatches(from, to, path.Clean(pattern)); err != nil {
				return fmt.Errorf("worktree.copy: %s was not copied to %s: %w", pattern, tree, err)
			}
		}
		return nil
	})
}

func copyMatches(from, to *os.Root, pattern string) error {
	if !fs.ValidPath(pattern) || !doublestar.ValidatePattern(pattern) {
		return errors.New("it must be a path or glob within the workspace")
	}
	base, _ := doublestar.SplitPattern(pattern)
	deepest := strings.Count(pattern, "/")
	return fs.WalkDir(from.FS(), base, func(name string, entry fs.DirEntry, err error) error {
		listed := doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil || name == base:
			return err
		case entry.IsDir():
			mayHold := listed || strings.Contains(pattern, "**") || strings.Count(name, "/") < deepest
			if !mayHold || entry.Name() == ".git" || entry.Name() == Folder {
				return fs.SkipDir
			}
			return nil
		case !listed || entry.Name() == ".git":
			return nil
		}
		if _, err := to.Lstat(name); err == nil {
			return nil
		}
		f, err := readFile(from, name)
		if err != nil || f.absent() {
			return err
		}
		return f.create(to, name)
	})
}
