package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"belay/internal/app"
)

func (c *cli) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "doctor", Short: "Check the model, the sandbox, the settings and what is stored"}
	asJSON := jsonFlag(cmd)
	c.modelFlags(cmd)
	cmd.RunE = c.withAgent(func(ctx context.Context, a *app.Agent) error {
		findings := append(a.Doctor(ctx), c.checkServer(ctx))
		err := printList(c, *asJSON, findings, "", func(f app.Finding) []string { return []string{string(f.Health), f.Name, f.Detail} })
		if err == nil && slices.ContainsFunc(findings, func(f app.Finding) bool { return f.Health == app.Broken }) {
			return exit{status: exitFailed}
		}
		return err
	})
	return cmd
}
