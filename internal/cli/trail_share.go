package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/app"
	"belay/internal/git"
	"belay/internal/hook"
	"belay/internal/peer"
	"belay/internal/trail/share"
)

func (c *cli) onMachine(handle func(context.Context, *app.Project, share.Machine) error) func(*cobra.Command, []string) error {
	return c.inWorkspace(func(ctx context.Context, p *app.Project, _ []string) error {
		m, err := p.TrailMachine()
		if err != nil {
			return err
		}
		return handle(ctx, p, m)
	})
}

// printSetup reports on an installer's steps, and fails if one of them did.
func (c *cli) printSetup(asJSON bool, s *peer.Setup) error {
	home := strings.NewReplacer(c.host.UserHome()+string(os.PathSeparator), "~"+string(os.PathSeparator))
	err := printList(c, asJSON, s.Steps, "There is nothing to change.", func(step peer.Step) []string {
		if step.Status == peer.Manual {
			return []string{string(step.Status), home.Replace(step.Subject), step.Detail} // it may be text to paste
		}
		return []string{string(step.Status), home.Replace(step.Subject), home.Replace(step.Detail)}
	})
	if _, none := os.Stat(s.Backups); none == nil && !s.DryRun {
		fmt.Fprintln(c.err, "What was replaced is kept in", s.Backups)
	}
	if s.DryRun && slices.ContainsFunc(s.Steps, func(step peer.Step) bool { return step.Status == peer.Changed }) {
		fmt.Fprintln(c.err, "This was a dry run: nothing has changed.")
	}
	if err == nil && s.Failed() {
		return exit{status: exitFailed}
	}
	return err
}

func (c *cli) trailInstallCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "install", Short: "Give the trail to Claude Code, Codex and Copilot CLI"}
	var choices share.Choices
	asJSON, dryRun, flags := jsonFlag(cmd), dryRunFlag(cmd), cmd.Flags()
	flags.BoolVar(&choices.Adopt, "adopt", false, "move each agent's own instructions into the file that all share")
	flags.BoolVar(&choices.NoSkill, "no-skill", false, "leave out the effort skill")
	skip := map[peer.Name]*bool{}
	for _, name := range []peer.Name{peer.Claude, peer.Codex, peer.Copilot} {
		skip[name] = flags.Bool("no-"+string(name), false, "leave "+string(name)+" as it is")
	}
	cmd.RunE = c.onMachine(func(ctx context.Context, _ *app.Project, m share.Machine) error {
		for name, skipped := range skip {
			if *skipped {
				choices.Skip = append(choices.Skip, name)
			}
		}
		choices.DryRun = *dryRun
		if own := m.Adoptable(choices.Skip); len(own) > 0 && !choices.Adopt {
			offer := fmt.Sprintf("There are instructions in %s.", strings.Join(own, " and "))
			if !*dryRun && !*asJSON && c.inIsTerminal() {
				choices.Adopt = c.confirm(ctx, fmt.Sprintf("%s\nMove them to %s, for every agent to read?", offer, m.Trail.PersonalPath()))
			} else {
				fmt.Fprintln(c.err, offer, "With --adopt, every agent reads them.")
			}
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return c.printSetup(*asJSON, m.Install(choices))
	})
	return cmd
}

func (c *cli) trailUninstallCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "uninstall", Short: "Take the hooks and the skill back; the trail itself stays"}
	asJSON, dryRun := jsonFlag(cmd), dryRunFlag(cmd)
	cmd.RunE = c.onMachine(func(_ context.Context, _ *app.Project, m share.Machine) error {
		return c.printSetup(*asJSON, m.Uninstall(*dryRun))
	})
	return cmd
}

func (c *cli) trailDoctorCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "doctor", Short: "Check the hooks, and this repository's instructions and trail"}
	asJSON := jsonFlag(cmd)
	cmd.RunE = c.onMachine(func(ctx context.Context, p *app.Project, m share.Machine) error {
		return c.printSetup(*asJSON, m.Doctor(ctx, git.New(p.Local, m.Trail.Root())))
	})
	return cmd
}

func (c *cli) trailVerifyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "verify", Short: "Ask each agent which layers of the trail it sees, at the cost of one request"}
	asJSON := jsonFlag(cmd)
	chosen := cmd.Flags().StringSlice("agents", nil, "the `names` of those to ask (default: all on the PATH)")
	cmd.RunE = c.onMachine(func(ctx context.Context, p *app.Project, m share.Machine) (err error) {
		names := make([]peer.Name, len(*chosen))
		for i, text := range *chosen {
			if names[i], err = peer.ParseName(text); err != nil {
				return app.Usagef("%w", err)
			}
		}
		sightings, err := m.Verify(ctx, names, p.Trail)
		if err != nil {
			return err
		}
		err = printList(c, *asJSON, sightings, "", func(s share.Sighting) []string {
			say := map[bool]string{true: ": yes", false: ": NO"}
			return []string{string(s.Agent), "personal" + say[s.Personal], "repository" + say[s.Repository], "notes" + say[s.Notes], "effort" + say[s.Effort], "logged" + say[s.Logged]}
		})
		for _, s := range sightings {
			if !s.Complete() {
				fmt.Fprintf(c.err, "\n%s said:\n%s\n", s.Agent, p.Masker.Mask(s.Output))
				err = exit{exitFailed, "a layer was missed; 'belay trail doctor' may say why"}
			}
		}
		return err
	})
	return cmd
}

// trailHookCommand is what another agent runs at that moment of its session.
func (c *cli) trailHookCommand(use string, moment hook.Event) *cobra.Command {
	cmd := &cobra.Command{Use: use + " --for AGENT", Short: "Answer another agent's " + string(moment) + " hook", Hidden: true}
	caller := cmd.Flags().String("for", "", "the `agent` that runs the hook: claude, codex or copilot")
	cmd.RunE = c.inWorkspace(func(ctx context.Context, p *app.Project, _ []string) error {
		name, err := peer.ParseName(*caller)
		if err != nil {
			return app.Usagef("--for: %w", err)
		}
		input, err := c.readInput(ctx, false)
		if err != nil {
			return err
		}
		in, err := name.ParseInput([]byte(cmp.Or(strings.TrimSpace(input), "{}")))
		if err != nil {
			return err
		}
		reply, err := p.TrailHook(ctx, name, moment, in)
		if reply != nil && err != nil {
			fmt.Fprintln(c.err, "belay:", err) // an agent drops the output of a hook that fails
		} else if err != nil {
			return err
		}
		_, err = c.rawOut.Write(reply)
		return err
	})
	return cmd
}
