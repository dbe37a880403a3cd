package secret

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"belay/internal/disk"
)

const (
	// mostFolders bounds the search of a workspace. The shallowest come first.
	mostFolders = 20_000
	largestFile = 1 << 20
	// restPerPath spaces out polls, so that they take about a twentieth of the time.
	restPerPath = 30 * time.Microsecond
)

// Watch learns the secret files under roots, ignored by git or not, and keeps
// track of them. It reads those at the top itself and leaves the folders below
// to the background, for which [Masker.Await], [Masker.Refresh] and [Masker.Poll]
// wait. Only the first call counts.
func (m *Masker) Watch(roots ...string) {
	w := &watcher{masker: m, roots: roots, known: map[string]bool{}, searched: make(chan struct{})}
	w.mu.Lock()
	if !m.files.CompareAndSwap(nil, w) {
		return
	}
	for _, root := range roots {
		w.track(root, true)
	}
	for i := range len(w.entries) {
		w.visit(w.entries[i])
	}
	for _, e := range w.entries {
		if !e.folder {
			w.visit(e)
		}
	}
	go func() {
		defer w.mu.Unlock()
		defer close(w.searched)
		w.sweep()
	}()
}

// Forbid has the masker hide every setting, however plain, of the watched files
// that the user's rules keep from the model. It asks with their absolute paths.
func (m *Masker) Forbid(forbidden func(path string) bool) { m.forbidden.Store(&forbidden) }

// Await returns once the search that [Masker.Watch] began has ended.
func (m *Masker) Await() {
	if m.outer != nil {
		m.outer.Await()
	}
	if w := m.files.Load(); w != nil {
		<-w.searched
	}
}

// AwaitAndMask is [Masker.Mask] for text that may be stored or sent while the search is still under way.
func (m *Masker) AwaitAndMask(text string) string {
	m.Await()
	return m.Mask(text)
}

// Refresh returns once the masker knows what the watched files hold now.
func (m *Masker) Refresh() { m.catchUp(true) }

// Poll is [Masker.Refresh] for frequent use. It does nothing just after one:
// for 30 ms in a workspace of a thousand folders.
func (m *Masker) Poll() { m.catchUp(false) }

func (m *Masker) catchUp(always bool) {
	if m.outer != nil {
		m.outer.catchUp(always)
	}
	w := m.files.Load()
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if always || time.Since(w.swept) > w.rest() {
		w.sweep()
	}
}

// Rest returns how long to leave between one [Masker.Refresh] and the next.
func (m *Masker) Rest() time.Duration {
	w := m.files.Load()
	if w == nil {
		return 0
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.rest()
}

// LinkTargets returns the absolute paths of the files, templates apart, to which
// a link with a secret file's name is known to lead.
func (m *Masker) LinkTargets() (targets []string) {
	if w := m.files.Load(); w != nil && w.targets.Load() != nil {
		targets = *w.targets.Load()
	}
	if m.outer != nil {
		return slices.Concat(m.outer.LinkTargets(), targets)
	}
	return targets
}

// A watcher notices new secret files by the times of their folders, so a sweep
// costs one stat for each folder and none for ordinary files.
type watcher struct {
	masker   *Masker
	roots    []string
	mu       sync.Mutex
	entries  []*entry
	known    map[string]bool
	swept    time.Time
	searched chan struct{}
	targets  atomic.Pointer[[]string]
}

func (w *watcher) rest() time.Duration { return time.Duration(len(w.entries)) * restPerPath }

// An entry is a folder or a secret file, as it was when last read.
type entry struct {
	path   string
	folder bool
	// seen is nil when the entry must be read again.
	seen      fs.FileInfo
	forbidden bool
}

func (w *watcher) track(path string, folder bool) {
	if !w.known[path] && (!folder || len(w.entries) < mostFolders) {
		w.known[path] = true
		w.entries = append(w.entries, &entry{path: path, folder: folder})
	}
}

func (w *watcher) sweep() {
	for i := 0; i < len(w.entries); i++ { // the list grows on the way
		w.visit(w.entries[i])
	}
	// Folders that come and go, as worktrees do, must not use up mostFolders.
	w.entries = slices.DeleteFunc(w.entries, func(e *entry) bool { return !w.known[e.path] })
	w.swept = time.Now()
}

// visit reads an entry if it has changed. What belay cannot read, its commands cannot print.
func (w *watcher) visit(e *entry) {
	if forbids := w.masker.forbidden.Load(); !e.folder && !e.forbidden && forbids != nil && (*forbids)(e.path) {
		e.forbidden, e.seen = true, nil
	}
	info, err := os.Stat(e.path)
	if e.folder && errors.Is(err, fs.ErrNotExist) && !slices.Contains(w.roots, e.path) {
		delete(w.known, e.path)
	}
	if err != nil || e.seen != nil && os.SameFile(info, e.seen) && info.ModTime().Equal(e.seen.ModTime()) && info.Size() == e.seen.Size() {
		return
	}
	e.seen = info
	if isFresh(info.ModTime()) {
		e.seen = nil
	}
	if info.IsDir() && e.folder {
		w.list(e.path)
	} else if info.Mode().IsRegular() && info.Size() <= largestFile && IsFile(e.path) {
		text, _ := disk.ReadText(e.path)
		w.masker.addFile(e.path, text)
		if e.forbidden {
			w.masker.learnAssignments(text)
		}
		w.follow(e.path)
	}
}

// follow notes where a secret file leads, if it is a link. Like a value, that is never forgotten.
func (w *watcher) follow(path string) {
	target, err := filepath.EvalSymlinks(path)
	if known := w.masker.LinkTargets(); err == nil && !IsFile(target) && !isTemplate(filepath.Base(target)) && !slices.Contains(known, target) {
		w.targets.Store(new(append(slices.Clip(known), target)))
	}
}

// isFresh reports whether a further change could still get the same time stamp.
func isFresh(modified time.Time) bool {
	tick := 20 * time.Millisecond
	if modified.Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	return time.Since(modified).Abs() < tick
}

func (w *watcher) list(folder string) {
	children, _ := os.ReadDir(folder)
	for _, child := range children {
		path := folder + string(filepath.Separator) + child.Name()
		if child.IsDir() && !holdsOthersCode(child.Name()) || !child.IsDir() && IsFile(path) {
			w.track(path, child.IsDir())
		}
	}
}

func holdsOthersCode(folder string) bool {
	switch folder {
	case ".git", ".hg", ".svn", "node_modules", "bower_components", "vendor", "site-packages", ".venv", "venv", ".tox",
		"__pycache__", ".mypy_cache", ".cache", ".gradle", ".next", ".terraform", ".yarn", "target", "Pods":
		return true
	}
	return false
}
