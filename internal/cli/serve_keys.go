package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/api"
	"belay/internal/app"
	"belay/internal/runs"
)

// A keysCLI works on the database itself, which is how a server gets its first key.
type keysCLI struct {
	*cli
	database *string
}

func (c *cli) keysCommand(database *string) *cobra.Command {
	k := keysCLI{c, database}
	cmd := &cobra.Command{Use: "keys", Short: "Mint, list, cap and revoke a server's keys"}
	cmd.AddCommand(k.listCommand(), k.mintCommand(), k.capCommand(), k.revokeCommand())
	return cmd
}

// command prints the keys that do returns.
func (c keysCLI) command(use, short string, args cobra.PositionalArgs, do func(context.Context, *runs.Store, []string) ([]api.Key, error)) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: args}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return c.withStore(cmd.Context(), *c.database, func(store *runs.Store) error {
			keys, err := do(cmd.Context(), store, args)
			if is[*api.Error](err) {
				return app.Usagef("%w", err)
			} else if err != nil {
				return err
			}
			return c.printKeys(keys, *asJSON)
		})
	}
	return cmd
}

func oneKey(key api.Key, err error) ([]api.Key, error) { return []api.Key{key}, err }

func (c keysCLI) listCommand() *cobra.Command {
	return c.command("list", "List the keys", cobra.NoArgs, func(ctx context.Context, store *runs.Store, _ []string) ([]api.Key, error) {
		return store.Keys(ctx, runs.Operator())
	})
}

func (c keysCLI) revokeCommand() *cobra.Command {
	return c.command("revoke ID", "Revoke a key, and cancel its runs", cobra.ExactArgs(1), func(ctx context.Context, store *runs.Store, args []string) ([]api.Key, error) {
		return oneKey(store.Revoke(ctx, runs.Operator(), args[0]))
	})
}

func (c keysCLI) mintCommand() *cobra.Command {
	var request api.KeyRequest
	var f capFlags
	cmd := c.command("mint USER", "Mint a key, and print its secret once", cobra.ExactArgs(1), func(ctx context.Context, store *runs.Store, args []string) ([]api.Key, error) {
		request.User, request.Caps = args[0], new(f.caps())
		return oneKey(store.Mint(ctx, runs.Operator(), request))
	})
	f.add(cmd)
	cmd.Flags().StringVar(&request.Name, "name", "", "what the key is for")
	cmd.Flags().BoolVar(&request.Admin, "admin", false, "let the key mint, cap and revoke keys")
	return cmd
}

func (c keysCLI) capCommand() *cobra.Command {
	var f capFlags
	cmd := c.command("cap ID", "Replace both caps of a key", cobra.ExactArgs(1), func(ctx context.Context, store *runs.Store, args []string) ([]api.Key, error) {
		return oneKey(store.SetCaps(ctx, runs.Operator(), args[0], f.caps()))
	})
	f.add(cmd)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if !cmd.Flags().Changed("allow") || !cmd.Flags().Changed("max-cost") {
			return app.Usagef("give both --allow and --max-cost, so that no cap is raised by a default")
		}
		return nil
	}
	return cmd
}

type capFlags struct {
	allow   []string
	maxCost float64
}

func (f *capFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&f.allow, "allow", []string{"write", "shell"}, "the most `permissions` of a run: write, shell, network, or \"\"")
	cmd.Flags().Float64Var(&f.maxCost, "max-cost", 0, "the most US `dollars` a month; 0 is no limit")
}

func (f *capFlags) caps() api.Caps {
	caps := api.Caps{MaxCost: f.maxCost}
	for _, name := range f.allow {
		caps.Allow = append(caps.Allow, api.Permission(name))
	}
	return caps
}

func (c *cli) printKeys(keys []api.Key, asJSON bool) error {
	if len(keys) == 1 && keys[0].Secret != "" && !asJSON {
		fmt.Fprintf(c.err, "minted %s for %s; its secret is shown only now\n", keys[0].ID, keys[0].User)
		fmt.Fprintln(c.out, keys[0].Secret)
		return nil
	}
	return printList(c, asJSON, keys, "there are no keys; 'belay serve keys mint USER' makes one", func(k api.Key) []string {
		state, spent := "user", fmt.Sprintf("$%.2f", k.Spent)
		if !k.Revoked.IsZero() {
			state = "revoked"
		} else if k.Admin {
			state = "admin"
		}
		if k.Caps.MaxCost > 0 {
			spent += fmt.Sprintf(" of $%g", k.Caps.MaxCost)
		}
		return []string{k.ID, k.User, state, strings.Trim(fmt.Sprint(append([]api.Permission{"read"}, k.Caps.Allow...)), "[]"), spent, k.Name}
	})
}
