package git

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/cmdline"
	"belay/internal/disk"
	"belay/internal/proc"
)

// IsRemote reports whether argv is a git push, fetch, pull or ls-remote, or a gh
// command that talks to GitHub, with no option that names a program or another
// repository. Such a command may run outside the sandbox under [Git.RemoteEnv].
func IsRemote(argv []string) bool {
	if len(argv) < 2 {
		return false
	}
	program, command, args := argv[0], argv[1], argv[2:]
	switch {
	case hasOption(args, "", "receive-pack", "upload-pack", "exec", "recurse-submodules", "strategy"):
		return false
	case program == "git":
		return usesTransport(command) && command != "clone" && (command != "pull" || !hasOption(args, "s"))
	case program != "gh" || slices.Contains(args, "--"): // What follows goes to git.
		return false
	case command == "auth":
		return slices.Equal(args, []string{"status"})
	}
	// Left out: what prints a token, changes gh's own settings or runs a program.
	return slices.Contains([]string{
		"api", "cache", "issue", "label", "org", "pr", "project", "release", "repo", "ruleset", "run", "search", "status", "workflow",
	}, command)
}

func usesTransport(command string) bool {
	return slices.Contains([]string{"push", "fetch", "pull", "ls-remote", "clone"}, command)
}

func hasOption(args []string, letters string, names ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return cmdline.IsOption(arg, letters, names...) })
}

// RemoteEnv returns the variables under which these [IsRemote] commands, run in
// g's folder, use the user's credential helpers and ssh but no program of the
// repository's. Their [proc.Spec] also needs [Git.Untrusted].
func (g Git) RemoteEnv(ctx context.Context, commands ...[]string) (proc.Env, error) {
	all, err := g.settings(ctx)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(all.checkRemote(commands), g.checkLinks()); err != nil {
		return nil, err
	}
	nested, err := g.disarmSubmodules(ctx)
	if err != nil {
		return nil, err
	}
	overrides, protocols := append(all.disarm(), nested...), "https:http:ssh:git:file"
	for _, argv := range commands {
		if argv[0] == "git" && argv[1] != "push" {
			continue // Serving a fetch runs no program of the source repository's.
		}
		if receiver, ok := g.localReceiver(ctx, argv); ok {
			overrides = append(overrides, receiver)
		} else {
			protocols = strings.TrimSuffix(protocols, ":file")
		}
	}
	return environment(overrides).With("GIT_ALLOW_PROTOCOL=" + protocols), nil
}

// checkRemote refuses what cannot be done rightly without the repository's programs.
func (all settings) checkRemote(commands [][]string) error {
	pulls := slices.ContainsFunc(commands, func(argv []string) bool { return argv[1] == "pull" })
	for _, s := range all {
		if !s.repository {
			continue
		}
		switch s.pattern() {
		case "remote.*.uploadpack", "remote.*.receivepack": // The first value wins, so none can override it.
			return fmt.Errorf("the repository names a program in %s, which belay will not run; unset it, or leave this command to the user", s.key)
		case "filter.*.smudge", "filter.*.process":
			if pulls && s.value != all.users().get(s.key, "") {
				return fmt.Errorf("a pull would check files out without the repository's %s; run git fetch, then merge or rebase in a second command", s.key)
			}
		}
	}
	return nil
}

// checkLinks refuses a link among the files that git writes in place, such as
// FETCH_HEAD and the reflogs. A sandboxed command could aim one at any file of the user's.
func (g Git) checkLinks() error {
	repo, err := Discover(g.dir)
	if err != nil {
		return nil
	}
	common, err := filepath.EvalSymlinks(repo.CommonDir)
	if err != nil {
		return err
	}
	return filepath.WalkDir(common, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // It was removed meanwhile, or git cannot reach it either.
			return nil
		case filepath.Dir(path) == common && slices.Contains([]string{"objects", "hooks", "config", "modules", "lfs", "annex"}, entry.Name()):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case entry.Type()&fs.ModeSymlink != 0:
			return fmt.Errorf("%s is a link, through which git could write outside the repository; remove it, or leave this command to the user", path)
		}
		return nil
	})
}

// localReceiver handles a push to a named remote that is a folder. A sandboxed
// command may have written that repository, so its programs are turned off too.
func (g Git) localReceiver(ctx context.Context, argv []string) (setting, bool) {
	if argv[0] != "git" || hasOption(argv[2:], "o", "push-option", "repo") {
		return setting{}, false // Their values could be mistaken for the remote.
	}
	remote := g.destination(ctx, argv[2:])
	url, err := g.inquire(ctx, nil, "remote", "get-url", "--push", "--all", "--", remote)
	folder := strings.TrimPrefix(strings.TrimSuffix(url, "\n"), "file://")
	if err != nil || strings.ContainsAny(folder[len(filepath.VolumeName(folder)):], ":\n") {
		return setting{}, false
	}
	theirs, err := g.in(disk.Abs(g.top(), folder)).settings(ctx)
	if err != nil {
		return setting{}, false
	}
	overrides := slices.Concat(fixedSettings(), theirs.disarm(), settings{{key: "receive.denyCurrentBranch", value: "refuse"}})
	command := "GIT_ALLOW_PROTOCOL=none GIT_CONFIG_PARAMETERS=" + quote(overrides.encode()) + " git-receive-pack"
	return setting{key: "remote." + remote + ".receivepack", value: command}, true
}

func (g Git) destination(ctx context.Context, args []string) string {
	if i := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") }); i >= 0 {
		return args[i]
	}
	branch, _ := g.Line(ctx, "branch", "--show-current")
	return g.PushRemote(ctx, branch)
}

// PushRemote returns the remote to which git would push a branch.
func (g Git) PushRemote(ctx context.Context, branch string) string {
	for _, key := range []string{"branch." + branch + ".pushRemote", "remote.pushDefault", "branch." + branch + ".remote"} {
		if remote, _ := g.Line(ctx, "config", "--get", key); remote != "" {
			return remote
		}
	}
	if remotes, _ := g.inquire(ctx, nil, "remote"); strings.Count(remotes, "\n") == 1 {
		return strings.TrimSpace(remotes)
	}
	return "origin"
}
