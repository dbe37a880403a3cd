package skill

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/disk"
	"belay/internal/secret"
)

// maxFolders is how many folders are searched in each scope.
const maxFolders = 128

// Places says where skills are kept. An empty field is not searched.
type Places struct {
	// Home is belay's home, and UserHome the user's.
	Home, UserHome string
	Workspace      string
}

// A File is a SKILL.md that has been read and not yet parsed.
type File struct {
	// Path has the form of [Skill.Path].
	Path string
	Text string
	dir  string
}

// A Problem says why a skill or its command is not available.
type Problem struct {
	Path   string
	Reason string
}

func (p Problem) String() string { return p.Path + ": " + p.Reason }

// A finder gathers the files of one scope, the strongest first.
type finder struct {
	// base is what paths are shown relative to, if anything.
	base     string
	folders  int
	files    []File
	problems []Problem
}

// ProjectFiles returns the workspace's skill files, trusted or not.
func ProjectFiles(places Places) []File { return places.project().files }

func (p Places) project() *finder {
	root, err := filepath.EvalSymlinks(p.Workspace)
	f := &finder{base: root}
	if p.Workspace == "" || err != nil {
		return f
	}
	dirs := []string{".belay/skills", ".agents/skills", ".claude/skills", "skills"}
	nested, _ := fs.Glob(os.DirFS(root), "projects/*/skills")
	for _, dir := range append(dirs, nested...) {
		dir = filepath.Join(root, dir)
		resolved, err := filepath.EvalSymlinks(dir)
		switch {
		case err != nil || slices.Contains(p.personalDirs(), resolved):
		case resolved != dir:
			f.skipLink(dir)
		default:
			f.search(dir)
		}
	}
	return f
}

// personalDirs may themselves be links, as the user made them.
func (p Places) personalDirs() (dirs []string) {
	for _, place := range [][2]string{{p.Home, "skills"}, {p.UserHome, ".agents/skills"}, {p.UserHome, ".claude/skills"}} {
		if place[0] == "" {
			continue
		}
		if dir, err := filepath.EvalSymlinks(filepath.Join(place[0], place[1])); err == nil && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func (p Places) personal() *finder {
	f := &finder{}
	for _, dir := range p.personalDirs() {
		f.search(dir)
	}
	return f
}

// search reads the skill in dir, or else those in the folders below it.
func (f *finder) search(dir string) {
	entries, _ := os.ReadDir(dir)
	if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), fileName) }); i >= 0 {
		f.read(dir, entries[i])
		return
	}
	for _, entry := range entries {
		below := filepath.Join(dir, entry.Name())
		switch {
		case isSkipped(entry.Name()) || f.folders > maxFolders:
		case isLink(entry):
			f.skipLink(below)
		case entry.IsDir():
			if f.folders++; f.folders > maxFolders {
				f.report(below, fmt.Sprintf("skipped, with all after it: a scope holds at most %d folders", maxFolders))
			} else {
				f.search(below)
			}
		}
	}
}

func (f *finder) read(dir string, entry fs.DirEntry) {
	file := filepath.Join(dir, entry.Name())
	if isLink(entry) {
		f.skipLink(file)
	} else if text, err := disk.ReadBounded(file, maxFileBytes); err != nil {
		f.report(file, strings.TrimPrefix(err.Error(), file+" is "))
	} else {
		f.files = append(f.files, File{Path: f.show(file), Text: text, dir: dir})
	}
}

// skipLink says nothing of a link to skills that were found in their own place,
// which is how installers share one copy between agents.
func (f *finder) skipLink(link string) {
	target, _ := filepath.EvalSymlinks(link)
	if !slices.ContainsFunc(f.files, func(file File) bool { return file.dir == target || filepath.Dir(file.dir) == target }) {
		f.report(link, "skipped, because links are not followed")
	}
}

func (f *finder) report(path, reason string) {
	f.problems = append(f.problems, Problem{Path: f.show(path), Reason: reason})
}

func (f *finder) show(path string) string {
	if relative, err := filepath.Rel(f.base, path); f.base != "" && err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}

func isSkipped(folder string) bool {
	return strings.HasPrefix(folder, ".") || folder == "node_modules" || folder == "__pycache__" || secret.IsFile(folder)
}
