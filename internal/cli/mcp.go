package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/app"
	"belay/internal/config"
	"belay/internal/mcp"
)

func (c *cli) mcpCommand() *cobra.Command {
	cmd := c.mcpListCommand()
	cmd.Use, cmd.Short = "mcp", "Add, check and sign in to Model Context Protocol servers"
	cmd.AddCommand(c.mcpAddCommand(), c.mcpListCommand(), c.mcpRemoveCommand(), c.mcpLoginCommand(), c.mcpLogoutCommand())
	cmd.AddCommand(c.mcpServeCommand(), c.mcpTokenCommand())
	return cmd
}

func (c *cli) serversFlag(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&c.options.Servers, "mcp", nil, "switch on the disabled MCP servers of these `names`")
}

func (c *cli) mcpListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "Connect to each server and say how it stands"}
	asJSON := jsonFlag(cmd)
	withStderr := cmd.Flags().Bool("stderr", false, "also show the last that each server wrote to its standard error")
	c.trustFlag(cmd)
	c.serversFlag(cmd)
	cmd.RunE = c.withAgent(func(ctx context.Context, a *app.Agent) error {
		statuses := a.CheckServers(ctx)
		for i, status := range statuses {
			if !*withStderr {
				statuses[i].Stderr = ""
			} else if status.Stderr != "" && !*asJSON {
				fmt.Fprintf(c.err, "%s said:\n%s\n", status.Name, strings.TrimSpace(status.Stderr))
			}
		}
		if withheld := a.Trust.Notice(); withheld != "" {
			c.warn(withheld)
		}
		return printList(c, *asJSON, statuses, "No MCP servers. Add one with 'belay mcp add'.", app.ServerStatus.Row)
	})
	return cmd
}

func (c *cli) mcpAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "add NAME (URL | -- COMMAND [ARG...])", Short: "Add a server to the settings", Args: cobra.MinimumNArgs(2),
		Example: `  belay mcp add files -- npx -y @modelcontextprotocol/server-filesystem ~/notes
  belay mcp add tracker https://mcp.example.com/mcp --header 'Authorization: Bearer ${TRACKER_TOKEN}'`,
	}
	server := config.MCPServer{Env: map[string]string{}, Headers: map[string]string{}}
	inProject, flags := projectFlag(cmd), cmd.Flags()
	flags.StringVarP(&server.Type, "transport", "t", "", "stdio, http or sse; only sse needs saying")
	flags.FuncP("env", "e", "set `NAME=VALUE` for the command", pairInto(server.Env, "="))
	flags.FuncP("header", "H", "send `NAME: VALUE` with every request", pairInto(server.Headers, ":"))
	flags.StringVar(&server.Dir, "cwd", "", "the `folder` that the command starts in")
	flags.StringVar(&server.OAuth.ClientID, "client-id", "", "the `id` of a registered OAuth client")
	flags.IntVar(&server.OAuth.CallbackPort, "callback-port", 0, "the `port` that the client was registered with")
	flags.BoolVar(&server.Disabled, "disabled", false, "keep it off until --mcp or a workflow step names it")
	cmd.RunE = c.inWorkspace(func(_ context.Context, p *app.Project, args []string) error {
		if strings.Contains(args[1], "://") && len(args) == 2 {
			server.URL = args[1]
		} else {
			server.Command, server.Args = args[1], args[2:]
		}
		if err := p.AddServer(args[0], server, *inProject); err != nil {
			return err
		}
		next := "belay mcp list"
		if *inProject {
			next = "belay trust"
		}
		fmt.Fprintf(c.err, "Added %s to %s. Next, run '%s'.\n", args[0], p.SettingsEditor(*inProject).File, next)
		return nil
	})
	return cmd
}

// pairInto returns the parser of a flag that adds one entry to values.
func pairInto(values map[string]string, separator string) func(string) error {
	return func(text string) error {
		name, value, found := strings.Cut(text, separator)
		if name = strings.TrimSpace(name); !found || name == "" {
			return fmt.Errorf("write it as NAME%sVALUE", separator)
		}
		values[name] = strings.TrimSpace(value)
		return nil
	}
}

func (c *cli) mcpRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "remove NAME", Short: "Take a server out of the settings", Args: cobra.ExactArgs(1)}
	inProject := projectFlag(cmd)
	cmd.RunE = c.inWorkspace(func(_ context.Context, p *app.Project, args []string) error {
		return p.RemoveServer(args[0], *inProject)
	})
	return cmd
}

func (c *cli) mcpLoginCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "login NAME", Short: "Sign in to a server with OAuth", Args: cobra.ExactArgs(1)}
	noBrowser := cmd.Flags().Bool("no-browser", false, "only print the address to open")
	cmd.RunE = c.withServer(func(ctx context.Context, server *mcp.Server) error {
		err := server.Login(ctx, func(address string) {
			fmt.Fprintf(c.err, "Sign in at this address:\n%s\n", address)
			if !*noBrowser {
				c.openBrowser(address)
			}
		})
		if err != nil {
			return fmt.Errorf("cannot sign in to %s: %w", server.Name, err)
		}
		fmt.Fprintf(c.err, "Signed in to %s.\n", server.Name)
		return nil
	})
	return cmd
}

func (c *cli) mcpLogoutCommand() *cobra.Command {
	return &cobra.Command{
		Use: "logout NAME", Short: "Forget a server's tokens", Args: cobra.ExactArgs(1),
		RunE: c.withServer(func(_ context.Context, server *mcp.Server) error { return server.Logout() }),
	}
}

// withServer runs a command on the server that its argument names.
func (c *cli) withServer(handle func(context.Context, *mcp.Server) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		return c.withAgent(func(ctx context.Context, a *app.Agent) error {
			server, err := a.MCP.Server(args[0])
			if err != nil {
				return app.Usagef("%w", err)
			}
			return handle(ctx, server)
		})(cmd, args)
	}
}
