package cli

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"belay/internal/acp"
)

func (c *cli) acpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "acp", Short: "Work for an editor, over the Agent Client Protocol",
		Long: `Speak the Agent Client Protocol on standard input and output, until the input
ends. An editor starts this command, and names the folder of each session. The
flags hold for every session.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// An editor that dies must not kill belay at its next write, before the commands are ended.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			return acp.Serve(cmd.Context(), c.host, c.options, c.in, c.rawOut)
		},
	}
	c.agentFlags(cmd)
	return cmd
}
