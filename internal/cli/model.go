package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/app"
	"belay/internal/model"
	"belay/internal/printable"
	"belay/internal/route"
)

func (c *cli) modelCommand() *cobra.Command {
	cmd := c.modelStatus()
	cmd.Use, cmd.Short = "model", "See and set which model gets which work"
	cmd.AddCommand(c.modelStatus(), c.modelRoute(), c.modelPlan(), c.modelCompare(), c.modelPresets(), c.modelSelect(), c.modelExport(), c.modelHealth())
	return cmd
}

// tableCommand returns a command on the table of tiers and roles, and its --json.
func (c *cli) tableCommand(use, short string) (*cobra.Command, *bool) {
	cmd := &cobra.Command{Use: use, Short: short}
	c.modelFlags(cmd)
	c.trustFlag(cmd)
	return cmd, jsonFlag(cmd)
}

func (c *cli) modelStatus() *cobra.Command {
	cmd, asJSON := c.tableCommand("status", "Show the strategy, the roles, the tiers and what has been learned")
	cmd.RunE = c.inProject(func(ctx context.Context, p *app.Project, _ []string) error {
		table := p.Router.Table(nil)
		session, unset := table.Describe(ctx, "session")
		entries, invalid := table.Entries(ctx)
		records, unread := p.Router.Records()
		if err := cmp.Or(invalid, unset, unread); err != nil {
			return err
		}
		status := struct {
			Strategy string        `json:"strategy"`
			Entries  []route.Entry `json:"entries"`
			Records  route.Records `json:"records"`
		}{p.Settings.Routing.Strategy, append([]route.Entry{session}, entries...), append(route.Records{}, records...)}
		c.printNotices(p)
		if *asJSON {
			return printJSON(c, status)
		}
		fmt.Fprintf(c.out, "strategy: %s\n\n", status.Strategy)
		if err := printList(c, false, status.Entries, "", entryRow); err != nil {
			return err
		}
		fmt.Fprintln(c.out)
		return printList(c, false, records, "No verified outcomes yet.", func(r route.Record) []string {
			return []string{r.Model, string(r.Complexity), r.String()}
		})
	})
	return cmd
}

func entryRow(e route.Entry) []string {
	if e.Problem != "" {
		return []string{e.Name, e.Problem}
	}
	if e.ThinkingLevel != "" {
		e.Model += " (thinking " + e.ThinkingLevel + ")"
	}
	return []string{e.Name, e.Model, "up to " + string(e.Handles), describeModel(model.Info{Window: e.Window, Price: e.Price})}
}

func (c *cli) modelPresets() *cobra.Command {
	cmd := &cobra.Command{Use: "presets", Short: "List the models that fill each provider's tiers"}
	asJSON := jsonFlag(cmd)
	cmd.RunE = c.inProject(func(_ context.Context, p *app.Project, _ []string) error {
		return printList(c, *asJSON, p.Router.Presets(), "", entryRow)
	})
	return cmd
}

func (c *cli) modelHealth() *cobra.Command {
	cmd, asJSON := c.tableCommand("health", "Check that every role and tier leads to a model that exists")
	cmd.RunE = c.inProject(func(ctx context.Context, p *app.Project, _ []string) error {
		checkups, err := p.Router.Table(nil).Health(ctx)
		c.printNotices(p)
		if err != nil {
			return err
		}
		err = printList(c, *asJSON, checkups, "", func(found route.Checkup) []string {
			switch {
			case found.Problem != "":
				return []string{"broken", found.Name, found.Model, printable.OneLine(found.Problem)}
			case found.Unchecked != "":
				return []string{"unsure", found.Name, found.Model, found.Unchecked}
			}
			return []string{"ok", found.Name, found.Model, ""}
		})
		if err == nil && slices.ContainsFunc(checkups, func(found route.Checkup) bool { return found.Problem != "" }) {
			return exit{exitFailed, "not every model can be used"}
		}
		return err
	})
	return cmd
}

func (c *cli) modelExport() *cobra.Command {
	cmd := &cobra.Command{Use: "export", Short: "Print the routing settings, with the built-in tiers, keywords and rules"}
	format := cmd.Flags().StringP("format", "f", "json", "json or yaml")
	c.trustFlag(cmd)
	cmd.RunE = c.inProject(func(_ context.Context, p *app.Project, _ []string) error {
		c.printNotices(p)
		switch strings.ToLower(*format) {
		case "json":
			return printJSON(c, p.Router.Export())
		case "yaml", "yml":
			return printYAML(c, p.Router.Export())
		}
		return app.Usagef("there is no format %.40q; use json or yaml", *format)
	})
	return cmd
}
