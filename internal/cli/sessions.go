package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/app"
	"belay/internal/plainjson"
	"belay/internal/session"
)

func (c *cli) sessionsCommand() *cobra.Command {
	cmd := c.sessionsList("sessions", "List, read, search, export, fork and delete sessions")
	cmd.AddCommand(
		c.sessionsList("list", "List sessions, the last used first"),
		c.sessionsShow(), c.sessionsSearch(), c.sessionsExport(),
		&cobra.Command{
			Use: "fork ID", Short: "Copy a session and print the copy's id", Args: cobra.ExactArgs(1),
			RunE: c.printingID((*app.Project).ForkSession, "%s\n"),
		},
		&cobra.Command{
			Use: "delete ID", Short: "Delete a session for good", Args: cobra.ExactArgs(1),
			RunE: c.printingID((*app.Project).DeleteSession, "deleted %s\n"),
		},
	)
	return cmd
}

func (c *cli) printingID(do func(*app.Project, string) (string, error), format string) func(*cobra.Command, []string) error {
	return c.inProject(func(_ context.Context, p *app.Project, args []string) error {
		id, err := do(p, args[0])
		if err == nil {
			fmt.Fprintf(c.out, format, id)
		}
		return err
	})
}

// sessionScope is which sessions a listing covers.
type sessionScope struct {
	all, children bool
	limit         int
}

func scopeFlags(cmd *cobra.Command) *sessionScope {
	scope := &sessionScope{}
	cmd.Flags().BoolVar(&scope.all, "all", false, "cover every project, such as one that was renamed")
	cmd.Flags().BoolVar(&scope.children, "children", false, "cover this project's child agents and workflow steps instead")
	cmd.Flags().IntVar(&scope.limit, "limit", 50, "show at most this many; 0 shows all")
	return scope
}

func (s sessionScope) stores(p *app.Project) session.Stores {
	if s.children {
		return session.Stores{p.ChildSessions()}
	}
	if s.all {
		return p.AllSessions()
	}
	return session.Stores{p.Sessions()}
}

func (c *cli) sessionsList(use, short string) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short}
	asJSON, scope := jsonFlag(cmd), scopeFlags(cmd)
	cmd.RunE = c.inProject(func(_ context.Context, p *app.Project, _ []string) error {
		shown, next, err := scope.stores(p).Page(0, cmp.Or(max(scope.limit, 0), math.MaxInt))
		if err != nil {
			return err
		} else if next > 0 {
			fmt.Fprintln(c.err, "There are older ones; --limit 0 shows all.")
		}
		return printList(c, *asJSON, shown, "No sessions here yet; --all covers every project.", func(s session.Summary) []string {
			row := []string{s.ID, s.Updated.Format("2006-01-02 15:04"), s.Title}
			if scope.children {
				row = append(row, s.Name+" of "+s.ChildOf)
			} else if scope.all {
				row = append(row, s.Workspace)
			}
			return row
		})
	})
	return cmd
}

func (c *cli) sessionsSearch() *cobra.Command {
	cmd := &cobra.Command{Use: "search WORDS", Short: "Find the entries that hold all of the words", Args: cobra.MinimumNArgs(1)}
	asJSON, scope := jsonFlag(cmd), scopeFlags(cmd)
	cmd.RunE = c.inProject(func(_ context.Context, p *app.Project, args []string) error {
		hits, err := scope.stores(p).Search(session.NewQuery(strings.Join(args, " ")), scope.limit)
		if err != nil {
			return err
		}
		return printList(c, *asJSON, hits, "No match.", func(h session.Hit) []string {
			return []string{h.Session, strconv.FormatInt(h.Seq, 10), h.Speaker, h.Excerpt}
		})
	})
	return cmd
}

func (c *cli) sessionsShow() *cobra.Command {
	cmd := &cobra.Command{Use: "show ID", Short: "Print a session's conversation", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = c.inSession(func(s *session.Session) error {
		if *asJSON {
			defer fmt.Fprintln(c.rawOut)
			return plainjson.WriteArray(c.rawOut, "", s.Events())
		}
		for e := range s.Events() {
			if passage, ok := session.PassageOf(e.Body); ok {
				fmt.Fprintf(c.out, "[%d] %s: %s\n\n", e.Seq, passage.Speaker, strings.TrimSpace(passage.Text))
			}
		}
		return nil
	})
	return cmd
}

func (c *cli) sessionsExport() *cobra.Command {
	cmd := &cobra.Command{Use: "export ID", Short: "Print a session as Markdown or JSON, for an audit or a handoff", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(cmd)
	format := cmd.Flags().String("format", "markdown", "markdown or json")
	outcome := cmd.Flags().String("outcome", "", "your own verdict, such as success or partial")
	notes := cmd.Flags().String("notes", "", "your own notes")
	cmd.RunE = c.inSession(func(s *session.Session) error {
		export := s.Export()
		export.Outcome, export.Notes = *outcome, *notes
		switch {
		case *asJSON || *format == "json":
			return export.WriteJSON(c.rawOut)
		case *format == "markdown" || *format == "md":
			return export.WriteMarkdown(c.out)
		}
		return app.Usagef("--format is markdown or json, not %q", *format)
	})
	return cmd
}

// inSession opens the session that the first argument names, for reading.
func (c *cli) inSession(handle func(*session.Session) error) func(*cobra.Command, []string) error {
	return c.inProject(func(_ context.Context, p *app.Project, args []string) error {
		s, err := p.ViewSession(args[0])
		if err != nil {
			return err
		}
		defer s.Close()
		return handle(s)
	})
}
