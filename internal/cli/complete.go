package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/app"
	"belay/internal/config"
)

// completeValues adds values to the commands and flags that a shell completes.
// It is called only when one asks, so it costs other starts nothing.
func (c *cli) completeValues(root *cobra.Command) {
	settings := config.Choices()
	completeFlags(root, map[string][]string{
		"mode": settings["mode"], "effort": settings["effort"], "sandbox": settings["sandbox.backend"], "strategy": settings["routing.strategy"],
	})
	complete := func(parent string, names []string, with cobra.CompletionFunc) {
		for _, name := range names {
			cmd, _, _ := root.Find([]string{parent, name})
			cmd.ValidArgsFunction = with
		}
	}
	complete("config", []string{"get", "set", "unset"}, func(cmd *cobra.Command, args []string, _ string) (words []string, _ cobra.ShellCompDirective) {
		if len(args) == 0 {
			words = slices.Sorted(maps.Keys(settings))
		} else if len(args) == 1 && cmd.Name() == "set" {
			words = settings[args[0]]
		}
		return words, cobra.ShellCompDirectiveNoFileComp
	})
	complete("workflow", []string{"run", "show", "validate"}, c.completeWorkflow)
}

func completeFlags(cmd *cobra.Command, choices map[string][]string) {
	for flag, words := range choices {
		_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)) // not every command has it
	}
	for _, sub := range cmd.Commands() {
		completeFlags(sub, choices)
	}
}

// completeWorkflow leaves the shell to offer files where no name fits.
func (c *cli) completeWorkflow(_ *cobra.Command, args []string, typed string) (names []string, _ cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	p, err := app.Open(c.host, c.options)
	if err != nil {
		return nil, cobra.ShellCompDirectiveDefault
	}
	defer p.Close()
	for _, entry := range p.Workflows() {
		if strings.HasPrefix(entry.Name(), typed) {
			names = append(names, entry.Name())
		}
	}
	return names, cobra.ShellCompDirectiveDefault
}
