package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"belay/internal/app"
	"belay/internal/demo"
	"belay/internal/event"
	"belay/internal/route"
	"belay/internal/tool"
)

func (c *cli) demoCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "demo", Short: "Watch the agent fix a failing test in a sample project"}
	scripted := cmd.Flags().Bool("scripted", false, "use the scripted model even if you have a real one")
	c.modelFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir, err := os.MkdirTemp("", "belay-demo-")
		if err == nil {
			err = demo.Create(dir)
		}
		if err != nil {
			return err
		}
		c.options.Workspace, c.options.Access, c.options.Flags.MaxSteps = dir, tool.Write|tool.Shell, 25
		return c.inProject(func(ctx context.Context, p *app.Project, _ []string) error {
			a, err := p.Start(app.Start{Receive: c.narrate})
			if err != nil {
				return err
			}
			return errors.Join(c.demo(ctx, a, *scripted), a.Close())
		})(cmd, args)
	}
	return cmd
}

// narrate shows more than a run does: every diff, and what commands print.
func (c *cli) narrate(e event.Event) {
	result, _ := e.Body.(event.ToolResult)
	switch {
	case result.Diff != "":
		fmt.Fprintln(c.err, result.Diff)
	case result.Tool == "run_shell":
		fmt.Fprintln(c.err, result.Text)
	default:
		c.reporter(false)(e)
	}
}

func (c *cli) demo(ctx context.Context, a *app.Agent, scripted bool) error {
	if !scripted {
		_, err := a.Model(ctx)
		setup, _ := errors.AsType[*route.SetupError](err)
		if scripted = setup != nil && setup.Unconfigured; err != nil && !scripted {
			return err
		}
	}
	if scripted {
		a.UseModel(demo.Scripted{})
		fmt.Fprintln(c.err, "SCRIPTED MODEL: its replies are fixed in advance. The loop, the tools and the sandbox are real.\nFor a real model, run 'belay login' or start a local server.")
	}
	info, _ := a.ModelInfo(ctx)
	fmt.Fprintf(c.err, "\nproject: %s\nmodel:   %s\ntask:    %s\n\n", a.Root(), info.Name(), demo.Task)
	end, err := a.Turn(ctx, event.UserMessage{Text: demo.Task})
	if err != nil {
		return err
	}
	c.showAnswer(end)
	c.conclude(a, end)
	if err := endError(end); err != nil {
		return err
	}
	fmt.Fprintln(c.err, "\nNot taking the model's word for it:")
	check, err := a.Dispatcher.Call(ctx, "check", "run_shell", []byte(`{"command":`+strconv.Quote(demo.Check)+`}`))
	if err != nil || check.Failed {
		return errors.Join(err, errors.New("the test still fails"))
	}
	fmt.Fprintf(c.err, "\nThe test passes. To take the fix back: belay undo --workspace %s\n", a.Root())
	return nil
}
