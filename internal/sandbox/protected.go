package sandbox

import (
	"path/filepath"
	"slices"

	"belay/internal/disk"
	"belay/internal/git"
	"belay/internal/workspace"
)

// What is protected, beside [workspace.Protected], would later run outside the sandbox or widen it.
const (
	// homeSettings matter when a workspace or a grant takes in the home folder.
	homeSettings = `.ssh .gitconfig .config/git .profile .bashrc .bash_profile .zshrc .zshenv .zprofile .config/fish
		.config/systemd .config/autostart Library/LaunchAgents`
	gitSettings = "config config.worktree commondir hooks"
)

// dataIn returns the folders within a protected one that hold no settings.
func dataIn(dir string) []string { return under(dir, workspace.DataIn(filepath.Base(dir))) }

// Protects reports whether an absolute path without links is one that commands
// are kept from changing. It needs no working sandbox, and starts none.
func (s *Sandbox) Protects(path string) bool {
	env := s.options.Environ
	protected := append(under(env.Get("HOME"), homeSettings), s.options.Home)
	for _, root := range s.options.Roots {
		protected = append(protected, under(root, workspace.Protected)...)
	}
	if repo, err := git.Discover(filepath.Dir(path)); err == nil {
		protected = append(protected, repository{repo.GitDir, repo.Root}.settings(env)...)
	}
	slices.Sort(protected)
	holds := func(dir string) bool { return disk.Under(path, dir) }
	return slices.ContainsFunc(slices.Compact(protected), func(setting string) bool {
		if disk.Exists(setting) {
			setting = disk.Canonical(setting)
		}
		inWorkspace := slices.ContainsFunc(s.options.Roots, func(root string) bool { return setting != root && disk.Under(setting, root) })
		return inWorkspace && holds(setting) && !slices.ContainsFunc(dataIn(setting), holds)
	})
}

// Writable returns the paths beyond the workspace that the user has opened to commands.
func (s *Sandbox) Writable() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.resolve(s.grants.Write)
}
