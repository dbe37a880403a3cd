//go:build !linux

package watch

// A Watcher is never made on this system, which tells of changes only some time after them.
type Watcher struct{}

func New() *Watcher                                    { return nil }
func (*Watcher) Add(abs, dir string) bool              { return false }
func (*Watcher) Drain() (paths []string, trusted bool) { return nil, false }
func (*Watcher) Close()                                {}

// StampsShowAll is not known of any file system here.
func StampsShowAll(dir string) bool { return false }
