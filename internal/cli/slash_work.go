package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"belay/internal/app"
	"belay/internal/gate"
	"belay/internal/tui"
)

func workCommands() []tui.Command {
	return []tui.Command{
		{Name: "mode", Args: "[NAME]", Help: "Change the way of working", Complete: names(gate.Modes()...), Run: setMode},
		{Name: "plan", Args: "[TASK]", Help: "Plan a task without changing anything, or show the plan", Run: plan},
		{Name: "coding", Args: "[TASK]", Help: "Switch to coding mode", Run: func(ctx context.Context, c *tui.Console, task string) error {
			return workIn(ctx, c, gate.Coding, task)
		}},
		{Name: "skill", Args: "NAME [TEXT]", Help: "Have the model follow a skill", Complete: skillNames, Run: useSkill},
		{Name: "test", Args: "[TEXT]", Help: "Have the model run the tests", Run: requesting("test")},
		{Name: "init", Args: "[TEXT]", Help: "Have the model write an AGENTS.md", Run: requesting("init")},
		{Name: "diff", Args: "[--staged]", Help: "Show the uncommitted changes", Anytime: true, Complete: names("--staged"), Run: showDiff},
		{Name: "jobs", Args: "[stop ID]", Help: "List or stop background commands", Anytime: true, Complete: names("stop"), Run: jobs},
	}
}

func permissionCommands() []tui.Command {
	accesses := names("write", "shell", "network")
	return []tui.Command{
		{
			Name: "permissions", Args: "[PROFILE]", Help: "Show what may run, or change the profile", Anytime: true, Complete: names(gate.Profiles()...),
			Run: changingGate(func(g *gate.Gate, name ...string) error { return g.SetProfile(gate.Profile(name[0])) }),
		},
		{Name: "allow", Args: "RULE", Help: "Allow something for this session", Anytime: true, Complete: accesses, Run: changingGate((*gate.Gate).Allow)},
		{Name: "deny", Args: "RULE", Help: "Refuse something for this session", Anytime: true, Complete: accesses, Run: changingGate((*gate.Gate).Deny)},
	}
}

// changingGate applies the arguments, if there are any, and shows how the gate stands.
func changingGate(change func(*gate.Gate, ...string) error) func(context.Context, *tui.Console, string) error {
	return func(_ context.Context, c *tui.Console, args string) error {
		if args != "" {
			if err := change(c.Agent().Gate, args); err != nil {
				return err
			}
		}
		c.Notef("%s", c.Agent().Gate.Describe())
		return nil
	}
}

func setMode(ctx context.Context, c *tui.Console, args string) error {
	mode, err := orPick(ctx, c, args, "Mode", gate.Modes(), c.Agent().Gate.Mode())
	if err != nil {
		return err
	}
	return workIn(ctx, c, mode, "")
}

func workIn(ctx context.Context, c *tui.Console, mode gate.Mode, task string) error {
	if err := c.Agent().Gate.SetMode(mode); err != nil {
		return err
	}
	if task != "" {
		return c.Turn(ctx, task)
	}
	c.Notef("Mode: %s.", c.Agent().Gate.Mode())
	return nil
}

func plan(ctx context.Context, c *tui.Console, task string) error {
	if task != "" {
		return workIn(ctx, c, gate.Plan, task)
	}
	text, todos := c.Agent().CurrentPlan()
	if text == "" && len(todos) == 0 {
		c.Notef("There is no plan yet. /plan TASK makes one, and shift+tab switches to plan mode.")
	}
	c.Markdown(text)
	c.Todos(todos)
	return nil
}

func requesting(name string) func(context.Context, *tui.Console, string) error {
	return func(ctx context.Context, c *tui.Console, words string) error {
		return c.Turn(ctx, app.Request(name, words))
	}
}

func skillNames(c *tui.Console) (names []string) {
	for _, s := range c.Agent().Skills().Skills {
		names = append(names, s.Name)
	}
	return names
}

func useSkill(ctx context.Context, c *tui.Console, args string) error {
	message, _, err := c.Agent().ExpandSkill("/skill "+args, nil)
	if err != nil {
		return err
	}
	return c.Turn(ctx, message)
}

func showDiff(ctx context.Context, c *tui.Console, args string) error {
	if args != "" && args != "--staged" {
		return app.Usagef("/diff takes only --staged; for more, type !git diff %s", args)
	}
	diff, status, err := c.Agent().Changes(ctx, args != "")
	if err != nil {
		return err
	}
	if strings.HasPrefix(diff, "diff ") {
		c.Diff(diff + "\n\n")
	}
	fmt.Fprint(c, status)
	return nil
}

func jobs(_ context.Context, c *tui.Console, args string) error {
	shell := c.Agent().Shell
	if args != "" {
		id, err := strconv.Atoi(strings.TrimPrefix(args, "stop "))
		if err != nil || !strings.HasPrefix(args, "stop ") {
			return app.Usagef("to end a job, give its number, as in /jobs stop 1")
		}
		if err := shell.Stop(id); err != nil {
			return err
		}
	}
	if len(shell.Jobs()) == 0 {
		c.Notef("No background jobs.")
	}
	for _, job := range shell.Jobs() {
		fmt.Fprintln(c, job)
	}
	return nil
}
