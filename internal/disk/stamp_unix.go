//go:build unix

package disk

import (
	"errors"

	"golang.org/x/sys/unix"
)

// Stat describes what a path leads to.
func Stat(path string) (Status, error) {
	var st unix.Stat_t
	err := unix.Stat(path, &st)
	for errors.Is(err, unix.EINTR) {
		err = unix.Stat(path, &st)
	}
	if err != nil {
		return Status{}, err
	}
	kind := st.Mode & unix.S_IFMT
	return Status{StampOf(&st), uint64(st.Dev), st.Size, kind == unix.S_IFDIR, kind == unix.S_IFREG}, nil //nolint:unconvert // 32 bits on macOS
}

// StampOf returns the stamp in the system's description of a file.
func StampOf(st *unix.Stat_t) Stamp { return Stamp{st.Mtim.Nano(), st.Ctim.Nano(), st.Ino} }
