package worktree

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/disk"
	"belay/internal/git"
)

// The modes of git's trees.
const (
	plainMode      = "100644"
	executableMode = "100755"
	submoduleMode  = "160000"
)

// A version is a path's entry in a git tree. The zero version is no file.
type version struct{ mode, id string }

func (v version) isRegular() bool { return v.mode == plainMode || v.mode == executableMode }

// A change is what a child did to one path.
type change struct {
	path         string
	base, theirs version
}

// snapshot stores what a work tree holds as a git tree, through a copy of its index.
func (r *Repo) snapshot(ctx context.Context, dir string) (string, error) {
	found, err := git.Discover(dir)
	if err != nil {
		return "", err
	}
	temp, err := os.MkdirTemp(r.store, disk.TempPrefix)
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(temp)
	index := filepath.Join(temp, "index")
	if err := copyIndex(filepath.Join(found.GitDir, "index"), index); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	private := r.git(dir).WithEnv("GIT_INDEX_FILE=" + index)
	if _, err := private.Run(ctx, "-c", "core.safecrlf=false", "-c", "core.splitIndex=false", "add", "--all"); err != nil {
		return "", err
	}
	return private.Line(ctx, "write-tree")
}

// copyIndex keeps the time, by which git knows the entries that it cannot trust.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, data, disk.FileMode), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// versions lists a git tree by path.
func (r *Repo) versions(ctx context.Context, tree string) (map[string]version, error) {
	listing, err := r.git(r.top).Run(ctx, "ls-tree", "-r", "-z", "--end-of-options", tree)
	all := map[string]version{}
	for entry := range strings.SplitSeq(listing, "\x00") {
		about, name, _ := strings.Cut(entry, "\t")
		if fields := strings.Fields(about); len(fields) == 3 {
			all[name] = version{fields[0], fields[2]}
		}
	}
	return all, err
}

// current lists what a work tree holds now.
func (r *Repo) current(ctx context.Context, dir string) (map[string]version, error) {
	tree, err := r.snapshot(ctx, dir)
	if err != nil {
		return nil, err
	}
	return r.versions(ctx, tree)
}

func (w *Isolated) changes(ctx context.Context) (changes []change, err error) {
	if err := w.repo.checkTree(w.Path); err != nil {
		return nil, err
	}
	base, err := w.repo.versions(ctx, w.Base)
	if err != nil {
		return nil, err
	}
	theirs, err := w.repo.current(ctx, w.Path)
	if err != nil {
		return nil, err
	}
	paths := slices.AppendSeq(slices.Collect(maps.Keys(base)), maps.Keys(theirs))
	slices.Sort(paths)
	for _, name := range slices.Compact(paths) {
		if c := (change{name, base[name], theirs[name]}); w.isReal(c) {
			changes = append(changes, c)
		}
	}
	return changes, nil
}

// isReal mends two blind spots of git's: it sees no work in a submodule, and
// takes a file that it was told to forget for a deleted one.
func (w *Isolated) isReal(c change) bool {
	onDisk := filepath.Join(w.Path, c.path)
	switch {
	case c.theirs.mode == submoduleMode:
		entries, _ := os.ReadDir(onDisk) // a new worktree has it empty
		return len(entries) > 0
	case c.theirs == version{}:
		folder, _ := filepath.EvalSymlinks(filepath.Dir(onDisk))
		info, err := os.Lstat(onDisk)
		return err != nil || info.IsDir() || folder != filepath.Dir(onDisk)
	}
	return c.base != c.theirs
}
