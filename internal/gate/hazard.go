package gate

import (
	"slices"
	"strings"

	"belay/internal/cmdline"
)

// A hazard is something a call does that undo cannot take back, or that is
// plainly destructive. It asks in every profile. Only an allow rule that names
// the call up to the word at index last lifts it, so shell(git) allows no push.
type hazard struct {
	last int
	// reason continues a sentence that begins with the call.
	reason string
}

const irreversible = ", which undo cannot take back"

// hazards returns the dangers that a call's words alone show.
func hazards(c cmdline.Call) []hazard {
	switch name := c.Name(); {
	case c.Downloaded:
		return []hazard{{len(c.Words) - 1, "runs code straight from the network; save it and read it first"}}
	case name == "git":
		return gitHazards(c)
	case name == "gh":
		return ghHazards(c)
	case cmdline.Among(name, "sudo doas su pkexec"):
		return []hazard{{min(1, len(c.Words)-1), "takes another user's rights"}}
	case strings.HasPrefix(name, "mkfs") || cmdline.Among(name, "mke2fs wipefs fdisk sfdisk parted blkdiscard"):
		return []hazard{{0, "can erase a disk"}}
	case cmdline.Among(name, "shutdown reboot halt poweroff"):
		return []hazard{{0, "stops the machine"}}
	}
	return publishing(c)
}

// outwardVerbs returns the subcommands with which a program changes something beyond this machine.
func outwardVerbs(program string) string {
	switch program {
	case "npm", "pnpm", "yarn", "bun":
		return "publish unpublish deprecate"
	case "cargo", "gem":
		return "publish push yank"
	case "uv", "poetry", "flit", "hatch", "pdm", "deno", "lerna", "changeset", "vsce", "gradle", "gradlew":
		return "publish"
	case "twine":
		return "upload"
	case "docker", "podman", "helm", "nuget", "dotnet":
		return "push"
	case "mvn", "mvnw":
		return "deploy"
	case "terraform", "tofu", "pulumi":
		return "apply destroy up"
	case "kubectl":
		return "apply delete"
	}
	return ""
}

func publishing(c cmdline.Call) []hazard {
	operands := c.Operands()
	program := c.Name()
	if len(operands) > 0 && (cmdline.Among(program, "npx uvx bunx") || strings.HasPrefix(program, "python") && c.Arg(1) == "-m") {
		program, operands = c.Arg(operands[0]), operands[1:]
	}
	verbs := outwardVerbs(program)
	// The verb may follow an option's value, a group such as "image", or another task.
	for _, i := range operands[:min(3, len(operands))] {
		if cmdline.Among(c.Arg(i), verbs) && !isDryRun(c) {
			return []hazard{{i, "changes something beyond this machine" + irreversible}}
		}
		if cmdline.Among(c.Arg(i), "test install add remove build view info search get help") {
			break
		}
	}
	return nil
}

func isDryRun(c cmdline.Call) bool {
	return slices.ContainsFunc(c.Words, func(w cmdline.Word) bool {
		return cmdline.Among(w.Text, "--dry-run --dry-run=client --dry-run=server")
	})
}

func gitHazards(c cmdline.Call) []hazard {
	at := func(index int, reason string) []hazard {
		if index == 0 {
			return nil
		}
		return []hazard{{index, reason + irreversible}}
	}
	verb := func(verbs string) int {
		if i := slices.IndexFunc(c.Operands(), func(i int) bool { return i > 1 }); i >= 0 && cmdline.Among(c.Arg(c.Operands()[i]), verbs) {
			return c.Operands()[i]
		}
		return 0
	}
	if len(c.Words) > 1 && (c.Words[1].Unknown || c.Words[1].Glob) {
		return []hazard{{1, "could be any git command; spell it out"}}
	}
	switch c.Arg(1) {
	case "push", "send-pack", "send-email":
		return pushHazards(c)
	case "branch":
		return at(c.Option("dDf", "delete", "force"), "drops or overwrites a branch")
	case "tag":
		return at(c.Option("df", "delete", "force"), "drops or overwrites a tag")
	case "update-ref":
		return at(c.Option("d", "stdin"), "drops a ref")
	case "stash":
		return at(verb("drop clear"), "drops stashed work")
	case "reflog":
		return at(verb("expire delete drop"), "erases the way back to earlier commits")
	case "gc":
		return at(c.Option("", "prune"), "deletes unreachable commits")
	case "prune", "filter-branch", "filter-repo":
		return at(1, "deletes or rewrites history")
	case "worktree":
		if i := verb("remove"); i > 0 && c.Option("f", "force") > 0 {
			return at(max(i, c.Option("f", "force")), "deletes a worktree with its uncommitted work")
		}
	}
	return nil
}

func pushHazards(c cmdline.Call) []hazard {
	if c.Arg(2) == "--dry-run" && c.Option("", "no-dry-run") == 0 {
		return nil
	}
	forced := 0
	for i := 2; i < len(c.Words); i++ {
		if arg := c.Arg(i); strings.HasPrefix(arg, "+") || strings.HasPrefix(arg, ":") || c.Words[i].Unknown ||
			cmdline.IsOption(arg, "fd", "force", "force-with-lease", "delete", "mirror", "prune") {
			forced = i
		}
	}
	if forced > 0 {
		return []hazard{{max(forced, lastAddress(c)), "may overwrite or delete what the remote holds" + irreversible}}
	}
	return []hazard{{max(1, lastAddress(c)), "publishes commits" + irreversible}}
}

// lastAddress returns the index of the last word that names a remote by its address, or 0.
// A rule for the repository's own remotes does not reach so far.
func lastAddress(c cmdline.Call) (last int) {
	for i, word := range c.Words {
		if host, _, found := strings.Cut(word.Text, ":"); strings.Contains(word.Text, "://") || found && strings.ContainsAny(host, "@.") {
			last = i
		}
	}
	return last
}

// ghHazards takes every gh command for a change, except those known to only read.
func ghHazards(c cmdline.Call) []hazard {
	switch {
	case c.Arg(1) == "api":
		if i := c.Option("XfF", "method", "field", "raw-field", "input"); i > 0 {
			return []hazard{{len(c.Words) - 1, "may change something on GitHub" + irreversible}}
		}
		return nil
	case len(c.Words) < 3, cmdline.Among(c.Arg(1), "search status help"), cmdline.Among(c.Arg(2), "list view status diff checks watch --help"):
		return nil
	}
	return []hazard{{2, "acts on GitHub or on this machine with the user's rights" + irreversible}}
}
