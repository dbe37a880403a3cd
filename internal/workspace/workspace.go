// Package workspace is the only way to the user's files. It confines every
// path to the root and the added folders, links included, and keeps secret
// files out of reach.
package workspace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"belay/internal/disk"
)

// Why a path is refused.
var (
	errOutside = errors.New("is outside the workspace")
	ErrSecret  = errors.New("may hold secrets, so no tool reads or changes it; ask the user if it must change")
	ErrFolder  = errors.New("is a folder")
	errSpecial = errors.New("is not a regular file")
)

// A Workspace is a root folder and any added ones. It is safe for concurrent use.
type Workspace struct {
	// Excludes names the user's global ignore file, if any. Set it before use.
	Excludes string
	// Linked returns the absolute paths that are secret because a link with a
	// secret file's name leads to them. Set it before use, if at all.
	Linked func() []string

	folders []folder // the root comes first
	// home is belay's, as resolved and in lower case, if one of the folders holds it.
	home        string
	showSecrets bool
	unlisted    func() func(path string) bool
	// syncing holds the syncs that writes have left to the background.
	syncing *errgroup.Group
}

type folder struct {
	path string
	root *os.Root
}

// Find returns the workspace root for a working folder: the git top level,
// else the nearest folder with an AGENTS.md, else cwd itself.
func Find(cwd string) string {
	for _, marks := range []func(string) bool{isRepository, hasInstructions} {
		for dir, last := cwd, ""; dir != last; dir, last = filepath.Dir(dir), dir {
			if marks(dir) {
				return dir
			}
		}
	}
	return cwd
}

func isRepository(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, ".git"))
	if err == nil && info.IsDir() {
		_, err = os.Lstat(filepath.Join(dir, ".git", "HEAD"))
	}
	return err == nil
}

func hasInstructions(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "AGENTS.md"))
	return err == nil
}

// Open opens the workspace at the absolute path root. A relative added folder
// is taken from there.
func Open(root string, added ...string) (*Workspace, error) {
	w := &Workspace{syncing: &errgroup.Group{}}
	for _, path := range append([]string{root}, added...) {
		opened, err := openFolder(disk.Abs(root, path))
		if err != nil {
			return nil, errors.Join(fmt.Errorf("open the workspace folder %s: %w", path, err), w.Close())
		}
		w.folders = append(w.folders, opened)
	}
	return w, nil
}

func openFolder(path string) (folder, error) {
	if !filepath.IsAbs(path) {
		return folder{}, errors.New("the path is not absolute")
	}
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return folder{}, err
	}
	root, err := os.OpenRoot(path)
	return folder{path, root}, err
}

// Root returns the absolute path of the root, links resolved.
func (w *Workspace) Root() string { return w.folders[0].path }

// Added returns the absolute paths of the added folders, links resolved.
func (w *Workspace) Added() []string { return w.Roots()[1:] }

// Roots returns the root, and then the added folders.
func (w *Workspace) Roots() (paths []string) {
	for _, f := range w.folders {
		paths = append(paths, f.path)
	}
	return paths
}

// WithSecrets returns a view that treats secret files like any other. It is
// for undo and masking, never for a tool, and it closes when w does.
func (w *Workspace) WithSecrets() *Workspace {
	view := *w
	view.showSecrets = true
	return &view
}

// Unlisting returns a view whose listings leave out the paths that a test picks.
// current gives the test for each listing, or nil.
func (w *Workspace) Unlisting(current func() func(path string) bool) *Workspace {
	view := *w
	view.unlisted = current
	return &view
}

// Close waits until every write is on the disk, and releases the folders.
func (w *Workspace) Close() error {
	errs := []error{w.syncing.Wait()}
	for _, f := range w.folders {
		errs = append(errs, f.root.Close())
	}
	return errors.Join(errs...)
}
