package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/app"
	"belay/internal/config"
	"belay/internal/route"
)

func (c *cli) modelSelect() *cobra.Command {
	cmd := &cobra.Command{
		Use: "select", Short: "Assign a model to each role, by answering or by flags",
		Example: `  belay model select --save
  belay model select --planner anthropic/claude-opus-5 --executor ollama/qwen3-coder --save`,
	}
	save, inProject := cmd.Flags().Bool("save", false, "keep the choice in the settings"), projectFlag(cmd)
	roles, routing := &c.options.Flags.Routing.Roles, &c.options.Flags.Routing
	answers := map[string]*string{route.Planner: &roles.Planner, route.Executor: &roles.Executor, route.Reviewer: &roles.Reviewer, route.Fallback: &roles.Fallback}
	for role, answer := range answers {
		cmd.Flags().StringVar(answer, role, "", "the "+role+"'s `model` or tier")
	}
	c.strategyFlag(cmd)
	c.trustFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *roles == (config.Roles{}) && routing.Strategy == "" {
			ask := func(ctx context.Context, p *app.Project, _ []string) error { return c.askRoles(ctx, p, answers) }
			if err := c.inProject(ask)(cmd, args); err != nil {
				return err
			}
		}
		// Opened with the answers as its flags, the project checks them as it would saved ones.
		return c.inProject(func(ctx context.Context, p *app.Project, _ []string) error {
			if err := c.showRoles(ctx, p); err != nil {
				return err
			}
			if !*save {
				fmt.Fprintln(c.err, "Not saved; --save keeps it.")
				return nil
			}
			return c.saveRoles(p.SettingsEditor(*inProject), answers)
		})(cmd, args)
	}
	return cmd
}

// askRoles reads a line for each role, and one for the strategy. An empty line changes nothing.
func (c *cli) askRoles(ctx context.Context, p *app.Project, answers map[string]*string) error {
	table := p.Router.Table(nil)
	offered, err := table.Offered(ctx)
	if err != nil {
		return err
	}
	var names []string
	for i, entry := range offered {
		names = append(names, entry.Model)
		fmt.Fprintf(c.err, "%3d  %s  %s\n", i+1, entry.Model, entryRow(entry)[3])
	}
	fmt.Fprintln(c.err, "Give a number, a tier or PROVIDER/MODEL; Enter keeps what is shown.")
	for _, role := range route.Roles() {
		current, _ := table.Describe(ctx, role)
		if *answers[role], err = c.askChoice(ctx, fmt.Sprintf("%s [%s]: ", role, current.Model), names); err != nil {
			return err
		}
	}
	prompt := fmt.Sprintf("strategy (%s) [%s]: ", strings.Join(route.Strategies(), ", "), p.Settings.Routing.Strategy)
	c.options.Flags.Routing.Strategy, err = c.askChoice(ctx, prompt, route.Strategies())
	return err
}

func (c *cli) showRoles(ctx context.Context, p *app.Project) error {
	var entries []route.Entry
	for _, role := range route.Roles() {
		entry, err := p.Router.Table(nil).Describe(ctx, role)
		if err != nil {
			return fmt.Errorf("%s: %w", role, err)
		}
		entries = append(entries, entry)
	}
	fmt.Fprintf(c.out, "strategy: %s\n", p.Settings.Routing.Strategy)
	return printList(c, false, entries, "", entryRow)
}

func (c *cli) saveRoles(editor config.Editor, answers map[string]*string) (err error) {
	set := func(key, value string) {
		if value != "" && err == nil {
			err = editor.Set("routing."+key, value)
		}
	}
	for _, role := range route.Roles() {
		set("roles."+role, *answers[role])
	}
	set("strategy", c.options.Flags.Routing.Strategy)
	if err == nil {
		fmt.Fprintf(c.err, "Saved in %s\n", editor.File)
	}
	return err
}
