package workspace

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"belay/internal/git"
)

// tracking returns a test of whether git tracks an entry, or anything in it,
// in the repository around dir. The index is read at the first question.
func (w *Workspace) tracking(dir string) func(Entry) bool {
	read := sync.OnceValues(func() (root string, paths []string) {
		repo, err := git.Discover(w.Abs(dir))
		if err != nil {
			return "", nil
		}
		index, _ := repo.ReadIndex() // without one, nothing is tracked
		for e := range index.Entries {
			paths = append(paths, string(e.Path))
		}
		return repo.Root, paths
	})
	return func(e Entry) bool {
		root, paths := read()
		name, _ := filepath.Rel(root, w.Abs(e.Path))
		name = filepath.ToSlash(name)
		if e.IsDir() {
			name += "/"
		}
		i, found := slices.BinarySearch(paths, name)
		return found || e.IsDir() && i < len(paths) && strings.HasPrefix(paths[i], name)
	}
}
