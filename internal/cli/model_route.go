package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/app"
	"belay/internal/config"
	"belay/internal/route"
	"belay/internal/tool"
	"belay/internal/workflow/taskplan"
)

func (c *cli) strategyFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&c.options.Flags.Routing.Strategy, "strategy", "", strings.Join(route.Strategies(), ", "))
}

func (c *cli) modelRoute() *cobra.Command {
	cmd, asJSON := c.tableCommand("route TASK", "Say which model would get a task, and why")
	cmd.Args = cobra.MinimumNArgs(1)
	verbose := cmd.Flags().BoolP("verbose", "v", false, "also show the rules that match, and what each model would cost")
	c.strategyFlag(cmd)
	cmd.RunE = c.inProject(func(ctx context.Context, p *app.Project, args []string) error {
		d, err := p.Router.Table(nil).Route(ctx, strings.Join(args, " "), "")
		c.printNotices(p)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(c, d)
		}
		c.showDecision(d)
		if !*verbose {
			return nil
		}
		fmt.Fprintln(c.out, "\nrules:")
		err = printList(c, false, d.Rules, "", ruleRow)
		fmt.Fprintln(c.out, "\nestimated cost:")
		return errors.Join(err, printList(c, false, d.Candidates, "", func(candidate route.Candidate) []string {
			return []string{"  " + candidate.Model, dollars(candidate.Cost), "up to " + string(candidate.Handles), candidate.Record.String()}
		}))
	})
	return cmd
}

func (c *cli) showDecision(d route.Decision) {
	why := "no keyword"
	if len(d.Keywords) > 0 {
		why = strings.Join(d.Keywords, ", ")
	}
	fmt.Fprintf(c.out, "complexity: %s (%s)\ntype:       %s\nrole:       %s\n", d.Complexity, why, d.Type, d.Role)
	fmt.Fprintf(c.out, "model:      %s (%s: %s)\nfallback:   %s\n", d.Chosen.Model, d.Strategy, d.Reason, entryRow(d.Next)[1])
}

func ruleRow(rule config.RoutingRule) []string {
	var conditions []string
	for _, condition := range [][2]string{{"complexity", rule.Complexity}, {"type", rule.Type}, {"keywords", strings.Join(rule.Keywords, ", ")}} {
		if condition[1] != "" {
			conditions = append(conditions, condition[0]+" "+condition[1])
		}
	}
	return []string{fmt.Sprintf("  %d", rule.Priority), rule.Role, strings.Join(conditions, " and ")}
}

func dollars(cost *float64) string {
	if cost == nil {
		return "price unknown"
	}
	return fmt.Sprintf("$%.2f", *cost)
}

func (c *cli) modelCompare() *cobra.Command {
	cmd, asJSON := c.tableCommand("compare [TASK...]", "Compare the strategies, on sample tasks or on yours")
	cmd.Args = cobra.ArbitraryArgs
	cmd.RunE = c.inProject(func(ctx context.Context, p *app.Project, tasks []string) error {
		comparisons, err := p.Router.Table(nil).Compare(ctx, tasks)
		c.printNotices(p)
		if err != nil {
			return err
		}
		return printList(c, *asJSON, comparisons, "", func(s route.Comparison) []string {
			saving := ""
			if s.Saving != nil {
				saving = fmt.Sprintf("saves %.0f%%", *s.Saving)
			}
			return []string{s.Strategy, dollars(s.Cost), saving, s.Record.String(), strings.Join(s.Models, ", ")}
		})
	})
	return cmd
}

type planFlags struct {
	verbose, execute, json bool
	check                  string
}

func (c *cli) modelPlan() *cobra.Command {
	var flags planFlags
	cmd := &cobra.Command{
		Use: "plan TASK", Short: "Have the planner split a task, route each part, and with -e carry it out", Args: cobra.MinimumNArgs(1),
		Example: `  belay model plan "add a CSV export" -v
  belay model plan "add a CSV export" -e --allow-write --allow-shell --check "go test ./..."`,
	}
	c.agentFlags(cmd)
	c.strategyFlag(cmd)
	cmd.Flags().BoolVarP(&flags.verbose, "verbose", "v", false, "show each subtask in full")
	cmd.Flags().BoolVarP(&flags.execute, "execute", "e", false, "carry the plan out")
	cmd.Flags().StringVar(&flags.check, "check", "", "with -e, a `command` that the work must pass")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print the plan as JSON, or with -e one event a line")
	cmd.Flags().IntVar(&c.options.Flags.Workflow.Concurrency, "concurrency", 0, "the most subtasks that work at once (default 5)")
	cmd.RunE = c.inProject(func(ctx context.Context, p *app.Project, args []string) error {
		task, err := c.prompt(ctx, args)
		if err != nil {
			return err
		}
		a, err := p.Start(app.Start{Receive: c.reporter(false)})
		if err != nil {
			return err
		}
		return errors.Join(c.planTask(ctx, a, task, flags), a.Close())
	})
	return cmd
}

func (c *cli) planTask(ctx context.Context, a *app.Agent, task string, flags planFlags) error {
	if flags.check != "" && !flags.execute {
		return app.Usagef("--check needs -e")
	}
	if flags.execute && !a.Gate.Access().Has(tool.Write) {
		return app.Usagef("-e changes files; add --allow-write, and --allow-shell for commands and --check")
	}
	plan, err := a.PlanTask(ctx, task)
	switch stopped, is := errors.AsType[app.PlannerError](err); {
	case is:
		err = endError(stopped.TurnEnded)
	case err != nil:
	case !flags.json:
		fmt.Fprintf(c.err, "planning: %s\n", a.Spent())
		c.showPlan(plan, flags.verbose)
	case !flags.execute:
		err = printJSON(c, plan)
	}
	if err != nil || !flags.execute {
		return err
	}
	result, err := a.RunPlan(ctx, plan, flags.check, c.workflowReporter(flags.json))
	if result.Run == "" {
		return err
	}
	if !flags.json {
		fmt.Fprintln(c.out)
		c.concludeWorkflow(result, result.Answer())
	}
	return errors.Join(err, workflowError(result))
}

func (c *cli) showPlan(plan taskplan.Plan, verbose bool) {
	fmt.Fprintf(c.out, "complexity %s, type %s, strategy %s\n", plan.Route.Complexity, plan.Route.Type, plan.Route.Strategy)
	for _, step := range plan.Steps {
		fmt.Fprintf(c.out, "%s: %s [%s, %s, %s]\n", step.ID, step.Title, step.Complexity, step.Model, dollars(step.Cost))
		detail := func(label string, values ...string) {
			if len(values) > 0 {
				fmt.Fprintf(c.out, "    %s: %s\n", label, strings.Join(values, ", "))
			}
		}
		detail("after", step.DependsOn...)
		if verbose {
			detail("prompt", step.Prompt)
			detail("may change", step.Paths...)
			detail("inputs", step.Inputs...)
			detail("outputs", step.Outputs...)
			detail("constraints", step.Constraints...)
		}
	}
}
