package sandbox

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/internal/disk"
)

// lookForRepositories notes those that a command may have made. A search reads
// every folder, so unless it is likely to find one it gets a fiftieth of the
// time, and in a large workspace no command waits for it.
func (g *guard) lookForRepositories(argv []string) {
	due := time.Since(g.searched) > 50*g.cost
	if makesRepositories(argv) || due && g.cost < time.Millisecond {
		g.adopt(g.search())
		return
	}
	g.adopt(g.newAtRoots())
	if !due || !g.searching.TryLock() {
		return
	}
	go func() {
		defer g.searching.Unlock()
		began := time.Now()
		found := findRepositories(g.options.Roots)
		g.mu.Lock()
		defer g.mu.Unlock()
		g.searched, g.cost = began, time.Since(began)
		g.adopt(found)
		g.announce(g.disarm())
	}()
}

func (g *guard) search() []repository {
	g.searched = time.Now()
	defer func() { g.cost = time.Since(g.searched) }()
	return findRepositories(g.options.Roots)
}

func (g *guard) newAtRoots() (found []repository) {
	for _, root := range g.options.Roots {
		if pointer := filepath.Join(root, ".git"); g.protected[filepath.Join(pointer, "config")] == "" && disk.Exists(pointer) {
			found = append(found, repositoriesAt([]string{root})...)
		}
	}
	return found
}

func (g *guard) adopt(repositories []repository) {
	for _, repo := range repositories {
		if _, known := g.known[repo]; !known && g.protected[filepath.Join(repo.gitDir, "config")] == "" {
			g.known[repo] = true
		}
	}
}

func makesRepositories(argv []string) bool {
	text := strings.Join(argv, " ")
	return slices.ContainsFunc([]string{".git", "init", "clone", "submodule", "worktree"}, func(word string) bool {
		return strings.Contains(text, word)
	})
}

// byCommand reports whether a file last changed while something ran in the sandbox.
func (g *guard) byCommand(file stamp) bool {
	changed := time.Unix(0, file.changed)
	return slices.ContainsFunc(g.spells, func(s spell) bool { return changed.After(s.from) && (s.to.IsZero() || changed.Before(s.to)) })
}

// disarm takes the hooks, and the settings that could run a program, out of
// the repositories that commands have made. The rest of them is ordinary work.
func (g *guard) disarm() (sentences []string) {
	for repo, late := range g.known {
		if !late || g.rootOf(repo.gitDir) == "" {
			continue
		}
		files := snapshot{}
		for _, path := range under(repo.gitDir, gitSettings) {
			files.add(path, nil)
		}
		for _, path := range slices.Sorted(maps.Keys(files)) {
			if inert := files[path].inert(path); g.byCommand(files[path].stamp) && !inert.same(files[path]) {
				sentences = append(sentences, g.takeBack(path, inert))
			}
		}
	}
	return sentences
}

// inert returns what a new repository may keep of one of its settings files.
func (s saved) inert(path string) saved {
	switch name := filepath.Base(path); {
	case !s.mode.IsRegular():
	case strings.HasSuffix(name, ".sample"), name == "commondir" && s.content == "../..\n":
		return s
	case strings.HasPrefix(name, "config") && s.read:
		return saved{stamp{mode: s.mode}, inertConfig(s.content), true}
	}
	return saved{}
}
