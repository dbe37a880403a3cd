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

// keysCommand works on the database itself, which is how a server gets its first key.
func (c *cli) keysCommand(database *string) *cobra.Command {
	keys := &cobra.Command{Use: "keys", Short: "Mint, list, cap and revoke a server's keys"}
	add := func(use, short string, args cobra.PositionalArgs, do func(context.Context, *runs.Store, []string) ([]api.Key, error)) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Args: args}
		asJSON := jsonFlag(cmd)
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			return c.withStore(cmd.Context(), *database, func(store *runs.Store) error {
				keys, err := do(cmd.Context(), store, args)
				if is[*api.Error](err) {
					return app.Usagef("%w", err)
				} else if err != nil {
					return err
				}
				return c.printKeys(keys, *asJSON)
			})
		}
		keys.AddCommand(cmd)
		return cmd
	}
	one := func(key api.Key, err error) ([]api.Key, error) { return []api.Key{key}, err }
	var request api.KeyRequest
	var allow []string
	var maxCost float64
	caps := func() api.Caps {
		caps := api.Caps{MaxCost: maxCost}
		for _, name := range allow {
			caps.Allow = append(caps.Allow, api.Permission(name))
		}
		return caps
	}

	add("list", "List the keys", cobra.NoArgs, func(ctx context.Context, store *runs.Store, _ []string) ([]api.Key, error) {
		return store.Keys(ctx, runs.Operator())
	})
	add("revoke ID", "Revoke a key, and cancel its runs", cobra.ExactArgs(1), func(ctx context.Context, store *runs.Store, args []string) ([]api.Key, error) {
		return one(store.Revoke(ctx, runs.Operator(), args[0]))
	})
	mint := add("mint USER", "Mint a key, and print its secret once", cobra.ExactArgs(1), func(ctx context.Context, store *runs.Store, args []string) ([]api.Key, error) {
		request.User, request.Caps = args[0], new(caps())
		return one(store.Mint(ctx, runs.Operator(), request))
	})
	mint.Flags().StringVar(&request.Name, "name", "", "what the key is for")
	mint.Flags().BoolVar(&request.Admin, "admin", false, "let the key mint, cap and revoke keys")
	limit := add("cap ID", "Replace both caps of a key", cobra.ExactArgs(1), func(ctx context.Context, store *runs.Store, args []string) ([]api.Key, error) {
		return one(store.SetCaps(ctx, runs.Operator(), args[0], caps()))
	})
	for _, cmd := range []*cobra.Command{mint, limit} {
		cmd.Flags().StringSliceVar(&allow, "allow", []string{"write", "shell"}, "the most `permissions` of a run: write, shell, network, or \"\"")
		cmd.Flags().Float64Var(&maxCost, "max-cost", 0, "the most US `dollars` a month; 0 is no limit")
	}
	limit.PreRunE = func(*cobra.Command, []string) error {
		if !limit.Flags().Changed("allow") || !limit.Flags().Changed("max-cost") {
			return app.Usagef("give both --allow and --max-cost, so that no cap is raised by a default")
		}
		return nil
	}
	return keys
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
