//go:build !linux && !darwin

package workspace

import "io"

// openDirect needs a system that can refuse every link in a path.
func openDirect(string) (io.ReadCloser, bool) { return nil, false }
