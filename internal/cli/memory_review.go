package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"belay/internal/app"
	"belay/internal/memory"
)

func (c *cli) memoryReviewCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "review", Short: "Keep or drop the memories that a model proposed"}
	var scope memory.Scope
	asJSON := jsonFlag(cmd)
	accepted := cmd.Flags().StringSlice("accept", nil, "make the candidates of these `names` permanent")
	rejected := cmd.Flags().StringSlice("reject", nil, "archive the candidates of these `names`")
	scopeFlag(cmd, &scope, "accept them as personal or project, in place of what each proposes")
	cmd.RunE = c.withMemory(func(ctx context.Context, s memory.Store, _ []string) error {
		if len(*accepted)+len(*rejected) == 0 {
			return c.reviewAll(ctx, s, scope, *asJSON)
		}
		for i, name := range append(*accepted, *rejected...) {
			m, err := memory.Get(ctx, s, memory.Memory{Scope: memory.Private, Name: name}.ID())
			switch {
			case err != nil:
			case !m.IsCandidate():
				err = app.Usagef("%s is no candidate; 'belay memory review' lists them", name)
			case i < len(*accepted):
				err = c.accept(ctx, s, m, scope)
			default:
				err = c.forget(ctx, s, m.ID())
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return cmd
}

// reviewAll asks about each candidate in a terminal, and elsewhere lists them.
func (c *cli) reviewAll(ctx context.Context, s memory.Store, scope memory.Scope, asJSON bool) error {
	candidates, err := memory.Candidates(ctx, s)
	if err != nil {
		return err
	}
	if asJSON || len(candidates) == 0 {
		return printList(c, asJSON, candidates, "Nothing awaits review.", memoryRow)
	}
	asks := c.inIsTerminal()
	for _, m := range candidates {
		fmt.Fprintf(c.out, "%s\n", m)
		namesake := memory.Memory{Scope: cmp.Or(scope, m.Destination()), Name: m.Name}.ID()
		for _, id := range slices.Compact([]string{m.Contradicts, namesake}) {
			if old, err := memory.Get(ctx, s, id); err == nil {
				fmt.Fprintf(c.out, "It would replace %s\n", old.Heading())
			}
		}
		switch {
		case !asks:
			fmt.Fprintf(c.out, "Proposed as %s.\n\n", m.Destination())
		case c.confirm(ctx, fmt.Sprintf("Keep it as a %s memory?", cmp.Or(scope, m.Destination()))):
			err = c.accept(ctx, s, m, scope)
		case ctx.Err() == nil && c.confirm(ctx, "Archive it?"):
			err = c.forget(ctx, s, m.ID())
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	if !asks {
		fmt.Fprintln(c.err, "Decide with --accept NAME or --reject NAME.")
	}
	return nil
}

func (c *cli) accept(ctx context.Context, s memory.Store, candidate memory.Memory, scope memory.Scope) error {
	m, err := memory.Accept(ctx, s, candidate, cmp.Or(scope, candidate.Destination()))
	if err == nil {
		fmt.Fprintf(c.err, "Kept %s as %s\n", m.Name, m.Path)
	}
	return err
}
