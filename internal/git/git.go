// Package git runs git so that no setting of a repository can start a program,
// which makes it safe to use outside the sandbox. It needs git 2.31 or later.
package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"belay/internal/proc"
)

// maxOutput is the most that [Git.Run] takes from git.
const maxOutput = 64 << 20

// Git runs git in one folder. Hooks, and the filters and drivers that the
// repository defines, are off; those in the user's own configuration stay on.
type Git struct {
	runner proc.Runner
	dir    string
	env    proc.Env
	input  string
	// peeking is set if git is stopped once it has printed enough.
	peeking bool
	// outer is what the helper that led here distrusts.
	outer []string
	// reading gives the settings, if they are read only once.
	reading func() (settings, error)
}

// New returns a helper that runs git in the absolute folder dir.
func New(runner proc.Runner, dir string) Git { return Git{runner: runner, dir: dir} }

// WithEnv returns a helper that also sets these NAME=value entries.
func (g Git) WithEnv(entries ...string) Git {
	g.env = g.env.With(entries...)
	return g
}

// OwnIdentity is the environment in which commits are by belay, and not by the user.
func OwnIdentity() proc.Env {
	return proc.Env{"GIT_AUTHOR_NAME=belay", "GIT_AUTHOR_EMAIL=belay@localhost", "GIT_COMMITTER_NAME=belay", "GIT_COMMITTER_EMAIL=belay@localhost"}
}

// WithInput returns a helper whose commands read text on standard input.
func (g Git) WithInput(text string) Git {
	g.input = text
	return g
}

// Briefly returns a helper for a few commands in the same instant, which share
// one reading of the settings. It must not be kept: they can change.
func (g Git) Briefly(ctx context.Context) Git {
	fresh := g
	g.reading = sync.OnceValues(func() (settings, error) { return fresh.settings(ctx) })
	return g
}

// Run runs a git command and returns its standard output. A status other than
// 0 is an [*Error]. The only option allowed before the subcommand is "-c", KEY=VALUE.
//
// A read never refreshes the index, so diff --name-only also lists files that
// were merely touched: use [Git.Status] or [Git.Differing].
func (g Git) Run(ctx context.Context, args ...string) (string, error) {
	return whole(g.Capture(ctx, maxOutput, args...))
}

// Line is [Git.Run] without the final newline.
func (g Git) Line(ctx context.Context, args ...string) (string, error) {
	out, err := g.Run(ctx, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// Peek is [Git.Capture] for a command that only reads, which is stopped at the limit.
func (g Git) Peek(ctx context.Context, limit int, args ...string) (proc.Output, error) {
	g.peeking = true
	return g.Capture(ctx, limit, args...)
}

// Differing lists the files whose content git diff finds changed, given these options and commits.
func (g Git) Differing(ctx context.Context, args ...string) (files []string, err error) {
	listing, err := g.Run(ctx, slices.Concat([]string{"diff", "--numstat", "-z", "--no-renames"}, args, []string{"--"})...)
	for record := range strings.SplitSeq(listing, "\x00") {
		if fields := strings.SplitN(record, "\t", 3); len(fields) == 3 {
			files = append(files, fields[2])
		}
	}
	return files, err
}

// Capture is [Git.Run] for a caller that can use the first limit bytes.
func (g Git) Capture(ctx context.Context, limit int, args ...string) (proc.Output, error) {
	at := 0
	for at < len(args) && args[at] == "-c" {
		at += 2
	}
	if at >= len(args) || strings.HasPrefix(args[at], "-") && args[at] != "--version" {
		return proc.Output{}, fmt.Errorf("git %q does not begin with a subcommand", args)
	}
	env, err := g.harden(ctx, args[at:])
	if err != nil {
		return proc.Output{}, err
	}
	return g.exec(ctx, env, limit, slices.Concat(args[:at+1], safetyFlags(args[at]), args[at+1:]))
}

func (g Git) exec(ctx context.Context, env proc.Env, limit int, args []string) (proc.Output, error) {
	spec := proc.Spec{Argv: append([]string{"git"}, args...), Dir: g.dir, Env: env.With(g.env...), Untrusted: g.Untrusted()}
	if g.input != "" {
		spec.Stdin = strings.NewReader(g.input)
	}
	capture := proc.Capture
	if g.peeking {
		capture = proc.Peek
	}
	out, err := capture(ctx, g.runner, spec, limit)
	if err == nil && out.Status != 0 {
		err = &Error{Command: args[0], Status: out.Status, Stderr: strings.TrimSpace(string(out.Stderr))}
	}
	return out, err
}

// in returns a helper for another repository that g's leads to.
func (g Git) in(dir string) Git { return Git{runner: g.runner, dir: dir, outer: g.Untrusted()} }

// Untrusted returns the folders that must not supply git or what git runs: the
// work tree, and the main one if this is linked.
func (g Git) Untrusted() []string {
	repo, _ := Discover(g.dir)
	folders := append(slices.Clip(g.outer), cmp.Or(repo.Root, g.dir))
	if repo.Linked() && filepath.Base(repo.CommonDir) == ".git" {
		folders = append(folders, filepath.Dir(repo.CommonDir))
	}
	return folders
}

// top returns the folder from which git reads the relative paths in its settings.
func (g Git) top() string {
	repo, _ := Discover(g.dir)
	return cmp.Or(repo.Root, g.dir)
}

func whole(out proc.Output, err error) (string, error) {
	if err == nil && out.Truncated {
		return "", fmt.Errorf("git printed more than %d MB; ask for less", maxOutput>>20)
	}
	return string(out.Stdout), err
}

// An Error is a git command that ran and failed.
type Error struct {
	Command string
	Status  int
	Stderr  string
}

func (e *Error) Error() string {
	return fmt.Sprintf("git %s: %s", e.Command, cmp.Or(e.Stderr, fmt.Sprint("exit status ", e.Status)))
}

// Exited reports whether err is git ending with this status, which is how some
// commands answer no.
func Exited(err error, status int) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Status == status
}
