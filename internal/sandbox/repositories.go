package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/disk"
	"belay/internal/git"
	"belay/internal/proc"
)

// A repository is a git folder, and the work tree that uses it if that is known.
type repository struct{ gitDir, tree string }

// outsideGitDirs returns the git folders that a linked worktree or a submodule
// at root has elsewhere. They must point back, or a .git file could claim any folder.
func outsideGitDirs(root string) []string {
	repo, err := git.Discover(root)
	if err != nil || repo.Root != root {
		return nil
	}
	gitDir, common := disk.Canonical(repo.GitDir), disk.Canonical(repo.CommonDir)
	settings, _ := readSmall(filepath.Join(gitDir, "config"))
	back := cmp.Or(git.ConfigValues(settings, "core.worktree")...)
	if repo.Linked() {
		text, _ := readSmall(filepath.Join(gitDir, "gitdir"))
		back = filepath.Dir(strings.TrimSpace(text))
		if filepath.Dir(gitDir) != filepath.Join(common, "worktrees") {
			return nil
		}
	}
	if disk.Under(gitDir, root) || disk.Canonical(absolute(back, gitDir, "")) != root {
		return nil
	}
	return []string{common}
}

// findRepositories searches roots breadth first, so that its limit drops the deepest folders.
func findRepositories(roots []string) []repository {
	const mostFolders = 20_000
	var trees []string
	queue := slices.Clone(roots)
	for i := 0; i < min(len(queue), mostFolders); i++ {
		entries, _ := os.ReadDir(queue[i])
		for _, entry := range entries {
			if name := entry.Name(); strings.EqualFold(name, ".git") {
				trees = append(trees, queue[i])
			} else if entry.IsDir() && name != "node_modules" && name != "site-packages" {
				queue = append(queue, filepath.Join(queue[i], name))
			}
		}
	}
	return repositoriesAt(trees)
}

// repositoriesAt lists each git folder once, though hundreds of the work trees may share it.
func repositoriesAt(trees []string) (found []repository) {
	listed := map[string]bool{}
	for _, tree := range trees {
		repo, err := git.Discover(tree)
		if err != nil || repo.Root != tree {
			continue
		}
		if common := disk.Canonical(repo.CommonDir); !listed[common] {
			listed[common], found = true, append(found, gitDirsIn(common)...)
		}
		found = append(found, repository{disk.Canonical(repo.GitDir), tree})
	}
	return found
}

// gitDirsIn returns a git folder with those of its worktrees and submodules.
func gitDirsIn(dir string) (found []repository) {
	containers := []string{dir} // A submodule's name may hold slashes.
	if disk.Exists(filepath.Join(dir, "HEAD")) {
		found, containers = []repository{{gitDir: dir}}, under(dir, "worktrees modules")
	}
	for _, container := range containers {
		entries, _ := os.ReadDir(container)
		for _, entry := range entries {
			if entry.IsDir() {
				found = append(found, gitDirsIn(filepath.Join(container, entry.Name()))...)
			}
		}
	}
	return found
}

// settings returns all that tells git what to run in the repository.
func (r repository) settings(env proc.Env) []string {
	home, paths := env.Get("HOME"), under(r.gitDir, gitSettings)
	if r.tree == "" {
		return paths
	}
	if pointer := filepath.Join(r.tree, ".git"); pointer != r.gitDir {
		paths = append(paths, pointer)
	}
	repo, _ := git.Discover(r.tree)
	configs := slices.Concat(under(home, ".gitconfig .config/git/config"), under(repo.CommonDir, "config"), under(r.gitDir, "config.worktree"))
	hooks := under(repo.CommonDir, "hooks")
	for i := 0; i < len(configs); i++ {
		text, _ := readSmall(configs[i])
		for _, include := range git.ConfigValues(text, "include.path", "includeif.path") {
			if include = absolute(include, filepath.Dir(configs[i]), home); !slices.Contains(configs, include) {
				configs = append(configs, include)
			}
		}
		for _, dir := range git.ConfigValues(text, "core.hookspath") {
			// Husky's hooks are in .husky/_, and run the scripts above them.
			if dir = strings.TrimSuffix(absolute(dir, r.tree, home), "/_"); !disk.Under(r.tree, dir) {
				hooks = append(hooks, dir)
			}
		}
	}
	for _, dir := range hooks {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if entry.Type()&os.ModeSymlink != 0 {
				paths = append(paths, disk.Canonical(filepath.Join(dir, entry.Name())))
			}
		}
	}
	return slices.Concat(paths, configs, hooks)
}
