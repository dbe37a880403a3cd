//go:build !linux

package memory

// Other systems tell of changes only some time after them, so every folder is scanned.
type watch struct{}

func newWatch(string) *watch             { return nil }
func (*watch) changed() ([]string, bool) { return nil, false }
func (*watch) close()                    {}
