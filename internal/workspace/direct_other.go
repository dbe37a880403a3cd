//go:build !linux && !darwin

package workspace

// openDirect needs a system that can refuse every link in a path.
func openDirect(string) (File, bool) { return nil, false }
