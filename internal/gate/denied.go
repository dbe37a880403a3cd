package gate

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"belay/internal/config"
	"belay/internal/disk"
)

// Denied returns a function that lists, as absolute paths, the files and
// folders that the rules now forbid reading. It searches the workspace, the
// folders in more, and those that a rule spells out. A repeat costs one stat for
// each folder that could hold a match, and nothing while there is no such rule.
func (g *Gate) Denied(more ...string) func() []string {
	var mu sync.Mutex
	var inside, outside search
	return func() []string {
		p := g.policy()
		var relative, absolute []string
		// In a worktree, the workspace that it copies is within reach too.
		roots, bases := map[string]string{p.Root: "", g.options.Root: ""}, map[string]string{}
		for _, folder := range more {
			roots[folder] = filepath.ToSlash(folder)
		}
		for _, r := range p.rules {
			if r.verdict != Deny || r.kind != "read" || r.patterns == nil {
				continue
			}
			if pattern := strings.TrimSuffix(r.patterns[0], "/**"); isAbsolute(pattern) {
				base, rest := doublestar.SplitPattern(pattern)
				base = disk.Canonical(base)
				bases[base] = filepath.ToSlash(base)
				absolute = append(absolute, foldPath(path.Join(config.EscapePattern(bases[base]), rest)))
			} else {
				relative = append(relative, foldPath(pattern))
			}
		}
		mu.Lock()
		defer mu.Unlock()
		found := slices.Concat(inside.run(relative, roots), outside.run(absolute, bases))
		slices.Sort(found)
		return slices.Compact(found)
	}
}

// A search finds what some folded patterns match, and keeps its listings for the next run.
type search struct {
	patterns          []string
	began             time.Time
	earlier, listings map[string]listing
	found             []string
}

// run searches below some folders, each with the name by which the rules know it.
func (s *search) run(patterns []string, tops map[string]string) []string {
	if !slices.Equal(patterns, s.patterns) {
		s.listings = nil
	}
	if patterns == nil {
		return nil
	}
	*s = search{patterns: patterns, began: time.Now(), earlier: s.listings, listings: make(map[string]listing, len(s.listings))}
	for folder, name := range tops {
		s.visit(folder, name)
	}
	s.earlier = nil
	return s.found
}

// A listing has the names in a folder that match, and those to search next.
type listing struct {
	status           disk.Status
	matches, folders []string
}

func (s *search) visit(folder, name string) {
	key := folder + "\x00" + name
	status, _ := disk.Stat(folder) // zero for one that is gone
	l := s.earlier[key]
	if l.status != status {
		if l = s.list(folder, name); status.SettledBy(s.began) {
			l.status = status
		}
	}
	s.listings[key] = l
	for _, match := range l.matches {
		s.found = append(s.found, filepath.Join(folder, match))
	}
	for _, child := range l.folders {
		s.visit(filepath.Join(folder, child), path.Join(name, child))
	}
}

func (s *search) list(folder, name string) (l listing) {
	entries, _ := os.ReadDir(folder) // what cannot be listed cannot be searched by a command either
	for _, entry := range entries {
		folded := foldPath(path.Join(name, entry.Name()))
		switch {
		case entry.Type() == os.ModeSymlink: // rules are about where it leads
		case slices.ContainsFunc(s.patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, folded) }):
			l.matches = append(l.matches, entry.Name())
		case entry.IsDir() && slices.ContainsFunc(s.patterns, func(pattern string) bool { return leadsInto(pattern, folded) }):
			l.folders = append(l.folders, entry.Name())
		}
	}
	return l
}

// leadsInto reports whether a pattern could match something in a folder. One
// that goes to any depth leaves out git's store and node_modules.
func leadsInto(pattern, folder string) bool {
	wanted, parts := strings.Split(pattern, "/"), strings.Split(folder, "/")
	for i, part := range parts {
		if wanted[i] == "**" || strings.Count(wanted[i], "{") != strings.Count(wanted[i], "}") {
			last := parts[len(parts)-1]
			return last != ".git" && last != "node_modules"
		}
		if i == len(wanted)-1 || !doublestar.MatchUnvalidated(wanted[i], part) {
			return false
		}
	}
	return true
}
