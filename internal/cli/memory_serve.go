package cli

import (
	"context"
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"belay/internal/app"
	"belay/internal/memory"
	"belay/internal/tool"
	"belay/internal/tool/serve"
)

func (c *cli) mcpServeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "serve", Short: "Offer memory, skills and the trail to other agents"}
	address := cmd.Flags().String("http", "", "serve the holders of tokens at this `address`, such as 127.0.0.1:7411, in place of stdio")
	writable := cmd.Flags().Bool("allow-write", false, "let clients change memories")
	backend := cmd.Flags().Bool("backend", false, "over stdio, let another belay keep its memories here (memory.server)")
	shareTrail := cmd.Flags().Bool("share-trail", false, "over HTTP, give every user this repository's trail, with your private notes")
	c.trustFlag(cmd)
	run := c.withAgent(func(ctx context.Context, a *app.Agent) error {
		if *address == "" {
			return serve.Stdio(ctx, a.Offer(*backend), c.in, c.rawOut)
		}
		listener, err := net.Listen("tcp", *address)
		if err != nil {
			return app.Usagef("--http: %w", err)
		}
		if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
			c.warn("tokens and memories travel unencrypted; put a TLS proxy in front")
		}
		fmt.Fprintf(c.out, "Serving MCP at http://%s; 'belay mcp token USER' lets a user in.\n", listener.Addr())
		return a.ServeUsers(ctx, listener, *shareTrail, c.warn)
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *writable {
			c.options.Access |= tool.Write
		}
		return run(cmd, args)
	}
	return cmd
}

func (c *cli) mcpTokenCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "token USER", Short: "Print a new token for 'belay mcp serve --http', in place of the user's last", Args: cobra.ExactArgs(1)}
	revoke := cmd.Flags().Bool("revoke", false, "only withdraw the user's token; their memories stay")
	cmd.RunE = c.inWorkspace(func(_ context.Context, p *app.Project, args []string) error {
		user := args[0]
		if user == "" || memory.Slug(user) != user {
			return app.Usagef("%q cannot name a user; use lower-case letters, digits and dashes", user)
		}
		if *revoke {
			had, err := p.ServedTokens().Revoke(user)
			if err == nil && !had {
				return app.Usagef("%s has no token", user)
			}
			return err
		}
		token, err := p.ServedTokens().Issue(user)
		if err == nil {
			fmt.Fprintln(c.out, token)
		}
		return err
	})
	return cmd
}
