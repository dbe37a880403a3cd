package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"belay/internal/app"
	"belay/internal/disk"
	"belay/internal/hook"
	"belay/internal/peer"
	"belay/internal/policy"
	"belay/internal/printable"
)

func (c *policyCLI) checkCommand() *cobra.Command {
	var operation, arguments, stage string
	cmd := c.command("check --operation NAME [--args JSON]", "Put an operation to the policies without running it; status 2 means blocked", cobra.NoArgs, func(ctx context.Context, p *app.Project, _ []string) error {
		policies, err := p.Policies.Enabled()
		if err := cmp.Or(required("operation", operation), err); err != nil {
			return err
		}
		if json.Unmarshal([]byte(arguments), new(map[string]json.RawMessage)) != nil {
			return app.Usagef(`--args must be a JSON object, such as '{"file_path": "src/a.go"}'`)
		}
		at, err := policy.Pick(stage, policy.Stages())
		if err != nil {
			return app.Usagef("--stage: %w", err)
		}
		g := p.PolicyGuard("check", "")
		call := policy.Call{Tool: operation, Uses: hook.Call{Tool: operation, Arguments: json.RawMessage(arguments)}.Uses(), Root: p.Root(), Dir: c.host.Dir}
		if c.agent != nil {
			g.History, call.Actor = p.PolicyGuard("belay", c.agent.Session.ID).History, c.agent.BoardName()
		}
		var report policy.Report
		if at == policy.PreExec {
			report, err = g.Before(ctx, policies, call)
		} else {
			report, err = g.At(ctx, at, policies, call)
		}
		return cmp.Or(err, c.printReport(report))
	})
	cmd.Flags().StringVarP(&operation, "operation", "o", "", "such as Write, Edit or Bash, or one of belay's tools")
	cmd.Flags().StringVarP(&arguments, "args", "a", "{}", "its arguments, as `JSON`")
	cmd.Flags().StringVarP(&stage, "stage", "s", string(policy.PreExec), "check at this stage")
	return cmd
}

func (c *policyCLI) printReport(report policy.Report) (err error) {
	allowed := report.Said(policy.Required) == ""
	if c.asJSON {
		err = printJSON(c.cli, struct {
			Allowed bool `json:"allowed"`
			policy.Report
		}{allowed, report})
	} else {
		fmt.Fprintf(c.out, "%s; policies checked: %d\n", report.Verdict(), len(report.Checked))
		for _, o := range report.Objections {
			fmt.Fprintf(c.out, "%s %s: %s\n", o.Level, o.Policy, o.Reason)
		}
	}
	if err == nil && !allowed {
		return exit{status: exitUsage}
	}
	return err
}

func (c *policyCLI) testCommand() *cobra.Command {
	return c.command("test [NAME|FILE...]", "Run the examples in policies, by default in all that are installed", cobra.ArbitraryArgs, func(ctx context.Context, p *app.Project, names []string) (err error) {
		policies := make([]*policy.Policy, len(names))
		for i, name := range names {
			if policies[i], err = p.Policies.Resolve(name, c.host.Abs(name), c.scope); err != nil {
				return err
			}
		}
		if len(names) == 0 {
			policies, err = c.installed(p)
		}
		var trials []policy.Trial
		g := p.PolicyGuard("test", "")
		for _, each := range policies {
			trials = append(trials, g.Try(ctx, each, p.Root())...)
		}
		err = errors.Join(err, printList(c.cli, c.asJSON, trials, "There are no examples to run.", func(t policy.Trial) []string {
			if t.Passed {
				return []string{"ok", fmt.Sprint(t.Policy, ":", t.Line), t.Example}
			}
			return []string{"FAIL", fmt.Sprint(t.Policy, ":", t.Line), t.Example + " → " + cmp.Or(printable.Excerpt(t.Said, 300), "allowed")}
		}))
		if err == nil && slices.ContainsFunc(trials, func(t policy.Trial) bool { return !t.Passed }) {
			return exit{status: exitFailed}
		}
		return err
	})
}

func (c *policyCLI) auditCommand() *cobra.Command {
	var name string
	var limit int
	var objected bool
	cmd := c.command("audit", "List the latest checks, the newest first", cobra.NoArgs, func(_ context.Context, p *app.Project, _ []string) error {
		if limit < 1 {
			return app.Usagef("--limit is at least 1")
		}
		entries, err := p.PolicyGuard("", "").Audit.Read(limit, policy.Slug(name), objected)
		if err != nil {
			return err
		}
		return printList(c.cli, c.asJSON, entries, "No such check has been made here.", func(e policy.Entry) []string {
			detail := fmt.Sprint(len(e.Checked), " checked")
			if e.Objections != nil {
				detail = printable.Excerpt(e.Said(policy.Levels()...), 160)
			}
			return []string{e.Time.Local().Format(time.DateTime), e.Agent, e.Verdict, strings.Trim(fmt.Sprint(e.Stages), "[]"), e.Operation, printable.Excerpt(e.Subject, 50), detail}
		})
	})
	cmd.Flags().StringVarP(&name, "policy", "p", "", "only the checks of the policy with this `name`")
	cmd.Flags().IntVarP(&limit, "limit", "n", 20, "the most to list")
	cmd.Flags().BoolVar(&objected, "objections", false, "only those that blocked or warned")
	return cmd
}

