package sandbox

import (
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"belay/internal/disk"
	"belay/internal/event"
	"belay/internal/workspace"
)

// A guard takes back the changes to protected paths that the kernel let
// through: Landlock cannot except a path from a writable folder, and nothing
// can be mounted on a path that does not exist. It cannot see who made a change,
// so it suspects any that is made while something runs in the sandbox.
type guard struct {
	options Options
	// roots are the workspace's folders, with the git folders that they have elsewhere.
	roots []string
	// survey finds the repositories that were there before any command.
	survey func()
	// begun is signalled when a command begins.
	begun chan struct{}

	mu sync.Mutex
	// protected gives the git folder, if any, that each path belongs to.
	protected map[string]string
	granted   []string
	// kernel is set if the back end protects the paths that exist, which are then covered.
	kernel   bool
	covered  map[string]bool
	baseline snapshot

	running   int
	leftovers bool
	// spells are the times during which something ran. The last may be open.
	spells []spell
	// known says of each repository whether it appeared during the session.
	known map[repository]bool
	// searched is when the last search for repositories began, and cost how long it took.
	searched time.Time
	cost     time.Duration
	// searching is held by a search in the background. It is taken before mu.
	searching sync.Mutex
}

type spell struct{ from, to time.Time }

func newGuard(options Options) *guard {
	g := &guard{options: options, roots: slices.Clone(options.Roots), protected: map[string]string{}, known: map[repository]bool{}}
	for _, root := range options.Roots {
		g.roots = append(g.roots, outsideGitDirs(root)...)
	}
	g.begun = make(chan struct{}, 1)
	g.survey = sync.OnceFunc(g.findProtected)
	go g.survey()
	return g
}

func (g *guard) findProtected() {
	g.protect("", under(disk.Canonical(g.options.Environ.Get("HOME")), homeSettings))
	for _, root := range g.options.Roots {
		g.protect("", under(root, workspace.Protected))
		// With a HEAD, git would take the folder itself for a repository, and obey its config.
		if head := filepath.Join(root, "HEAD"); !disk.Exists(head) {
			g.protected[head] = ""
		}
	}
	for _, repo := range g.search() {
		g.known[repo] = false
		g.protect(repo.gitDir, repo.settings(g.options.Environ))
	}
}

// protect adds paths and, since one may be a link, what they lead to.
func (g *guard) protect(gitDir string, paths []string) {
	for _, path := range paths {
		for _, form := range []string{filepath.Join(disk.Canonical(filepath.Dir(path)), filepath.Base(path)), disk.Canonical(path)} {
			if _, has := g.protected[form]; !has {
				g.protected[form] = gitDir
			}
		}
	}
}

// enforcedBy tells the guard how much it has to do itself.
func (g *guard) enforcedBy(backend Backend) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.kernel = backend != Landlock
}

// mountable returns the protected paths within reach of commands, given the
// paths that the user made writable. One that is granted by name is not among them.
func (g *guard) mountable(granted []string) []string {
	g.survey()
	g.mu.Lock()
	defer g.mu.Unlock()
	if !slices.Equal(granted, g.granted) {
		g.granted = granted
		g.rebase()
	}
	return g.reachable()
}

func (g *guard) reachable() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(g.protected)), func(path string) bool {
		return g.rootOf(path) == "" || slices.Contains(g.granted, path)
	})
}

// rootOf returns the writable folder that holds a path, or "".
func (g *guard) rootOf(path string) string {
	for _, roots := range [][]string{g.roots, g.granted} {
		if i := slices.IndexFunc(roots, func(root string) bool { return path != root && disk.Under(path, root) }); i >= 0 {
			return roots[i]
		}
	}
	return ""
}

// begin is called before each command, and end or abandon after it. Both
// return what was taken back, in sentences.
func (g *guard) begin() (restored []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.active() {
		restored = g.restore()
	} else {
		// Files are stamped by a clock that lags by up to a tick.
		g.spells = append(g.spells, spell{from: time.Now().Add(-10 * time.Millisecond)})
	}
	g.rebase()
	g.running++
	select {
	case g.begun <- struct{}{}:
	default:
	}
	return g.announce(restored)
}

func (g *guard) end(argv []string, leftovers bool) []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.leftovers = leftovers
	restored := g.restore()
	g.lookForRepositories(argv)
	restored = append(restored, g.disarm()...)
	g.stopped()
	return g.announce(restored)
}

func (g *guard) abandon() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.stopped()
}

func (g *guard) stopped() {
	g.running--
	if !g.active() {
		g.spells[len(g.spells)-1].to = time.Now()
	}
}

// accept takes the protected paths as they are now for the user's own doing.
func (g *guard) accept() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.rebase()
}

// check looks everywhere, whatever it costs.
func (g *guard) check() {
	g.searching.Lock()
	defer g.searching.Unlock()
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.spells) == 0 {
		return
	}
	if g.active() {
		g.announce(g.restore())
	}
	g.adopt(g.search())
	g.announce(g.disarm())
}

func (g *guard) active() bool { return g.running > 0 || g.leftovers }

// busy reports whether anything may be running in the sandbox.
func (g *guard) busy() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.active()
}

func (g *guard) announce(restored []string) []string {
	for _, sentence := range restored {
		g.options.Notify(event.Warnf("%s", sentence))
	}
	return restored
}
