package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/disk"
	"belay/internal/proc"
)

// harden returns the environment in which a subcommand with these arguments
// runs none of the repository's programs.
func (g Git) harden(ctx context.Context, args []string) (proc.Env, error) {
	switch command := args[0]; {
	case usesTransport(command):
		return g.RemoteEnv(ctx, append([]string{"git"}, args...))
	case readsNoFiles(command):
		return localEnv(nil), nil
	}
	all, err := g.settings(ctx)
	if err != nil {
		return nil, err
	}
	overrides := all.disarm()
	if mayEnterSubmodules(args[0]) {
		nested, err := g.disarmSubmodules(ctx)
		if err != nil {
			return nil, err
		}
		overrides = append(overrides, nested...)
	}
	if storesFiles(args[0]) {
		// A required filter may encrypt: failing is better than storing plain text.
		overrides = slices.DeleteFunc(overrides, func(s setting) bool { return s.pattern() == "filter.*.required" })
	}
	return localEnv(overrides), nil
}

// readsNoFiles lists the commands that never reach a filter, driver or signer.
func readsNoFiles(command string) bool {
	switch command {
	case "rev-parse", "symbolic-ref", "show-ref", "update-ref", "merge-base", "ls-tree", "config",
		"check-ref-format", "check-ignore", "init", "version", "--version":
		return true
	}
	return false
}

func mayEnterSubmodules(command string) bool {
	return safetyFlags(command) == nil &&
		!slices.Contains([]string{"ls-files", "cat-file", "rev-list", "for-each-ref", "branch", "remote", "commit-tree"}, command)
}

func storesFiles(command string) bool {
	return slices.Contains([]string{"add", "commit", "stash", "hash-object", "update-index"}, command)
}

// safetyFlags keeps a reading command away from diff programs and out of
// submodules, whose own settings would apply there.
func safetyFlags(command string) []string {
	switch command {
	case "status":
		return []string{"--ignore-submodules=dirty"}
	case "diff", "diff-files", "diff-index", "diff-tree", "log", "show":
		return []string{"--ignore-submodules=dirty", "--no-ext-diff", "--no-textconv", "--no-color"}
	case "blame":
		return []string{"--no-textconv"}
	}
	return nil
}

// localEnv is for commands that need no transport. Allowing none also stops
// the lazy fetch of a partial clone.
func localEnv(overrides settings) proc.Env {
	return environment(overrides).With("GIT_ALLOW_PROTOCOL=none", "GIT_NO_LAZY_FETCH=1", "LC_ALL=C")
}

func environment(overrides settings) proc.Env {
	return Unattended().With(
		"GIT_CONFIG_PARAMETERS="+append(fixedSettings(), overrides...).encode(),
		"GIT_PROXY_COMMAND=", // The first core.gitProxy wins, so no later setting could.
		"GIT_CONFIG",
	)
}

// Unattended returns the variables that keep git from waiting for a person or
// from taking a lock that it can do without, which the user's git may want. It
// unsets those by which a git that started belay would lead it to another repository.
func Unattended() proc.Env {
	return proc.Env{
		"GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true", "GIT_PAGER=cat", "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never",
		"GIT_OPTIONAL_LOCKS=0",
		"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY",
	}
}

// Accepting returns the variable with which git works in dir's checkout although it
// is another user's, as in a container. It is for commands that may run the project's code anyway.
func Accepting(dir string) proc.Env {
	repo, _ := Discover(dir)
	for _, path := range []string{repo.Root, repo.GitDir} {
		if info, err := os.Stat(path); err == nil {
			if owner, _ := disk.Owner(info); owner != os.Geteuid() {
				return proc.Env{"GIT_CONFIG_PARAMETERS=" + settings{{key: "safe.directory", value: repo.Root}}.encode()}
			}
		}
	}
	return nil
}

