package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/app"
	"belay/internal/board"
	"belay/internal/tui"
)

// A boardCLI is one invocation of belay board.
type boardCLI struct {
	*cli
	// name is who acts; see package board.
	name          string
	asJSON, force bool
}

type boardHandler func(ctx context.Context, b *board.Board, args []string) error

func (c *cli) boardCommand() *cobra.Command {
	b := &boardCLI{cli: c}
	cmd := b.command("board", "Share tasks and path reservations among agents and worktrees", cobra.NoArgs, b.overview)
	cmd.PersistentFlags().BoolVar(&b.asJSON, "json", false, "print JSON")
	cmd.PersistentFlags().StringVar(&b.name, "as", "", "act under this `name`, and not for the whole worktree")
	cmd.AddCommand(b.createCommand(), b.listCommand(), b.readyCommand(), b.mineCommand(), b.showCommand(), b.updateCommand(), b.claimCommand(),
		b.releaseCommand(), b.closeCommand(), b.reserveCommand(), b.unreserveCommand(), b.reservationsCommand())
	return cmd
}

// boardSlash also runs during a turn, which is when the board moves.
func (ui *interactive) boardSlash() tui.Command {
	command := ui.offer("board", "Show or change the tasks and path reservations")
	command.Anytime = true
	return command
}

func (c *boardCLI) command(use, short string, args cobra.PositionalArgs, handle boardHandler) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: args}
	cmd.RunE = c.inWorkspace(func(ctx context.Context, p *app.Project, args []string) error {
		if c.agent != nil && c.name == "" {
			c.name = c.agent.BoardName()
		}
		err := handle(ctx, p.Board, args)
		if errors.Is(err, board.ErrHeld) && cmd.Flags().Lookup("force") != nil {
			return fmt.Errorf("%w; --force overrides that", err)
		}
		return err
	})
	return cmd
}

// onTask returns a command that changes the task that it names, and prints it.
func (c *boardCLI) onTask(use, short string, args cobra.PositionalArgs, change func(context.Context, *board.Board, int) (board.Task, error)) *cobra.Command {
	return c.command(use, short, args, func(ctx context.Context, b *board.Board, args []string) error {
		id, err := taskID(args)
		if err != nil {
			return err
		}
		return c.print(change(ctx, b, id))
	})
}

// taskID returns 0 when there is no argument.
func taskID(args []string) (int, error) {
	if len(args) == 0 {
		return 0, nil
	}
	id, err := strconv.Atoi(strings.TrimPrefix(args[0], "#"))
	if err != nil || id < 1 {
		return 0, app.Usagef("%q is not the number of a task (see 'belay board list')", args[0])
	}
	return id, nil
}

func (c *boardCLI) print(item fmt.Stringer, err error) error {
	if err != nil {
		return err
	} else if c.asJSON {
		return printJSON(c.cli, item)
	}
	_, err = fmt.Fprintln(c.out, item)
	return err
}

func (c *boardCLI) printTasks(tasks []board.Task, err error) error {
	if err != nil {
		return err
	}
	return printList(c.cli, c.asJSON, tasks, "There are no such tasks.", board.Task.Row)
}

func (c *boardCLI) printReservations(all []board.Reservation, err error) error {
	if err != nil {
		return err
	}
	return printList(c.cli, c.asJSON, all, "There are no such reservations.", board.Reservation.Row)
}

func (c *boardCLI) forceFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&c.force, "force", false, "even if someone else holds it")
	return cmd
}

func (c *boardCLI) overview(ctx context.Context, b *board.Board, _ []string) error {
	tasks, errTasks := b.List(ctx, board.Filter{})
	reserved, err := b.Reservations(ctx)
	switch err := errors.Join(errTasks, err); {
	case err != nil:
		return err
	case c.asJSON:
		return printJSON(c.cli, struct {
			Tasks        []board.Task        `json:"tasks"`
			Reservations []board.Reservation `json:"reservations"`
		}{append([]board.Task{}, tasks...), append([]board.Reservation{}, reserved...)})
	}
	if err := printList(c.cli, false, tasks, "No task is open; 'belay board create TITLE' adds one.", board.Task.Row); err != nil || reserved == nil {
		return err
	}
	fmt.Fprintln(c.out, "\nReserved:")
	return c.printReservations(reserved, nil)
}

