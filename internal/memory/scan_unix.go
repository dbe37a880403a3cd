//go:build unix

package memory

import (
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// lstatIn returns a way to the state of the plain files in dir, which walks no
// path and makes no [fs.FileInfo] for the collector to clear away.
func lstatIn(dir *os.File) func(name string) (fileState, bool) {
	fd := int(dir.Fd())
	return func(name string) (fileState, bool) {
		var s unix.Stat_t
		err := unix.Fstatat(fd, name, &s, unix.AT_SYMLINK_NOFOLLOW)
		return fileState{s.Size, time.Unix(s.Mtim.Unix()), fs.FileMode(s.Mode).Perm()}, err == nil && s.Mode&unix.S_IFMT == unix.S_IFREG
	}
}
