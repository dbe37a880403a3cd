package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/api"
	"belay/internal/app"
	"belay/internal/client"
	"belay/internal/hosts"
	"belay/internal/route"
)

type serverLogin struct {
	address                   string
	manual, noBrowser, models bool
}

// withServerLogin has the login command sign in to a server when it is given one.
func (c *cli) withServerLogin(cmd *cobra.Command) *cobra.Command {
	var f serverLogin
	flags, toProvider := cmd.Flags(), cmd.RunE
	flags.StringVar(&f.address, "server", "", "sign in to the belay server at this `URL`, through the browser")
	flags.BoolVar(&f.manual, "manual", false, "with --server: paste a key instead")
	flags.BoolVar(&f.noBrowser, "no-browser", false, "with --server: only print the address to open")
	flags.BoolVar(&f.models, "models", false, "with --server: also use its models in your own sessions")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch named := flags.Changed("server"); {
		case !named && (f.models || f.noBrowser):
			return app.Usagef("--models and --no-browser go with --server URL")
		case !named:
			return toProvider(cmd, args)
		case len(args) > 0 || flags.Changed("provider") || flags.Changed("base-url"):
			return app.Usagef("sign in to a server or to a provider, one at a time")
		}
		key, _ := flags.GetString("key")
		return c.loginToServer(cmd.Context(), f, key)
	}
	return cmd
}

func (c *cli) loginToServer(ctx context.Context, f serverLogin, key string) error {
	if strings.EqualFold(f.address, client.LocalName) {
		return app.Usagef("the local server needs no login")
	}
	address, err := client.ParseURL(f.address)
	if err != nil {
		return app.Usagef("--server: %w", err)
	}
	if u, _ := url.Parse(address); u.Scheme == "http" && !hosts.IsLoopback(u.Hostname()) {
		fmt.Fprintf(c.err, "warning: the key crosses the network in the clear to %s\n", address)
	}
	remote, err := c.clientOf(client.Endpoint{URL: address, Key: strings.TrimSpace(key)})
	if err == nil && key == "" {
		err = c.obtainKey(ctx, remote, f)
	}
	if err != nil {
		return err
	}
	if remote.Key == "" || strings.ContainsFunc(remote.Key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return app.Usagef("that is not a key, so nothing was saved; a key is one word that begins with belay_")
	}
	me, err := remote.Whoami(ctx)
	if refusal, ok := errors.AsType[*client.Refusal](err); ok && refusal.Status < 500 && refusal.Code != api.RateLimited || ctx.Err() != nil {
		return fmt.Errorf("nothing was saved: %w", cmp.Or(ctx.Err(), err))
	} else if err != nil {
		fmt.Fprintf(c.err, "warning: the key was not checked: %v\n", err)
	}
	return c.keepLogin(ctx, remote.Endpoint, cmp.Or(me.Key.User, "an unchecked key"), f.models)
}

func (c *cli) obtainKey(ctx context.Context, remote *client.Client, f serverLogin) error {
	if f.manual {
		page := cmp.Or(c.host.Env.Get("BELAY_LOGIN_URL"), remote.URL+"/#/keys")
		key, err := c.readKey(ctx, route.Status{BaseURL: remote.URL, KeyPage: page})
		remote.Key = strings.TrimSpace(key)
		return err
	}
	machine, _ := os.Hostname() // it only names the key
	return remote.SignIn(ctx, "belay on "+cmp.Or(machine, "a terminal"), func(address string) {
		fmt.Fprintf(c.err, "Approve this terminal at:\n%s\n", address)
		if !f.noBrowser {
			c.openBrowser(address)
		}
	})
}

func (c *cli) keepLogin(ctx context.Context, endpoint client.Endpoint, user string, models bool) error {
	home, err := c.host.Home()
	if err != nil {
		return err
	}
	if earlier, _ := client.Saved(home); earlier.URL != "" && earlier.Key != endpoint.Key {
		fmt.Fprintf(c.err, "This replaces your login at %s, whose key stays valid until you revoke it at %[1]s/#/keys\n", earlier.URL)
	}
	path, err := endpoint.Save(home)
	if err != nil {
		return err
	}
	fmt.Fprintf(c.out, "Logged in to %s as %s. Saved in %s.\n", endpoint.URL, user, path)
	for _, variable := range []string{client.ServerVariable, client.KeyVariable} {
		if c.host.Env.Get(variable) != "" {
			fmt.Fprintf(c.err, "warning: %s is set, and wins over the saved login\n", variable)
		}
	}
	if !models {
		return nil
	}
	var options app.Options
	options.Flags.Provider, options.Flags.BaseURL = route.Custom, endpoint.URL+"/v1"
	router, _, err := app.OpenRouter(c.host, options)
	if err != nil {
		return err
	}
	return c.login(ctx, router, route.Status{Name: route.Custom, BaseURL: options.Flags.BaseURL}, endpoint.Key)
}

// logoutOfServer forgets the key only once it is revoked, so that a failure can be tried again.
func (c *cli) logoutOfServer(ctx context.Context, p *app.Project, keep bool) (done bool, err error) {
	saved, err := client.Saved(p.Home)
	if err != nil || saved.URL == "" {
		return false, err
	}
	outcome := "Its key stays valid."
	if !keep {
		remote, err := c.clientOf(saved)
		if err == nil {
			err = remote.Revoke(ctx)
		}
		if err != nil {
			return false, fmt.Errorf("the server's key was not revoked: %w; try again, or only forget it with --keep-key", err)
		}
		outcome = "Its key is revoked."
	}
	if slices.ContainsFunc(p.Router.Providers(), func(s route.Status) bool { return s.Name == route.Custom && s.BaseURL == saved.URL+"/v1" }) {
		_, err = p.Router.Logout(route.Custom)
	}
	if err = errors.Join(err, client.Forget(p.Home)); err == nil {
		fmt.Fprintf(c.out, "Logged out of %s. %s\n", saved.URL, outcome)
	}
	return err == nil, err
}
