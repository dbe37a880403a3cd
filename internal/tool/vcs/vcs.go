// Package vcs has the git tools. Those that read need no permission, so they
// run none of the repository's programs and show no secret file. Those that
// write are commands, which the gate judges and the sandbox confines.
package vcs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"belay/internal/disk"
	"belay/internal/git"
	"belay/internal/proc"
	"belay/internal/tool"
	"belay/internal/tool/shell"
	"belay/internal/workspace"
)

const (
	// maxText is the most of git's output that a tool keeps.
	maxText     = 8 << 20
	readTimeout = time.Minute
)

type tools struct {
	workspace *workspace.Workspace
	git       git.Git
	shell     *shell.Shell
	// unreadable returns a test for the resolved paths that the user's rules keep from the model, or nil.
	unreadable func() func(path string) bool
}

// Tools returns the git tools. Reads start on runner; commits and pushes go through sh.
func Tools(ws *workspace.Workspace, runner proc.Runner, sh *shell.Shell, unreadable func() func(path string) bool) []tool.Tool {
	t := tools{workspace: ws, git: git.New(runner, ws.Root()), shell: sh, unreadable: unreadable}
	return []tool.Tool{
		reader("git_status", "Show the git branch and the uncommitted files: changed, staged and untracked.", t.status),
		reader("git_diff", "Show git changes as a diff: unstaged, staged, or since a commit.", t.diff),
		reader("git_log", "List git commits: the history of a branch, a range or a path.", t.log),
		reader("git_show", "Show a git commit with its diff, or a file as it was at an old revision.", t.show),
		reader("git_blame", "Show which git commit and author last changed each line of a file.", t.blame),
		reader("git_worktree_summary", "Sum up the git work tree: branch, commits ahead of and behind upstream, counts of dirty files and lines.", t.summary),
		tool.New("git_commit", "Commit the named paths, or all changes, to git. Other staged changes stay out. Hooks run.", tool.Write|tool.Shell, t.commit),
		tool.New("git_push", "Push a git branch to a remote, and set its upstream if it has none. Never forces.", tool.Shell, t.push),
	}
}

func reader[A any](name, description string, read func(context.Context, A) (string, error)) tool.Tool {
	return tool.Simple(name, description, 0, func(ctx context.Context, _ tool.Call, args A) (tool.Result, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, readTimeout, errors.New("git took over a minute; ask for less"))
		defer cancel()
		text, err := read(ctx, args)
		return tool.Result{Text: text}, err
	})
}

// text runs git for output that a model reads.
func (t tools) text(ctx context.Context, args ...string) (string, error) {
	out, err := t.git.Peek(ctx, maxText, args...)
	if out.Truncated {
		// Half a line could hold half a secret, which masking would miss.
		whole := out.Stdout[:bytes.LastIndexByte(out.Stdout, '\n')+1]
		return fmt.Sprintf("%s[cut after %d MB; ask for less]", whole, maxText>>20), err
	}
	return string(out.Stdout), err
}

// path confines a path to the workspace and refuses a secret file. A link
// stands for itself, as it does to git.
func (t tools) path(name string) (string, error) {
	abs := filepath.Clean(t.workspace.Abs(name))
	if resolved, err := t.workspace.Resolve(name); err == nil && resolved == "." {
		return resolved, nil
	}
	folder, err := t.workspace.Resolve(filepath.Dir(abs))
	if err != nil {
		return "", err
	}
	resolved := filepath.ToSlash(filepath.Join(folder, filepath.Base(abs)))
	if t.workspace.IsSecret(resolved) {
		return "", fmt.Errorf("%s %w", name, workspace.ErrSecret)
	}
	return resolved, nil
}

// requireReadable holds the user's rules over a file's history too.
func (t tools) requireReadable(resolved string) error {
	if unreadable := t.unreadable(); unreadable != nil && unreadable(resolved) {
		return fmt.Errorf("a rule of the user's keeps %s from the git tools; do without it", resolved)
	}
	return nil
}

// withholding returns a test for the files, as git names them, whose content no diff may show.
func (t tools) withholding() func(name string) bool {
	unreadable := t.unreadable()
	repo, _ := git.Discover(t.workspace.Root()) // without one there is no diff
	return func(name string) bool {
		path, _ := disk.Within(t.workspace.Root(), filepath.Join(repo.Root, name))
		return name != "" && (t.workspace.IsSecret(path) || unreadable != nil && unreadable(path))
	}
}

// paths returns the confined form of names. For no names it returns none,
// unless the repository reaches beyond the workspace.
func (t tools) paths(names ...string) ([]string, error) {
	repo, err := git.Discover(t.workspace.Root())
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, name := range names {
		if name == "" {
			continue
		}
		resolved, err := t.path(name)
		if err != nil {
			return nil, err
		}
		paths = append(paths, resolved)
	}
	if paths == nil && repo.Root != t.workspace.Root() {
		return []string{"."}, nil
	}
	return paths, nil
}

// commitID turns a model's ref into an id, which is safe to hand to git.
func (t tools) commitID(ctx context.Context, ref string) (string, error) {
	if ref == "" {
		ref = "HEAD"
	}
	id, err := t.git.Commit(ctx, ref)
	if git.Exited(err, 1) {
		return "", fmt.Errorf("%q names no commit; give a branch, tag or commit id", ref)
	}
	return id, err
}

// revisions is commitID for a ref that may be a range.
func (t tools) revisions(ctx context.Context, ref string) (string, error) {
	for _, dots := range []string{"...", ".."} {
		if from, to, isRange := strings.Cut(ref, dots); isRange {
			from, errFrom := t.commitID(ctx, from)
			to, errTo := t.commitID(ctx, to)
			return from + dots + to, errors.Join(errFrom, errTo)
		}
	}
	return t.commitID(ctx, ref)
}
