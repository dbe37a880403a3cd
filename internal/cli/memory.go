package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/app"
	"belay/internal/memory"
	"belay/internal/printable"
)

func (c *cli) memoryCommand() *cobra.Command {
	cmd := c.memoryListCommand()
	cmd.Use, cmd.Short = "memory", "List, search, add and review what belay remembers"
	cmd.AddCommand(
		c.memoryListCommand(), c.memoryShowCommand(), c.memorySearchCommand(), c.memoryAddCommand(),
		c.memoryRemoveCommand(), c.memoryReviewCommand(), c.memoryExportCommand(), c.memoryImportCommand(),
	)
	return cmd
}

// withMemory opens the memories around a handler. Only those on a server need an agent.
func (c *cli) withMemory(handle func(ctx context.Context, s memory.Store, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		onAgent := c.withAgent(func(ctx context.Context, a *app.Agent) error { return handle(ctx, a.Memory, args) })
		open := c.inProject(func(ctx context.Context, p *app.Project, _ []string) error {
			if p.Settings.Memory.Server != "" {
				return onAgent(cmd, args)
			}
			p.MaskSecrets()
			library := p.OpenMemory(c.warn)
			return errors.Join(handle(ctx, library, args), library.Close())
		})
		if c.agent != nil {
			return onAgent(cmd, args)
		}
		return open(cmd, args)
	}
}

// A scopeValue is a flag that takes a scope.
type scopeValue memory.Scope

func (s *scopeValue) String() string { return string(*s) }
func (*scopeValue) Type() string     { return "scope" }

func (s *scopeValue) Set(name string) error {
	scope, err := memory.ParseScope(name)
	*s = scopeValue(scope)
	return err
}

func scopeFlag(cmd *cobra.Command, scope *memory.Scope, usage string) {
	cmd.Flags().Var((*scopeValue)(scope), "scope", usage)
}

func memoryRow(m memory.Memory) []string {
	return []string{m.Name, string(m.Scope), string(m.Type), printable.Excerpt(m.Description, 100)}
}

func (c *cli) memoryListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the memories, the newest first"}
	var filter memory.Filter
	asJSON := jsonFlag(cmd)
	scopeFlag(cmd, &filter.Scope, "only personal, project or private ones")
	cmd.Flags().StringVar((*string)(&filter.Type), "type", "", "only those of this `type`")
	cmd.Flags().StringVar(&filter.File, "file", "", "only those that name this `path`, or part of one")
	cmd.RunE = c.withMemory(func(ctx context.Context, s memory.Store, _ []string) error {
		found, err := s.List(ctx, filter)
		if err != nil {
			return err
		}
		return printList(c, *asJSON, found, "There are no such memories; 'belay memory add' makes one.", memoryRow)
	})
	return cmd
}

func (c *cli) memoryShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show [SCOPE/]NAME", Short: "Print a memory", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = c.withMemory(func(ctx context.Context, s memory.Store, args []string) error {
		m, err := memory.Get(ctx, s, args[0])
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(c, m)
		}
		fmt.Fprintln(c.err, m.Path)
		_, err = fmt.Fprintln(c.out, m)
		return err
	})
	return cmd
}

func (c *cli) memorySearchCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "search QUERY...", Short: "Find memories, the best first", Args: cobra.MinimumNArgs(1)}
	asJSON, limit := jsonFlag(cmd), cmd.Flags().Int("limit", 10, "the most to print")
	cmd.RunE = c.withMemory(func(ctx context.Context, s memory.Store, args []string) error {
		hits, err := s.Search(ctx, strings.Join(args, " "), *limit)
		if err != nil {
			return err
		}
		return printList(c, *asJSON, hits, "No memory matches.", func(hit memory.Hit) []string { return memoryRow(hit.Memory) })
	})
	return cmd
}

func (c *cli) memoryAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "add NAME", Short: "Save a fact; its body comes from --body or standard input", Args: cobra.ExactArgs(1),
		Example: `  belay memory add test-command --description "Run the tests with make check"`,
	}
	m, flags := memory.Memory{Scope: memory.Project}, cmd.Flags()
	scopeFlag(cmd, &m.Scope, "project, personal (every project) or private")
	flags.StringVar(&m.Description, "description", "", "the fact in one line")
	flags.StringVar(&m.Body, "body", "", "the detail")
	flags.StringVar((*string)(&m.Type), "type", string(memory.Fact), "user, feedback, project or reference")
	flags.StringVar(&m.Scene, "scene", "", "the strand of work that it belongs to")
	flags.StringSliceVar(&m.Files, "files", nil, "the `paths` that it concerns")
	replace := flags.Bool("force", false, "replace a memory of that name, which is archived")
	cmd.RunE = c.withMemory(func(ctx context.Context, s memory.Store, args []string) (err error) {
		m.Name = args[0]
		if !flags.Changed("body") && c.isPiped() {
			if m.Body, err = c.readInput(ctx, m.Description == ""); err != nil {
				return err
			}
		}
		if _, err := memory.Get(ctx, s, m.ID()); err == nil && !*replace {
			return app.Usagef("the memory %s exists; add --force to replace it", m.ID())
		}
		if m, err = s.Write(ctx, m); err == nil {
			fmt.Fprintln(c.out, m.Path)
		}
		return err
	})
	return cmd
}

func (c *cli) memoryRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "remove [SCOPE/]NAME", Aliases: []string{"forget"}, Short: "Move a memory to the archive", Args: cobra.ExactArgs(1),
		RunE: c.withMemory(func(ctx context.Context, s memory.Store, args []string) error { return c.forget(ctx, s, args[0]) }),
	}
}

func (c *cli) forget(ctx context.Context, s memory.Store, id string) error {
	kept, err := s.Forget(ctx, id)
	if err == nil {
		fmt.Fprintf(c.err, "Archived %s as %s\n", id, kept)
	}
	return err
}

func (c *cli) memoryExportCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "export", Short: "Print the memories as JSON, for import"}
	var filter memory.Filter
	jsonFlag(cmd)
	scopeFlag(cmd, &filter.Scope, "only personal, project or private ones")
	cmd.RunE = c.withMemory(func(ctx context.Context, s memory.Store, _ []string) error {
		bundle, err := memory.Export(ctx, s, filter)
		if err != nil {
			return err
		}
		return printJSON(c, bundle)
	})
	return cmd
}

func (c *cli) memoryImportCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "import PATH", Short: "Add the memories of an export, a Markdown file or a folder of them", Args: cobra.ExactArgs(1)}
	var scope memory.Scope
	scopeFlag(cmd, &scope, "put them all here; by default an export keeps its scopes, and files go to project")
	replace := cmd.Flags().Bool("force", false, "replace memories of the same names, which are archived")
	cmd.RunE = c.withMemory(func(ctx context.Context, s memory.Store, args []string) error {
		found, err := memory.Load(c.host.Abs(args[0]))
		if err != nil {
			return err
		}
		for i := range found {
			found[i].Scope = cmp.Or(scope, found[i].Scope, memory.Project)
		}
		skipped, err := memory.Import(ctx, s, found, *replace)
		for _, m := range skipped {
			c.warn(m.ID() + " exists and is kept; --force replaces it")
		}
		if err == nil {
			fmt.Fprintf(c.err, "Imported %d of %d.\n", len(found)-len(skipped), len(found))
		}
		return err
	})
	return cmd
}
