package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/app"
	"belay/internal/config"
	"belay/internal/printable"
	"belay/internal/workflow"
)

func (c *cli) workflowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "workflow", Short: "Run many agents from one JSON file, and resume them after a crash"}
	cmd.AddCommand(
		c.workflowList(), c.workflowShow(), c.workflowValidate(),
		c.workflowRun(), c.workflowResume(), c.workflowStatus(), c.workflowApprove(),
		c.workflowSpecs(), c.workflowExtensions(), c.workflowPromote(),
		&cobra.Command{
			Use: "schema", Short: "Print the JSON Schema of a workflow file",
			RunE: func(*cobra.Command, []string) error {
				return printJSON(c, config.SchemaOf[workflow.Spec]("belay workflow"))
			},
		},
	)
	return cmd
}

type listedWorkflow struct {
	Name        string                  `json:"name"`
	Scope       workflow.Scope          `json:"scope"`
	Path        string                  `json:"path"`
	Description string                  `json:"description,omitempty"`
	Args        map[string]workflow.Arg `json:"args,omitempty"`
	Problem     string                  `json:"problem,omitempty"`
}

func (c *cli) workflowList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the bundled, personal and project workflows"}
	asJSON := jsonFlag(cmd)
	c.trustFlag(cmd)
	cmd.RunE = c.inWorkspace(func(_ context.Context, p *app.Project, _ []string) error {
		var all []listedWorkflow
		for _, entry := range p.Workflows() {
			listed := listedWorkflow{Name: entry.Name(), Scope: entry.Scope, Path: entry.Path}
			if w, err := entry.Parse(); err != nil {
				listed.Problem = err.Error()
			} else {
				listed.Description, listed.Args = w.Description, w.Args
			}
			all = append(all, listed)
		}
		return printList(c, *asJSON, all, "No workflows; save one as .belay/workflows/NAME.json.", func(w listedWorkflow) []string {
			if w.Problem != "" {
				w.Description = "cannot run: " + w.Problem
			}
			return []string{w.Name, string(w.Scope), printable.Excerpt(w.Description, 160)}
		})
	})
	return cmd
}

func (c *cli) workflowShow() *cobra.Command {
	cmd := &cobra.Command{Use: "show NAME|FILE", Short: "Print a workflow, to read or to copy", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(cmd)
	c.trustFlag(cmd)
	cmd.RunE = c.inWorkspace(func(_ context.Context, p *app.Project, args []string) error {
		w, err := p.LoadWorkflow(args[0])
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(c, w.Spec)
		}
		fmt.Fprintln(c.out, strings.TrimSpace(w.Text))
		return nil
	})
	return cmd
}

func (c *cli) workflowValidate() *cobra.Command {
	cmd := &cobra.Command{
		Use: "validate NAME|FILE...", Short: "Check workflows, and run nothing", Args: cobra.MinimumNArgs(1),
		RunE: c.inProject(func(ctx context.Context, p *app.Project, args []string) (problems error) {
			a, err := p.Start(app.Start{})
			if err != nil {
				return err
			}
			for _, name := range args {
				w, err := p.LoadWorkflow(name)
				if err == nil {
					err = a.CheckWorkflow(ctx, w)
				}
				problems = errors.Join(problems, err)
				if err == nil {
					fmt.Fprintf(c.out, "%s is valid\n", name)
				}
			}
			return errors.Join(problems, a.Close())
		}),
	}
	c.modelFlags(cmd)
	c.trustFlag(cmd)
	return cmd
}

func (c *cli) workflowStatus() *cobra.Command {
	cmd := &cobra.Command{Use: "status [RUN]", Short: "List this project's runs, or show the steps of one", Args: cobra.MaximumNArgs(1)}
	asJSON := jsonFlag(cmd)
	limit := cmd.Flags().Int("limit", 20, "list at most this many; 0 lists all")
	cmd.RunE = c.inWorkspace(func(_ context.Context, p *app.Project, args []string) error {
		if len(args) == 1 {
			return c.showRun(p, args[0], *asJSON)
		}
		states, err := workflow.States(p.WorkflowRuns(), *limit)
		for _, state := range states {
			state.Phases = nil
		}
		return errors.Join(err, printList(c, *asJSON, states, "No workflow has run here yet.", func(s *workflow.State) []string {
			return []string{s.Run, s.Name, string(s.Status), s.Usage.Dollars(), printable.Excerpt(s.Reason, 80)}
		}))
	})
	return cmd
}

func (c *cli) showRun(p *app.Project, name string, asJSON bool) error {
	state, err := p.WorkflowState(name)
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(c, state)
	}
	fmt.Fprintf(c.out, "run %s of %s: %s, %s\n", state.Run, state.Name, state.Status, state.Usage)
	if state.Reason != "" {
		fmt.Fprintln(c.out, state.Reason)
	}
	for _, phase := range state.Phases {
		fmt.Fprintln(c.out, phaseLine(phase))
		for _, step := range phase.Steps {
			fmt.Fprintln(c.out, stepLine(step))
		}
	}
	if state.FullOutputPath != "" {
		fmt.Fprintln(c.out, "all results:", state.FullOutputPath)
	}
	return nil
}
