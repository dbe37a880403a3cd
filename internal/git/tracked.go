package git

import (
	"slices"
	"strings"

	"belay/internal/disk"
)

// Tracked is the paths in a work tree's index.
type Tracked struct {
	root string
	// paths are in order.
	paths []string
}

// Tracked reads the index, and starts no process. Without a readable one, and in the zero Repo, nothing is tracked.
func (r Repo) Tracked() Tracked {
	t := Tracked{root: r.Root}
	if r.Root != "" {
		index, _ := r.ReadIndex()
		for e := range index.Entries {
			t.paths = append(t.paths, string(e.Path))
		}
	}
	return t
}

// Has reports whether git tracks the file at an absolute path, or anything in the folder there.
func (t Tracked) Has(path string, isFolder bool) bool {
	name, _ := disk.Within(t.root, path)
	if isFolder {
		name += "/"
	}
	i, found := slices.BinarySearch(t.paths, name)
	return found || isFolder && i < len(t.paths) && strings.HasPrefix(t.paths[i], name)
}
