package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"belay/internal/app"
	"belay/internal/printable"
	"belay/internal/worktree"
)

func (c *cli) worktreeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "worktree", Short: "Keep each line of work in a checkout of its own"}
	cmd.AddCommand(c.worktreeCreateCommand(), c.worktreeListCommand(), c.worktreePRCommand(), c.worktreeFinishCommand(),
		c.worktreeCleanupCommand(), c.worktreeEnsureCommand(), c.worktreePruneCommand())
	return cmd
}

// enterWorktree makes the worktree that --worktree names, if any, the workspace.
func (c *cli) enterWorktree(ctx context.Context) error {
	if c.worktree == "" {
		return nil
	}
	p, err := app.Open(c.host, c.options)
	if err != nil {
		return err
	}
	if c.options.Workspace, err = p.EnterWorktree(ctx, c.worktree, c.err); err == nil {
		fmt.Fprintln(c.err, "worktree:", c.options.Workspace)
	}
	return errors.Join(err, p.Close())
}

func (c *cli) worktreeCreateCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "create SLUG", Short: "Make .worktrees/NNN-SLUG on the branch feature/NNN-SLUG, and print its path", Args: cobra.ExactArgs(1)}
	from := cmd.Flags().StringP("from", "f", "", "the `branch` or commit to start from (default HEAD)")
	description := cmd.Flags().StringP("description", "d", "", "what the worktree is for")
	cmd.Flags().StringVar(&c.options.Flags.Sandbox.Backend, "sandbox", "", "\"off\" runs the setup command without a sandbox")
	asJSON := jsonFlag(cmd)
	c.trustFlag(cmd)
	cmd.RunE = c.inProject(func(ctx context.Context, p *app.Project, args []string) error {
		c.printNotices(p)
		w, err := p.CreateWorktree(ctx, args[0], *from, *description, c.err)
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(c, w)
		}
		fmt.Fprintf(c.err, "Created worktree %d on %s.\n", w.ID, w.Branch)
		_, err = fmt.Fprintln(c.out, w.Path)
		return err
	})
	return cmd
}

func (c *cli) worktreeListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the worktrees"}
	asJSON := jsonFlag(cmd)
	cmd.RunE = c.inProject(func(_ context.Context, p *app.Project, _ []string) error { return c.listWorktrees(p, *asJSON) })
	return cmd
}

func (c *cli) listWorktrees(p *app.Project, asJSON bool) error {
	repo, err := p.Worktrees()
	if err != nil {
		return err
	}
	all, err := repo.List()
	if err != nil {
		return err
	}
	for _, w := range repo.Waiting() {
		fmt.Fprintf(c.err, "A workflow's step keeps %s until it is merged.\n", w.Path)
	}
	return printList(c, asJSON, all, "There are no worktrees.", func(w worktree.Worktree) []string {
		if w.Missing {
			w.Path += " (missing)"
		} else if w.On != "" && w.On != w.Branch {
			w.Branch += " (but on " + w.On + ")"
		}
		return []string{strconv.Itoa(w.ID), w.Slug, w.Branch, w.Path, printable.Excerpt(w.Description, 60)}
	})
}

// onWorktree returns a command whose one argument names a worktree.
func (c *cli) onWorktree(name, short string, handle func(context.Context, *worktree.Repo, worktree.Worktree) error) *cobra.Command {
	return &cobra.Command{
		Use: name + " ID", Short: short, Args: cobra.ExactArgs(1),
		RunE: c.inProject(func(ctx context.Context, p *app.Project, args []string) error {
			return p.WithWorktree(args[0], func(repo *worktree.Repo, w worktree.Worktree) error { return handle(ctx, repo, w) })
		}),
	}
}

func (c *cli) worktreePRCommand() *cobra.Command {
	var draft bool
	cmd := c.onWorktree("pr", "Sync with the default branch, push, and open a pull request", func(ctx context.Context, repo *worktree.Repo, w worktree.Worktree) error {
		url, err := repo.PullRequest(ctx, w, draft)
		if err == nil {
			fmt.Fprintln(c.out, url)
		}
		return err
	})
	cmd.Flags().BoolVar(&draft, "draft", false, "open it as a draft")
	return cmd
}

