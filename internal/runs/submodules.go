package runs

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/disk"
	"belay/internal/git"
)

// A submodule is a folder that belongs to another repository. It starts empty.
type submodule struct{ folder, commit string }

func (c *checkout) findSubmodules() error {
	entries, err := c.record.Run(c.ctx, "ls-tree", "-r", "-d", "-z", c.base)
	for entry := range strings.SplitSeq(entries, "\x00") {
		if rest, found := strings.CutPrefix(entry, "160000 commit "); found {
			commit, folder, _ := strings.Cut(rest, "\t")
			c.submodules = append(c.submodules, submodule{folder, commit})
		}
	}
	return err
}

// ownFiles returns the paths that a patch of this repository can reach.
func (c *checkout) ownFiles(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return !filepath.IsLocal(path) || slices.ContainsFunc(c.submodules, func(s submodule) bool { return strings.HasPrefix(path, s.folder+"/") })
	})
}

// stageSubmodules stages a patch of what was changed in each submodule.
// A later attempt finds that as a file, and names its own differently.
func (c *checkout) stageSubmodules(edited []string) error {
	c.setAside = nil
	for _, s := range c.submodules {
		if err := c.stageSubmodule(s, s.folder, edited); err != nil {
			return err
		}
		for name := range c.worktrees {
			if err := c.stageSubmodule(s, path.Join(worktreeFolder(name), s.folder), nil); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *checkout) isFilled(folder string) bool {
	entries, _ := os.ReadDir(filepath.Join(c.root(), folder))
	return len(entries) > 0 && c.holds(folder)
}

func (c *checkout) fillsSubmodule(worktree string) bool {
	return slices.ContainsFunc(c.submodules, func(s submodule) bool { return c.isFilled(path.Join(worktreeFolder(worktree), s.folder)) })
}

func (c *checkout) stageSubmodule(s submodule, folder string, edited []string) error {
	if !c.isFilled(folder) {
		return nil
	}
	patch, err := c.patchOf(s, folder, edited)
	if err != nil || patch == "" {
		return err
	}
	name := fmt.Sprintf("%s/submodules/%s.%d.patch", unmergedFolder, strings.TrimPrefix(folder, worktreeFolder("")+"/"), c.attempt)
	c.setAside = append(c.setAside, name)
	return c.stageText(name, patch)
}

// startOf returns the submodule's tree if the run has fetched that into folder, and
// otherwise the empty one, with a view of the folder that can read it.
func (c *checkout) startOf(s submodule, folder string) (g git.Git, tree string, err error) {
	root := disk.Canonical(c.root())
	own, _ := git.Discover(filepath.Join(root, folder))
	objects := disk.Canonical(filepath.Join(own.CommonDir, "objects"))
	if _, inside := disk.Within(root, objects); inside && own.Root == filepath.Join(root, folder) && !strings.ContainsRune(objects, filepath.ListSeparator) {
		g = c.view(folder).WithEnv("GIT_ALTERNATE_OBJECT_DIRECTORIES=" + objects)
		if tree, err = g.Line(c.ctx, "rev-parse", "--verify", "--quiet", s.commit+"^{tree}"); err == nil {
			return g, tree, nil
		}
	}
	tree, err = c.record.Line(c.ctx, "mktree")
	return c.view(folder), tree, err
}

// patchOf returns what was changed in a submodule's folder, as it applies at the top of the repository.
func (c *checkout) patchOf(s submodule, folder string, edited []string) (string, error) {
	g, start, err := c.startOf(s, folder)
	// Each start has an index of its own, which begins with it so that no file counts as ignored.
	index := c.indexOf(folder + "\x00" + start)
	if g = g.WithEnv("GIT_INDEX_FILE=" + index); err == nil && !disk.Exists(index) {
		_, err = g.Run(c.ctx, "read-tree", start)
	}
	var inner []string
	for _, path := range edited {
		if name, inside := strings.CutPrefix(path, s.folder+"/"); inside {
			inner = append(inner, name)
		}
	}
	if err == nil {
		err = c.stage(g, start, inner)
	}
	if err != nil {
		return "", err
	}
	return g.Run(c.ctx, "diff-index", "--cached", "--patch", "--binary", "--src-prefix=a/"+s.folder+"/", "--dst-prefix=b/"+s.folder+"/", start)
}
