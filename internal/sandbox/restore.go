package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/internal/disk"
)

// A snapshot holds the files and links at and below the guarded paths.
type snapshot map[string]saved

type saved struct {
	stamp
	// content is a file's bytes or a link's target, if it could be read.
	content string
	read    bool
}

func (s saved) same(other saved) bool {
	return s.stamp == other.stamp || s.read && other.read && s.mode == other.mode && s.content == other.content
}

// add saves a path, reading only what changed since the earlier snapshot.
func (s snapshot) add(path string, earlier snapshot) {
	file := saved{stamp: stampOf(path)}
	switch {
	case !file.exists():
		return
	case file.mode.IsDir():
		entries, _ := os.ReadDir(path)
		data := dataIn(path)
		for _, entry := range entries {
			if child := filepath.Join(path, entry.Name()); !slices.Contains(data, child) {
				s.add(child, earlier)
			}
		}
		return
	case file.stamp == earlier[path].stamp:
		file = earlier[path]
	case file.isLink():
		target, err := os.Readlink(path)
		file.content, file.read = target, err == nil
	default:
		file.content, file.read = readSmall(path)
	}
	s[path] = file
}

// rebase accepts the protected paths as they are now.
func (g *guard) rebase() {
	g.covered = map[string]bool{}
	for _, path := range g.reachable() {
		found := stampOf(path)
		g.covered[path] = g.kernel && found.exists() && !found.isLink()
	}
	g.baseline = g.look()
}

func (g *guard) look() snapshot {
	now := snapshot{}
	for path, covered := range g.covered {
		if !covered && !g.covered[filepath.Dir(path)] {
			now.add(path, g.baseline)
		}
	}
	return now
}

// restore puts back what differs from the baseline.
func (g *guard) restore() (sentences []string) {
	g.forgetDeletedRepositories()
	now := g.look()
	both := maps.Clone(now)
	maps.Copy(both, g.baseline)
	for _, path := range slices.Sorted(maps.Keys(both)) {
		if was := g.baseline[path]; !was.same(now[path]) {
			sentences = append(sentences, g.takeBack(path, was))
		}
	}
	if sentences != nil {
		g.baseline = g.look()
	}
	return sentences
}

// forgetDeletedRepositories keeps the guard from leaving a config where a whole repository was.
func (g *guard) forgetDeletedRepositories() {
	for repo := range g.known {
		if disk.Exists(repo.gitDir) {
			continue
		}
		delete(g.known, repo)
		for path, gitDir := range g.protected {
			if gitDir == repo.gitDir && (disk.Under(path, gitDir) || filepath.Base(path) == ".git") {
				delete(g.protected, path)
				delete(g.covered, path)
				maps.DeleteFunc(g.baseline, func(file string, _ saved) bool { return disk.Under(file, path) })
			}
		}
	}
}

// takeBack makes a path what it was, keeps what it finds there, and says so.
func (g *guard) takeBack(path string, was saved) string {
	dir := g.rootOf(path)
	name := strings.TrimPrefix(path[len(dir):], "/")
	sentence := name + " is protected from commands, since it could run or grant something outside the sandbox."
	kept, err := g.replace(dir, name, was)
	if err != nil {
		return fmt.Sprintf("%s It changed and could NOT be restored (%v): check it.", sentence, err)
	}
	sentence += " It changed while one ran, and belay took the change back."
	if kept != "" {
		sentence += " The changed file is kept as " + kept + "."
	}
	return sentence
}

// replace works through an [os.Root], so that no link of a command's leads it out of dir.
func (g *guard) replace(dir, name string, was saved) (kept string, err error) {
	if was.exists() && !was.read {
		return "", errors.New("there is no copy of it")
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	for parent := filepath.Dir(name); parent != "."; parent = filepath.Dir(parent) {
		if stampOf(filepath.Join(dir, parent)).isLink() {
			_ = root.Remove(parent) // If it stays, what follows fails.
		}
	}
	if kept, err = g.setAside(root, name); err != nil {
		return "", err
	}
	if !was.exists() {
		return kept, nil
	}
	if err := root.MkdirAll(filepath.Dir(name), fs.ModePerm); err != nil {
		return kept, err
	}
	if was.isLink() {
		return kept, root.Symlink(was.content, name)
	}
	return kept, disk.Replace(root, name, func(f *os.File) error {
		_, err := f.WriteString(was.content)
		return errors.Join(err, f.Chmod(was.mode.Perm()))
	})
}

// setAside removes a file, and returns where it is kept: the change may have been the user's.
func (g *guard) setAside(root *os.Root, name string) (kept string, err error) {
	if parent, err := root.Stat(filepath.Dir(name)); err == nil && parent.Mode()&0o700 != 0o700 {
		_ = root.Chmod(filepath.Dir(name), parent.Mode()|0o700) // A command may have locked the folder.
	}
	if content, ok := readSmall(filepath.Join(root.Name(), name)); ok {
		kept = filepath.Join(g.options.Store, "set-aside", time.Now().Format("20060102-150405.000"), name)
		if err := disk.WriteFile(kept, []byte(content)); err != nil {
			return "", err
		}
	}
	return kept, root.RemoveAll(name)
}
