package runs

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"belay/internal/api"
	"belay/internal/disk"
	"belay/internal/git"
	"belay/internal/proc"
	"belay/internal/session"
	"belay/internal/store"
)

// historyDepth is how many commits a checkout has.
const historyDepth = "50"

// A checkout is a run's own copy of a repository. Its states are recorded by a
// second git folder beside it, which the run's commands can neither see nor break.
type checkout struct {
	// ctx outlives a cancel of the run, whose changes must still be kept.
	ctx context.Context
	// dir holds the work tree, the record, and all else that the run leaves on this machine.
	dir    string
	runner proc.Runner
	record git.Git
	// attempt is the run's, and base the commit that was checked out.
	attempt int
	base    string
	// state is the latest that is stored.
	state
	submodules []submodule
	// setAside names the patches of submodules in the last snapshot.
	setAside []string
	// stranded is set while the stored worktrees have no worker to take care of them.
	stranded bool
}

func (c *checkout) root() string      { return filepath.Join(c.dir, "repo") }
func (c *checkout) recordDir() string { return filepath.Join(c.dir, "record") }
func (c *checkout) outputs() string   { return filepath.Join(c.dir, "session", "outputs") }

func branchOf(run string) string { return "belay/" + run }

// inCheckout works on the run in a checkout, and delivers what changed however the work ended.
func (a *attempt) inCheckout(ctx, held context.Context, dir string) ending {
	fetching := held
	if a.run.Commit == "" {
		fetching = ctx // there is nothing yet to keep
	}
	c := &checkout{ctx: held, dir: dir, runner: a.git, attempt: a.run.Attempt, state: state{worktrees: map[string]course{}}}
	err := a.fetch(fetching, c)
	if err == nil {
		err = a.restore(c)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return stopped(ctx)
	case err != nil:
		return failure(api.CheckoutFailed, "cannot check out %s at %s: %s", a.run.Request.Repository, cmp.Or(a.run.Request.Ref, "HEAD"), a.explain(err))
	}
	end := a.recorded(ctx, c, func(ctx context.Context, s *session.Session) ending { return a.operate(ctx, c, s) })
	if err := a.deliver(c, &end); err != nil {
		lost := failure(api.DeliveryFailed, "cannot deliver the changes: %s", a.explain(err))
		end.status, end.Error = lost.status, lost.Error
	}
	return end
}

// explain returns git's complaint without the repository's URL, which may hold a password.
func (a *attempt) explain(err error) string {
	return a.masker().Mask(strings.ReplaceAll(err.Error(), a.source, a.run.Request.Repository))
}

// fetch checks out the run's commit. The first attempt settles which that is.
func (a *attempt) fetch(ctx context.Context, c *checkout) error {
	if err := os.MkdirAll(c.root(), disk.DirMode); err != nil {
		return err
	}
	work, recordDir := git.New(a.git, c.root()), c.recordDir()
	ref := cmp.Or(a.run.Commit, a.run.Request.Ref, "HEAD")
	for _, args := range [][]string{
		{"init", "--quiet", "--template=", "--initial-branch=" + branchOf(a.run.ID)},
		{"-c", "fetch.unpackLimit=1", "fetch", "--quiet", "--no-tags", "--depth=" + historyDepth, "--", a.source, ref},
		{"reset", "--quiet", "--hard", "FETCH_HEAD"},
	} {
		if _, err := work.Run(ctx, args...); err != nil {
			return err
		}
	}
	ids, err := work.Line(ctx, "rev-parse", "HEAD", "HEAD^{tree}")
	if err != nil {
		return err
	}
	c.base, c.tree, _ = strings.Cut(ids, "\n")
	if err := os.Remove(filepath.Join(c.root(), ".git", "FETCH_HEAD")); err != nil { // it names the URL
		return err
	}
	if err := os.CopyFS(recordDir, os.DirFS(filepath.Join(c.root(), ".git"))); err != nil {
		return err
	}
	// One step's write may be half done when another's is stored.
	if err := disk.WriteFile(filepath.Join(recordDir, "info", "exclude"), []byte(disk.TempPrefix+"*\n")); err != nil {
		return err
	}
	c.record = work.WithEnv("GIT_DIR="+recordDir, "GIT_WORK_TREE="+c.root())
	if err := c.findSubmodules(); err != nil {
		return err
	}
	return a.write(func(change *change) { change.exec("UPDATE runs SET base = $1 WHERE id = $2", c.base, a.run.ID) })
}

// restore brings the files to the last state that an earlier attempt stored.
func (a *attempt) restore(c *checkout) error {
	const stored = " FROM changes WHERE run = $1"
	events, err := store.Collect(c.ctx, a.Store.reader, store.Column[int64], "SELECT event"+stored+" ORDER BY event", a.run.ID)
	if err != nil {
		a.abandon(err)
	}
	if len(events) == 0 {
		return err
	}
	for _, id := range events {
		var pack []byte
		clear(c.worktrees)
		row := a.Store.reader.QueryRowContext(c.ctx, "SELECT tree, worktrees, pack"+stored+" AND event = $2", a.run.ID, id)
		if err := row.Scan(&c.tree, decoded(&c.worktrees), &pack); err != nil {
			a.abandon(err)
			return err
		}
		if _, err := c.record.WithInput(string(pack)).Run(c.ctx, "unpack-objects", "-q"); err != nil {
			return err
		}
	}
	_, err = c.record.Run(c.ctx, "read-tree", "--reset", "-u", c.tree)
	return err
}

// deliver adds the stored changes to an ending as a patch, and pushes those of a run that is done if it asks.
func (a *attempt) deliver(c *checkout, end *ending) error {
	if c.stranded {
		if err := c.setAsideWorktrees(); err != nil {
			return err
		}
	}
	patch, err := c.record.Run(c.ctx, "diff-tree", "--patch", "--binary", "--find-renames", c.base, c.tree)
	if err != nil || patch == "" {
		return err
	}
	end.patch = []byte(patch)
	if end.status != api.Done || a.run.Request.Deliver != api.AsBranch {
		return nil
	}
	// Every attempt makes the same commit, so a push may be repeated.
	var identity []string
	for _, role := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
		identity = append(identity, role+"NAME=belay for "+a.key.User, role+"EMAIL=", fmt.Sprintf("%sDATE=@%d +0000", role, a.run.Created.Unix()))
	}
	commit, err := c.record.WithEnv(identity...).WithInput(a.masker().Mask(a.run.Title)+"\n").Line(c.ctx, "commit-tree", "--no-gpg-sign", "-p", c.base, c.tree)
	if err != nil {
		return err
	}
	if _, err := c.record.Run(c.ctx, "config", "--", "remote.origin.url", a.source); err != nil {
		return err
	}
	if err := a.write(func(*change) {}); err != nil {
		return err
	}
	if _, err := c.record.Run(c.ctx, "push", "--quiet", "origin", commit+":refs/heads/"+branchOf(a.run.ID)); err != nil {
		return err
	}
	end.Branch = branchOf(a.run.ID)
	return nil
}
