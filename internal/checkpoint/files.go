package checkpoint

import (
	"errors"
	"io"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"

	"belay/internal/disk"
)

// roots are the absolute workspace root, then the added folders. A path in this
// package has forward slashes, and is relative to the first or absolute in another.
type roots []string

// tops returns the paths of the roots themselves.
func (r roots) tops() []string {
	tops := []string{"."}
	for _, added := range r[1:] {
		tops = append(tops, filepath.ToSlash(added))
	}
	return tops
}

func (r roots) abs(p string) string {
	if p = filepath.FromSlash(p); filepath.IsAbs(p) {
		return p
	}
	return filepath.Join(r[0], p)
}

// split returns the innermost top that holds p, and the rest of p.
func (r roots) split(p string) (top, rest string, ok bool) {
	if !filepath.IsAbs(p) {
		return ".", p, filepath.IsLocal(p)
	}
	for _, added := range r.tops()[1:] {
		if below, found := disk.Within(added, p); found && len(added) > len(top) {
			top, rest, ok = added, below, true
		}
	}
	return top, rest, ok
}

// ancestors yields the folders above p, nearest first.
func ancestors(p string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := path.Dir(p); dir != p && yield(dir); {
			p, dir = dir, path.Dir(dir)
		}
	}
}

// stat describes p without following any link: what lies behind one is missing.
func (r roots) stat(p string) (entry, error) {
	top, rest, ok := r.split(p)
	if !ok {
		return entry{}, errors.New(p + " is outside the workspace")
	}
	for _, dir := range slices.Backward(slices.Collect(ancestors(rest))) {
		if e, err := lstat(r.abs(path.Join(top, dir))); err != nil || e.kind != folder {
			return entry{}, err
		}
	}
	return lstat(r.abs(p))
}

var errTooMany = errors.New("too many entries")

// list describes the entries of a folder, unless there are more than limit.
func list(dir string, limit int) ([]entry, error) {
	f, err := os.OpenFile(dir, folderFlags, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	names, err := f.Readdirnames(limit + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	} else if len(names) > limit {
		return nil, errTooMany
	}
	entries, stat := make([]entry, 0, len(names)), statIn(f)
	for _, name := range names {
		e, err := stat(name)
		if err != nil {
			return nil, err
		}
		e.name = name
		if e.kind != absent {
			entries = append(entries, e)
		}
	}
	return entries, nil
}

// removeUnfinished deletes what a killed [disk.Replace] left in a folder. What it cannot is merely litter.
func removeUnfinished(dir string) {
	all, _ := names(dir)
	for _, name := range all {
		if disk.IsUnfinished(name) {
			_ = os.Remove(filepath.Join(dir, name))
		}
	}
}

// fits reports whether all under dir, apart from .git, stays within the given
// sizes. It gives up as soon as they are passed.
func fits(dir string, entries int, bytes int64) bool {
	for queue := []string{dir}; len(queue) > 0; queue = queue[1:] {
		found, err := list(queue[0], entries)
		if errors.Is(err, errTooMany) {
			return false
		}
		entries -= len(found)
		for _, e := range found {
			if e.kind == folder && e.name != ".git" {
				queue = append(queue, filepath.Join(queue[0], e.name))
			} else if bytes -= e.size; bytes < 0 {
				return false
			}
		}
	}
	return true
}
