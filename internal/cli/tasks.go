package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"belay/internal/api"
	"belay/internal/app"
	"belay/internal/client"
	"belay/internal/event"
)

func (c *cli) tasksCommand() *cobra.Command {
	cmd := c.listingTasks(&cobra.Command{
		Use: "tasks", Short: "List, follow, answer and cancel background tasks",
		Long: "List, follow, answer and cancel background tasks. An ID may be the word last.",
	})
	cmd.AddCommand(
		c.listingTasks(&cobra.Command{Use: "list", Short: "List your tasks, newest first"}),
		c.taskCommand("run"), c.tasksShow(), c.tasksFollow(), c.tasksCancel(), c.tasksAnswer(), c.tasksPatch(),
	)
	return cmd
}

func (c *cli) listingTasks(cmd *cobra.Command) *cobra.Command {
	choice, asJSON := serverFlags(cmd), jsonFlag(cmd)
	status := cmd.Flags().String("status", "", "only those that are queued, running, done, failed or cancelled")
	chat := cmd.Flags().String("chat", "", "only those of the chat of this `id`")
	limit := cmd.Flags().Int("limit", 50, "the most to list")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *limit < 1 {
			return app.Usagef("--limit must be at least 1")
		}
		runs, err := c.listTasks(cmd.Context(), *choice, strings.ToLower(*status), *chat, *limit)
		if err != nil {
			return err
		}
		return printList(c, *asJSON, runs, "there are no tasks; 'belay task PROMPT' queues one", func(run api.Run) []string {
			return []string{run.ID, standingOf(run), age(time.Since(run.Created)), run.Title}
		})
	}
	return cmd
}

func (c *cli) listTasks(ctx context.Context, choice serverChoice, status, chat string, limit int) ([]api.Run, error) {
	found, err := c.findServer(choice)
	if err != nil {
		return nil, err
	}
	if _, never := os.Stat(api.LocalDatabase(found.Home)); found.IsLocal() && os.IsNotExist(never) {
		return nil, nil // a server is not started to say that it has nothing
	}
	if err := c.ensureServer(ctx, found); err != nil {
		return nil, err
	}
	return found.Runs(ctx, status, chat, limit)
}

// standingOf is a run's status, or what it waits for.
func standingOf(run api.Run) string {
	switch {
	case run.Cancelling:
		return "cancelling"
	case run.Question != nil:
		return "waiting"
	}
	return string(run.Status)
}

func age(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(0, d/time.Second))
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return fmt.Sprintf("%dd", d/(24*time.Hour))
}

func findTask(ctx context.Context, server *client.Client, id string) (api.Run, error) {
	if strings.Trim(id, ". ") == "" {
		return api.Run{}, app.Usagef("give a task's id, or last")
	}
	if id == "last" {
		runs, err := server.Runs(ctx, "", "", 1)
		if len(runs) == 0 {
			return api.Run{}, cmp.Or(err, app.Usagef("there are no tasks; 'belay task PROMPT' queues one"))
		}
		id = runs[0].ID
	}
	return server.Run(ctx, id)
}

// A taskAtHand is the task that a command's first argument names.
type taskAtHand struct {
	api.Run
	server *client.Client
	choice serverChoice
}

// command returns the tasks command of a verb, for this task.
func (t taskAtHand) command(verb string) string {
	return "belay tasks " + verb + " " + t.ID + t.choice.flag()
}

// collecting says how to get what the task changed, if anything.
func (t taskAtHand) collecting() []string {
	switch {
	case t.Branch != "" && t.server.IsLocal():
		return []string{"the changes are on a branch: git merge " + t.Branch}
	case t.Branch != "":
		return []string{fmt.Sprintf("the changes are on the branch %s of %s", t.Branch, t.Request.Repository)}
	case t.PatchBytes > 0:
		// Below the top, git apply skips other folders' files in silence.
		return []string{"to take the changes, at the top of the repository: " + t.command("patch") + " | git apply --3way"}
	}
	return nil
}

// asking returns a question, whole, and how to answer it.
func (t taskAtHand) asking(q event.Question) []string {
	lines, replies := []string{"waiting: " + q.Text}, "TEXT"
	if len(q.Choices) > 0 {
		lines = append(lines, "  choices: "+strings.Join(q.Choices, " | "))
	}
	if a := q.Approval; a != nil {
		lines = append(lines, strings.TrimRight(cmp.Or(a.Command, a.Diff, a.Arguments), "\n"))
		for _, fact := range a.Facts() {
			lines = append(lines, "  "+fact[0]+": "+fact[1])
		}
		if a.Unsandboxed {
			lines = append(lines, event.UnsandboxedWarning)
		}
		replies = "once|no"
		if len(a.Rules) > 0 {
			replies = "once|always|no"
		}
	}
	return append(lines, fmt.Sprintf("answer on the dashboard, or with: %s --question %s %s", t.command("answer"), q.ID, replies))
}

