package checkpoint

import (
	"context"
	"iter"
	"math"
	"path"
	"slices"
	"strings"

	"belay/internal/disk"
	"belay/internal/watch"
	"belay/internal/workspace/ignore"
)

// A tree is the last known state of every path, with each content secured.
type tree struct {
	store *store
	roots roots
	// apart are the absolute folders that are not the workspace's to undo.
	apart    []string
	excludes string

	// tops has a child for each root, under its whole path.
	tops    node
	entries int
	// generation is that of the pack which holds the contents. With another, the tree starts afresh.
	generation string
	// watchAbove is the number of entries from which a watcher pays.
	watchAbove int
	// walked counts the entries that were looked at since the last watcher, for want of one.
	walked  int
	watcher *watch.Watcher
	// behind is set when the watcher alone would not bring the tree up to date.
	behind bool
}

type node struct {
	state state
	// stamp is zero where the file must be read again at the next look.
	stamp disk.Stamp
	// inside is nil for all but a covered folder.
	*inside
}

type inside struct {
	children map[string]*node
	rules    *ignore.Rules
	// ignoredFrom is the outermost ignored folder at or above this one, if any.
	ignoredFrom string
}

func newInside() *inside { return &inside{children: map[string]*node{}} }

func newTree(s *store, opts Options) *tree {
	return &tree{
		store: s, roots: opts.Roots, excludes: opts.Excludes,
		apart:      append([]string{opts.Dir, opts.Home}, opts.Roots...),
		tops:       node{inside: newInside()},
		watchAbove: maxWalkedEntries,
	}
}

// slot returns the folder that holds p and p's name there. The folder is nil
// if the tree does not cover it.
func (t *tree) slot(p string) (parent *node, name string) {
	top, rest, ok := t.roots.split(p)
	if !ok {
		return nil, ""
	}
	parent, name = &t.tops, top
	if rest == "." {
		return parent, name
	}
	for next := range strings.SplitSeq(rest, "/") {
		if parent, name = parent.children[name], next; parent == nil || parent.inside == nil {
			return nil, ""
		}
	}
	return parent, name
}

// at returns what p is known to hold, if the tree covers it.
func (t *tree) at(p string) (known state, ok bool) {
	parent, name := t.slot(p)
	if parent != nil && parent.children[name] != nil {
		known = parent.children[name].state
	}
	return known, parent != nil && known.Gap == covered
}

// set records what p is known to hold, without looking.
func (t *tree) set(p string, s state, seen disk.Stamp) {
	parent, name := t.slot(p)
	if parent == nil {
		return
	}
	old, n := parent.children[name], &node{state: s, stamp: seen}
	if s.Kind == folder && s.Gap == covered {
		if n.inside = newInside(); old != nil && old.inside != nil {
			n.inside = old.inside
		}
	}
	if old == nil {
		t.entries++
	}
	parent.children[name] = n
	if s.Kind == absent {
		delete(parent.children, name)
		t.entries--
	}
}

// below yields all under n, whose path is dir, each folder before its content.
func (n *node) below(dir string) iter.Seq2[string, *node] {
	return func(yield func(string, *node) bool) { n.visit(dir, yield) }
}

func (n *node) visit(dir string, yield func(string, *node) bool) bool {
	if n.inside == nil {
		return true
	}
	for name, child := range n.children {
		if p := join(dir, name); !yield(p, child) || !child.visit(p, yield) {
			return false
		}
	}
	return true
}

// join is path.Join for parts that are clean already.
func join(dir, name string) string {
	if dir == "." {
		return name
	}
	return strings.TrimSuffix(dir, "/") + "/" + name
}

func (t *tree) all() iter.Seq2[string, *node] { return t.tops.below(".") }

// gaps returns what the tree leaves out that a user would want to know of, by path.
func (t *tree) gaps() []change {
	var gaps []change
	for p, n := range t.all() {
		if why := n.state.Gap; why != covered && why != foreign && why != notAFile {
			gaps = append(gaps, change{Path: storedPath(p), Before: n.state})
		}
	}
	slices.SortFunc(gaps, byPath)
	return gaps
}

func byPath(a, b change) int { return strings.Compare(string(a.Path), string(b.Path)) }

// covers reports whether the tree holds all that lies at and under p.
func (t *tree) covers(p string) bool {
	parent, name := t.slot(p)
	if parent == nil {
		return false
	}
	n := parent.children[name]
	if n == nil {
		return true
	}
	for _, child := range n.below(p) {
		if child.state.Gap != covered {
			return false
		}
	}
	return n.state.Gap == covered
}

// refresh brings the tree up to date and returns what changed. With a watcher
// the cost follows the changes; without one the tree is walked.
func (t *tree) refresh(ctx context.Context) ([]change, error) {
	if generation := t.store.pack.generation; generation != t.generation {
		t.tops, t.entries, t.generation, t.behind = node{inside: newInside()}, 0, generation, true
	}
	paths := t.roots.tops()
	if t.watcher != nil {
		if touched, trusted := t.watcher.Drain(); trusted && !t.behind {
			paths = outermost(touched)
		}
	} else if t.walked += t.entries; t.isLarge() || t.walked > maxWalks*t.watchAbove {
		t.watcher, t.walked = watch.New(), 0
	}
	return t.scan(ctx, paths)
}

func (t *tree) isLarge() bool {
	if t.entries > 0 {
		return t.entries > t.watchAbove
	}
	return slices.ContainsFunc(t.roots, func(root string) bool { return !fits(root, t.watchAbove, math.MaxInt64) })
}

// stopWatching ends any watcher, and returns the changes that it could not see:
// writes through a memory map or another hard link raise no event.
func (t *tree) stopWatching(ctx context.Context) ([]change, error) {
	if t.watcher == nil {
		return nil, nil
	}
	t.close()
	return t.scan(ctx, t.roots.tops())
}

func (t *tree) close() {
	if t.watcher != nil {
		t.watcher.Close()
		t.watcher = nil
	}
}

// outermost returns the paths to scan for the touched ones. A scan takes in all
// under a path, and a changed .gitignore bears on its whole folder.
func outermost(touched []string) []string {
	set := map[string]bool{}
	for _, p := range touched {
		if path.Base(p) == ".gitignore" {
			p = path.Dir(p)
		}
		set[p] = true
	}
	var paths []string
	for p := range set {
		if !slices.ContainsFunc(slices.Collect(ancestors(p)), func(dir string) bool { return set[dir] }) {
			paths = append(paths, p)
		}
	}
	return paths
}
