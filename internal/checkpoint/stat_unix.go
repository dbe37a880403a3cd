//go:build unix

package checkpoint

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"belay/internal/disk"
)

// These keep a link or a pipe that took a path's place from being followed or waited on.
const (
	fileFlags   = os.O_RDONLY | unix.O_NOFOLLOW | unix.O_NONBLOCK
	folderFlags = os.O_RDONLY | unix.O_NOFOLLOW | unix.O_DIRECTORY
)

// lstat describes a path. A missing one is the zero entry.
func lstat(path string) (entry, error) { return statAt(unix.AT_FDCWD, path) }

// statIn returns an lstat for the names in an open folder.
func statIn(dir *os.File) func(name string) (entry, error) {
	fd := int(dir.Fd())
	return func(name string) (entry, error) { return statAt(fd, name) }
}

// linkAcross gives a file the same name in another open folder, without walking either's path.
func linkAcross(from, to *os.File, name string) error {
	return os.NewSyscallError("link "+name, unix.Linkat(int(from.Fd()), name, int(to.Fd()), name, 0))
}

func statAt(dir int, name string) (entry, error) {
	var st unix.Stat_t
	err := unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) {
		return entry{}, nil
	} else if err != nil {
		return entry{}, &fs.PathError{Op: "lstat", Path: name, Err: err}
	}
	e := entry{kind: special, mode: modeOf(uint32(st.Mode)), size: st.Size} //nolint:unconvert // 16 bits on macOS
	e.stamp = disk.StampOf(&st)
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		e.kind, e.hardLinked = file, st.Nlink > 1
	case unix.S_IFDIR:
		e.kind = folder
	case unix.S_IFLNK:
		e.kind, e.mode = link, 0
	}
	return e, nil
}

func modeOf(bits uint32) fs.FileMode {
	mode := fs.FileMode(bits).Perm()
	for i, flag := range [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if bits&(unix.S_ISVTX<<i) != 0 {
			mode |= flag
		}
	}
	return mode
}
