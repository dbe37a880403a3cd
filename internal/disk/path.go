package disk

import (
	"os"
	"path/filepath"
)

// Exists reports whether anything is at path, be it a link that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Within returns path as seen from dir, and whether it is dir or lies below it.
// One that lies elsewhere stays whole. Either has forward slashes. No link is followed.
func Within(dir, path string) (name string, inside bool) {
	if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
		return filepath.ToSlash(relative), true
	}
	return filepath.ToSlash(path), false
}
