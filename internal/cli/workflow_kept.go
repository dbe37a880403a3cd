package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/app"
	"belay/internal/printable"
	"belay/internal/workflow/extension"
	"belay/internal/workflow/specs"
)

type listedExtension struct {
	ID string `json:"id"`
	extension.Extension
}

func (c *cli) workflowExtensions() *cobra.Command {
	cmd := &cobra.Command{
		Use: "extensions [RUN]", Short: "List the tools that a run's steps made, or those that you kept", Args: cobra.MaximumNArgs(1),
		Long: "List the tools that a run's steps made, or without RUN those that you kept.\n--json shows their files too.",
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = c.inWorkspace(func(_ context.Context, p *app.Project, args []string) (err error) {
		shelf := p.KeptExtensions()
		if len(args) == 1 {
			if shelf, err = p.RunExtensions(args[0]); err != nil {
				return err
			}
		}
		all, damaged := shelf.List()
		var listed []listedExtension
		for _, e := range all {
			listed = append(listed, listedExtension{e.ID(), e})
		}
		return errors.Join(damaged, printList(c, *asJSON, listed, "No extensions.", func(e listedExtension) []string {
			return []string{e.ID, e.Kind, printable.Excerpt(e.Description, 100)}
		}))
	})
	return cmd
}

func (c *cli) workflowPromote() *cobra.Command {
	return &cobra.Command{
		Use: "promote RUN EXTENSION", Short: "Keep a tool that a step made, for all your workflows", Args: cobra.ExactArgs(2),
		RunE: c.inWorkspace(func(_ context.Context, p *app.Project, args []string) error {
			shelf, err := p.RunExtensions(args[0])
			if err != nil {
				return err
			}
			e, err := extension.Find(args[1], shelf)
			if err != nil {
				return app.Usagef("%w (see 'belay workflow extensions %s')", err, args[0])
			}
			if err = p.KeptExtensions().Put(e); err == nil {
				fmt.Fprintf(c.out, "Kept %s in %s. Any step can name it in dynamicExtensions.\n", e.ID(), p.KeptExtensions())
			}
			return err
		}),
	}
}

func (c *cli) workflowSpecs() *cobra.Command {
	cmd := &cobra.Command{Use: "specs", Short: "List the folders in " + specs.Dir + ", with their status and files", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = c.inWorkspace(func(_ context.Context, p *app.Project, _ []string) error {
		return printList(c, *asJSON, p.Specs().List(), "No specifications yet; /spec and /feature-dev start one.", func(f specs.Folder) []string {
			if f.Current {
				f.Slug += " (current)"
			}
			return []string{f.Slug, f.Kind, f.Status, strings.TrimSpace(strings.Join(slices.Concat(f.Files, []string{f.Problem}), " "))}
		})
	})
	return cmd
}
