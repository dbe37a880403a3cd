package skill

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"strings"

	"belay/internal/disk"
	"belay/internal/secret"
	"belay/internal/workspace"
)

const (
	maxListedFiles  = 50
	maxBundledBytes = 1 << 20
)

// Files names the first of the files bundled beside the SKILL.md.
func (s Skill) Files() []string { return bundledIn(s.dir, maxListedFiles) }

// Bundled names all the files bundled beside a SKILL.md, in the form of its Path.
func (f File) Bundled() []string {
	files := bundledIn(f.dir, math.MaxInt)
	for i, name := range files {
		files[i] = path.Join(path.Dir(f.Path), name)
	}
	return files
}

func bundledIn(dir string, most int) (files []string) {
	if dir == "" {
		return nil
	}
	// What cannot be read is left out, so the walk has no error to return.
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case len(files) == most:
			return fs.SkipAll
		case err != nil || name == "." || strings.EqualFold(name, fileName):
		case entry.IsDir() && isSkipped(entry.Name()):
			return fs.SkipDir
		case entry.Type().IsRegular() && !secret.IsFile(name):
			files = append(files, name)
		}
		return nil
	})
	return files
}

// ReadFile returns the text of a bundled file. It follows no link and refuses
// secret files.
func (s Skill) ReadFile(name string) (string, error) {
	name = path.Clean(filepath.ToSlash(name))
	file := filepath.Join(s.dir, filepath.FromSlash(name))
	resolved, err := filepath.EvalSymlinks(file)
	switch {
	case s.dir == "" || !filepath.IsLocal(name) || errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("the skill %s has no file %q; its files are %q", s.Name, name, s.Files())
	case err != nil:
		return "", err
	case resolved != file:
		return "", fmt.Errorf("%s is behind a link, and a skill's links are not followed", name)
	case secret.IsFile(name):
		return "", fmt.Errorf("%s %w", name, workspace.ErrSecret)
	}
	text, err := disk.ReadBounded(file, maxBundledBytes)
	if workspace.IsBinary([]byte(text)) {
		return "", fmt.Errorf("%s is not text", name)
	}
	return text, err
}
