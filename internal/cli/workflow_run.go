package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/agent"
	"belay/internal/app"
	"belay/internal/disk"
	"belay/internal/event"
	"belay/internal/session"
	"belay/internal/workflow"
)

func (c *cli) workflowRun() *cobra.Command {
	cmd := &cobra.Command{
		Use: "run NAME|FILE [TEXT]", Short: "Run a workflow without asking anything", Args: cobra.MinimumNArgs(1),
		Long: `Run a workflow without asking anything. TEXT is its first argument, and - reads
that from standard input. The report, or else the result, goes to standard
output and all else to standard error. Steps only read until a flag allows more.

Exit status: 0 finished; 1 failed, or steps were dropped; 2 wrong usage or a
wrong workflow; 3 stopped by a limit, a denial or an approval; 130 cancelled.`,
		Example: `  belay workflow run audit.json "the last three commits"
  belay workflow run migrate --arg 'files=["a.go","b.go"]' --allow-write`,
	}
	run := c.attempting(cmd, func(ctx context.Context, p *app.Project, run *app.WorkflowRun, args []string) (err error) {
		if run.Workflow, err = p.LoadWorkflow(args[0]); err != nil {
			return err
		}
		if run.Text = strings.Join(args[1:], " "); run.Text == "-" {
			run.Text, err = c.prompt(ctx, args[1:])
		}
		return err
	})
	cmd.Flags().StringVarP(&run.Continue, "continue", "c", "", "reuse the finished steps of the run of this `id`, or last")
	return cmd
}

func (c *cli) workflowResume() *cobra.Command {
	cmd := &cobra.Command{
		Use: "resume [RUN]", Short: "Go on with a run, by default the last", Args: cobra.MaximumNArgs(1),
		Long: `Go on with a run, by default the last. Finished steps are reused, interrupted
ones continue, and those that have changed are run again. Flags are not
remembered: give --allow-write and the like again.`,
	}
	c.attempting(cmd, resuming)
	return cmd
}

func (c *cli) workflowApprove() *cobra.Command {
	cmd := &cobra.Command{Use: "approve [RUN]", Short: "Approve what a run waits for, and resume it", Args: cobra.MaximumNArgs(1)}
	run := c.attempting(cmd, resuming)
	run.Approve = true
	cmd.Flags().StringVar(&run.Note, "note", "", "`text` that later steps can read")
	return cmd
}

func resuming(_ context.Context, _ *app.Project, run *app.WorkflowRun, args []string) error {
	run.Continue = append(args, "last")[0]
	return nil
}

// attempting makes cmd run the attempt that it returns, which flags and then complete fill in.
func (c *cli) attempting(cmd *cobra.Command, complete func(context.Context, *app.Project, *app.WorkflowRun, []string) error) *app.WorkflowRun {
	run := &app.WorkflowRun{Args: map[string]json.RawMessage{}}
	c.agentFlags(cmd)
	flags := cmd.Flags()
	asJSON := flags.Bool("json", false, "print one event a line")
	plain := flags.Bool("plain", false, "print a line for each change, in place of the live board")
	schema := flags.String("output-schema", "", "print the return value as JSON, and fail unless it fits the JSON Schema in this `file`")
	flags.IntVar(&c.options.Flags.Workflow.Concurrency, "concurrency", 0, "the most steps of a fan-out that work at once (default 5)")
	argFlag(cmd, run.Args)
	flags.Lookup("timeout").Usage = "stop the whole run after this `duration`, such as 90s or 10m"
	flags.Lookup("max-steps").Usage = "drop a step after this many model requests (default 200)"
	cmd.RunE = c.inProject(func(ctx context.Context, p *app.Project, args []string) error {
		answer, err := c.workflowAnswer(*schema)
		if err = errors.Join(err, complete(ctx, p, run, args)); err != nil {
			return err
		}
		var result workflow.Aggregate
		var cancelled bool
		if !*asJSON && c.onTerminal() && !c.wantsPlain(*plain) {
			result, cancelled, err = c.runOnBoard(ctx, p, *run)
		} else {
			run.Receive = c.workflowReporter(*asJSON)
			result, err = p.RunWorkflow(ctx, *run)
		}
		if result.Run == "" {
			return err
		}
		text, misfit := answer(result.Summary)
		if !*asJSON {
			c.concludeWorkflow(result, text)
		}
		if err = errors.Join(err, workflowError(result), misfit); err != nil && cancelled {
			return exit{exitCancelled, err.Error()}
		}
		return err
	})
	return run
}

func argFlag(cmd *cobra.Command, args map[string]json.RawMessage) {
	cmd.Flags().Func("arg", "set an argument, as `NAME=VALUE`; a value that is JSON is read as JSON", func(pair string) error {
		name, value, found := strings.Cut(pair, "=")
		if !found {
			return errors.New("write NAME=VALUE")
		}
		args[name] = workflow.ArgValue(value)
		return nil
	})
}

