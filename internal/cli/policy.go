package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/app"
	"belay/internal/policy"
	"belay/internal/tui"
)

// A policyCLI is one invocation of belay policy.
type policyCLI struct {
	*cli
	asJSON bool
	scope  policy.Scope
}

func (c *cli) policyCommand() *cobra.Command {
	p := &policyCLI{cli: c}
	cmd := p.command("policy", "Hold agents to rules: install, tune, check and audit policies", cobra.NoArgs, p.status)
	cmd.PersistentFlags().BoolVar(&p.asJSON, "json", false, "print JSON")
	cmd.PersistentFlags().StringVar((*string)(&p.scope), "scope", "", "project, where new policies go unless you say so, or personal")
	cmd.AddCommand(p.listCommand(), p.command("status", "Count the policies, and say which are checked when", cobra.NoArgs, p.status),
		p.showCommand(), p.installCommand(), p.addCommand(), p.addToolCommand(), p.removeCommand(),
		p.switchCommand("enable", "Switch policies on", "yes"), p.switchCommand("disable", "Switch policies off", "no"), p.toggleCommand(),
		labelCommand(p, "level", policy.LevelLabel, policy.Levels()), labelCommand(p, "stage", policy.StageLabel, policy.Stages()),
		p.checkCommand(), p.testCommand(), p.auditCommand(), p.relevantCommand(), p.convertCommand(), p.factsCommand(), p.hookCommand())
	return cmd
}

// policySlash also runs during a turn, since a change applies at the next call.
func (ui *interactive) policySlash() tui.Command {
	command := ui.offer("policy", "Show, install or switch the policies, or read their audit trail")
	command.Anytime = true
	return command
}

func (c *policyCLI) command(use, short string, args cobra.PositionalArgs, handle handler) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: args, RunE: c.inWorkspace(func(ctx context.Context, p *app.Project, args []string) error {
		if c.scope = policy.Scope(strings.ToLower(string(c.scope))); !slices.Contains([]policy.Scope{"", policy.Personal, policy.Project}, c.scope) {
			return app.Usagef("--scope is project or personal")
		}
		return handle(ctx, p, args)
	})}
}

// required says which of the flags, given as names and values in turn, is missing.
func required(namesAndValues ...string) error {
	for pair := range slices.Chunk(namesAndValues, 2) {
		if pair[1] == "" {
			return app.Usagef("--%s is required", pair[0])
		}
	}
	return nil
}

func (c *policyCLI) installed(p *app.Project) ([]*policy.Policy, error) {
	all, err := p.Policies.All()
	return slices.DeleteFunc(slices.Clone(all), func(p *policy.Policy) bool { return c.scope != "" && p.Scope != c.scope }), err
}

func (c *policyCLI) print(policies ...*policy.Policy) error {
	return printList(c.cli, c.asJSON, policies, "There are no such policies; 'belay policy list --all' shows those that can be installed.", func(p *policy.Policy) []string {
		state := "off"
		if p.Enabled {
			state = "on"
		}
		return []string{p.Slug, state, string(p.Level), string(p.Stage), p.Category, string(p.Scope), "v" + p.Version, cmp.Or(strings.Join(p.Means(), ", "), "no check")}
	})
}

// changeEach changes the policy of each name, and prints those that it did.
func (c *policyCLI) changeEach(names []string, change func(name string) (*policy.Policy, error)) error {
	var changed []*policy.Policy
	for _, name := range names {
		p, err := change(name)
		if err != nil && changed == nil {
			return err
		} else if err != nil {
			return errors.Join(c.print(changed...), err)
		}
		changed = append(changed, p)
	}
	return c.print(changed...)
}

func (c *policyCLI) setLabel(p *app.Project, names []string, key string, value func(*policy.Policy) string) error {
	return c.changeEach(names, func(name string) (*policy.Policy, error) {
		found, err := p.Policies.Find(name, c.scope)
		if err != nil {
			return nil, err
		}
		return p.Policies.Label(found, key, value(found))
	})
}

