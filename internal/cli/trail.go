package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/app"
	"belay/internal/hook"
	"belay/internal/trail"
	"belay/internal/tui"
)

func (c *cli) trailCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "trail", Short: "Keep each branch's effort and a log of decisions, shared with other agents"}
	cmd.AddCommand(
		c.trailNewCommand(), c.trailShowCommand(), c.trailListCommand(), c.trailCloseCommand(),
		c.trailNoteCommand(), c.trailNotesCommand(), c.trailLogCommand(),
		c.trailInstallCommand(), c.trailUninstallCommand(), c.trailDoctorCommand(), c.trailVerifyCommand(),
		c.trailHookCommand("context", hook.SessionStart), c.trailHookCommand("harvest", hook.SessionEnd),
	)
	return cmd
}

// onTrail opens the trail around a handler: the workspace's if one is named, else the working folder's.
func (c *cli) onTrail(handle func(context.Context, *app.Project, *trail.Trail, []string) error) func(*cobra.Command, []string) error {
	return c.inWorkspace(func(ctx context.Context, p *app.Project, args []string) error {
		dir := p.Root()
		if _, outside := p.Workspace.Resolve(c.host.Dir); outside == nil {
			dir = c.host.Dir
		}
		return handle(ctx, p, p.Trail(dir), args)
	})
}

func (c *cli) printPath(path string, err error) error {
	if err == nil {
		fmt.Fprintln(c.out, path)
	}
	return err
}

func (c *cli) trailNewCommand() *cobra.Command {
	return &cobra.Command{
		Use: "new", Short: "Start this branch's effort file, and print its path",
		RunE: c.onTrail(func(ctx context.Context, _ *app.Project, t *trail.Trail, _ []string) error {
			return c.printPath(t.New(ctx))
		}),
	}
}

func (c *cli) trailShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show", Short: "Print what an agent is told here at the start of a session"}
	asJSON := jsonFlag(cmd)
	cmd.RunE = c.onTrail(func(ctx context.Context, p *app.Project, t *trail.Trail, _ []string) error {
		briefing, err := p.BriefPeer(ctx, t)
		switch {
		case t.Root() == "":
			return trail.ErrNoRepository
		case *asJSON:
			return errors.Join(err, printJSON(c, briefing))
		case briefing.Text == "":
			fmt.Fprintln(c.err, "Nothing: there are no notes, effort file or log here. 'belay trail new' starts an effort.")
		default:
			fmt.Fprintln(c.out, briefing.Text)
		}
		return err
	})
	return cmd
}

func (c *cli) trailListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the efforts of every repository, with their latest progress"}
	asJSON := jsonFlag(cmd)
	cmd.RunE = c.onTrail(func(ctx context.Context, _ *app.Project, t *trail.Trail, _ []string) error {
		efforts, err := t.List(ctx)
		return errors.Join(err, printList(c, *asJSON, efforts, "There are no efforts.", func(e trail.Summary) []string {
			return []string{e.Repo, e.Name, t.Short(e.Path), cmp.Or(e.Progress, "no progress yet")}
		}))
	})
	return cmd
}

func (c *cli) trailCloseCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "close", Short: "Log and archive this branch's effort, and list its decisions"}
	asJSON := jsonFlag(cmd)
	cmd.RunE = c.onTrail(func(ctx context.Context, _ *app.Project, t *trail.Trail, _ []string) error {
		closing, err := t.Close(ctx)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(c, closing)
		}
		fmt.Fprintln(c.out, "Archived as", closing.Archive)
		if len(closing.Decisions) > 0 {
			fmt.Fprintf(c.out, "\n- %s\n\nKeep any that every later task needs: for the team in AGENTS.md, for yourself with 'belay trail notes', or for every repository in %s.\n",
				strings.Join(closing.Decisions, "\n- "), t.Short(t.PersonalPath()))
		}
		return nil
	})
	return cmd
}

func (c *cli) trailNoteCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "note TEXT", Short: "Add a dated decision to this branch's effort file", Args: cobra.MinimumNArgs(1)}
	repo := cmd.Flags().Bool("repo", false, "add it to your private notes on this repository instead")
	all := cmd.Flags().Bool("all", false, "add it to your notes on every repository instead")
	cmd.RunE = c.onTrail(func(ctx context.Context, _ *app.Project, t *trail.Trail, args []string) error {
		scope := trail.ThisBranch
		switch {
		case *repo && *all:
			return app.Usagef("give only one of --repo and --all")
		case *repo:
			scope = trail.ThisRepository
		case *all:
			scope = trail.Everywhere
		}
		return c.printPath(t.Note(ctx, scope, strings.Join(args, " ")))
	})
	return cmd
}

func (c *cli) trailNotesCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "notes", Short: "Edit your private notes on this repository; without a terminal, print their path"}
	onlyPath := cmd.Flags().Bool("path", false, "print the path even on a terminal")
	cmd.RunE = c.onTrail(func(ctx context.Context, _ *app.Project, t *trail.Trail, _ []string) error {
		path, err := t.Notes(ctx)
		if err != nil || *onlyPath || !c.onTerminal() {
			return c.printPath(path, err)
		}
		if err := tui.Editor(c.host.Env, c.in, c.rawOut.(*os.File), path).Run(); err != nil {
			return fmt.Errorf("the editor failed on %s (set VISUAL or EDITOR): %w", path, err)
		}
		return nil
	})
	return cmd
}

func (c *cli) trailLogCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "log", Short: "Search the log of decisions, newest first",
		Example: "  belay trail log --path src/auth\n  belay trail log --grep jwt --type dead-end --since 2026-10-01",
	}
	var q trail.Query
	asJSON, flags := jsonFlag(cmd), cmd.Flags()
	flags.StringVar(&q.Path, "path", "", "entries whose changed files include this `file` or folder")
	flags.StringVar(&q.Grep, "grep", "", "entries with this `text`, in any letter case")
	flags.StringVar(&q.Type, "type", "", "decision, dead-end, progress, note or closed")
	flags.StringVar(&q.Branch, "branch", "", "entries of this `branch`")
	flags.StringVar(&q.Since, "since", "", "entries from this `date` on, as YYYY-MM-DD")
	flags.IntVarP(&q.Limit, "limit", "n", trail.UsualLimit, "the most entries to show")
	cmd.RunE = c.onTrail(func(ctx context.Context, _ *app.Project, t *trail.Trail, _ []string) error {
		entries, err := t.Search(ctx, q)
		if err != nil {
			return err
		}
		return printList(c, *asJSON, entries, "No entry fits.", func(e trail.Entry) []string { return []string{e.Line()} })
	})
	cmd.AddCommand(c.trailLogShowCommand(), &cobra.Command{
		Use: "add TYPE TEXT", Short: "Add an entry by hand", Args: cobra.MinimumNArgs(2),
		RunE: c.onTrail(func(ctx context.Context, _ *app.Project, t *trail.Trail, args []string) error {
			return t.Add(ctx, args[0], strings.Join(args[1:], " "))
		}),
	})
	return cmd
}

func (c *cli) trailLogShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show ID", Short: "Print one entry in full, by its id or the start of it", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = c.onTrail(func(ctx context.Context, _ *app.Project, t *trail.Trail, args []string) error {
		entry, err := t.Entry(ctx, args[0])
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(c, entry)
		}
		_, err = fmt.Fprintln(c.out, entry.Full())
		return err
	})
	return cmd
}
