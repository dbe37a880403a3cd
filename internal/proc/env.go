package proc

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Env is an environment as NAME=value entries. A later entry wins.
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