// fixedSettings apply to every command, whoever set them otherwise.
func fixedSettings() settings {
	return settings{
		// Git distrusts another user's checkout because of the programs it may name.
		{key: "safe.directory", value: "*"},
		{key: "core.hooksPath", value: os.DevNull},
		{key: "core.fsmonitor"},
		{key: "core.alternateRefsCommand", value: "true"},
		{key: "core.quotePath", value: "false"},
		{key: "gc.auto", value: "0"},
		{key: "maintenance.auto", value: "false"},
		{key: "log.showSignature", value: "false"},
		// diff would take index.lock even without optional locks.
		{key: "diff.autoRefreshIndex", value: "false"},
		{key: "diff.ignoreSubmodules", value: "dirty"},
		{key: "diff.submodule", value: "short"},
		{key: "status.submoduleSummary", value: "false"},
		{key: "submodule.recurse", value: "false"},
		{key: "fetch.recurseSubmodules", value: "false"},
		{key: "push.recurseSubmodules", value: "no"},
	}
}

// harmless returns a value under which a setting that names a program runs
// none but git's default. It reports false for all other settings.
func harmless(s setting) (string, bool) {
	switch s.key {
	case "gpg.program", "gpg.openpgp.program":
		return "gpg", true
	case "gpg.x509.program":
		return "gpgsm", true
	case "gpg.ssh.program":
		return "ssh-keygen", true
	}
	switch s.pattern() {
	case "filter.*.clean", "filter.*.smudge", "filter.*.process", "core.askpass", "branch.*.mergeoptions":
		return "", true
	case "filter.*.required", "diff.external", "diff.*.command", "gpg.*.defaultkeycommand", "tar.*.command",
		"http.savecookies", "http.*.savecookies", "lfs.*.clean", "lfs.*.smudge", "lfs.*.path", "lfs.*.args":
		return "false", true
	case "hook.*.command", "trailer.*.command", "trailer.*.cmd":
		return "true", true
	case "diff.*.textconv", "interactive.difffilter":
		return "cat", true
	case "merge.*.driver":
		return "git merge-file %A %O %B", true
	case "core.sshcommand":
		return "ssh", true
	case "pull.twohead":
		return "recursive", true
	case "pull.octopus":
		return "octopus", true
	case "submodule.*.update":
		return "checkout", true
	}
	return "", strings.HasPrefix(s.key, "alias.")
}

// disarm returns the overrides that replace each program the repository names
// with the user's own choice, or with a harmless one.
func (all settings) disarm() settings {
	var overrides settings
	users := all.users()
	for _, s := range all {
		if value, names := harmless(s); names && s.repository {
			overrides = append(overrides, setting{key: s.key, value: users.get(s.key, value)})
		}
	}
	// Helpers add up; an empty one clears the list.
	if slices.ContainsFunc(all, func(s setting) bool { return s.repository && s.isHelper() }) {
		overrides = append(overrides, setting{key: "credential.helper"})
		overrides = append(overrides, slices.DeleteFunc(users, func(s setting) bool { return !s.isHelper() })...)
	}
	return overrides
}

// disarmSubmodules covers the status that commands such as add run in each
// checked-out submodule, and that no flag of theirs turns off.
func (g Git) disarmSubmodules(ctx context.Context) (settings, error) {
	repo, err := Discover(g.dir)
	if err != nil {
		return nil, nil
	}
	top := g.in(repo.Root).WithEnv(g.env...)
	index, err := top.inquire(ctx, nil, "ls-files", "--stage", "-z")
	if err != nil {
		return nil, err
	}
	var overrides settings
	for entry := range strings.SplitSeq(index, "\x00") {
		if !strings.HasPrefix(entry, "160000 ") {
			continue
		}
		_, path, _ := strings.Cut(entry, "\t")
		inner := g.in(filepath.Join(repo.Root, path))
		if info, err := os.Lstat(inner.dir); err != nil || !info.IsDir() || inner.dir == repo.Root || inner.top() != inner.dir {
			continue
		}
		all, err := inner.settings(ctx)
		if err != nil {
			return nil, fmt.Errorf("submodule %s: %w", path, err)
		}
		nested, err := inner.disarmSubmodules(ctx)
		if err != nil {
			return nil, err
		}
		overrides = slices.Concat(overrides, all.disarm(), nested)
	}
	return overrides, nil
}

// inquire runs a command for which the fixed settings are enough.
func (g Git) inquire(ctx context.Context, extra settings, args ...string) (string, error) {
	return whole(g.WithInput("").exec(ctx, localEnv(extra), maxOutput, args))
}