// fieldFlags adds the flags for a task's fields, and returns a function that gives the change once they are parsed.
func fieldFlags(cmd *cobra.Command, change *board.Change) func() board.Change {
	flags := cmd.Flags()
	description := flags.StringP("description", "d", "", "what is to be done")
	priority := flags.IntP("priority", "p", board.UsualPriority, "from 0, the most urgent, to 4")
	flags.StringVarP(&change.Type, "type", "t", "", strings.Join(board.Types(), ", "))
	flags.IntSliceVar(&change.Need, "needs", nil, "add `tasks` that must be closed first")
	return func() board.Change {
		if flags.Changed("description") {
			change.Description = description
		}
		if flags.Changed("priority") {
			change.Priority = priority
		}
		return *change
	}
}

func (c *boardCLI) createCommand() *cobra.Command {
	var parsed func() board.Change
	var claim bool
	cmd := c.command("create TITLE", "Add a task", cobra.MinimumNArgs(1), func(ctx context.Context, b *board.Board, args []string) error {
		change := parsed()
		change.Title = strings.Join(args, " ")
		if claim {
			change.Status = board.InProgress
		}
		return c.print(b.Create(ctx, c.name, change))
	})
	parsed = fieldFlags(cmd, &board.Change{})
	cmd.Flags().BoolVar(&claim, "claim", false, "claim it at once")
	return cmd
}

func (c *boardCLI) updateCommand() *cobra.Command {
	var change board.Change
	var parsed func() board.Change
	cmd := c.onTask("update ID", "Change a task, or add a note to it", cobra.ExactArgs(1), func(ctx context.Context, b *board.Board, id int) (board.Task, error) {
		change.Force = c.force
		return b.Update(ctx, c.name, id, parsed())
	})
	parsed = fieldFlags(cmd, &change)
	cmd.Flags().StringVar(&change.Title, "title", "", "a new title")
	cmd.Flags().IntSliceVar(&change.Drop, "drop-needs", nil, "`tasks` that it no longer needs")
	statusFlag(cmd, &change.Status)
	noteFlag(cmd, &change.Note)
	return c.forceFlag(cmd)
}

func statusFlag(cmd *cobra.Command, status *board.Status) {
	cmd.Flags().StringVarP((*string)(status), "status", "s", "", "open, in_progress, blocked, done or wont_do")
}

func noteFlag(cmd *cobra.Command, note *string) {
	cmd.Flags().StringVarP(note, "note", "n", "", "add this to the task's history")
}

func (c *boardCLI) listCommand() *cobra.Command {
	var filter board.Filter
	cmd := c.command("list", "List the tasks that are not closed, the most urgent first", cobra.NoArgs, func(ctx context.Context, b *board.Board, _ []string) error {
		return c.printTasks(b.List(ctx, filter))
	})
	statusFlag(cmd, &filter.Status)
	cmd.Flags().StringVarP(&filter.Type, "type", "t", "", "only tasks of this type")
	cmd.Flags().BoolVarP(&filter.All, "all", "a", false, "closed tasks too")
	return cmd
}

func (c *boardCLI) mineCommand() *cobra.Command {
	return c.command("mine", "List the tasks in progress that you or this worktree hold", cobra.NoArgs, func(ctx context.Context, b *board.Board, _ []string) error {
		return c.printTasks(b.Held(ctx, c.name))
	})
}

