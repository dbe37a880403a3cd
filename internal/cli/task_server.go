package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"belay/internal/api"
	"belay/internal/app"
	"belay/internal/client"
)

// A serverChoice is what the flags say of the server.
type serverChoice struct{ server, baseURL string }

func serverFlags(cmd *cobra.Command) *serverChoice {
	var choice serverChoice
	cmd.Flags().StringVar(&choice.server, "server", "", "the server's `URL`, or local (default $"+client.ServerVariable+", else your login's, else local)")
	cmd.Flags().StringVar(&choice.baseURL, "base-url", "", "the same as --server, and the key may be in $BELAY_API_KEY")
	return &choice
}

// flag returns what another command needs in order to reach the same server.
func (s serverChoice) flag() string {
	switch {
	case s.server != "":
		return " --server " + s.server
	case s.baseURL != "":
		return " --base-url " + s.baseURL
	}
	return ""
}

// findServer returns a client, and neither starts nor calls anything.
func (c *cli) findServer(choice serverChoice) (*client.Client, error) {
	home, err := c.host.Home()
	if err != nil {
		return nil, err
	}
	env := c.host.Env
	if choice.server == "" && choice.baseURL != "" && env.Get(client.KeyVariable) == "" {
		env = env.With(client.KeyVariable + "=" + env.Get("BELAY_API_KEY"))
	}
	endpoint, err := client.Find(home, env, cmp.Or(choice.server, choice.baseURL))
	if err != nil {
		return nil, app.Usagef("%w", err)
	}
	return c.clientOf(endpoint)
}

// clientOf uses the proxies and certificate authorities that models are reached by.
func (c *cli) clientOf(endpoint client.Endpoint) (*client.Client, error) {
	router, _, err := app.OpenRouter(c.host, app.Options{})
	if err != nil {
		return nil, err
	}
	transport, err := router.Transport()
	return client.New(endpoint, transport), err
}

func (c *cli) ensureServer(ctx context.Context, server *client.Client) error {
	if !server.IsLocal() || server.Running() {
		return nil
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	started, err := server.StartLocal(ctx, program, c.host.Env)
	if started {
		fmt.Fprintln(c.err, "started the local server; 'belay dashboard' opens it, and 'belay serve --stop' stops it")
	}
	return err
}

// onServer makes cmd run with its server, which is started if it is the local one.
func (c *cli) onServer(cmd *cobra.Command, do func(context.Context, *client.Client, []string) error) *serverChoice {
	choice := serverFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		server, err := c.findServer(*choice)
		if err == nil {
			err = c.ensureServer(cmd.Context(), server)
		}
		if err != nil {
			return err
		}
		return do(cmd.Context(), server, args)
	}
	return choice
}

func (c *cli) dashboardCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "dashboard [ID]", Short: "Open the server's dashboard, signed in", Args: cobra.MaximumNArgs(1),
		Long: `Open the server's dashboard, signed in, at a task if one is given. The link that
is printed works once, within two minutes.`,
	}
	noBrowser := cmd.Flags().Bool("no-browser", false, "only print the link")
	c.onServer(cmd, func(ctx context.Context, server *client.Client, args []string) (err error) {
		var run api.Run
		if len(args) > 0 {
			if run, err = findTask(ctx, server, args[0]); err != nil {
				return err
			}
		}
		link, err := server.DashboardLink(ctx, run.ID)
		if err != nil {
			return err
		}
		fmt.Fprintln(c.err, "This link signs you in, once, within two minutes:")
		fmt.Fprintln(c.out, link)
		if *noBrowser {
			return nil
		}
		home, _ := c.host.Home() // the server was found through it
		page, err := client.Conceal(home, link)
		if err == nil {
			c.openBrowser(page)
		}
		return err
	})
	return cmd
}

// A serverStanding is where tasks go, and what that server makes of the key.
type serverStanding struct {
	URL       string        `json:"url,omitempty"`
	Local     bool          `json:"local,omitempty"`
	KeySource string        `json:"keySource,omitempty"`
	Identity  *api.Identity `json:"identity,omitempty"`
	Problem   string        `json:"problem,omitempty"`
}

// serverStanding asks the server. It returns nil when that is the local one and is not running.
func (c *cli) serverStanding(ctx context.Context) *serverStanding {
	server, err := c.findServer(serverChoice{})
	if err != nil {
		return &serverStanding{Problem: err.Error()}
	}
	if server.IsLocal() && !server.Running() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	standing := &serverStanding{URL: server.URL, Local: server.IsLocal(), KeySource: server.KeySource}
	if me, err := server.Whoami(ctx); err != nil {
		standing.Problem = err.Error()
	} else {
		standing.Identity = &me
	}
	return standing
}

func (s *serverStanding) String() string {
	switch {
	case s.URL == "":
		return s.Problem
	case s.Problem != "":
		return fmt.Sprintf("%s, key from %s: %s", s.URL, s.KeySource, s.Problem)
	case s.Local:
		return s.URL + ", the local one"
	}
	line := fmt.Sprintf("%s as %s, key from %s, $%.2f spent this month", s.URL, s.Identity.Key.User, s.KeySource, s.Identity.Key.Spent)
	if limit := s.Identity.Key.Caps.MaxCost; limit > 0 {
		line += fmt.Sprintf(" of $%g", limit)
	}
	if names := s.Identity.Repositories; len(names) > 0 {
		line += "; repositories: " + strings.Join(names, ", ")
	}
	return line
}

// checkServer is never Broken, since all but tasks works without a server.
func (c *cli) checkServer(ctx context.Context) app.Finding {
	finding := app.Finding{Name: "server", Health: app.Fine, Detail: "none; 'belay task' starts a local one"}
	switch s := c.serverStanding(ctx); {
	case s == nil:
	case s.Problem != "":
		finding.Health, finding.Detail = app.Weak, s.String()
	case s.Local && s.Identity.Version != c.host.Version:
		finding.Health, finding.Detail = app.Weak, fmt.Sprintf("%s, runs release %s; 'belay serve --stop' makes way for this one", s, s.Identity.Version)
	default:
		finding.Detail = s.String()
	}
	return finding
}
