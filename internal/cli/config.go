package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/app"
	"belay/internal/config"
)

func (c *cli) configCommand() *cobra.Command {
	cmd := c.configListCommand()
	cmd.Use, cmd.Short = "config", "Show and change settings"
	cmd.Example = `  belay config set model anthropic/claude-sonnet-5
  belay config set --project --add permissions.deny 'shell(git push)'
  belay config set --profile ci maxCost 2
  belay config use ci`
	cmd.AddCommand(
		c.configListCommand(), c.configGetCommand(), c.configSetCommand(), c.configUnsetCommand(),
		c.configPathCommand(), c.configProfilesCommand(), c.configUseCommand(), c.configSchemaCommand(),
	)
	return cmd
}

func (c *cli) configSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the JSON Schema of a settings file",
		RunE: func(*cobra.Command, []string) error { return printJSON(c, config.Schema()) },
	}
}

func (c *cli) configListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the settings in force, and where each comes from"}
	asJSON := jsonFlag(cmd)
	c.trustFlag(cmd)
	cmd.RunE = c.inProject(func(_ context.Context, p *app.Project, _ []string) error {
		values, err := p.SettingValues()
		if err != nil {
			return err
		}
		c.printNotices(p)
		return printList(c, *asJSON, values, "Nothing is set.", func(v config.Value) []string {
			var layers []string
			for _, source := range v.Sources {
				layers = append(layers, source.String())
			}
			return []string{v.Key, strings.Join(layers, ", "), plain(v.Value)}
		})
	})
	return cmd
}

// plain returns a string without its quotes, and any other value as JSON.
func plain(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) == nil {
		return text
	}
	return string(value)
}

func (c *cli) configGetCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "get KEY", Short: "Print one setting; the status is 1 if it is not set", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = c.inProject(func(_ context.Context, p *app.Project, args []string) error {
		c.printNotices(p)
		value, err := p.Setting(args[0])
		switch {
		case err != nil:
			return err
		case len(value) == 0:
			return exit{exitFailed, args[0] + " is not set"}
		case *asJSON:
			return printJSON(c, value)
		}
		_, err = fmt.Fprintln(c.out, plain(value))
		return err
	})
	return cmd
}

func (c *cli) configSetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "set KEY VALUE", Short: "Save a setting, in a named profile with --profile", Args: cobra.ExactArgs(2),
		Long: "Save a setting, in a named profile with --profile. VALUE is JSON, but a string needs\nno quotes and a list of one needs no brackets. Comments in the file are kept.",
	}
	inProject := projectFlag(cmd)
	add := cmd.Flags().Bool("add", false, "add to a list in place of replacing it")
	cmd.RunE = c.inWorkspace(func(_ context.Context, p *app.Project, args []string) error {
		if err := p.RefuseCredential(args[0], args[1]); err != nil {
			return err
		}
		editor := c.editor(p, *inProject)
		save := editor.Set
		if *add {
			save = editor.Add
		}
		if err := save(args[0], args[1]); err != nil {
			return err
		}
		c.saved(p, editor, args[0])
		return nil
	})
	return cmd
}

func (c *cli) editor(p *app.Project, inProject bool) config.Editor {
	editor := p.SettingsEditor(inProject)
	editor.Profile = c.options.Profile
	return editor
}

// saved confirms a change, and says so if it is not yet what belay will use.
func (c *cli) saved(p *app.Project, editor config.Editor, key string) {
	fmt.Fprintln(c.err, "Saved in", editor.File)
	settings, err := p.ReadSettings()
	if err != nil {
		c.warn(err.Error())
		return
	}
	isKey := func(claim config.Claim) bool {
		return claim.Source.File == editor.File && strings.HasPrefix(strings.ToLower(key)+".", strings.ToLower(claim.Key)+".")
	}
	if slices.ContainsFunc(settings.Withheld, isKey) {
		fmt.Fprintln(c.err, "It counts once you have run 'belay trust'.")
	} else if winner := settings.Origin(key); winner.Layer == config.FromEnv {
		fmt.Fprintf(c.err, "%s is set, and wins over it.\n", winner.Name)
	}
}

func (c *cli) configUnsetCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "unset KEY", Short: "Remove a setting, from a named profile with --profile", Args: cobra.ExactArgs(1)}
	inProject := projectFlag(cmd)
	cmd.RunE = c.inWorkspace(func(_ context.Context, p *app.Project, args []string) error {
		editor := c.editor(p, *inProject)
		removed, err := editor.Unset(args[0])
		if err == nil && removed {
			c.saved(p, editor, args[0])
		} else if err == nil {
			fmt.Fprintf(c.err, "%s is not set in %s\n", args[0], editor.File)
		}
		return err
	})
	return cmd
}

func (c *cli) configPathCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "path", Short: "Print the path of the settings file"}
	inProject := projectFlag(cmd)
	cmd.RunE = c.inWorkspace(func(_ context.Context, p *app.Project, _ []string) error {
		_, err := fmt.Fprintln(c.out, p.SettingsEditor(*inProject).File)
		return err
	})
	return cmd
}

func (c *cli) configProfilesCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "profiles", Short: "List the named profiles; * marks the one in use"}
	asJSON := jsonFlag(cmd)
	cmd.RunE = c.inProject(func(_ context.Context, p *app.Project, _ []string) error {
		c.printNotices(p)
		return printList(c, *asJSON, p.Settings.Profiles(), "", func(profile config.Profile) []string {
			if profile.Active {
				profile.Name += " *"
			}
			return []string{profile.Name, profile.Source.String(), strings.Join(profile.Keys, ", ")}
		})
	})
	return cmd
}

func (c *cli) configUseCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "use PROFILE", Short: "Make a named profile the default, until 'belay config unset profile'", Args: cobra.ExactArgs(1)}
	inProject := projectFlag(cmd)
	cmd.RunE = c.inWorkspace(func(_ context.Context, p *app.Project, args []string) error {
		err := p.UseProfile(args[0], *inProject)
		if err == nil {
			c.saved(p, p.SettingsEditor(*inProject), "profile")
		}
		return err
	})
	return cmd
}
