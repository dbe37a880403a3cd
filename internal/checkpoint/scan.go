package checkpoint

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"belay/internal/disk"
	"belay/internal/git"
	"belay/internal/parallel"
	"belay/internal/workspace"
)

// A scan compares parts of a tree with the disk, and updates them.
type scan struct {
	*tree
	started time.Time
	// first is set for the scan of an empty tree, whose findings are not changes.
	first   bool
	folders []*visit
	files   []*visit
	changes []change
	// small remembers which ignored folders were found small enough to cover.
	small map[string]bool
	// tracked has the index of each repository that was asked.
	tracked map[git.Repo]git.Tracked
	// repos has the repository around each ignored path that was asked about.
	repos map[string]git.Repo
}

// A visit is a folder still to list or a file still to secure.
type visit struct {
	path  string
	entry entry
	// node keeps its old state until the visit is settled.
	node *node

	// inGit is the content that git's index has under this path, if that is held.
	inGit id

	listed []entry
	found  *state
	err    error
}

// scan looks at the given paths and all under them, level by level, so that a
// tree too large to cover loses its deepest parts. After an error the changes
// are still true, and the next refresh takes up the rest.
func (t *tree) scan(ctx context.Context, paths []string) ([]change, error) {
	s := &scan{tree: t, started: time.Now(), first: t.entries == 0, small: map[string]bool{}, tracked: map[git.Repo]git.Tracked{}, repos: map[string]git.Repo{}}
	for _, p := range paths {
		if parent, name := t.slot(p); parent != nil {
			if e, err := lstat(t.roots.abs(p)); err == nil {
				e.name = name
				s.compare(parent, p, e)
			}
		}
	}
	for len(s.folders) > 0 && ctx.Err() == nil {
		batch := s.folders[:min(len(s.folders), 128)]
		s.folders = s.folders[len(batch):]
		parallel.Each(batch, s.list)
		for _, v := range batch {
			s.enter(v)
		}
	}
	err := s.secure(ctx)
	t.behind = err != nil
	return s.changes, err
}

// compare brings parent's child at p in line with e.
func (s *scan) compare(parent *node, p string, e entry) {
	n := parent.children[e.name]
	if n != nil && n.state.Kind != e.kind {
		s.empty(p, n)
	}
	if e.kind == absent {
		if n != nil {
			s.settle(&visit{path: p, node: n}, state{})
			delete(parent.children, e.name)
			s.entries--
		}
		return
	}
	if n == nil {
		n = &node{}
		parent.children[e.name] = n
		s.entries++
	} else if e.kind != folder && n.stamp == e.stamp && n.state.Size == e.size && n.state.Mode == e.mode {
		return
	}
	v := &visit{path: p, entry: e, node: n}
	switch why := s.gapOf(parent, v); {
	case why != covered:
		s.settle(v, e.without(why))
	case e.kind == folder:
		if n.inside == nil {
			n.inside = newInside()
		}
		n.rules, n.ignoredFrom = parent.rules, ignoredFrom(parent, v)
		s.folders = append(s.folders, v)
	default:
		s.files = append(s.files, v)
	}
}

// gapOf returns why a path's content is left out, as far as its entry tells.
func (s *scan) gapOf(parent *node, v *visit) gap {
	e, isTop := v.entry, parent == &s.tops
	switch {
	case e.name == ".git" || e.kind == folder && !isTop && slices.Contains(s.apart, s.roots.abs(v.path)):
		return foreign
	case e.kind == special:
		return notAFile
	case e.kind == folder && v.node.state.Kind == folder:
		return v.node.state.Gap // were it covered from now on, its files would seem new
	case e.kind == file && e.size > s.store.limits.fileBytes:
		return tooLarge
	case e.kind == file && e.size > maxIgnoredBytes && ignoredFrom(parent, v) != "":
		return s.unlessTracked(ignoredFrom(parent, v), v)
	case v.node.state.hasContent() || e.kind != folder && parent.ignoredFrom == "":
		return covered
	}
	if dir := ignoredFrom(parent, v); dir != "" && !s.isSmall(dir) {
		return s.unlessTracked(dir, v)
	}
	return covered
}

