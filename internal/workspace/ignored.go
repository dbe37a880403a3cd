package workspace

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"strings"

	"belay/internal/disk"
	"belay/internal/git"
	"belay/internal/proc"
	"belay/internal/workspace/ignore"
)

// UserExcludes returns git's default place for the user's global ignore file.
func UserExcludes(env proc.Env) string {
	home := cmp.Or(env.Get("HOME"), env.Get("USERPROFILE"))
	config := cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	if !filepath.IsAbs(config) {
		return ""
	}
	return filepath.Join(config, "git", "ignore")
}

// Ignored reports whether git would ignore a resolved path, or a folder above it.
func (w *Workspace) Ignored(resolved string, isDir bool) bool {
	parent, ok := w.placeOf(filepath.Dir(w.Abs(resolved)))
	if !ok {
		return false
	}
	dir := w.descend(parent)
	return dir.ignored || w.rulesOnDisk(dir).Match(resolved, isDir)
}

// descend gathers the rules from the top of p's folder down to p.
func (w *Workspace) descend(p place) level {
	top, _ := w.placeOf(p.path)
	dir := level{path: top.shown}
	if p.name == "." {
		return dir
	}
	for name := range strings.SplitSeq(filepath.ToSlash(p.name), "/") {
		rules, below := w.rulesOnDisk(dir), path.Join(dir.path, name)
		dir = level{below, rules, dir.ignored || rules.Match(below, true)}
	}
	return dir
}

func (w *Workspace) rulesOnDisk(dir level) *ignore.Rules {
	return w.rulesIn(dir, func(name string) bool {
		_, err := os.Lstat(filepath.Join(w.Abs(dir.path), name))
		return err == nil
	})
}

func (w *Workspace) rulesIn(dir level, has func(name string) bool) *ignore.Rules {
	return IgnoreRules(dir.rules, dir.path, w.Abs(dir.path), w.Excludes, has)
}

// IgnoreRules returns the rules for the entries of the folder dir, which lies
// at abs, given the rules above it, the user's global ignore file and which
// names it has. As in git, a nested repository starts afresh.
func IgnoreRules(above *ignore.Rules, dir, abs, excludes string, has func(name string) bool) *ignore.Rules {
	rules, repository := above, has(".git")
	if repository || rules == nil {
		rules = ignore.New(dir, readSmall(excludes))
	}
	if repository {
		if repo, _ := git.Discover(abs); repo.Root == abs {
			rules = rules.With(dir, readSmall(filepath.Join(repo.CommonDir, "info", "exclude")))
		}
	}
	if has(".gitignore") {
		rules = rules.With(dir, readSmall(filepath.Join(abs, ".gitignore")))
	}
	return rules
}

// readSmall returns nil for all but a readable regular file of a sane size.
func readSmall(path string) []byte {
	data, _ := disk.ReadRegular(path, maxFileSize)
	return data
}