func (c *policyCLI) listCommand() *cobra.Command {
	var all bool
	cmd := c.command("list", "List the installed policies", cobra.NoArgs, func(_ context.Context, p *app.Project, _ []string) error {
		policies, problem := c.installed(p)
		if all {
			policies = append(policies, slices.DeleteFunc(policy.Builtins(), func(builtin *policy.Policy) bool {
				return slices.ContainsFunc(policies, func(p *policy.Policy) bool { return p.Slug == builtin.Slug })
			})...)
		}
		return errors.Join(c.print(policies...), problem)
	})
	cmd.Flags().BoolVarP(&all, "all", "a", false, "also the built-in ones that are not installed")
	return cmd
}

func (c *policyCLI) status(_ context.Context, p *app.Project, _ []string) error {
	policies, problem := c.installed(p)
	status := struct {
		Enabled  int                       `json:"enabled"`
		Disabled int                       `json:"disabled"`
		Stages   map[policy.Stage][]string `json:"stages"`
	}{Stages: map[policy.Stage][]string{}}
	for _, each := range policies {
		if each.Enabled {
			status.Enabled++
			status.Stages[each.Stage] = append(status.Stages[each.Stage], each.Slug)
		} else {
			status.Disabled++
		}
	}
	if c.asJSON {
		return errors.Join(printJSON(c.cli, status), problem)
	}
	fmt.Fprintf(c.out, "Policies: %d on, %d off.\n", status.Enabled, status.Disabled)
	stages := slices.DeleteFunc(policy.Stages(), func(stage policy.Stage) bool { return status.Stages[stage] == nil })
	return errors.Join(problem, printList(c.cli, false, stages, "'belay policy list --all' shows those that can be installed.", func(stage policy.Stage) []string {
		return []string{string(stage), strings.Join(status.Stages[stage], ", ")}
	}))
}

func (c *policyCLI) showCommand() *cobra.Command {
	return c.command("show NAME|FILE", "Print a policy, installed or built in", cobra.ExactArgs(1), func(_ context.Context, p *app.Project, args []string) error {
		found, err := p.Policies.Resolve(args[0], c.host.Abs(args[0]), c.scope)
		if err != nil {
			return err
		} else if c.asJSON {
			return printJSON(c.cli, found)
		}
		_, err = fmt.Fprint(c.out, found.Text)
		return err
	})
}

func (c *policyCLI) installCommand() *cobra.Command {
	var all bool
	cmd := c.command("install NAME...", "Copy built-in policies into the project, and switch them on", cobra.ArbitraryArgs, func(_ context.Context, p *app.Project, names []string) error {
		if all == (len(names) > 0) {
			return app.Usagef("name the policies, or give --all (see 'belay policy list --all')")
		} else if all {
			for _, builtin := range policy.Builtins() {
				names = append(names, builtin.Slug)
			}
		}
		return c.changeEach(names, func(name string) (*policy.Policy, error) {
			return p.Policies.Install(name, cmp.Or(c.scope, policy.Project))
		})
	})
	cmd.Flags().BoolVarP(&all, "all", "a", false, "install every one")
	return cmd
}

// hintAtTrust follows a change that may have put a program into the project.
func (c *policyCLI) hintAtTrust(p *policy.Policy, err error) error {
	if err != nil {
		return err
	}
	if p.Program != "" && p.Scope == policy.Project {
		fmt.Fprintln(c.err, "A project's enforcer runs only once you have approved it with 'belay trust'.")
	}
	return c.print(p)
}