func (c *boardCLI) readyCommand() *cobra.Command {
	return c.command("ready", "List the tasks that can be claimed now", cobra.NoArgs, func(ctx context.Context, b *board.Board, _ []string) error {
		return c.printTasks(b.Ready(ctx))
	})
}

func (c *boardCLI) showCommand() *cobra.Command {
	return c.command("show ID", "Show a task with its history", cobra.ExactArgs(1), func(ctx context.Context, b *board.Board, args []string) error {
		id, err := taskID(args)
		if err != nil {
			return err
		}
		return c.print(b.Show(ctx, id))
	})
}

func (c *boardCLI) claimCommand() *cobra.Command {
	return c.onTask("claim [ID]", "Take a task, or the most urgent one that is ready", cobra.MaximumNArgs(1), func(ctx context.Context, b *board.Board, id int) (board.Task, error) {
		return b.Claim(ctx, c.name, id)
	})
}

func (c *boardCLI) releaseCommand() *cobra.Command {
	var note string
	cmd := c.onTask("release ID", "Give a claimed task back", cobra.ExactArgs(1), func(ctx context.Context, b *board.Board, id int) (board.Task, error) {
		return b.Release(ctx, c.name, id, note, c.force)
	})
	noteFlag(cmd, &note)
	return c.forceFlag(cmd)
}

func (c *boardCLI) closeCommand() *cobra.Command {
	var note string
	var wontDo bool
	cmd := c.onTask("close ID", "Mark a task done", cobra.ExactArgs(1), func(ctx context.Context, b *board.Board, id int) (board.Task, error) {
		change := board.Closing(wontDo, note)
		change.Force = c.force
		return b.Update(ctx, c.name, id, change)
	})
	cmd.Flags().BoolVar(&wontDo, "wont-do", false, "close it without doing it")
	noteFlag(cmd, &note)
	return c.forceFlag(cmd)
}

// resolvedPaths makes those that the user gave absolute, as the workspace is: with the links to the working folder resolved.
func (c *cli) resolvedPaths(args []string) []string {
	host := c.host
	if dir, err := filepath.EvalSymlinks(host.Dir); err == nil {
		host.Dir = dir
	}
	paths := make([]string, len(args))
	for i, arg := range args {
		if arg != "" {
			paths[i] = host.Abs(arg)
		}
	}
	return paths
}

func (c *boardCLI) reserveCommand() *cobra.Command {
	var ask board.Request
	cmd := c.command("reserve PATH...", "Tell others to keep off files or folders; again to renew", cobra.MinimumNArgs(1), func(ctx context.Context, b *board.Board, args []string) error {
		ask.Paths = c.resolvedPaths(args)
		return c.printReservations(b.Reserve(ctx, c.name, ask))
	})
	cmd.Flags().DurationVar(&ask.Term, "for", board.UsualTerm, "how long it lasts")
	cmd.Flags().BoolVar(&ask.Shared, "shared", false, "let others reserve them as shared too")
	cmd.Flags().IntVar(&ask.Task, "task", 0, "end it when the task with this `ID` is closed or released")
	cmd.Flags().StringVar(&ask.Reason, "reason", "", "what others are told")
	return cmd
}

func (c *boardCLI) unreserveCommand() *cobra.Command {
	return c.forceFlag(c.command("unreserve [PATH...]", "End your reservations, and list them", cobra.ArbitraryArgs, func(ctx context.Context, b *board.Board, args []string) error {
		return c.printReservations(b.Unreserve(ctx, c.name, c.resolvedPaths(args), c.force))
	}))
}

func (c *boardCLI) reservationsCommand() *cobra.Command {
	return c.command("reservations [PATH...]", "List all reservations, or those of others that overlap the paths", cobra.ArbitraryArgs, func(ctx context.Context, b *board.Board, args []string) error {
		if len(args) == 0 {
			return c.printReservations(b.Reservations(ctx))
		}
		return c.printReservations(b.Overlapping(ctx, c.name, c.resolvedPaths(args)...))
	})
}
