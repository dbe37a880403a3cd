package policy

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"belay/internal/disk"
	"belay/internal/git"
)

// ProjectDir holds a workspace's policies.
const ProjectDir = ".belay/policies"

//go:embed builtin/*.md
var builtins embed.FS

func builtinFile(name string) (disk.File, bool) {
	file := disk.File{Path: Slug(name) + ".md"}
	data, err := builtins.ReadFile("builtin/" + file.Path)
	file.Text = disk.Text(data)
	return file, err == nil
}

// Builtins returns the policies that can be installed.
func Builtins() (all []*Policy) {
	entries, _ := builtins.ReadDir("builtin")
	for _, entry := range entries {
		file, _ := builtinFile(disk.File{Path: entry.Name()}.Name())
		p, err := parse(file, BuiltIn, "")
		if err != nil {
			panic(err) // they are part of the program
		}
		p.Enabled, all = false, append(all, p)
	}
	return all
}

// A Set is the user's policies and those of one workspace. Both bind: neither
// replaces one of the other's. It is safe for concurrent use.
type Set struct {
	root               string
	personal, projects string

	mu sync.Mutex
	// seen is nil unless the policies were read.
	seen         listing
	all, enabled []*Policy
	problem      error
}

// NewSet returns the set for belay's home and a workspace, and reads no policy yet.
// A worktree that has no policies, since they are not committed, has the main checkout's.
func NewSet(home, root string) *Set {
	if repo, _ := git.Discover(root); repo.Linked() && repo.MainRoot() != "" && !disk.IsFolder(filepath.Join(root, ProjectDir)) {
		if main := filepath.Join(repo.MainRoot(), strings.TrimPrefix(root, repo.Root)); disk.IsFolder(filepath.Join(main, ProjectDir)) {
			root = main
		}
	}
	return &Set{root: root, personal: filepath.Join(home, "policies"), projects: filepath.Join(root, ProjectDir)}
}

func (s *Set) dir(scope Scope) string {
	if scope == Project {
		return s.projects
	}
	return s.personal
}

// All returns the policies as their files now stand. A file that has gone wrong
// keeps the policy that it last held, and the error says what is wrong with it.
func (s *Set) All() ([]*Policy, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh()
	return s.all, s.problem
}

// Enabled is [Set.All] for those that are switched on.
func (s *Set) Enabled() ([]*Policy, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh()
	return s.enabled, s.problem
}

func (s *Set) refresh() {
	now := listing{}
	if err := errors.Join(now.describe(s.personal), now.describe(s.projects)); err != nil {
		s.seen, s.problem = nil, mistakef("cannot read the policies: %w", err)
		return
	}
	if s.seen != nil && maps.Equal(now, s.seen) {
		return
	}
	last := s.all
	s.seen, s.all, s.enabled, s.problem = now, nil, nil, nil
	if len(now) == 0 {
		return
	}
	s.load(disk.ReadFolder(s.personal, ".md", maxFileBytes), Personal, last)
	if s.projects != s.personal { // as in a session in the home folder
		s.load(disk.ReadProjectFolder(s.root, ProjectDir, ".md", maxFileBytes), Project, last)
	}
}

func (s *Set) load(files []disk.File, scope Scope, last []*Policy) {
	for _, file := range files {
		p, err := parse(file, scope, s.dir(scope))
		if err != nil {
			s.problem = errors.Join(s.problem, err)
			i := slices.IndexFunc(last, func(p *Policy) bool { return p.Path == file.Path })
			if i < 0 {
				continue
			}
			p = last[i]
		}
		s.all = append(s.all, p)
		if p.Enabled {
			s.enabled = append(s.enabled, p)
		}
	}
}

// A listing changes when any of its files does.
type listing map[string]disk.Status

// describe adds the status of each entry of dir.
func (files listing) describe(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		files[path], _ = disk.Stat(path) // zero for a link that leads nowhere
	}
	return err
}

// Find returns the installed policy of that slug, within one scope unless that is "".
func (s *Set) Find(name string, scope Scope) (*Policy, error) {
	all, problem := s.All()
	found := slices.DeleteFunc(slices.Clone(all), func(p *Policy) bool { return p.Slug != Slug(name) || scope != "" && p.Scope != scope })
	_, isBuiltin := builtinFile(name)
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return nil, mistakef("both %s and %s are named %s; pick one with --scope personal or --scope project", found[0].Path, found[1].Path, Slug(name))
	case problem != nil:
		return nil, fmt.Errorf("no policy %.60q can be read: %w", name, problem)
	case isBuiltin:
		return nil, mistakef("%[1]s is not installed; run 'belay policy install %[1]s'", Slug(name))
	}
	return nil, mistakef("there is no policy %.60q (see 'belay policy list')", name)
}

// Resolve returns the policy in the file at an absolute path, or else the
// installed or built-in one of that name.
func (s *Set) Resolve(name, path string, scope Scope) (*Policy, error) {
	if file := readFile(path); file.Err == nil || filepath.Ext(name) != "" {
		if filepath.Dir(path) == s.projects {
			return parse(file, Project, s.projects)
		}
		return parse(file, Personal, filepath.Dir(path))
	}
	p, err := s.Find(name, scope)
	all, problem := s.All()
	installed := slices.ContainsFunc(all, func(p *Policy) bool { return p.Slug == Slug(name) })
	if file, isBuiltin := builtinFile(name); isBuiltin && !installed && problem == nil {
		return parse(file, BuiltIn, "")
	}
	return p, err
}

func readFile(path string) disk.File {
	file := disk.File{Path: path}
	file.Text, file.Err = disk.ReadBounded(path, maxFileBytes)
	return file
}
