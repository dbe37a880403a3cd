package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"belay/internal/app"
	"belay/internal/session"
	"belay/internal/tui"
	"belay/internal/workflow"
)

// An interactive is one run of the terminal interface.
type interactive struct {
	// mu guards the host and the options of cli, which setting up a model changes.
	mu sync.Mutex
	*cli
	// projects are all that were opened. The last is in use.
	projects []*app.Project

	last, resume, plain bool
}

// makeInteractive has the bare command open a session.
func (c *cli) makeInteractive(root *cobra.Command) {
	ui := &interactive{cli: c}
	c.agentFlags(root)
	flags := root.Flags()
	flags.BoolVarP(&ui.last, "continue", "c", false, "go on with the last session")
	flags.BoolVarP(&ui.resume, "resume", "r", false, "pick a session to go on with, or give its id after this")
	flags.BoolVar(&ui.plain, "plain", false, "read and print whole lines, for a screen reader")
	root.Example = `  belay                          open a session
  belay "Why is the build slow?" and begin with a message
  belay --continue               go on with the last session
  belay run "Fix the tests"      do one task without asking anything`
	root.SuggestionsMinimumDistance = 2
	root.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 || cmd.ArgsLenAtDash() == 0 || ui.resume || ui.last {
			return nil
		}
		if !c.onTerminal() {
			return fmt.Errorf("unknown command %q; without a terminal, use 'belay run PROMPT'", args[0])
		}
		if near := cmd.SuggestionsFor(args[0]); len(args) == 1 && len(near) > 0 && strings.HasPrefix(args[0], near[0][:1]) {
			return fmt.Errorf("unknown command %q; did you mean %q? To send it as a message, put -- before it", args[0], near[0])
		}
		return nil
	}
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if !c.onTerminal() {
			return app.Usagef("a session needs a terminal; in a script or a pipe, use 'belay run PROMPT' (see 'belay --help')")
		}
		return ui.run(cmd.Context(), args)
	}
}

func (ui *interactive) run(ctx context.Context, args []string) (err error) {
	if err := ui.enterWorktree(ctx); err != nil {
		return err
	}
	var console *tui.Console
	ui.plain = ui.wantsPlain(ui.plain)
	ui.options.Interactive = true
	ui.options.ShowWorkflow = func(run *app.WorkflowRun) func(workflow.Aggregate) { return ui.showWorkflow(console, run) }
	defer func() { err = errors.Join(err, ui.close()) }()
	if _, err := ui.reopen(func() {}); err != nil {
		return err
	}
	name, args := ui.sessionNamed(args)
	err = tui.Run(ctx, tui.Options{
		In: ui.in, Out: ui.rawOut.(*os.File), Env: ui.host.Env,
		Plain:  ui.plain,
		Prompt: strings.Join(args, " "), Commands: ui.commands(),
		Open: func(ctx context.Context, c *tui.Console) error {
			console = c
			return ui.open(ctx, c, name)
		},
	})
	if console != nil && console.Agent() != nil && console.Agent().Session.Spoken() {
		again := "belay"
		if ui.worktree != "" {
			again += " --worktree " + ui.worktree
		}
		fmt.Fprintf(ui.err, "To go on: %s --resume %s\n", again, console.Agent().Session.ID)
	}
	return err
}

// sessionNamed returns the session that the command line asks for, and the words
// that remain for the prompt. --continue takes an id too, as in belay run.
func (ui *interactive) sessionNamed(args []string) (name string, prompt []string) {
	if len(args) > 0 && (ui.resume || ui.last && (args[0] == "last" || ui.isSession(args[0]))) {
		return args[0], args[1:]
	}
	if ui.last {
		return "last", args
	}
	return "", args
}

func (ui *interactive) isSession(word string) bool {
	const shortestID = 6
	_, err := ui.project().AllSessions().Find(word)
	return len(word) >= shortestID && !errors.Is(err, session.ErrNotFound)
}

func (ui *interactive) open(ctx context.Context, c *tui.Console, name string) (err error) {
	if err := ui.findModel(ctx, c); err != nil {
		return err
	}
	if _, err := ui.askTrust(ctx, c); err != nil && (ctx.Err() != nil || !errors.Is(err, context.Canceled)) {
		return err
	}
	if ui.resume && name == "" {
		if name, err = pickSession(ctx, c, ui.project(), ""); err != nil {
			return err
		}
	}
	if err = c.Attach(ctx, ui.project(), name); err == nil {
		go ui.announceRelease(ctx, c)
	}
	return err
}

func (ui *interactive) project() *app.Project {
	ui.mu.Lock()
	defer ui.mu.Unlock()
	return ui.projects[len(ui.projects)-1]
}

// reopen reads the settings, the logins and the trust again, after a change to the options.
func (ui *interactive) reopen(change func()) (*app.Project, error) {
	ui.mu.Lock()
	defer ui.mu.Unlock()
	host, options := ui.host, ui.options
	change()
	p, err := app.Open(ui.host, ui.options)
	if err != nil {
		ui.host, ui.options = host, options
		return nil, err
	}
	ui.projects = append(ui.projects, p)
	return p, nil
}

func (ui *interactive) close() (err error) {
	for _, p := range ui.projects {
		err = errors.Join(err, p.Close())
	}
	return err
}
