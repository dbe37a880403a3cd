package sandbox

import (
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"belay/internal/disk"
)

const (
	// keptUnused is how long a store keeps its caches after its last session began.
	keptUnused = 30 * 24 * time.Hour
	// useLock is shared by a store's sessions, and its time is that of the latest.
	useLock = "use.lock"
)

// holdStore keeps a store's caches from being pruned until release.
func holdStore(store string) (release func() error) {
	lock := flock.New(filepath.Join(store, useLock))
	// Where this fails, so does the locking that a prune needs.
	_, _ = lock.RLock(), os.Chtimes(lock.Path(), time.Time{}, time.Now())
	return lock.Close
}

// pruneStores removes the caches of every project that has long been left alone.
// What the guard set aside may exist nowhere else, and stays.
func pruneStores(pattern string) {
	stores, _ := filepath.Glob(pattern)
	for _, store := range stores {
		lock, dropped := flock.New(filepath.Join(store, useLock)), filepath.Join(store, "dropped")
		if info, err := os.Stat(lock.Path()); err != nil || time.Since(info.ModTime()) < keptUnused {
			continue
		}
		if alone, _ := lock.TryLock(); !alone {
			continue
		}
		// Each is moved first: belay may exit at any moment, and half a cache is worse than none.
		for _, name := range []string{"cache", "overlay"} {
			_ = disk.RemoveTree(dropped)
			_ = os.Rename(filepath.Join(store, name), dropped)
		}
		lock.Close()
		_ = disk.RemoveTree(dropped)
	}
}
