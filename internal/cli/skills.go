package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/app"
	"belay/internal/printable"
	"belay/internal/skill"
)

func (c *cli) skillsCommand() *cobra.Command {
	cmd := c.skillsListCommand()
	cmd.Use, cmd.Short = "skills", "List, read and create the playbooks that a model can load"
	cmd.AddCommand(c.skillsListCommand(), c.skillsShowCommand(), c.skillsCreateCommand())
	return cmd
}

func (c *cli) skillsListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the skills, and say why any is not available"}
	asJSON := jsonFlag(cmd)
	c.trustFlag(cmd)
	cmd.RunE = c.inWorkspace(func(_ context.Context, p *app.Project, _ []string) error {
		catalog := p.Skills()
		_, clashes := catalog.Commands(nil)
		for _, problem := range slices.Concat(catalog.Problems, clashes) {
			fmt.Fprintln(c.err, "warning:", problem)
		}
		return printList(c, *asJSON, catalog.Skills, "", func(s skill.Skill) []string {
			if s.Command != "" {
				s.Name += " (" + s.Usage() + ")"
			}
			return []string{s.Name, string(s.Scope), printable.Excerpt(string(s.Description), 100)}
		})
	})
	return cmd
}

func (c *cli) skillsShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show NAME", Short: "Print a skill", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(cmd)
	c.trustFlag(cmd)
	cmd.RunE = c.inWorkspace(func(_ context.Context, p *app.Project, args []string) error {
		s, err := p.Skills().Get(args[0])
		if err != nil {
			return app.Usagef("%w", err)
		}
		if *asJSON {
			return printJSON(c, struct {
				skill.Skill
				Body  string   `json:"body"`
				Files []string `json:"files,omitempty"`
			}{s, s.Body, s.Files()})
		}
		fmt.Fprintln(c.err, strings.Join(append([]string{cmp.Or(s.Path, string(s.Scope))}, s.Files()...), "\n  "))
		_, err = fmt.Fprint(c.out, s.Text)
		return err
	})
	return cmd
}

func (c *cli) skillsCreateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "create NAME", Short: "Write a new skill for you to fill in, and print its path", Args: cobra.ExactArgs(1),
		Example: `  belay skills create open-pr --description "Open a pull request" --command open-pr`,
	}
	var header skill.Header
	inProject, flags := projectFlag(cmd), cmd.Flags()
	flags.StringVar((*string)(&header.Description), "description", "", "what the skill does (required)")
	flags.StringVar((*string)(&header.When), "when", "", "when the model should load it")
	flags.StringSliceVar((*[]string)(&header.Permissions), "permissions", nil, "the `powers` that its steps need: write, shell, network")
	flags.StringVar(&header.Command, "command", "", "make it the slash command of this `name`")
	flags.StringVar((*string)(&header.ArgumentHint), "argument-hint", "", "how to show the command's arguments")
	cmd.RunE = c.inWorkspace(func(_ context.Context, p *app.Project, args []string) error {
		header.Name = args[0]
		scope := skill.Personal
		if *inProject {
			scope = skill.Project
		}
		path, err := p.CreateSkill(scope, header)
		if err != nil {
			return err
		}
		fmt.Fprintln(c.out, path)
		if *inProject {
			fmt.Fprintln(c.err, "Write its steps, then run 'belay trust'.")
		}
		return nil
	})
	return cmd
}
