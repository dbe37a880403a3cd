package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"belay/internal/proc"
	"belay/internal/tool"
	"belay/internal/tool/shell"
	"belay/internal/worktree"
)

const setupTimeout = 30 * time.Minute

// Worktrees returns the repository's worktrees, for work that reaches no remote.
func (p *Project) Worktrees() (*worktree.Repo, error) { return p.worktreesOn(p.Local) }

func (p *Project) worktreesOn(runner proc.Runner) (*worktree.Repo, error) {
	repo, err := worktree.Open(worktree.Options{Dir: p.Root(), Runner: runner, Copy: p.Settings.Worktree.Copy})
	if err != nil {
		return nil, UsageError{err}
	}
	return repo, nil
}

// WithWorktree lends one worktree, and the user's credentials for git and gh, to a command that the user gave.
func (p *Project) WithWorktree(key string, use func(*worktree.Repo, worktree.Worktree) error) error {
	runner := proc.NewLocal(p.envWithoutModelKeys())
	defer runner.Close()
	repo, err := p.worktreesOn(runner)
	if err != nil {
		return err
	}
	w, err := repo.Find(key)
	if err != nil {
		return UsageError{err}
	}
	return use(repo, w)
}

// CreateWorktree makes a worktree and runs the setup command in it, whose output goes to progress.
func (p *Project) CreateWorktree(ctx context.Context, slug, from, description string, progress io.Writer) (worktree.Worktree, error) {
	repo, err := p.Worktrees()
	if err == nil {
		err = worktree.CheckSlug(slug)
	}
	if err != nil {
		return worktree.Worktree{}, UsageError{err}
	}
	w, err := repo.Create(ctx, slug, from, description)
	if err != nil || p.Settings.Worktree.Setup == "" {
		return w, err
	}
	if err := p.setUp(ctx, repo.WorkspaceIn(w.Path), tool.Network, progress); err != nil {
		return w, fmt.Errorf("%s was created, but worktree.setup failed: %w", w.Path, err)
	}
	return w, nil
}

// EnterWorktree returns the workspace within the worktree of a slug or ID, which it creates if there is none.
func (p *Project) EnterWorktree(ctx context.Context, key string, progress io.Writer) (string, error) {
	repo, err := p.Worktrees()
	if err != nil {
		return "", err
	}
	w, err := repo.Find(key)
	if errors.Is(err, worktree.ErrNotFound) {
		w, err = p.CreateWorktree(ctx, key, "", "", progress)
	}
	return repo.WorkspaceIn(w.Path), err
}

// setUp runs the setup command in a sandbox that can write dir, and has more access.
func (p *Project) setUp(ctx context.Context, dir string, more tool.Access, progress io.Writer) error {
	options := Options{Workspace: dir, Profile: p.Options.Profile, Trust: p.Options.Trust, Guest: p.Options.Guest, Access: tool.Write | tool.Shell | more}
	options.Flags.Mode, options.Flags.Sandbox = "default", p.Options.Flags.Sandbox
	inner, err := Open(p.Host, options)
	if err != nil {
		return err
	}
	defer inner.Close()
	// A worker has more to hide than its settings say, and keeps a run's state with the run.
	inner.Settings.Sandbox.Hide = slices.Concat(inner.Settings.Sandbox.Hide, p.Settings.Sandbox.Hide)
	inner.Dir = filepath.Join(filepath.Dir(p.Dir), filepath.Base(inner.Dir))
	a, err := inner.Start(Start{})
	if err != nil {
		return err
	}
	defer a.Close()
	// Unlike the agent's own shell, this one fails where there is no sandbox: nobody was asked.
	sh := shell.New(shell.Options{Runner: a.Runner, Env: p.Host.Env, Root: inner.Root(), Outputs: a.Session.Outputs, Masker: a.Masker})
	defer sh.Close()
	live := a.Masker.Writer(progress)
	defer live.Close()
	outcome, err := sh.Exec(ctx, tool.Call{ID: "setup", Limit: 1 << 20, Live: live}, shell.Command{Script: p.Settings.Worktree.Setup, Timeout: setupTimeout})
	if err == nil && outcome.Failed() {
		outcome.Output = "" // it has been shown
		return errors.New(outcome.Result().Text)
	}
	return err
}
