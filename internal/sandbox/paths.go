package sandbox

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/disk"
)

// A stamp changes whenever its file does. The zero stamp is a missing file.
type stamp struct {
	inode uint64
	// changed is the inode's change time, which no command can set.
	changed int64
	size    int64
	mode    fs.FileMode
}

func (s stamp) exists() bool { return s != stamp{} }
func (s stamp) isLink() bool { return s.mode&fs.ModeSymlink != 0 }

// An identity stays the same until its file is replaced. An inode number alone
// would not do: the next file often gets it. The zero identity is a missing file.
type identity struct {
	inode uint64
	born  int64
}

// absolute expands a path that may begin with ~ or be relative to dir.
func absolute(path, dir, home string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return filepath.Join("/", home, path[1:])
	}
	return disk.Abs(dir, path)
}

// expand returns the paths of a setting as absolute ones, links resolved.
func expand(paths []string, root, home string) (resolved []string) {
	for _, path := range paths {
		if path != "" {
			resolved = append(resolved, disk.Canonical(absolute(path, root, home)))
		}
	}
	return resolved
}

// under joins dir to each of the names in a list separated by spaces.
func under(dir, names string) (paths []string) {
	for name := range strings.FieldsSeq(names) {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

func existing(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !disk.Exists(path) })
}
