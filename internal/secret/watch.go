package secret

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"belay/internal/disk"
	"belay/internal/parallel"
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
func (m *Masker) Watch(roots ...string) { m.watch("", roots) }

// WatchAgain is [Masker.Watch] for a process that runs often and ends soon. It
// finds the same files sooner, by keeping in a file what a large tree's folders held.
func (m *Masker) WatchAgain(file, root string) { m.watch(file, []string{root}) }

func (m *Masker) watch(file string, roots []string) {
	w := &watcher{masker: m, roots: roots, known: map[string]bool{}, searched: make(chan struct{})}
	w.mu.Lock()
	if !m.files.CompareAndSwap(nil, w) {
		return
	}
	for _, root := range roots {
		w.track(root, true)
	}
	w.visit(w.entries)
	w.visit(slices.DeleteFunc(slices.Clone(w.entries), func(e *entry) bool { return e.folder }))
	go func() {
		defer w.mu.Unlock()
		defer close(w.searched)
		if file != "" {
			w.shelf = openShelf(file, roots[0])
		}
		w.sweep()
		w.shelf.save()
		w.shelf = nil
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
	folders  int
	shelf    *shelf
	swept    time.Time
	searched chan struct{}
	targets  atomic.Pointer[[]string]
}

func (w *watcher) rest() time.Duration { return time.Duration(len(w.entries)) * restPerPath }

// An entry is a folder or a secret file, as it was when last read.
type entry struct {
	path      string
	folder    bool
	forbidden bool
	// seen is zero when the entry must be read again.
	seen disk.Status
	// A look leaves these for the rest of the visit: a folder's new listing, or that a file has changed.
	found        listing
	unread, gone bool
}

func (w *watcher) track(path string, folder bool) {
	if w.known[path] || folder && w.folders == mostFolders {
		return
	}
	w.known[path], w.entries = true, append(w.entries, &entry{path: path, folder: folder})
	if folder {
		w.folders++
	}
}

func (w *watcher) sweep() {
	for done := 0; done < len(w.entries); { // the list grows on the way
		level := w.entries[done:]
		done += len(level)
		w.visit(level)
	}
	// Folders that come and go, as worktrees do, must not use up mostFolders.
	w.entries = slices.DeleteFunc(w.entries, func(e *entry) bool { return e.gone })
	w.swept = time.Now()
}

// visit reads the entries that have changed. What belay cannot read, its commands cannot print.
func (w *watcher) visit(entries []*entry) {
	const batchSize = 32
	now, forbids := time.Now(), w.masker.forbidden.Load()
	for _, e := range entries {
		if !e.folder && !e.forbidden && forbids != nil && (*forbids)(e.path) {
			e.forbidden, e.seen = true, disk.Status{}
		}
	}
	parallel.Each(slices.Collect(slices.Chunk(entries, batchSize)), func(batch []*entry) {
		for _, e := range batch {
			e.look(w.shelf, now)
		}
	})
	for _, e := range entries {
		if e.gone = e.gone && e.folder && !slices.Contains(w.roots, e.path); e.gone {
			delete(w.known, e.path)
			w.folders--
		} else if e.unread {
			w.read(e)
		}
		w.trackIn(e.path, e.found.files, false)
		w.trackIn(e.path, e.found.folders, true)
		e.found, e.unread = listing{}, false
	}
}

func (e *entry) look(shelf *shelf, now time.Time) {
	status, err := disk.Stat(e.path)
	e.gone = errors.Is(err, fs.ErrNotExist)
	if err != nil || status == e.seen {
		return
	}
	e.seen = status
	if !status.SettledBy(now) {
		e.seen, shelf = disk.Status{}, nil
	}
	e.unread = status.Regular && status.Size <= largestFile && IsFile(e.path)
	if status.Folder && e.folder {
		e.found, _ = shelf.list(e.path, status) // what can be listed is searched
	}
}

func (w *watcher) trackIn(folder, names string, areFolders bool) {
	for names != "" {
		var name string
		name, names, _ = strings.Cut(names, "/")
		w.track(folder+string(filepath.Separator)+name, areFolders)
	}
}

func (w *watcher) read(e *entry) {
	text, _ := disk.ReadText(e.path)
	w.masker.addFile(e.path, text)
	if e.forbidden {
		w.masker.learnAssignments(text)
	}
	w.follow(e.path)
}

// follow notes where a secret file leads, if it is a link. Like a value, that is never forgotten.
func (w *watcher) follow(path string) {
	target, err := filepath.EvalSymlinks(path)
	if known := w.masker.LinkTargets(); err == nil && !IsFile(target) && !isTemplate(filepath.Base(target)) && !slices.Contains(known, target) {
		w.targets.Store(new(append(slices.Clip(known), target)))
	}
}
