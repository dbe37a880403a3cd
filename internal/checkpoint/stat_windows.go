package checkpoint

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"belay/internal/disk"
)

const (
	fileFlags   = os.O_RDONLY
	folderFlags = os.O_RDONLY
)

// lstat describes a path. A missing one is the zero entry.
func lstat(path string) (entry, error) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return entry{}, nil
	} else if err != nil {
		return entry{}, err
	}
	e := entry{kind: special, mode: info.Mode().Perm(), size: info.Size(), stamp: disk.StampOf(info)}
	switch info.Mode().Type() {
	case 0:
		e.kind = file
	case fs.ModeDir:
		e.kind = folder
	case fs.ModeSymlink:
		e.kind, e.mode = link, 0
	}
	return e, nil
}

// statIn returns an lstat for the names in an open folder.
func statIn(dir *os.File) func(name string) (entry, error) {
	return func(name string) (entry, error) { return lstat(filepath.Join(dir.Name(), name)) }
}

// linkAcross gives a file the same name in another open folder.
func linkAcross(from, to *os.File, name string) error {
	return os.Link(filepath.Join(from.Name(), name), filepath.Join(to.Name(), name))
}
