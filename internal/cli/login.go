package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/app"
	"belay/internal/route"
)

func (c *cli) loginCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "login [PROVIDER]",
		Short: "Check a provider's key and save it, or sign in to a server",
		Long: `Check a provider's key and save it, readable by you alone. The key is read from
a hidden prompt or from standard input. That provider then answers unless
another is chosen. In CI, set the provider's variable instead.`,
		Example: `  belay login
  pass show anthropic | belay login anthropic
  belay login --base-url https://llm.example.com/v1
  belay login --server https://belay.example.com`,
		Args: cobra.MaximumNArgs(1),
	}
	flags := &c.options.Flags
	var name string
	cmd.Flags().StringVar(&name, "provider", "", "the same as PROVIDER")
	cmd.Flags().StringVar(&flags.BaseURL, "base-url", "", "the `URL` of the server that the key is for")
	key := cmd.Flags().String("key", "", "the key itself; this leaves it in your shell's history")
	cmd.PreRun = func(_ *cobra.Command, args []string) {
		name = cmp.Or(strings.Join(args, ""), name)
		if flags.BaseURL != "" {
			flags.Provider = name
		}
	}
	cmd.RunE = c.inProject(func(ctx context.Context, p *app.Project, _ []string) error {
		provider, err := c.pickProvider(ctx, p.Router, cmp.Or(name, p.Router.Chosen()))
		if err == nil && !cmd.Flags().Changed("key") {
			*key, err = c.readKey(ctx, provider)
		}
		if err != nil {
			return err
		}
		return c.login(ctx, p.Router, provider, *key)
	})
	return cmd
}

func (c *cli) login(ctx context.Context, router *route.Router, provider route.Status, key string) error {
	done, err := router.Login(ctx, provider.Name, key)
	if err != nil {
		return err
	}
	if done.Unchecked != "" {
		fmt.Fprintf(c.err, "warning: the key was not checked: %s\n", done.Unchecked)
	}
	if done.ShadowedBy != "" {
		fmt.Fprintf(c.err, "warning: %s is set, and wins over the saved key\n", done.ShadowedBy)
	}
	fmt.Fprintf(c.out, "Logged in to %s at %s. Saved in %s.\n", provider.Name, provider.BaseURL, done.Path)
	return nil
}

// pickProvider returns the provider of a name, and asks a person for a missing one.
func (c *cli) pickProvider(ctx context.Context, router *route.Router, name string) (route.Status, error) {
	if name != "" {
		return router.LoginTarget(name)
	}
	var hosted []string
	for _, provider := range router.Providers() {
		if !provider.Local && provider.BaseURL != "" {
			hosted = append(hosted, provider.Name)
		}
	}
	if !c.inIsTerminal() {
		return route.Status{}, app.Usagef("say whose key it is, as in 'belay login %s', or give --base-url", hosted[0])
	}
	for i, name := range hosted {
		fmt.Fprintf(c.err, "%3d  %s\n", i+1, name)
	}
	name, err := c.askChoice(ctx, "Provider [1]: ", hosted)
	if err != nil {
		return route.Status{}, err
	}
	return router.LoginTarget(cmp.Or(name, hosted[0]))
}

func (c *cli) readKey(ctx context.Context, provider route.Status) (string, error) {
	if !c.inIsTerminal() {
		return c.readInput(ctx, true)
	}
	return c.askSecret(ctx, keyPrompt(provider))
}

func keyPrompt(provider route.Status) string {
	where := "leave it empty if the server needs none"
	if provider.KeyPage != "" {
		where = "from " + provider.KeyPage
	}
	return fmt.Sprintf("Key for %s (%s; not shown): ", provider.BaseURL, where)
}

func (c *cli) logoutCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "logout [PROVIDER]", Short: "Forget one provider's key, or all, and sign out of the server", Args: cobra.MaximumNArgs(1)}
	onlyServer := cmd.Flags().Bool("server", false, "sign out of the belay server alone")
	keep := cmd.Flags().Bool("keep-key", false, "forget the server's key without revoking it")
	cmd.RunE = c.inProject(func(ctx context.Context, p *app.Project, args []string) (err error) {
		name := strings.Join(args, "")
		if name != "" && *onlyServer {
			return app.Usagef("sign out of the server or of a provider, one at a time")
		}
		var ofServer, ofProviders bool
		if name == "" {
			ofServer, err = c.logoutOfServer(ctx, p, *keep)
		}
		if !*onlyServer {
			var failure error
			ofProviders, failure = c.logoutOfProviders(p.Router, name)
			err = errors.Join(err, failure)
		}
		if !ofServer && !ofProviders && err == nil {
			fmt.Fprintln(c.out, "There was no saved key to forget.")
		}
		return err
	})
	return cmd
}

func (c *cli) logoutOfProviders(router *route.Router, name string) (done bool, err error) {
	removed, err := router.Logout(name)
	if err != nil {
		return false, err
	}
	if len(removed) > 0 {
		fmt.Fprintf(c.out, "Logged out of %s. A key stays valid until you revoke it at its provider.\n", strings.Join(removed, ", "))
	}
	for _, s := range router.Providers() {
		if s.KeySource != "" && (name == "" || name == s.Name) {
			fmt.Fprintf(c.err, "%s still has a %s\n", s.Name, s.DescribeKey())
		}
	}
	return len(removed) > 0, nil
}

// An identity is what 'whoami --json' prints.
type identity struct {
	Provider  string `json:"provider"`
	Model     string `json:"model"`
	BaseURL   string `json:"baseUrl,omitempty"`
	KeySource string `json:"keySource,omitempty"`
	// Others are the other providers that have a key.
	Others []route.Status `json:"others,omitempty"`
	// Server is where tasks go, unless that is a local server that is not running.
	Server *serverStanding `json:"server,omitempty"`
}

func (c *cli) whoamiCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "whoami", Short: "Show which model and server answer, and where their keys come from"}
	c.modelFlags(cmd)
	asJSON := jsonFlag(cmd)
	cmd.RunE = c.inProject(func(ctx context.Context, p *app.Project, _ []string) error {
		provider, model, err := p.Router.Identify(ctx, "")
		server := c.serverStanding(ctx)
		if server != nil && !*asJSON {
			defer fmt.Fprintf(c.out, "server %s\n", server)
		}
		switch {
		case err != nil && server != nil && server.Identity != nil: // tasks need no model of one's own
			fmt.Fprintln(c.err, "no model is set up for your own sessions; see 'belay doctor'")
			if *asJSON {
				return printJSON(c, identity{Server: server})
			}
			return nil
		case err != nil:
			return err
		}
		others := slices.DeleteFunc(p.Router.Providers(), func(s route.Status) bool { return s.KeySource == "" || s.Name == provider.Name })
		if *asJSON {
			return printJSON(c, identity{provider.Name, model, provider.BaseURL, provider.KeySource, others, server})
		}
		where := cmp.Or(provider.BaseURL, "offline") + ", " + provider.DescribeKey()
		if provider.Launched {
			where = "on a server that belay starts"
		}
		fmt.Fprintf(c.out, "%s/%s, %s\n", provider.Name, model, where)
		for _, other := range others {
			fmt.Fprintf(c.out, "also %s, %s\n", other.Name, other.DescribeKey())
		}
		return nil
	})
	return cmd
}