func (c *policyCLI) addCommand() *cobra.Command {
	var file, category, level, stage, tags string
	cmd := c.command("add --file FILE", "Copy in a policy of your own, with the enforcer that lies beside it", cobra.NoArgs, func(_ context.Context, p *app.Project, _ []string) error {
		if err := required("file", file); err != nil {
			return err
		}
		labels := map[string]string{policy.CategoryLabel: category, policy.LevelLabel: strings.ToUpper(level), policy.StageLabel: stage, policy.TagsLabel: tags}
		maps.DeleteFunc(labels, func(_, value string) bool { return value == "" })
		return c.hintAtTrust(p.Policies.Add(c.host.Abs(file), cmp.Or(c.scope, policy.Project), labels))
	})
	cmd.Flags().StringVarP(&file, "file", "f", "", "the Markdown `file`")
	cmd.Flags().StringVarP(&category, "category", "c", "", "its category, in place of the file's")
	cmd.Flags().StringVarP(&level, "level", "l", "", "REQUIRED, RECOMMENDED or OPTIONAL")
	cmd.Flags().StringVarP(&stage, "stage", "s", "", "pre-exec, post-exec, review or always")
	cmd.Flags().StringVarP(&tags, "tags", "t", "", "its tags, with commas between")
	return cmd
}

func (c *policyCLI) addToolCommand() *cobra.Command {
	var name, tool, code string
	cmd := c.command("add-tool --policy NAME --code FILE", "Make a program the policy's enforcer", cobra.NoArgs, func(_ context.Context, p *app.Project, _ []string) error {
		found, err := p.Policies.Find(name, c.scope)
		if err := cmp.Or(required("policy", name, "code", code), err); err != nil {
			return err
		}
		return c.hintAtTrust(p.Policies.Attach(found, cmp.Or(tool, found.Slug), c.host.Abs(code)))
	})
	cmd.Flags().StringVarP(&name, "policy", "p", "", "the policy's `name`")
	cmd.Flags().StringVarP(&tool, "tool", "t", "", "the `name` of the copy (default: the policy's)")
	cmd.Flags().StringVarP(&code, "code", "c", "", "the program's `file`")
	return cmd
}

func (c *policyCLI) removeCommand() *cobra.Command {
	return c.command("remove NAME", "Take a policy away, and keep its file under a hidden name", cobra.ExactArgs(1), func(_ context.Context, p *app.Project, args []string) error {
		found, err := p.Policies.Find(args[0], c.scope)
		if err != nil {
			return err
		}
		kept, err := p.Policies.Remove(found)
		if err == nil {
			fmt.Fprintln(c.err, "Its file is now", kept)
		}
		return err
	})
}

func (c *policyCLI) switchCommand(name, short, value string) *cobra.Command {
	return c.command(name+" NAME...", short, cobra.MinimumNArgs(1), func(_ context.Context, p *app.Project, names []string) error {
		return c.setLabel(p, names, policy.EnabledLabel, func(*policy.Policy) string { return value })
	})
}

func (c *policyCLI) toggleCommand() *cobra.Command {
	var on, off bool
	cmd := c.command("toggle NAME", "Switch a policy on if it is off, and off if it is on", cobra.ExactArgs(1), func(_ context.Context, p *app.Project, names []string) error {
		if on && off {
			return app.Usagef("give --on or --off, not both")
		}
		return c.setLabel(p, names, policy.EnabledLabel, func(found *policy.Policy) string {
			if on || !off && !found.Enabled {
				return "yes"
			}
			return "no"
		})
	})
	cmd.Flags().BoolVar(&on, "on", false, "switch it on in any case")
	cmd.Flags().BoolVar(&off, "off", false, "switch it off in any case")
	return cmd
}

// labelCommand returns the command that sets a level or a stage, from a flag of its own name or a second argument.
func labelCommand[T policy.Level | policy.Stage](c *policyCLI, name, key string, choices []T) *cobra.Command {
	var flag string
	cmd := c.command(fmt.Sprintf("%s NAME --%[1]s %s", name, strings.ToUpper(name)), "Set a policy's "+name, cobra.RangeArgs(1, 2), func(_ context.Context, p *app.Project, args []string) error {
		choice, err := policy.Pick(cmp.Or(flag, strings.Join(args[1:], "")), choices)
		if err != nil {
			return app.Usagef("--%s: %w", name, err)
		}
		return c.setLabel(p, args[:1], key, func(*policy.Policy) string { return string(choice) })
	})
	cmd.Flags().StringVarP(&flag, name, name[:1], "", fmt.Sprint("one of ", choices))
	return cmd
}