func (c *cli) onTask(cmd *cobra.Command, do func(context.Context, taskAtHand, []string) error) *cobra.Command {
	var choice *serverChoice
	choice = c.onServer(cmd, func(ctx context.Context, server *client.Client, args []string) error {
		run, err := findTask(ctx, server, args[0])
		if err != nil {
			return err
		}
		return do(ctx, taskAtHand{run, server, *choice}, args[1:])
	})
	return cmd
}

func (c *cli) tasksShow() *cobra.Command {
	cmd := &cobra.Command{Use: "show ID", Short: "Show a task's record, with its output once it has ended", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(cmd)
	return c.onTask(cmd, func(_ context.Context, t taskAtHand, _ []string) error {
		if *asJSON {
			return printJSON(c, t.Run)
		}
		rows := [][]string{
			{"id", t.ID}, {"status", standingOf(t.Run)}, {"title", t.Title}, {"created", t.Created.Local().Format(time.DateTime)},
			{"chat", t.Request.Chat}, {"repository", t.Request.Repository}, {"commit", t.Commit}, {"workflow", t.Request.Workflow}, {"usage", t.Usage.String()},
		}
		if t.Error != nil {
			rows = append(rows, []string{"error", fmt.Sprintf("%s: %s", t.Error.Code, t.Error.Message)})
		}
		if t.Truncated {
			rows = append(rows, []string{"output", fmt.Sprintf("cut at %d MB", api.MaxOutput>>20)})
		}
		err := printList(c, false, slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" }), "", slices.Clone)
		notes := t.collecting()
		if t.Question != nil {
			notes = t.asking(*t.Question)
		}
		for _, text := range []string{t.Output, strings.Join(notes, "\n")} {
			if text != "" {
				fmt.Fprintf(c.out, "\n%s\n", text)
			}
		}
		return err
	})
}

func (c *cli) tasksFollow() *cobra.Command {
	cmd := &cobra.Command{Use: "follow ID", Short: "Follow a task from its start; Ctrl-C cancels it, unless --detach", Args: cobra.ExactArgs(1)}
	var f followFlags
	f.add(cmd)
	cmd.Flags().Int64Var(&f.since, "since", 0, "begin after the event of this `id`")
	return c.onTask(cmd, func(ctx context.Context, t taskAtHand, _ []string) error {
		if f.since < 0 || f.since > t.LastEvent {
			return app.Usagef("--since takes 0 to %d, this task's newest event", t.LastEvent)
		}
		if t.Status.Ended() {
			f.since = min(f.since, t.LastEvent-1) // the outcome is always shown
		}
		interrupts := watchInterrupts()
		defer interrupts.stop()
		return c.newTaskView(t.server, t.choice, t.Run, f).follow(ctx, interrupts)
	})
}

func (c *cli) tasksCancel() *cobra.Command {
	cmd := &cobra.Command{Use: "cancel ID", Short: "Stop a queued or running task", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(cmd)
	return c.onTask(cmd, func(ctx context.Context, t taskAtHand, _ []string) error {
		switch run, err := t.server.Cancel(ctx, t.ID); {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(c, run)
		case t.Status.Ended():
			fmt.Fprintf(c.out, "%s had already ended: %s\n", run.ID, run.Status)
		default:
			fmt.Fprintf(c.out, "%s is %s\n", run.ID, standingOf(run))
		}
		return nil
	})
}

func (c *cli) tasksAnswer() *cobra.Command {
	cmd := &cobra.Command{
		Use: "answer ID REPLY...", Short: "Answer what a task waits on", Args: cobra.MinimumNArgs(2),
		Long: "Answer what a task waits on. An approval takes once, always, or no and then a reason.",
	}
	question := cmd.Flags().String("question", "", "answer only if this `id` is the question that is open")
	return c.onTask(cmd, func(ctx context.Context, t taskAtHand, reply []string) error {
		if t.Question == nil {
			return fmt.Errorf("%s is %s, and waits on no question", t.ID, t.Status)
		}
		answer := event.Answer{ID: cmp.Or(*question, t.Question.ID)}
		if t.Question.Approval != nil {
			if answer.Consent, reply = event.Consent(strings.ToLower(reply[0])), reply[1:]; !answer.Allows() && answer.Consent != event.No {
				return app.Usagef("an approval takes once, always or no")
			}
		}
		answer.Text = strings.Join(reply, " ")
		_, err := t.server.Answer(ctx, t.ID, answer)
		if err == nil {
			fmt.Fprintf(c.out, "answered: %s\n", t.Question.Text)
		}
		return err
	})
}

func (c *cli) tasksPatch() *cobra.Command {
	cmd := &cobra.Command{
		Use: "patch ID", Short: "Print what a task changed, for git apply", Args: cobra.ExactArgs(1),
		Example: "  belay tasks patch last | git apply --3way",
	}
	return c.onTask(cmd, func(ctx context.Context, t taskAtHand, _ []string) error {
		patch, err := t.server.Patch(ctx, t.ID)
		if err != nil {
			return err
		}
		out := c.rawOut // git needs every byte
		if c.outIsTerminal() {
			out = c.out
		}
		_, err = out.Write(patch)
		return err
	})
}