func (c *policyCLI) relevantCommand() *cobra.Command {
	var task string
	var top int
	cmd := c.command("get-relevant --task TEXT", "List the enabled policies that bear most on a task", cobra.NoArgs, func(_ context.Context, p *app.Project, _ []string) error {
		policies, err := p.Policies.Enabled()
		if err := cmp.Or(required("task", task), err); err != nil {
			return err
		} else if top < 1 {
			return app.Usagef("--top is at least 1")
		}
		return printList(c.cli, c.asJSON, policy.Relevant(policies, task, top), "No enabled policy shares a word with that task.", func(p *policy.Policy) []string {
			return []string{p.Slug, string(p.Level), p.Summary}
		})
	})
	cmd.Flags().StringVarP(&task, "task", "t", "", "what is to be done")
	cmd.Flags().IntVar(&top, "top", 3, "the most to list")
	return cmd
}

func (c *policyCLI) convertCommand() *cobra.Command {
	var input, output string
	var force bool
	cmd := c.command("convert [--input NAME|FILE]", "Write a policy, or all enabled ones, as instructions for CLAUDE.md or AGENTS.md", cobra.NoArgs, func(_ context.Context, p *app.Project, _ []string) error {
		policies, err := p.Policies.Enabled()
		if input != "" {
			policies = make([]*policy.Policy, 1)
			policies[0], err = p.Policies.Resolve(input, c.host.Abs(input), c.scope)
		}
		if err != nil {
			return err
		}
		var sections []string
		for _, each := range policies {
			sections = append(sections, each.Instructions())
		}
		text := strings.Join(sections, "\n")
		if output == "" {
			_, err := fmt.Fprint(c.out, text)
			return err
		}
		if old, _ := disk.ReadText(c.host.Abs(output)); old != "" && old != text && !force {
			return app.Usagef("%s holds other text, which would be lost; give --force, or name a new file", output)
		}
		return disk.WriteFile(c.host.Abs(output), []byte(text))
	})
	cmd.Flags().StringVarP(&input, "input", "i", "", "a policy's name or file")
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `file` to write (default: standard output)")
	cmd.Flags().BoolVar(&force, "force", false, "replace what the file holds")
	return cmd
}

func (c *policyCLI) factsCommand() *cobra.Command {
	return c.command("facts", "List the facts and functions that a check can use", cobra.NoArgs, func(context.Context, *app.Project, []string) error {
		return printList(c.cli, c.asJSON, policy.Terms(), "", func(t policy.Term) []string { return []string{t.Name, t.Kind, t.Help} })
	})
}

// hookCommand is what another agent runs around each of its calls.
func (c *policyCLI) hookCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "hook", Short: "Guard Claude Code, Codex and Copilot CLI with the same policies"}
	caller := cmd.Flags().String("for", string(peer.Claude), "the `agent` that runs the hook: claude, codex or copilot")
	moment := cmd.Flags().String("event", "", "PreToolUse, PostToolUse or Stop (default: what the input says, or else the first)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		name, err := peer.ParseName(*caller)
		if err != nil {
			return app.Usagef("--for: %w", err)
		} else if !c.isPiped() {
			return cmd.Help()
		}
		in, reply, err := c.answerHook(cmd.Context(), name, hook.Event(*moment))
		if err != nil && in.Event != hook.PostToolUse && in.Event != hook.Stop {
			// Any other status would let the call through.
			return exit{hook.BlockStatus, fmt.Sprintf("the call is refused, since the policies cannot be checked: %v", err)}
		} else if err != nil {
			return exit{exitFailed, err.Error()}
		}
		_, err = c.rawOut.Write(reply)
		return err
	}
	cmd.AddCommand(c.hookSetupCommand("install", "Give the hook to the agents on this machine"), c.hookSetupCommand("uninstall", "Take the hook back from all of them"))
	return cmd
}

func (c *policyCLI) answerHook(ctx context.Context, name peer.Name, moment hook.Event) (in hook.Input, reply []byte, err error) {
	input, err := c.readInput(ctx, true)
	if err == nil {
		in, err = name.ParseInput([]byte(input))
	}
	in.Event = cmp.Or(moment, in.Event, hook.PreToolUse)
	if err != nil {
		return in, nil, err
	}
	// An agent that has changed its folder is still bound by its project's policies.
	host := c.host
	in.Dir = host.Abs(in.Dir)
	host.Dir = in.Dir
	if name == peer.Claude {
		host.Dir = cmp.Or(host.Env.Get("CLAUDE_PROJECT_DIR"), in.Dir)
	}
	p, err := app.Locate(host, c.options)
	if err != nil {
		return in, nil, err
	}
	reply, err = p.PolicyHook(ctx, name, in)
	return in, reply, errors.Join(err, p.Close())
}

func (c *policyCLI) hookSetupCommand(name, short string) *cobra.Command {
	var dryRun *bool
	var chosen []string
	cmd := c.command(name, short, cobra.NoArgs, func(_ context.Context, p *app.Project, _ []string) error {
		var names []peer.Name
		for _, text := range chosen {
			agent, err := peer.ParseName(text)
			if err != nil {
				return app.Usagef("--agents: %w", err)
			}
			names = append(names, agent)
		}
		setup, err := p.SetUpPolicyHooks(names, name == "uninstall", *dryRun)
		if err != nil {
			return err
		}
		return c.printSetup(c.asJSON, setup)
	})
	dryRun = dryRunFlag(cmd)
	if name == "install" {
		cmd.Flags().StringSliceVar(&chosen, "agents", nil, "their `names` (default: all that are found)")
	}
	return cmd
}
