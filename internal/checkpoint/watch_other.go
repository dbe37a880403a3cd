//go:build !linux

package checkpoint

// A watcher is never made on this system, so the tree is walked instead.
type watcher struct{}

func newWatcher() *watcher                             { return nil }
func (*watcher) add(abs, dir string)                   {}
func (*watcher) drain() (paths []string, trusted bool) { return nil, false }
func (*watcher) close()                                {}
