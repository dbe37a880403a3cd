package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"belay/internal/app"
	"belay/internal/printable"
)

func (c *cli) toolsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "tools", Short: "List the tools that a model can call; * marks those in every request"}
	asJSON := jsonFlag(cmd)
	budget := cmd.Flags().Bool("budget", false, "show what the schemas cost")
	cmd.Flags().StringVar(&c.options.Flags.Mode, "mode", "", "list only what this mode allows")
	cmd.Flags().StringSliceVar((*[]string)(&c.options.Flags.Tools), "tools", nil, "the `names` of the tools to advertise, or all")
	cmd.RunE = c.withAgent(func(ctx context.Context, a *app.Agent) error {
		if err := a.Tools.Await(ctx, ""); err != nil {
			c.warn(err.Error())
		}
		tools, err := a.ListTools()
		if err != nil {
			return err
		}
		if *budget {
			return c.printToolBudget(*asJSON, tools)
		}
		return printList(c, *asJSON, tools, "No tools.", func(t app.ToolInfo) []string {
			if t.Advertised {
				t.Name += " *"
			}
			return []string{t.Name, t.Needs.String(), printable.Excerpt(t.Description, 80)}
		})
	})
	return cmd
}

type toolBudget struct {
	Set   string `json:"set"`
	Tools int    `json:"tools"`
	Bytes int    `json:"bytes"`
}

func (c *cli) printToolBudget(asJSON bool, tools []app.ToolInfo) error {
	budgets := []toolBudget{{Set: "in every request"}, {Set: "loaded on demand"}}
	for _, t := range tools {
		budget := &budgets[1]
		if t.Advertised {
			budget = &budgets[0]
		}
		budget.Tools++
		budget.Bytes += t.Bytes
	}
	return printList(c, asJSON, budgets, "", func(b toolBudget) []string {
		return []string{b.Set, fmt.Sprintf("%d tools", b.Tools), fmt.Sprintf("%d bytes", b.Bytes)}
	})
}
