package sandbox

import (
	"os"
	"path/filepath"
	"slices"

	"belay/internal/disk"
	"belay/internal/proc"
)

// Belongings returns the entries of the user's home folder that a build has no
// need of: all but those that hold a folder of the PATH or a tool's cache. A
// shell's profile or a git setting can hold a key that no list of places knows.
func Belongings(env proc.Env) (paths []string) {
	home := disk.Canonical(env.Get("HOME"))
	if !filepath.IsAbs(home) || home == filepath.Dir(home) {
		return nil
	}
	needed := append(filepath.SplitList(env.Get("PATH")), filepath.Join(home, ".rustup"))
	for _, c := range findCaches(Options{Environ: env, Roots: []string{home}}).all {
		needed = append(needed, c.dir)
	}
	needed = slices.DeleteFunc(needed, func(path string) bool { return !filepath.IsAbs(path) })
	for i, path := range needed {
		needed[i] = disk.Canonical(path)
	}
	needed = existing(needed)
	entries, _ := os.ReadDir(home) // nor can a command list it
	for _, entry := range entries {
		path := disk.Canonical(filepath.Join(home, entry.Name()))
		if !slices.ContainsFunc(needed, func(dir string) bool { return disk.Under(dir, path) }) && (disk.Under(path, home) || stampOf(path).mode.IsRegular()) {
			paths = append(paths, path)
		}
	}
	return paths
}
