package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"belay/internal/disk"
	"belay/internal/git"
	"belay/internal/workspace/ignore"
)

// An Entry is a file, folder or link that a walk met.
type Entry struct {
	fs.DirEntry
	// Path has the form that [Workspace.Resolve] gives. A link is not followed.
	Path string
	// Ignored is set where an ignore rule covers the entry or a folder above it,
	// unless git tracks the entry, or something in it, all the same.
	Ignored bool
}

// WalkAll calls visit for everything under dir but .git and secret files, from
// several goroutines at once. A folder comes before its content, which visit
// can leave out with fs.SkipDir. An unreadable folder below dir counts as empty.
func (w *Workspace) WalkAll(ctx context.Context, dir string, visit func(Entry) error) error {
	p, err := w.locate(dir)
	if err != nil {
		return err
	}
	return w.walk(ctx, w.descend(p), visit)
}

// Walk is [Workspace.WalkAll] without what is unlisted or ignored.
// If dir is itself ignored, the caller asked for it by name and gets its content.
func (w *Workspace) Walk(ctx context.Context, dir string, visit func(Entry) error) error {
	p, err := w.locate(dir)
	if err != nil {
		return err
	}
	start := w.descend(p)
	if start.ignored {
		start = level{path: start.path}
	}
	var unlisted func(string) bool
	if w.unlisted != nil {
		unlisted = w.unlisted()
	}
	return w.walk(ctx, start, func(e Entry) error {
		if e.Ignored {
			return fs.SkipDir
		}
		if unlisted != nil && unlisted(e.Path) {
			return nil
		}
		return visit(e)
	})
}

// List returns the entries of a [Workspace.Walk] that keep accepts, by path.
func (w *Workspace) List(ctx context.Context, dir string, keep func(Entry) bool) ([]Entry, error) {
	var mu sync.Mutex
	var entries []Entry
	err := w.Walk(ctx, dir, func(e Entry) error {
		if keep(e) {
			mu.Lock()
			defer mu.Unlock()
			entries = append(entries, e)
		}
		return nil
	})
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
	return entries, err
}

// A level is a folder to walk, with the rules of the folders above it.
type level struct {
	path    string
	rules   *ignore.Rules
	ignored bool
}

type walker struct {
	*Workspace
	group *errgroup.Group
	visit func(Entry) error
	// tracked is read when a rule first covers an entry.
	tracked func() git.Tracked
}

func (w *Workspace) walk(ctx context.Context, start level, visit func(Entry) error) error {
	entries, err := os.ReadDir(w.Abs(start.path))
	if err != nil {
		return err
	}
	tracked := sync.OnceValue(func() git.Tracked {
		repo, _ := git.Discover(w.Abs(start.path))
		return repo.Tracked()
	})
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0) + 1)
	group.Go(func() error { return walker{w, group, visit, tracked}.enter(ctx, start, entries) })
	return group.Wait()
}

func (w walker) enter(ctx context.Context, dir level, entries []fs.DirEntry) error {
	if !dir.ignored {
		dir.rules = w.rulesIn(dir, func(name string) bool {
			return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
		})
	}
	for _, entry := range entries {
		name := entry.Name()
		e := Entry{DirEntry: entry, Path: path.Join(dir.path, name)}
		if name == ".git" || strings.HasPrefix(name, disk.TempPrefix) || w.isStored(e.Path) || !e.IsDir() && w.hides(e.Path) {
			continue
		}
		covered := dir.ignored || dir.rules.Match(e.Path, e.IsDir())
		e.Ignored = covered && !w.tracked().Has(w.Abs(e.Path), e.IsDir())
		err := w.visit(e)
		if err == nil && e.IsDir() {
			err = w.branch(ctx, level{e.Path, dir.rules, covered})
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return context.Cause(ctx)
}

// branch walks dir on an idle worker, or on this one if there is none.
func (w walker) branch(ctx context.Context, dir level) error {
	walk := func() error {
		entries, _ := os.ReadDir(w.Abs(dir.path)) // what can be read is walked
		return w.enter(ctx, dir, entries)
	}
	if w.group.TryGo(walk) {
		return nil
	}
	return walk()
}