// ignoredFrom returns the outermost ignored path at or above v, if any.
func ignoredFrom(parent *node, v *visit) string {
	if parent.ignoredFrom == "" && parent.rules.Match(v.path, v.entry.kind == folder) {
		return v.path
	}
	return parent.ignoredFrom
}

func (s *scan) isSmall(dir string) bool {
	small, known := s.small[dir]
	if !known {
		small = fits(s.roots.abs(dir), maxIgnoredEntries, maxIgnoredBytes)
		s.small[dir] = small
	}
	return small
}

// unlessTracked leaves out what lies at or in a large ignored path, but for the
// files that git tracks all the same and the folders that lead to them.
func (s *scan) unlessTracked(ignored string, v *visit) gap {
	repo, known := s.repos[ignored]
	if !known {
		repo, _ = git.Discover(filepath.Dir(s.roots.abs(ignored))) // outside one, nothing is tracked
		s.repos[ignored] = repo
	}
	if _, known := s.tracked[repo]; !known {
		s.tracked[repo] = repo.Tracked()
	}
	if s.tracked[repo].Has(s.roots.abs(v.path), v.entry.kind == folder) {
		return covered
	}
	return largeIgnored
}

// list reads a folder. The watch comes first, so that nothing falls between them.
func (s *scan) list(v *visit) {
	abs := s.roots.abs(v.path)
	if s.watcher != nil {
		s.watcher.Add(abs, v.path)
	}
	v.listed, v.err = list(abs, s.store.limits.entries)
}

// enter compares the content of a listed folder. One that was covered and
// cannot be listed now keeps what is known of it: unseen is not deleted.
func (s *scan) enter(v *visit) {
	n, listed, now := v.node, v.listed, state{Kind: folder, Mode: v.entry.mode}
	v.listed = nil
	if v.node.state.Kind != folder {
		if errors.Is(v.err, errTooMany) || s.entries+len(listed) > s.store.limits.entries {
			now.Gap, n.inside = tooMany, nil
		} else if v.err != nil {
			now.Gap, n.inside = unreadable, nil
		}
	}
	s.settle(v, now)
	if v.err != nil || n.inside == nil {
		return
	}
	n.rules = workspace.IgnoreRules(n.rules, v.path, s.roots.abs(v.path), s.excludes, func(name string) bool {
		return slices.ContainsFunc(listed, func(e entry) bool { return e.name == name })
	})
	if len(n.children) == 0 {
		n.children = make(map[string]*node, len(listed))
	}
	for _, e := range listed {
		s.compare(n, join(v.path, e.name), e)
	}
	if len(n.children) == len(listed) {
		return
	}
	present := make(map[string]bool, len(listed))
	for _, e := range listed {
		present[e.name] = true
	}
	for name := range n.children {
		if !present[name] {
			s.compare(n, join(v.path, name), entry{name: name})
		}
	}
}

// empty notes that all under n is gone.
func (s *scan) empty(p string, n *node) {
	for below, child := range n.below(p) {
		s.settle(&visit{path: below, node: child}, state{})
		s.entries--
	}
	n.inside = nil
}

// settle completes a visit.
func (s *scan) settle(v *visit, now state) {
	before := v.node.state
	v.node.state, v.node.stamp = now, disk.Stamp{}
	if now.Gap != unreadable && v.err == nil && v.entry.stamp.SettledBy(s.started) {
		v.node.stamp = v.entry.stamp
	}
	if !s.first && now != before && now.Gap != foreign && before.Gap != foreign {
		s.changes = append(s.changes, change{Path: storedPath(v.path), Before: before, After: now, at: v.entry.stamp.Changed})
	}
}
