package workspace

import (
	"bytes"
	"fmt"

	"github.com/aymanbagabas/go-udiff"
)

// Diff returns the unified diff of one file, or "" if nothing differs. A nil
// side is a file that does not exist, and an empty one is an empty file.
func Diff(path string, before, after []byte) string {
	from, to := "a/"+path, "b/"+path
	if before == nil {
		from = "/dev/null"
	}
	if after == nil {
		to = "/dev/null"
	}
	switch same := bytes.Equal(before, after); {
	case same && (before == nil) == (after == nil):
		return ""
	case same:
		return fmt.Sprintf("--- %s\n+++ %s\n", from, to)
	case IsBinary(before) || IsBinary(after):
		return fmt.Sprintf("Binary files %s and %s differ\n", from, to)
	}
	return udiff.Unified(from, to, string(before), string(after))
}

// IsBinary applies git's rule: a NUL among the first 8,000 bytes.
func IsBinary(data []byte) bool { return bytes.IndexByte(data[:min(len(data), 8000)], 0) >= 0 }
