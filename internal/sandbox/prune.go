package sandbox

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"belay/internal/disk"
)

const (
	// keptUnused is how long a store keeps its caches after its last session began.
	keptUnused = 30 * 24 * time.Hour
	// useLock is shared by a store's sessions, and its time is that of the latest.
	useLock = "use.lock"
	// sizeFile has the bytes of a store's caches, as measured at its time.
	sizeFile = "size"
	// measureEvery spaces out the walks, of which a full cache's takes seconds.
	measureEvery   = time.Hour
	defaultCacheMB = 5 << 10
)

// cacheFolders are the parts of a store that builds can make again. What the
// guard set aside may exist nowhere else, and stays.
func cacheFolders() []string { return []string{"cache", "overlay"} }

// holdStore empties caches that have outgrown their limit, and keeps the store
// from being pruned until release.
func holdStore(options Options) (release func() error) {
	text, _ := disk.ReadText(filepath.Join(options.Store, sizeFile))
	if size, _ := strconv.ParseInt(text, 10, 64); size > int64(cmp.Or(options.MaxCacheMB, defaultCacheMB))<<20 {
		dropCaches(options.Store)
	}
	lock := flock.New(filepath.Join(options.Store, useLock))
	// Where this fails, so does the locking that a prune needs.
	_, _ = lock.RLock(), os.Chtimes(lock.Path(), time.Time{}, time.Now())
	return lock.Close
}

// dropCaches moves a store's caches out of use, unless a session has them. A
// tool would trip over half a cache, so each goes whole, and at once.
func dropCaches(store string) {
	lock := flock.New(filepath.Join(store, useLock))
	if alone, _ := lock.TryLock(); !alone {
		return
	}
	defer lock.Close()
	if dropped, err := os.MkdirTemp(store, "dropped"); err == nil {
		for _, name := range append(cacheFolders(), sizeFile) {
			_ = os.Rename(filepath.Join(store, name), filepath.Join(dropped, name))
		}
	}
}

// pruneStores drops the caches of every project that has long been left alone,
// and removes all that was dropped. belay may exit at any moment of it.
func pruneStores(pattern string) {
	stores, _ := filepath.Glob(pattern)
	for _, store := range stores {
		if info, err := os.Stat(filepath.Join(store, useLock)); err == nil && time.Since(info.ModTime()) > keptUnused && disk.Exists(filepath.Join(store, "cache")) {
			dropCaches(store)
		}
		dropped, _ := fs.Glob(os.DirFS(store), "dropped*")
		for _, name := range dropped {
			_ = disk.RemoveTree(filepath.Join(store, name))
		}
	}
}

// measureCaches notes the size of a store's caches, for the next session to act on.
func measureCaches(store string) {
	noted := filepath.Join(store, sizeFile)
	if info, err := os.Stat(noted); err == nil && time.Since(info.ModTime()) < measureEvery {
		return
	}
	var size int64
	for _, name := range cacheFolders() {
		_ = filepath.Walk(filepath.Join(store, name), func(_ string, info fs.FileInfo, err error) error {
			if err == nil {
				size += info.Size()
			}
			return nil
		})
	}
	if size > 1<<20 { // less is under any limit, and quick to measure again
		_ = os.WriteFile(noted, strconv.AppendInt(nil, size, 10), disk.FileMode)
	}
}
