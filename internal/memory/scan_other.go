//go:build !unix

package memory

import (
	"os"
	"path/filepath"
)

// lstatIn returns a way to the state of the plain files in dir.
func lstatIn(dir *os.File) func(name string) (fileState, bool) {
	return func(name string) (fileState, bool) {
		info, err := os.Lstat(filepath.Join(dir.Name(), name))
		if err != nil || !info.Mode().IsRegular() {
			return fileState{}, false
		}
		return stateOf(info), true
	}
}
