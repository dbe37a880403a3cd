package worktree

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"belay/internal/disk"
	"belay/internal/git"
)

const (
	formatVersion = 1
	branchPrefix  = "feature/"
	longestSlug   = 100
)

// ErrNotFound means that no worktree has that ID or name.
var ErrNotFound = errors.New("there is no such worktree")

// An Entry is what the registry keeps of a worktree.
type Entry struct {
	ID          int       `json:"id"`
	Slug        string    `json:"slug"`
	Description string    `json:"description,omitempty"`
	Created     time.Time `json:"created"`
	Cleaned     bool      `json:"cleaned,omitempty"`
}

// A Worktree is a numbered checkout with a feature branch of its own.
type Worktree struct {
	Entry
	Name   string `json:"name"`
	Branch string `json:"branch"`
	Path   string `json:"path"`
	// Missing is set when the folder is gone.
	Missing bool `json:"missing,omitempty"`
	// On is the branch that is checked out, which should be Branch.
	On string `json:"checkedOut,omitempty"`
}

type registry struct {
	Version int     `json:"version"`
	LastID  int     `json:"lastId"`
	Entries []Entry `json:"worktrees"`
}

// CheckSlug refuses a name that is not safe in both a path and a branch.
func CheckSlug(slug string) error {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	if slug == "" || len(slug) > longestSlug || strings.Trim(slug, letters) != "" {
		return fmt.Errorf("%q cannot name a worktree; use up to %d letters, digits, - and _, such as fix-login", slug, longestSlug)
	}
	return nil
}

func (r *Repo) describe(e Entry) Worktree {
	name := fmt.Sprintf("%03d-%s", e.ID, e.Slug)
	w := Worktree{Entry: e, Name: name, Branch: branchPrefix + name, Path: r.path(name), Missing: !disk.Exists(r.path(name))}
	if found, _ := git.Discover(w.Path); found.Root == w.Path {
		w.On = found.Branch()
	}
	return w
}

// List returns the worktrees that have not been cleaned up, oldest first.
func (r *Repo) List() (all []Worktree, err error) {
	known, err := r.read()
	for _, e := range known.Entries {
		if !e.Cleaned {
			all = append(all, r.describe(e))
		}
	}
	return all, err
}

// Find returns the worktree that has this ID, name or slug.
func (r *Repo) Find(key string) (Worktree, error) {
	all, err := r.List()
	id, notNumber := strconv.Atoi(key)
	all = slices.DeleteFunc(all, func(w Worktree) bool { return (notNumber != nil || w.ID != id) && w.Name != key && w.Slug != key })
	switch {
	case err != nil:
		return Worktree{}, err
	case len(all) == 0:
		return Worktree{}, fmt.Errorf("%s: %w (see 'belay worktree list')", key, ErrNotFound)
	case len(all) > 1:
		return Worktree{}, fmt.Errorf("%s could be %s or %s; give the whole name", key, all[0].Name, all[1].Name)
	}
	return all[0], nil
}

func (r *Repo) registryFile() string { return filepath.Join(r.store, "worktrees.json") }

// read distrusts the file, which a sandboxed command can write: paths and branches are made from its slugs.
func (r *Repo) read() (known registry, err error) {
	if err := load(r.registryFile(), &known); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return registry{}, err
	}
	for _, e := range known.Entries {
		if err := CheckSlug(e.Slug); err != nil {
			return registry{}, fmt.Errorf("%s: %w", r.registryFile(), err)
		}
	}
	return known, nil
}

// update changes the registry. The caller holds the lock.
func (r *Repo) update(change func(*registry)) error {
	known, err := r.read()
	if err != nil {
		return err
	}
	change(&known)
	known.Version = formatVersion
	return save(r.registryFile(), known)
}

func (r *Repo) forget(id int) error {
	return r.update(func(known *registry) {
		known.Entries = slices.DeleteFunc(known.Entries, func(e Entry) bool { return e.ID == id })
	})
}

func load[T any](path string, value *T) error {
	text, err := disk.ReadBounded(path, 16<<20)
	if err != nil {
		return err
	}
	var header struct{ Version int }
	if json.Unmarshal([]byte(text), &header) == nil && header.Version > formatVersion {
		return fmt.Errorf("%s was written by a newer belay; update this one", path)
	}
	if err := json.Unmarshal([]byte(text), value); err != nil {
		return fmt.Errorf("%s is damaged (%w); mend or remove it", path, err)
	}
	return nil
}

// save follows no link out of the git folder, where a sandboxed command could have put one.
func save[T any](path string, value T) error {
	store := filepath.Dir(path)
	root, err := os.OpenRoot(filepath.Dir(store))
	if err != nil {
		return err
	}
	defer root.Close()
	return disk.Replace(root, filepath.Join(filepath.Base(store), filepath.Base(path)), func(f *os.File) error {
		return json.NewEncoder(f).Encode(value)
	})
}
