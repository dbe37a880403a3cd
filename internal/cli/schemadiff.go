package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"belay/internal/app"
	"belay/internal/schemadiff"
)

func (c *cli) schemaDiffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "schema-diff [OLD NEW]", Short: "Find breaking changes in SQL tables, JSON Schema and TypeScript shapes",
		Long: "Compare the working tree with a commit, or two files. The exit status is 1 if a change is breaking.",
	}
	base := cmd.Flags().StringP("base", "b", "", "the `commit` to compare with; \"main...\" is where HEAD left main (default HEAD, or HEAD~1 if no schema differs from it)")
	paths := cmd.Flags().StringArray("path", nil, "look only at this file or `folder`")
	strict := cmd.Flags().Bool("strict", false, "also fail on a change that calls for caution")
	asJSON := jsonFlag(cmd)
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 0 && (len(args) != 2 || *base != "" || *paths != nil) {
			return errors.New("give either two files, or --base and --path")
		}
		return nil
	}
	cmd.RunE = c.inWorkspace(func(ctx context.Context, p *app.Project, args []string) (err error) {
		var changes schemadiff.Changes
		switch {
		case len(args) == 2:
			*base = args[0]
			changes, err = schemadiff.Files(c.host.Abs(args[0]), c.host.Abs(args[1]))
		case *base != "":
			changes, err = schemadiff.WorkTree(ctx, p.Local, p.Root(), *base, c.resolvedPaths(*paths)...)
		default:
			changes, *base, err = schemadiff.Latest(ctx, p.Local, p.Root(), c.resolvedPaths(*paths)...)
		}
		if err != nil {
			return app.Usagef("%w", err) // Status 1 is for breaking changes alone.
		}
		if err := printList(c, *asJSON, changes, "No schema differs from "+*base+".", func(each schemadiff.Change) []string {
			return []string{string(each.Severity), each.Place(), each.Path, each.What}
		}); err != nil || len(changes) == 0 {
			return err
		}
		breaking, caution := len(changes.Only(schemadiff.Breaking)), len(changes.Only(schemadiff.Caution))
		fmt.Fprintf(c.err, "Compared with %s: %d breaking, %d caution, %d safe.\n", *base, breaking, caution, len(changes)-breaking-caution)
		if breaking > 0 || *strict && caution > 0 {
			return exit{status: exitFailed}
		}
		return nil
	})
	return cmd
}
