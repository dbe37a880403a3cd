package proc

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"belay/internal/disk"
)

// Env is an environment as NAME=value entries. A later entry wins, and a bare
// NAME unsets the variable.
type Env []string

// Get returns the value of a variable, or "".
func (e Env) Get(name string) string {
	for _, entry := range slices.Backward(e) {
		key, value, _ := strings.Cut(entry, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// With returns a copy of e with entries laid over it.
func (e Env) With(entries ...string) Env { return slices.Concat(e, entries) }

// Without returns a copy of e that has no entry for these variables.
func (e Env) Without(names ...string) Env {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}

// withoutUnset applies the bare names in e.
func (e Env) withoutUnset() Env {
	kept := make(Env, 0, len(e))
	for _, entry := range e {
		if strings.Contains(entry, "=") {
			kept = append(kept, entry)
		} else {
			kept = slices.DeleteFunc(kept, func(earlier string) bool { return strings.HasPrefix(earlier, entry+"=") })
		}
	}
	return kept
}

// avoiding returns e with a PATH that cannot lead into folders.
func (e Env) avoiding(folders []string) Env {
	bases := slices.Clone(folders)
	for _, folder := range folders {
		if target, err := filepath.EvalSymlinks(folder); err == nil {
			bases = append(bases, target)
		}
	}
	inside := func(path string) bool {
		return slices.ContainsFunc(bases, func(base string) bool {
			_, inside := disk.Within(base, path)
			return inside
		})
	}
	dirs := slices.DeleteFunc(filepath.SplitList(e.Get("PATH")), func(dir string) bool {
		resolved, err := filepath.EvalSymlinks(dir)
		return err != nil || !filepath.IsAbs(dir) || inside(dir) || inside(resolved)
	})
	return e.With("PATH=" + strings.Join(dirs, string(filepath.ListSeparator)))
}

// LookPath finds a program in e's PATH, or fails with [exec.ErrNotFound]. It
// skips relative entries, which would let the working folder supply the
// program. A name that is already a path is returned as it is.
func (e Env) LookPath(name string) (string, error) {
	if filepath.Base(name) != name {
		return name, nil
	}
	for _, dir := range filepath.SplitList(e.Get("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}
