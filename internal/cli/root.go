package cli

import (
	"runtime/debug"

	"github.com/spf13/cobra"

	"belay/internal/app"
)

// version is set by the linker in a release.
var version string

// Version returns the release, or else what the Go toolchain recorded.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

func (c *cli) root() *cobra.Command {
	root := &cobra.Command{
		Use:     "belay [PROMPT]",
		Short:   "A coding agent that is safe to leave alone",
		Version: c.host.Version, SilenceUsage: true, SilenceErrors: true,
	}
	root.SetOut(c.out)
	root.SetErr(c.err)
	flags := root.PersistentFlags()
	flags.StringVar(&c.options.Workspace, "workspace", "", "the project's root `folder`, in place of the git top level")
	flags.StringVar(&c.options.Profile, "profile", "", "a named set of settings: readonly, workspace, full, or your own")
	root.AddCommand(
		c.runCommand(),
		c.askCommand(),
		c.withServerLogin(c.loginCommand()),
		c.logoutCommand(),
		c.whoamiCommand(),
		c.demoCommand(),
		c.undoCommand(),
		c.sessionsCommand(),
		c.toolsCommand(),
		c.workflowCommand(),
		c.deliverCommand(),
		c.skillsCommand(),
		c.memoryCommand(),
		c.mcpCommand(),
		c.acpCommand(),
		c.trailCommand(),
		c.taskCommand("task"),
		c.tasksCommand(),
		c.dashboardCommand(),
		c.serveCommand(),
		c.workerCommand(),
		c.modelCommand(),
		c.configCommand(),
		c.trustCommand(),
		c.worktreeCommand(),
		c.boardCommand(),
		c.policyCommand(),
		c.schemaDiffCommand(),
		c.doctorCommand(),
		c.updateCommand(),
	)
	c.makeInteractive(root)
	explainMistakes(root)
	return root
}

// explainMistakes makes wrong flags, arguments and subcommands end with status
// 2 and a pointer to the help.
func explainMistakes(cmd *cobra.Command) {
	explain := func(cmd *cobra.Command, err error) error {
		if err == nil {
			return nil
		}
		return app.Usagef("%w (see '%s --help')", err, cmd.CommandPath())
	}
	cmd.SetFlagErrorFunc(explain)
	check := cmd.Args
	if check == nil {
		check = cobra.NoArgs
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error { return explain(cmd, check(cmd, args)) }
	if !cmd.Runnable() {
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	for _, sub := range cmd.Commands() {
		explainMistakes(sub)
	}
}
