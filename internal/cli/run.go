package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"belay/internal/app"
	"belay/internal/disk"
	"belay/internal/event"
	"belay/internal/printable"
)

type runFlags struct {
	start  app.Start
	schema string
	images []string
	json   bool
}

func (c *cli) runCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run PROMPT",
		Short: "Do one task without asking anything",
		Long: `Do one task without asking anything. The answer goes to standard output and
all else to standard error. A run only reads until a flag allows more.

Exit status: 0 done, 1 failed, 2 wrong usage or settings, 3 stopped by a limit
or a denial, 130 cancelled.`,
		Example: `  belay run "Explain how requests are routed"
  belay run "Fix the failing test" --allow-write --allow-shell
  git diff | belay run "Review this patch"
  belay run --continue last "Now add a test for it" --allow-write`,
		Args: cobra.ArbitraryArgs,
		RunE: c.inProject(func(ctx context.Context, p *app.Project, args []string) error {
			message, err := c.runInput(ctx, &flags, args)
			if err == nil {
				message.Text, _, err = p.ExpandSkill(message.Text, nil)
			}
			if err != nil {
				return err
			}
			return c.runTurn(ctx, p, flags, message)
		}),
	}
	c.agentFlags(cmd)
	cmd.Flags().StringVarP(&flags.start.Continue, "continue", "c", "", "go on with the session of this `id`, or last")
	cmd.Flags().StringVar(&flags.schema, "output-schema", "", "answer with JSON that fits the JSON Schema in this `file`")
	cmd.Flags().StringArrayVar(&flags.images, "image", nil, "show the model the picture in this `file`")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print one event a line")
	return cmd
}

func (c *cli) runInput(ctx context.Context, flags *runFlags, args []string) (message event.UserMessage, err error) {
	if flags.schema != "" {
		schema, err := disk.ReadText(c.host.Abs(flags.schema))
		if err != nil {
			return message, app.Usagef("--output-schema: %w", err)
		}
		flags.start.ResultSchema = []byte(schema)
	}
	if message.Images, err = c.images(flags.images); err != nil {
		return message, err
	}
	message.Text, err = c.prompt(ctx, args)
	return message, err
}

func (c *cli) images(paths []string) (images []event.Image, _ error) {
	for _, path := range paths {
		image, err := c.host.Image(path)
		if err != nil {
			return nil, err
		}
		images = append(images, image)
	}
	return images, nil
}

func (c *cli) runTurn(ctx context.Context, p *app.Project, flags runFlags, message event.UserMessage) error {
	flags.start.Receive = c.reporter(flags.json)
	a, err := p.Start(flags.start)
	if err != nil {
		return err
	}
	end, err := a.Turn(ctx, message)
	if err != nil || flags.json {
		return errors.Join(err, endError(end), a.Close())
	}
	c.showAnswer(end)
	err = a.Close() // which waits for the requests that outlive the turn
	c.conclude(a, end)
	return errors.Join(endError(end), err)
}

func (c *cli) showAnswer(end event.TurnEnded) {
	if end.Answer != "" && (end.Outcome == event.Done || end.Outcome == event.Denied) {
		fmt.Fprintln(c.out, end.Answer)
	}
}

// conclude says what the run spent, and how to get back to the session.
func (c *cli) conclude(a *app.Agent, end event.TurnEnded) {
	fmt.Fprintf(c.err, "session %s: %s, %s\n", a.Session.ID, printable.Count(end.Steps, "step"), a.Spent())
	if end.Outcome == event.Failed {
		fmt.Fprintf(c.err, "log: %s\n", a.Lifecycle.Path())
	}
}

// endError maps the end of a turn to an exit status.
func endError(end event.TurnEnded) error {
	switch end.Outcome {
	case event.Failed:
		return exit{exitFailed, end.Reason}
	case event.Limited, event.Denied:
		return exit{exitStopped, end.Reason}
	case event.Cancelled:
		return exit{exitCancelled, "cancelled; what was done is kept, and --continue goes on from there"}
	}
	return nil
}