// workflowReporter is [cli.reporter] with a line for each phase, and for each step's start, actions and end.
func (c *cli) workflowReporter(asJSON bool) func(event.Event) {
	report := c.reporter(asJSON)
	if asJSON {
		return report
	}
	var state workflow.State
	return func(e event.Event) {
		if progress, ok := e.Body.(event.StepProgress); ok && progress.Action != state.Step(progress.ID).Action && state.Step(progress.ID).Status == workflow.Working {
			fmt.Fprintf(c.err, "    %s: %s\n", progress.ID, progress.Action)
		}
		switch state.Apply(e); b := e.Body.(type) {
		case event.WorkflowStarted:
			fmt.Fprintf(c.err, "run %s of %s\n", state.Run, b.Name)
		case event.PhaseStarted:
			fmt.Fprintln(c.err, phaseLine(state.Phase(b.ID)))
		case event.StepStarted:
			fmt.Fprintln(c.err, stepLine(state.Step(b.ID)))
		case event.StepEnded:
			if state.Run != "" { // an approval comes before the attempt
				fmt.Fprintln(c.err, stepLine(state.Step(b.ID)))
			}
		case event.Notice, event.ToolResult:
			report(e)
		}
	}
}

func phaseLine(p *workflow.PhaseState) string {
	line := p.ID
	if p.Round > 0 {
		line += fmt.Sprintf(", round %d", p.Round)
	}
	switch {
	case p.Skipped:
		return line + ": skipped"
	case !p.Reached && p.Conditional:
		return line + ": conditional"
	case p.Kind == string(workflow.Repeat):
		return line + ": repeat"
	case !p.Reached && len(p.Steps) == 0:
		return line + ": agents not planned yet"
	case p.Count(workflow.Queued) == len(p.Steps):
		return fmt.Sprintf("%s: %d to do", line, len(p.Steps))
	}
	return fmt.Sprintf("%s: %d of %d done", line, p.Count(workflow.Done), len(p.Steps))
}

func stepLine(s *workflow.StepState) string {
	line := fmt.Sprintf("  %-7s %s %s", s.Status, s.ID, s.Summary)
	switch {
	case s.Failure != nil:
		return fmt.Sprintf("%s [%s] %s", line, s.Failure.Code, session.Excerpt(s.Failure.Message, 400))
	case s.Reused:
		return line + " (reused)"
	}
	return line
}

// workflowAnswer returns the way to a run's answer, which with a schema's file is its return value, if that fits.
func (c *cli) workflowAnswer(schemaFile string) (func(workflow.Summary) (string, error), error) {
	if schemaFile == "" {
		return func(s workflow.Summary) (string, error) { return s.Answer(), nil }, nil
	}
	schema, err := disk.ReadText(c.host.Abs(schemaFile))
	validate, unusable := agent.Validator([]byte(schema))
	if err = cmp.Or(err, unusable); err != nil {
		return nil, app.Usagef("--output-schema: %w", err)
	}
	return func(s workflow.Summary) (string, error) {
		if err := validate(s.Return); err != nil && s.Return != nil {
			return "", fmt.Errorf("the return value does not fit --output-schema: %w", err)
		}
		return string(s.Return), nil
	}, nil
}

func (c *cli) concludeWorkflow(result workflow.Aggregate, answer string) {
	if answer != "" {
		fmt.Fprintln(c.out, answer)
	}
	fmt.Fprintf(c.err, "run %s: %s, %s\nall results: %s\n", result.Run, result.Status, result.Usage, result.FullOutputPath)
}

// workflowError maps the end of an attempt to an exit status.
func workflowError(result workflow.Aggregate) error {
	resume := fmt.Sprintf("\nWhat is done is kept, and 'belay workflow resume %s' goes on from there.", result.Run)
	switch result.Status {
	case event.RunFinished:
		return nil
	case event.RunWaiting:
		return exit{exitStopped, fmt.Sprintf("waiting for approval: %s\nTo go on: belay workflow approve %s", result.Reason, result.Run)}
	case event.RunAborted: // by the time limit, since a signal has its own status
		return exit{exitStopped, result.Reason + resume}
	}
	status, retryable := exitFailed, result.Status == event.RunFailed
	stops, drops := 0, 0
	for _, failures := range result.Failures {
		for _, f := range failures {
			retryable = retryable || f.Retryable
			if drops++; f.Code == event.FailedDenied || f.Code == event.FailedLimit || f.Code == event.FailedBudget {
				stops++
			}
		}
	}
	if stops > 0 && stops == drops {
		status = exitStopped
	}
	if !retryable {
		resume = ""
	}
	return exit{status, result.Reason + resume}
}
