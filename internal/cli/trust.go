package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"belay/internal/app"
	"belay/internal/trust"
)

func (c *cli) trustCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "trust", Short: "Let this repository's settings and skills count",
		Long: `Show what this repository asks for, and trust exactly that. Until then its files
cannot grant a permission, start a program, name an endpoint or add a skill.
An item that changes later is withheld until you trust it again.
On a terminal, belay asks before it saves.`,
	}
	asJSON := jsonFlag(cmd)
	flags := cmd.Flags()
	list := flags.Bool("list", false, "list the trusted workspaces")
	revoke := flags.Bool("revoke", false, "stop trusting this workspace")
	show := flags.Bool("show", false, "show what is withheld, and change nothing")
	cmd.RunE = c.inWorkspace(func(ctx context.Context, p *app.Project, _ []string) error {
		switch {
		case *list && (*revoke || *show) || *revoke && *show:
			return app.Usagef("give only one of --list, --revoke and --show")
		case *list:
			return c.listTrusted(p, *asJSON)
		case *revoke:
			return c.revokeTrust(p, *asJSON)
		}
		review, err := p.ReviewTrust()
		if err != nil {
			return err
		}
		if !*asJSON {
			fmt.Fprint(c.out, review)
		}
		if !*show && !review.Settled() {
			if review, err = c.approve(ctx, p, review, *asJSON); err != nil {
				return err
			}
		}
		if *asJSON {
			return printJSON(c, review)
		}
		return nil
	})
	return cmd
}

func (c *cli) approve(ctx context.Context, p *app.Project, review trust.Review, asJSON bool) (trust.Review, error) {
	if !asJSON && c.inIsTerminal() && !c.confirm(ctx, "Trust it?") {
		return review, exit{exitFailed, "nothing was changed"}
	}
	if err := p.Trust.Approve(review); err != nil {
		return review, err
	}
	fmt.Fprintln(c.err, "Trusted", review.Workspace)
	return p.ReviewTrust()
}

func (c *cli) listTrusted(p *app.Project, asJSON bool) error {
	workspaces, err := trust.List(p.Home)
	return errors.Join(err, printList(c, asJSON, workspaces, "No workspace is trusted.", func(w trust.Workspace) []string {
		return []string{w.Path, "since " + w.Since.Local().Format(time.DateOnly), fmt.Sprintf("items: %d", len(w.Items))}
	}))
}

func (c *cli) revokeTrust(p *app.Project, asJSON bool) error {
	was, err := p.Trust.Revoke()
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSON(c, trust.Review{Workspace: p.Root(), Items: []trust.Finding{}})
	case was:
		fmt.Fprintln(c.err, p.Root(), "is no longer trusted")
	default:
		fmt.Fprintln(c.err, p.Root(), "was not trusted")
	}
	return nil
}
