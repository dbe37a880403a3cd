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
	"belay/internal/workflow"
	"belay/internal/workflow/specs"
)

func (c *cli) workflowRun() *cobra.Command {
	cmd := &cobra.Command{
		Use: "run NAME|FILE [TEXT]", Short: "Run a workflow without asking anything", Args: cobra.MinimumNArgs(1),
		Long: `Run a workflow without asking anything. TEXT is its first argument, and - reads
that from standard input. The report, or else the result, goes to standard
output and all else to standard error. Steps only read until a flag allows more.

Exit status: 0 done; 1 failed, blocked or unresolved, or steps were dropped;
2 wrong usage or a wrong workflow; 3 stopped by a limit, a denial or an
approval; 130 cancelled.`,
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
	cmd := &cobra.Command{
		Use: "approve [RUN]", Short: "Approve what a run waits for, and resume it", Args: cobra.MaximumNArgs(1),
		Long: `Approve what a run waits for, by default the last, and resume it. An approved
specification then has its tasks implemented, which needs --allow-write and
usually --allow-shell.`,
	}
	a := c.attempting(cmd, resuming)
	a.Approve = true
	cmd.Flags().StringVar(&a.Note, "note", "", "`text` that later steps can read")
	cmd.Flags().BoolVar(&a.implement, "implement", true, "go on to a specification's tasks; --implement=false only approves it")
	return cmd
}

func resuming(_ context.Context, _ *app.Project, run *app.WorkflowRun, args []string) error {
	run.Continue = "last"
	if len(args) > 0 {
		run.Continue = args[0]
	}
	return nil
}

// An attempt is a run as the flags ask for it.
type attempt struct {
	app.WorkflowRun
	asJSON, plain, implement bool
	schemaFile               string
	imageFiles               []string
}

// attempting makes cmd run the attempt that it returns, which flags and then complete fill in.
func (c *cli) attempting(cmd *cobra.Command, complete func(context.Context, *app.Project, *app.WorkflowRun, []string) error) *attempt {
	a := &attempt{WorkflowRun: app.WorkflowRun{Args: map[string]json.RawMessage{}}}
	c.agentFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&a.asJSON, "json", false, "print one event a line")
	flags.BoolVar(&a.plain, "plain", false, "print a line for each change, in place of the live board")
	flags.StringVar(&a.schemaFile, "output-schema", "", "print the return value as JSON, and fail unless it fits the JSON Schema in this `file`")
	flags.StringArrayVar(&a.imageFiles, "image", nil, "show every step the picture in this `file`")
	flags.IntVar(&c.options.Flags.Workflow.Concurrency, "concurrency", 0, "the most steps of a fan-out that work at once (default 5)")
	argFlag(cmd, a.Args)
	flags.Lookup("timeout").Usage = "stop the whole run after this `duration`, such as 90s or 10m"
	flags.Lookup("max-steps").Usage = "drop a step after this many model requests (default 200)"
	cmd.RunE = c.inProject(func(ctx context.Context, p *app.Project, args []string) error {
		if err := complete(ctx, p, &a.WorkflowRun, args); err != nil {
			return err
		}
		result, err := c.makeAttempt(ctx, p, *a)
		if err != nil || !a.implement {
			return err
		}
		f := p.Specs().OfRun(result.Run)
		if f.Status != specs.Approved {
			return nil
		}
		if a.WorkflowRun, err = p.ImplementAll(f); err == nil {
			a.Spent = result.Usage.Usage
			_, err = c.makeAttempt(ctx, p, *a)
		}
		return err
	})
	return a
}

// makeAttempt shows a run and its answer. The error carries the exit status.
func (c *cli) makeAttempt(ctx context.Context, p *app.Project, a attempt) (result workflow.Aggregate, err error) {
	answer, err := c.workflowAnswer(a.schemaFile)
	if err != nil {
		return result, err
	}
	if a.Images, err = c.images(a.imageFiles); err != nil {
		return result, err
	}
	var cancelled bool
	if !a.asJSON && c.onTerminal() && !c.wantsPlain(a.plain) {
		result, cancelled, err = c.runOnBoard(ctx, p, a.WorkflowRun)
	} else {
		a.Receive = c.workflowReporter(a.asJSON)
		result, err = p.RunWorkflow(ctx, a.WorkflowRun)
	}
	if result.Run == "" {
		return result, err
	}
	text, misfit := answer(result.Summary)
	if !a.asJSON {
		c.concludeWorkflow(result, text)
	}
	if err = errors.Join(err, workflowError(result), misfit); err != nil && cancelled {
		return result, exit{exitCancelled, err.Error()}
	}
	return result, err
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
	status := string(result.Status)
	if result.Conclusion != "" {
		status += " (" + result.Conclusion + ")"
	}
	fmt.Fprintf(c.err, "run %s: %s, %s\nall results: %s\n", result.Run, status, result.Usage, result.FullOutputPath)
}

// workflowError maps the end of an attempt to an exit status.
func workflowError(result workflow.Aggregate) error {
	resume := fmt.Sprintf("\nWhat is done is kept, and 'belay workflow resume %s' goes on from there.", result.Run)
	switch {
	case result.Succeeded():
		return nil
	case result.Status == event.RunWaiting:
		return exit{exitStopped, fmt.Sprintf("waiting for approval: %s\nTo go on: belay workflow approve %s", result.Reason, result.Run)}
	case result.Status == event.RunAborted: // by the time limit, since a signal has its own status
		return exit{exitStopped, result.Reason + resume}
	}
	status, retryable := exitFailed, result.Status == event.RunFailed
	stops, drops := 0, 0
	for _, failures := range result.Failures {
		for _, f := range failures {
			retryable = retryable || f.Retryable
			drops++
			if f.Code == event.FailedDenied || f.Code == event.FailedLimit || f.Code == event.FailedBudget {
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
