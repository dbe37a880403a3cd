package runs

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/disk"
	"belay/internal/event"
	"belay/internal/git"
	"belay/internal/proc"
	"belay/internal/session"
)

// maxPack is the most that one step may change, compressed.
const maxPack = 32 << 20

// A state is what a checkout holds, as git trees.
type state struct {
	tree string
	// worktrees goes by the names of their folders.
	worktrees map[string]course
}

// A course is the files that a worktree started with, and those that it has now.
type course struct {
	Start  string `json:"start"`
	Latest string `json:"latest"`
}

func (s state) trees() []string {
	trees := []string{s.tree}
	for _, course := range s.worktrees {
		trees = append(trees, course.Start, course.Latest)
	}
	return trees
}

// A snapshot is a state, with the objects that the state before it lacks.
type snapshot struct {
	state
	pack []byte
}

// snapshot returns the state that an entry vouches for, or nil if that is the one that
// is stored. worktree names the one in which the entry's agent works, if it has one.
func (c *checkout) snapshot(worktree string, body event.Body) (_ *snapshot, err error) {
	next := state{c.tree, maps.Clone(c.worktrees)}
	if worktree == "" {
		next.tree, err = c.captureRoot(next, body)
	} else if err = c.captureWorktree(next, worktree, editedBy(body)); err == nil && c.fillsSubmodule(worktree) {
		next.tree, err = c.captureRoot(next, nil) // which has the patch of that
	}
	if err != nil || next.tree == c.tree && maps.Equal(next.worktrees, c.worktrees) {
		return nil, err
	}
	stored := c.trees()
	wanted := slices.DeleteFunc(next.trees(), func(tree string) bool { return slices.Contains(stored, tree) })
	// git reads every tree that it is told to leave out, so it is told only of the nearest.
	revisions := slices.Concat(wanted, []string{"^" + c.tree, "^" + cmp.Or(c.worktrees[worktree].Latest, c.tree)})
	pack, err := c.record.WithInput(strings.Join(revisions, "\n")+"\n").Capture(c.ctx, maxPack, "pack-objects", "--revs", "--stdout", "-q")
	if err == nil && pack.Truncated {
		err = fmt.Errorf("one step changed more than %d MB; list what is generated in .gitignore", maxPack>>20)
	}
	return &snapshot{next, pack.Stdout}, err
}

// captureRoot returns the tree of the checkout's own files, and brings next's worktrees into line with it.
func (c *checkout) captureRoot(next state, body event.Body) (tree string, err error) {
	merged, err := c.dropWorktrees(next)
	if ended, ok := body.(event.StepEnded); ok && err == nil {
		err = c.captureDeliveries(next, ended)
	}
	if err != nil {
		return "", err
	}
	edited := editedBy(body)
	if err := c.stage(c.record, c.tree, c.ownFiles(append(merged, edited...))); err != nil {
		return "", err
	}
	if err := c.stageSubmodules(edited); err != nil {
		return "", err
	}
	return c.record.Line(c.ctx, "write-tree")
}

// holds reports whether a folder of the checkout is there, and reached by no link that a command could have made.
func (c *checkout) holds(folder string) bool {
	path := filepath.Join(disk.Canonical(c.root()), folder)
	return disk.Exists(path) && disk.Canonical(path) == path
}

// indexOf names the record's index for a folder that git takes for another work tree than the root.
func (c *checkout) indexOf(folder string) string {
	return filepath.Join(c.recordDir(), "index-"+session.Fingerprint(folder))
}

// view returns the record as it sees such a folder.
func (c *checkout) view(folder string) git.Git {
	path := filepath.Join(c.root(), folder)
	return git.New(c.runner, path).WithEnv("GIT_DIR="+c.recordDir(), "GIT_WORK_TREE="+path, "GIT_INDEX_FILE="+c.indexOf(folder))
}

// stage brings an index up to date with its files, which were last seen as the tree last.
// The edited ones count even if git ignores them.
func (c *checkout) stage(g git.Git, last string, edited []string) error {
	nested, err := c.addAll(g)
	if nested && err == nil {
		err = c.addNested(g, last)
	}
	if len(edited) > 0 && err == nil {
		_, err = g.WithInput(strings.Join(edited, "\x00")).Run(c.ctx, "update-index", "--add", "--remove", "-z", "--stdin")
	}
	return err
}

// stageText adds a file to the record's index alone, until it is next brought up to date.
func (c *checkout) stageText(name, text string) error {
	blob, err := c.record.WithInput(text).Line(c.ctx, "hash-object", "-w", "--stdin")
	if err == nil {
		_, err = c.record.Run(c.ctx, "update-index", "--add", "--cacheinfo", "100644", blob, name)
	}
	return err
}

// addAll reports whether it met a repository that the run has made.
func (c *checkout) addAll(g git.Git) (nested bool, err error) {
	var out proc.Output
	// A background job or another step can remove a file that git has just listed.
	for range 5 {
		if out, err = g.Capture(c.ctx, 1<<20, "add", "--all", "--ignore-errors"); !git.Exited(err, 128) {
			break
		}
	}
	if git.Exited(err, 1) { // a file that git cannot hold is no reason to lose the rest
		err = nil
	}
	complaints := string(out.Stderr)
	return strings.Contains(complaints, "embedded git repository") || strings.Contains(complaints, "does not have a commit"), err
}

// addNested adds the files of such repositories. git keeps none of them unless
// the index already has a path there, and the next add drops that path again.
func (c *checkout) addNested(g git.Git, last string) error {
	if _, err := g.Run(c.ctx, "read-tree", last); err != nil {
		return err
	}
	const deepest = 8
	for range deepest {
		untracked, err := g.Run(c.ctx, "ls-files", "--others", "--exclude-standard", "-z")
		var entries strings.Builder
		for path := range strings.SplitSeq(untracked, "\x00") {
			if strings.HasSuffix(path, "/") {
				fmt.Fprintf(&entries, "100644 %s\t%s%s\x00", last, path, disk.TempPrefix)
			}
		}
		if err == nil && entries.Len() == 0 {
			break
		} else if err == nil {
			_, err = g.WithInput(entries.String()).Run(c.ctx, "update-index", "-z", "--index-info")
		}
		if err != nil {
			return err
		}
	}
	_, err := c.addAll(g)
	return err
}
