package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"belay/internal/disk"
	"belay/internal/secret"
)

// A place is a resolved path inside one folder of the workspace.
type place struct {
	folder
	// name is relative to the folder, with the system's separators.
	name string
	// shown is the path as [Workspace.Resolve] gives it.
	shown string
}

// Resolve returns the one name of a path, which need not exist: links resolved,
// forward slashes, and relative to the root or absolute in an added folder.
func (w *Workspace) Resolve(path string) (string, error) {
	p, err := w.locate(path)
	return p.shown, err
}

// ResolveFile is [Workspace.Resolve] for a path that will be read or written:
// it refuses one that is secret as spelled or as resolved.
func (w *Workspace) ResolveFile(path string) (string, error) {
	p, err := w.admit(path)
	return p.shown, err
}

// Abs returns the system's absolute form of a path, without resolving it.
func (w *Workspace) Abs(path string) string { return disk.Abs(w.Root(), path) }

func (w *Workspace) admit(path string) (place, error) {
	p, err := w.locate(path)
	if err == nil && (w.hides(filepath.ToSlash(filepath.Clean(path))) || w.hides(p.shown)) {
		return place{}, fmt.Errorf("%s %w", path, ErrSecret)
	}
	return p, err
}

func (w *Workspace) hides(path string) bool { return !w.showSecrets && w.IsSecret(path) }

// IsSecret reports whether a resolved path is that of a secret file: by its own name, by a link's, or as one of belay's.
func (w *Workspace) IsSecret(path string) bool {
	return secret.IsFile(path) || w.isStored(path) ||
		w.Linked != nil && slices.ContainsFunc(w.Linked(), func(target string) bool { return target == w.Abs(path) })
}

func (w *Workspace) locate(path string) (place, error) {
	if path == "~" || strings.HasPrefix(path, "~/") {
		// A folder of that name is never what was meant, and is dangerous to remove.
		if _, err := os.Lstat(w.Abs("~")); err != nil {
			return place{}, fmt.Errorf("%s %w (%s)", path, errOutside, w.Root())
		}
	}
	resolved, err := followLinks(w.Abs(path))
	if err != nil {
		return place{}, fmt.Errorf("resolve %s: %w", path, err)
	}
	p, ok := w.placeOf(resolved)
	if !ok {
		return place{}, fmt.Errorf("%s %w (%s)", path, errOutside, w.Root())
	}
	return p, nil
}

// placeOf finds the folder that holds an absolute path without links.
func (w *Workspace) placeOf(path string) (place, bool) {
	for i, f := range w.folders {
		name, err := filepath.Rel(f.path, path)
		if err != nil || !filepath.IsLocal(name) {
			continue
		}
		if i == 0 {
			path = name
		}
		return place{f, name, filepath.ToSlash(path)}, true
	}
	return place{}, false
}

// followLinks is filepath.EvalSymlinks for a path whose end may be missing. A
// dangling link leads to where a write through it would land.
func followLinks(path string) (string, error) {
	const maxLinks = 40
	var missing string
	for links := 0; links < maxLinks; {
		resolved, err := filepath.EvalSymlinks(path)
		absent := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
		if !absent || path == filepath.Dir(path) {
			return filepath.Join(resolved, missing), err
		}
		target, err := os.Readlink(path)
		if err != nil {
			path, missing = filepath.Dir(path), filepath.Join(filepath.Base(path), missing)
			continue
		}
		dir, err := filepath.EvalSymlinks(filepath.Dir(path))
		if err != nil {
			return "", err
		}
		path = disk.Abs(dir, target)
		links++
	}
	return "", errors.New("too many links")
}
