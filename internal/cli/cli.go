// Package cli is the command line: it parses, calls the app, and shows.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"belay/internal/app"
	"belay/internal/board"
	"belay/internal/config"
	"belay/internal/memory"
	"belay/internal/policy"
	"belay/internal/printable"
	"belay/internal/route"
	"belay/internal/route/launch"
	"belay/internal/session"
	"belay/internal/skill"
	"belay/internal/trail"
)

// The exit statuses, beside 0.
const (
	exitFailed    = 1
	exitUsage     = 2
	exitStopped   = 3
	exitCancelled = 130
)

// A cli is one invocation of belay.
type cli struct {
	host    app.Host
	options app.Options
	in      *os.File
	// out and err cannot drive the terminal, whatever is written to them.
	out, err io.Writer
	// rawOut is for JSON, scripts and the terminal interface.
	rawOut io.Writer
	// worktree names the one to work in, if any.
	worktree string
	// agent is the session's, when the command was typed in one.
	agent *app.Agent
}

// Main runs one command and returns its exit status.
func Main(args, env []string, stdin, stdout, stderr *os.File) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	host := app.Host{Env: env, Version: Version(), Feed: feed, ModelServers: &launch.Servers{}}
	defer host.ModelServers.Close()
	c := &cli{host: host, in: stdin, out: printable.Writer(stdout), err: printable.Writer(stderr), rawOut: stdout}
	var err error
	if c.host.Dir, err = os.Getwd(); err == nil { //nolint:forbidigo // the one place that asks
		root := c.root()
		if slices.Contains(args, cobra.ShellCompRequestCmd) || slices.Contains(args, cobra.ShellCompNoDescRequestCmd) {
			c.completeValues(root)
		}
		root.SetArgs(args)
		err = root.ExecuteContext(ctx)
	}
	if err == nil {
		return 0
	}
	if err.Error() != "" {
		fmt.Fprintln(c.err, "belay:", err)
	}
	if ctx.Err() != nil {
		return exitCancelled
	}
	return exitStatus(err)
}

// An exit is an error with a status of its own. Its text may be empty.
type exit struct {
	status int
	text   string
}

func (e exit) Error() string { return e.text }

func exitStatus(err error) int {
	if e, ok := errors.AsType[exit](err); ok {
		return e.status
	}
	if isMistake(err) {
		return exitUsage
	}
	return exitFailed
}

// isMistake reports whether err is about what the user typed or set, as each package marks that.
func isMistake(err error) bool {
	marks := []error{session.ErrNotFound, memory.ErrInvalid, skill.ErrInvalid, trail.ErrInvalid, trail.ErrNoRepository}
	return slices.ContainsFunc(marks, func(mark error) bool { return errors.Is(err, mark) }) ||
		is[app.UsageError](err) || is[*config.Error](err) || is[*route.SetupError](err) || is[board.InputError](err) || is[policy.InputError](err)
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// A handler is the body of a command that works on the project.
type handler func(ctx context.Context, p *app.Project, args []string) error

// inProject opens the project around a handler.
func (c *cli) inProject(handle handler) func(*cobra.Command, []string) error {
	return c.around(app.Open, handle)
}

// inWorkspace is inProject for a command that does not need the settings.
func (c *cli) inWorkspace(handle handler) func(*cobra.Command, []string) error {
	return c.around(app.Locate, handle)
}

func (c *cli) around(open func(app.Host, app.Options) (*app.Project, error), handle handler) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := c.enterWorktree(cmd.Context()); err != nil {
			return err
		}
		p, err := open(c.host, c.options)
		if err != nil {
			return err
		}
		return errors.Join(handle(cmd.Context(), p, args), p.Close())
	}
}

// withAgent gives a command that only inspects an agent one that takes no turn.
func (c *cli) withAgent(handle func(context.Context, *app.Agent) error) func(*cobra.Command, []string) error {
	if c.agent != nil {
		return func(cmd *cobra.Command, _ []string) error { return handle(cmd.Context(), c.agent) }
	}
	return c.inProject(func(ctx context.Context, p *app.Project, _ []string) error {
		a, err := p.Start(app.Start{Receive: c.reporter(false)})
		if err != nil {
			return err
		}
		return errors.Join(handle(ctx, a), a.Close())
	})
}
