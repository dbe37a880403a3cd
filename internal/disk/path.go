package disk

import (
	"os"
	"path/filepath"
	"strings"
)

// Exists reports whether anything is at path, be it a link that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsFolder reports whether path leads to one.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Within returns path as seen from dir, and whether it is dir or lies below it.
// One that lies elsewhere stays whole. Either has forward slashes. No link is followed.
func Within(dir, path string) (name string, inside bool) {
	if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
		return filepath.ToSlash(relative), true
	}
	return filepath.ToSlash(path), false
}

// Under reports whether path is dir or lies below it. Unlike [Within] it only
// compares: both are clean and have forward slashes, and "." holds any relative path.
func Under(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/") || dir == "." && !filepath.IsAbs(path)
}

// Abs returns path made absolute, taking a relative one to start at base.
func Abs(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

// Canonical resolves the links in as much of an absolute path as exists.
func Canonical(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Canonical(parent), filepath.Base(path))
	}
	return path
}

// Same reports whether two paths lead to one file.
func Same(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// RemoveTree is [os.RemoveAll] that also removes read-only folders, such as
// those of Go's module cache.
func RemoveTree(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry os.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, DirMode) // the removal reports what is left
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// Typed is [Abs] for a path that no shell has seen, and so may begin with ~/.
func Typed(home, base, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(home, rest)
	}
	return Abs(base, path)
}