func (c *cli) worktreeFinishCommand() *cobra.Command {
	var discard bool
	cmd := c.onWorktree("finish", "Merge into the default branch, then clean up", func(ctx context.Context, repo *worktree.Repo, w worktree.Worktree) error {
		branch, err := repo.Land(ctx, w)
		if err != nil {
			return err
		}
		fmt.Fprintf(c.out, "Merged %s into %s.\n", w.Branch, branch)
		return c.removed(w, repo.Cleanup(ctx, w, discard))
	})
	cmd.Flags().BoolVar(&discard, "discard", false, "once it is merged, remove the worktree with its ignored files")
	return cmd
}

func (c *cli) worktreeCleanupCommand() *cobra.Command {
	var discard bool
	cmd := c.onWorktree("cleanup", "Remove a worktree with its local and remote branch", func(ctx context.Context, repo *worktree.Repo, w worktree.Worktree) error {
		return c.removed(w, repo.Cleanup(ctx, w, discard))
	})
	discardFlag(cmd, &discard)
	return cmd
}

func discardFlag(cmd *cobra.Command, discard *bool) {
	cmd.Flags().BoolVar(discard, "discard", false, "also throw away unmerged commits, uncommitted changes and ignored files")
}

func (c *cli) removed(w worktree.Worktree, err error) error {
	if err == nil {
		fmt.Fprintln(c.out, "Removed", w.Path)
	}
	return err
}

func (c *cli) worktreeEnsureCommand() *cobra.Command {
	const advice = "not in a worktree; run 'belay worktree create SLUG', then cd to the path that it prints"
	cmd := &cobra.Command{Use: "ensure", Short: "Check that the working folder is in a worktree"}
	strict := cmd.Flags().Bool("strict", false, "exit with status 1 if it is not")
	cmd.RunE = c.inProject(func(_ context.Context, p *app.Project, _ []string) error {
		switch {
		case worktree.Inside(p.Root()):
			fmt.Fprintln(c.out, "In the worktree", p.Root())
			return nil
		case *strict:
			return errors.New(advice)
		}
		fmt.Fprintln(c.err, advice)
		return c.listWorktrees(p, false)
	})
	return cmd
}

type pruneFlags struct {
	days                   uint16
	force, dryRun, discard bool
}

func (c *cli) worktreePruneCommand() *cobra.Command {
	var flags pruneFlags
	cmd := &cobra.Command{Use: "prune", Short: "Remove the old worktrees that hold no work of their own"}
	cmd.Flags().Uint16VarP(&flags.days, "older-than", "o", 30, "only those created more than this many `days` ago")
	cmd.Flags().BoolVarP(&flags.force, "force", "f", false, "do not ask first")
	cmd.Flags().BoolVarP(&flags.dryRun, "dry-run", "n", false, "only say what would be removed")
	discardFlag(cmd, &flags.discard)
	cmd.RunE = c.inProject(func(ctx context.Context, p *app.Project, _ []string) error {
		repo, err := p.Worktrees()
		if err != nil {
			return err
		}
		doomed, err := c.prunable(ctx, repo, flags)
		switch {
		case err == nil && len(doomed) == 0:
			fmt.Fprintln(c.err, "Nothing to prune.")
		case err != nil || flags.dryRun:
			return err
		case flags.force:
		case !c.inIsTerminal():
			return app.Usagef("nobody can be asked here; pass --force to remove them")
		case !c.confirm(ctx, "Remove them?"):
			return errors.New("nothing was removed")
		}
		for _, w := range doomed {
			err = errors.Join(err, c.removed(w, repo.Prune(ctx, w, flags.discard)))
		}
		return err
	})
	return cmd
}

// prunable returns the worktrees to remove, and says why any other old one stays.
func (c *cli) prunable(ctx context.Context, repo *worktree.Repo, flags pruneFlags) (doomed []worktree.Worktree, err error) {
	stale, err := repo.Stale(time.Now().AddDate(0, 0, -int(flags.days)))
	for _, w := range stale {
		if kept := repo.Check(ctx, w); kept != nil && !flags.discard {
			fmt.Fprintln(c.err, kept)
			continue
		}
		doomed = append(doomed, w)
		if flags.dryRun || !flags.force {
			fmt.Fprintln(c.out, "Would remove", w.Path)
		}
	}
	return doomed, err
}
