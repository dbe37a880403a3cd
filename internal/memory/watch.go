package memory

import (
	"os"
	"slices"

	"belay/internal/disk"
	"belay/internal/watch"
)

// A folderWatch hears of changes to one folder's files.
type folderWatch struct {
	*watch.Watcher
	dir     string
	watched os.FileInfo
}

// newWatch returns nil when the system has no watch to spare.
func newWatch(dir string) *folderWatch {
	watcher := watch.New()
	if watcher == nil {
		return nil
	}
	watched, err := os.Stat(dir)
	if err != nil || !watcher.Add(disk.Canonical(dir), ".") {
		watcher.Close()
		return nil
	}
	return &folderWatch{watcher, dir, watched}
}

// changed returns false when events were lost, or the folder itself was changed or replaced.
func (w *folderWatch) changed() (names []string, complete bool) {
	if now, err := os.Stat(w.dir); err != nil || !os.SameFile(now, w.watched) {
		return nil, false
	}
	names, complete = w.Drain()
	return names, complete && !slices.Contains(names, ".")
}
