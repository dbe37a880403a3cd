package git

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"belay/internal/disk"
)

// errNoRepository means that a folder is not in a git work tree.
var errNoRepository = errors.New("not in a git repository")

// A Repo locates a work tree and its git folders. All paths are absolute.
type Repo struct {
	// Root is the top of the work tree.
	Root string
	// GitDir holds this work tree's HEAD and index.
	GitDir string
	// CommonDir holds the objects, refs, hooks and config. It is GitDir except
	// in a linked worktree.
	CommonDir string
}

// Discover finds the work tree around the absolute folder dir. It starts no process.
func Discover(dir string) (Repo, error) {
	for dir = filepath.Clean(dir); ; dir = filepath.Dir(dir) {
		gitDir := filepath.Join(dir, ".git")
		if target, ok := strings.CutPrefix(readLine(gitDir), "gitdir: "); ok {
			gitDir = disk.Abs(dir, target)
		}
		if readLine(filepath.Join(gitDir, "HEAD")) != "" {
			common := cmp.Or(readLine(filepath.Join(gitDir, "commondir")), ".")
			return Repo{Root: dir, GitDir: gitDir, CommonDir: disk.Abs(gitDir, common)}, nil
		}
		if dir == filepath.Dir(dir) {
			return Repo{}, errNoRepository
		}
	}
}

// Linked reports whether the work tree was made by git worktree add.
func (r Repo) Linked() bool { return r.GitDir != r.CommonDir }

// Branch returns the current branch without starting a process. It is "" when
// HEAD is detached, and in a reftable repository, where only git can tell.
func (r Repo) Branch() string {
	branch, ok := strings.CutPrefix(readLine(filepath.Join(r.GitDir, "HEAD")), "ref: refs/heads/")
	if !ok || branch == ".invalid" {
		return ""
	}
	return branch
}

// readLine returns the first line of a regular file, or "".
func readLine(path string) string {
	line, _, _ := strings.Cut(string(readStart(path)), "\n")
	return strings.TrimSuffix(line, "\r")
}

// readStart returns the first 4 KB of a regular file, or nil.
func readStart(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, 4096))
	return data
}
