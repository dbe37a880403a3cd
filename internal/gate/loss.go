package gate

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"belay/internal/cmdline"
	"belay/internal/printable"
)

// losses returns the hazard of a git call that throws uncommitted work away, naming that work.
func (j *judge) losses(ctx context.Context, c cmdline.Call) []hazard {
	if c.Name() != "git" {
		return nil
	}
	if i := replacedBranch(c); i > 0 && j.isOtherBranch(ctx, c, c.Words[i]) {
		return []hazard{{i, "overwrites a branch" + irreversible}}
	}
	last, query := discarding(c)
	if last == 0 || j.spelledOut(c, last) {
		return nil
	}
	lost, err := j.atRisk(ctx, c, query)
	switch {
	case err != nil:
		return []hazard{{last, "may discard uncommitted work"}}
	case len(lost) > 0:
		return []hazard{{last, "would discard uncommitted work in " + printable.Some(lost, 8)}}
	case c.Arg(1) == "reset" && j.mayStrand(ctx, c):
		return []hazard{{last, "is a hard reset that can leave commits on no branch"}}
	}
	return nil
}

// replacedBranch returns the index of the branch that a git call creates whether or not it exists, or 0.
func replacedBranch(c cmdline.Call) int {
	option := 0
	switch c.Arg(1) {
	case "checkout", "worktree":
		option = c.Option("B")
	case "switch":
		option = c.Option("C", "force-create")
	case "branch":
		if c.Option("MC") > 0 {
			return len(c.Words) - 1
		}
	}
	if option == 0 {
		return 0
	}
	return min(option+1, len(c.Words)-1)
}

// isOtherBranch reports whether a word may name a branch that exists. The
// current one does not count, since undo says how to move that back.
func (j *judge) isOtherBranch(ctx context.Context, c cmdline.Call, name cmdline.Word) bool {
	if j.Git == nil || c.Dir == "" || name.Unknown || strings.HasPrefix(name.Text, "-") {
		return true
	}
	mark, _ := j.Git(ctx, c.Dir, "for-each-ref", "--format=%(HEAD)", "refs/heads/"+name.Text) // It fails before git init.
	return strings.Contains(mark, " ")
}

// mayStrand reports whether a reset could leave the commit at HEAD on no branch or tag.
func (j *judge) mayStrand(ctx context.Context, c cmdline.Call) bool {
	operands := c.Operands()[1:]
	if len(operands) == 0 || c.Arg(operands[0]) == "HEAD" {
		return false
	}
	movers := slices.DeleteFunc(slices.Clone(j.request.Script.Calls), func(other cmdline.Call) bool {
		return other.Name() != "git" || cmdline.Among(other.Arg(1), "status log diff show clean")
	})
	if len(movers) > 1 { // git's answers would be out of date by then
		return true
	}
	if _, err := j.Git(ctx, c.Dir, "merge-base", "--is-ancestor", "HEAD", c.Arg(operands[0])); err == nil {
		return false
	}
	// The current branch is marked with a star, and any other with a space.
	holders, err := j.Git(ctx, c.Dir, "for-each-ref", "--contains=HEAD", "--format=%(HEAD)", "refs/heads", "refs/remotes", "refs/tags")
	return err != nil || !strings.Contains(holders, " ")
}

// discarding returns the index of the word that makes a git call discard work
// wholesale, or 0, and the git command that lists that work.
func discarding(c cmdline.Call) (last int, query []string) {
	changed := []string{"status", "--short", "--untracked-files=no"}
	switch c.Arg(1) {
	case "reset":
		return c.Option("", "hard"), changed
	case "switch":
		return c.Option("f", "force", "discard-changes"), changed
	case "clean":
		return cleaning(c)
	case "checkout":
		if i := c.Option("f", "force"); i > 0 {
			return i, changed
		}
	case "restore":
		if c.Option("S", "staged") > 0 && c.Option("W", "worktree") == 0 {
			return 0, nil
		}
	default:
		return 0, nil
	}
	query = slices.Concat(changed, []string{"--"})
	for _, i := range c.Operands()[1:] {
		info, err := os.Stat(c.Words[i].Path(c.Dir))
		if err == nil && info.IsDir() || c.Arg(i) == "." || strings.Contains(c.Arg(i), "*") || strings.HasPrefix(c.Arg(i), ":") {
			last, query = i, append(query, c.Arg(i))
		}
	}
	return last, query
}

// cleaning has git itself say what a clean would remove.
func cleaning(c cmdline.Call) (last int, query []string) {
	if c.Arg(2) == "--dry-run" || c.Option("n") > 0 && c.Option("e") == 0 {
		return 0, nil
	}
	last, query = 1, []string{"clean", "--dry-run", "-ff"}
	for _, letter := range []string{"d", "x", "X"} {
		if i := c.Option(letter); i > 0 && c.Option("e", "exclude") == 0 {
			last, query = max(last, i), append(query, "-"+letter)
		}
	}
	if c.Option("e", "exclude") > 0 { // its value may look like anything, so assume the most
		return len(c.Words) - 1, append(query, "-dx")
	}
	query = append(query, "--")
	for _, i := range c.Operands()[1:] {
		query = append(query, c.Arg(i))
	}
	return last, query
}

func (j *judge) atRisk(ctx context.Context, c cmdline.Call, query []string) (paths []string, err error) {
	if j.Git == nil || c.Dir == "" || c.Altered || slices.ContainsFunc(c.Words, func(w cmdline.Word) bool { return w.Unknown }) {
		return nil, errors.ErrUnsupported
	}
	out, err := j.Git(ctx, c.Dir, query...)
	for line := range strings.Lines(out) {
		path, removed := strings.CutPrefix(line, "Would remove ")
		if !removed && query[0] == "status" {
			path = line[min(len("XY "), len(line)):]
		}
		paths = append(paths, strings.TrimSpace(path))
	}
	return paths, err
}
