package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/app"
	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/tool"
	"belay/internal/tui"
	"belay/internal/workflow"
	"belay/internal/workflow/deliver"
)

// A delivery is what the user asked of deliver, beside the task.
type delivery struct {
	gates, protect, unprotect []string
	rounds                    int
	resume                    string
}

func (d *delivery) flags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&d.gates, "gate", nil, "a shell `command` that must pass, in place of those that are found")
	flags.StringArrayVar(&d.protect, "protect", nil, "keep the worker from the files of this `glob` too")
	flags.StringArrayVar(&d.unprotect, "unprotect", nil, "let the worker change the tests or settings of this `glob`")
	flags.IntVar(&d.rounds, "rounds", 0, "the most rounds of work and gates (default 6)")
	flags.StringVarP(&d.resume, "continue", "c", "", "go on with the run of this `id`, or last")
}

func (c *cli) deliverCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "deliver TASK", Short: "Do a task on a new branch, until the project's checks pass", Args: cobra.ArbitraryArgs,
		Long: `Do a task on a new branch, until the project's build, type, lint and test
commands pass. The worker may edit a worktree and run sandboxed commands there,
but not change existing tests or the checks' settings. Your checkout stays as it
is. The report goes to standard output, and - reads TASK from standard input.

Exit status: 0 completed; 1 blocked; 2 wrong usage; 3 blocked by a limit or a
denial; 130 cancelled.`,
		Example: `  belay deliver "make the parser accept empty input"
  belay deliver "fix the flaky upload" --gate "make check"
  belay deliver --continue last`,
	}
	var d delivery
	c.agentFlags(cmd)
	d.flags(cmd)
	cmd.Flags().Lookup("timeout").Usage = "stop the whole run after this `duration`, such as 90s or 10m"
	images := cmd.Flags().StringArray("image", nil, "show the worker the picture in this `file`")
	asJSON := cmd.Flags().Bool("json", false, "print one event a line")
	cmd.RunE = c.inProject(func(ctx context.Context, p *app.Project, args []string) (err error) {
		task := strings.Join(args, " ")
		if task == "-" {
			task, err = c.prompt(ctx, args)
		}
		run, wrong := d.run(p, task)
		if err = cmp.Or(err, wrong); err != nil {
			return err
		}
		if run.Images, err = c.images(*images); err != nil {
			return err
		}
		// To ask for a delivery is to allow it: all its work is in worktrees.
		if !strings.EqualFold(p.Settings.Permissions.Profile, string(gate.ReadOnly)) {
			p.Options.Access |= tool.Write | tool.Shell
		}
		run.Receive = c.workflowReporter(*asJSON)
		result, err := p.RunWorkflow(ctx, run)
		if result.Run == "" {
			return err
		}
		if !*asJSON {
			c.concludeWorkflow(result, deliveryReport(result))
		}
		return errors.Join(err, deliveryError(result))
	})
	return cmd
}

// run returns the attempt at the workflow that was asked for.
func (d *delivery) run(p *app.Project, task string) (run app.WorkflowRun, err error) {
	const mostRounds = 1000
	run = app.WorkflowRun{Text: strings.TrimSpace(task), Continue: d.resume, Args: map[string]json.RawMessage{}}
	switch {
	case (run.Text == "") == (d.resume == ""):
		return run, app.Usagef(`give either a task, as in deliver "fix the parser", or --continue last`)
	case d.rounds < 0 || d.rounds > mostRounds:
		return run, app.Usagef("--rounds takes 1 to %d", mostRounds)
	}
	for name, texts := range map[string][]string{"gates": d.gates, "protect": d.protect, "unprotect": d.unprotect} {
		if texts != nil {
			run.Args[name], _ = json.Marshal(texts) // texts always encode
		}
	}
	if run.Workflow, err = p.LoadWorkflow(deliver.Name); err != nil {
		return run, err
	}
	for i, phase := range run.Workflow.Phases {
		if phase.Kind == workflow.Repeat {
			run.Workflow.Phases[i].Max = cmp.Or(d.rounds, phase.Max)
		}
	}
	if d.resume == "last" {
		states, _ := workflow.States(p.WorkflowRuns(), 0) // one that cannot be read cannot be resumed
		i := slices.IndexFunc(states, func(s *workflow.State) bool { return s.Name == run.Workflow.Name })
		if i < 0 {
			return run, app.Usagef("this project has no delivery to go on with")
		}
		run.Continue = states[i].Run
	}
	return run, nil
}

// deliveryReport also has a word for a run that ended short of a verdict.
func deliveryReport(result workflow.Aggregate) string {
	return cmp.Or(result.Report, "blocked: "+strings.TrimPrefix(result.Reason, "blocked: "))
}

// deliveryError goes by the verdict alone: a round that was dropped does not spoil a later one that passed.
func deliveryError(result workflow.Aggregate) error {
	verdict, err := deliver.Read(result.Return)
	again := "'belay deliver --continue " + result.Run
	switch {
	case verdict.OK:
		return nil
	case err == nil:
		return exit{exitFailed, fmt.Sprintf("blocked. %s --rounds %d' tries two more rounds.", again, len(verdict.Rounds)+2)}
	case result.Status == event.RunFinished: // a workflow of the user's own in its place
		return exit{exitFailed, "blocked: the workflow returned no verdict of a gates phase"}
	}
	return exit{exitStatus(workflowError(result)), "blocked. " + again + "' goes on from there."}
}

func deliverSlash() tui.Command {
	return tui.Command{
		Name: deliver.Name, Args: "TASK [--gate COMMAND]", Help: "Do a task on a new branch, until the project's checks pass",
		Run: func(ctx context.Context, c *tui.Console, args string) error {
			run, err := typedDelivery(c.Agent().Project, args)
			if err != nil {
				return err
			}
			result, err := c.Agent().RunWorkflowForUser(ctx, run)
			if result.Run != "" {
				c.Markdown(deliveryReport(result))
			}
			return err
		},
	}
}

// typedDelivery leaves a task as it was typed, quotes and all, up to the first of deliver's flags.
func typedDelivery(p *app.Project, typed string) (app.WorkflowRun, error) {
	var d delivery
	cmd := &cobra.Command{}
	d.flags(cmd)
	end := 0
	for word := range strings.SplitAfterSeq(typed, " ") {
		name, _, _ := strings.Cut(strings.TrimSpace(word), "=")
		if name, isFlag := strings.CutPrefix(name, "--"); isFlag && cmd.Flags().Lookup(name) != nil {
			break
		}
		end += len(word)
	}
	words, err := splitWords(typed[end:])
	if err = cmp.Or(err, cmd.Flags().Parse(words)); err != nil {
		return app.WorkflowRun{}, err
	}
	return d.run(p, typed[:end]+strings.Join(cmd.Flags().Args(), " "))
}
