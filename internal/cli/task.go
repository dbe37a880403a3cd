package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"belay/internal/api"
	"belay/internal/app"
	"belay/internal/client"
	"belay/internal/git"
)

type taskFlags struct {
	followFlags
	request                  api.RunRequest
	allowed                  map[api.Permission]*bool
	noRepo, noFollow, branch bool
}

func (f *taskFlags) add(cmd *cobra.Command) {
	flags, r := cmd.Flags(), &f.request
	f.followFlags.add(cmd)
	flags.BoolVar(&f.noFollow, "no-follow", false, "print the run's id and return")
	flags.StringVar(&r.Chat, "chat", "", "join the chat of this `id`, or open one with new")
	flags.StringVarP(&r.Model, "model", "m", "", "the model: NAME, PROVIDER/NAME or a tier")
	flags.StringVar(&r.Effort, "effort", "", "how hard the model thinks: off, low, medium, high or max")
	flags.StringVar(&r.Repository, "repo", "", "work on the server's repository of this `name`")
	flags.BoolVar(&f.noRepo, "no-repo", false, "make one model request, with no repository and no tools")
	flags.StringVar(&r.Ref, "ref", "", "start from this branch, tag or `commit` (default HEAD)")
	flags.BoolVar(&f.branch, "branch", false, "also push the changes as the branch belay/ID")
	flags.StringVar(&r.Workflow, "workflow", "", "run the workflow of this `name`, with PROMPT as its first argument")
	argFlag(cmd, r.Args)
	flags.StringVar(&r.Mode, "mode", "", "default, coding, plan, review or security")
	f.allowed = map[api.Permission]*bool{
		api.Write:   flags.Bool("allow-write", false, "allow edits in the task's checkout"),
		api.Shell:   flags.Bool("allow-shell", false, "allow sandboxed commands"),
		api.Network: flags.Bool("allow-network", false, "allow the network"),
	}
	flags.BoolVar(&r.Ask, "ask", false, "wait for an approval where the task would be denied")
	flags.IntVar(&r.MaxSteps, "max-steps", 0, "stop after this many model requests (default 200)")
	flags.Float64Var(&r.MaxCost, "max-cost", 0, "stop once this many US `dollars` are spent")
	flags.Func("timeout", "stop after this `duration`, such as 90s or 10m", func(value string) (err error) {
		r.TimeoutSeconds, err = seconds(value)
		return err
	})
}

func (c *cli) taskCommand(name string) *cobra.Command {
	f := taskFlags{request: api.RunRequest{Args: map[string]json.RawMessage{}}}
	cmd := &cobra.Command{
		Use: name + " PROMPT", Short: "Queue a task that goes on when the terminal closes", Args: cobra.ArbitraryArgs,
		Long: `Queue a task on a server, and follow it. The answer goes to standard output and
all else to standard error. Closing the terminal leaves the task going; Ctrl-C
cancels it, unless --detach is given.

With no server configured, a local one is started, and the task works on its own
checkout of this repository's HEAD. It only reads until a flag allows more, and
its changes come back as a patch or a branch.

Exit status: 0 done, 1 failed, 2 wrong usage or settings, 3 stopped by a limit
or a denial, 130 cancelled or left.`,
		Example: `  belay task "Fix the flaky test" --allow-write --allow-shell --branch
  belay task --no-repo "Summarize the trade-offs of event sourcing" > answer.md
  belay task --no-follow --repo shop --workflow audit "the checkout flow"`,
	}
	r, server := &f.request, serverFlags(cmd)
	f.add(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		r.Allow = slices.DeleteFunc(api.Permissions(), func(p api.Permission) bool { return !*f.allowed[p] })
		if f.branch {
			r.Deliver = api.AsBranch
		}
		switch {
		case f.noRepo && r.Repository != "":
			return app.Usagef("--repo and --no-repo contradict each other")
		case !(r.MaxCost >= 0 && r.MaxCost <= 1e9):
			return app.Usagef("--max-cost takes a number of dollars")
		case r.Workflow == "" || len(args) > 0:
			if r.Prompt, err = c.prompt(cmd.Context(), args); err != nil {
				return err
			}
		}
		return c.queueTask(cmd.Context(), *server, f)
	}
	return cmd
}

func (c *cli) queueTask(ctx context.Context, named serverChoice, f taskFlags) error {
	server, err := c.findServer(named)
	if err != nil {
		return err
	}
	r := &f.request
	if server.IsLocal() && !f.noRepo && r.Repository == "" {
		if err := c.useThisRepository(ctx, r); err != nil {
			return err
		}
	}
	if r.Repository == "" && (r.Ref+r.Workflow+r.Mode != "" || len(r.Allow) > 0 || r.Ask || f.branch || r.MaxSteps != 0) {
		return app.Usagef("these flags need a repository: name one of the server's with --repo, or use the local server inside a git repository with a commit")
	}
	if err := c.readyToWork(ctx, server, r.Model); err != nil {
		return err
	}
	if r.Chat == "new" {
		chat, err := server.CreateChat(ctx)
		if err != nil {
			return err
		}
		r.Chat = chat.ID
	}
	interrupts := watchInterrupts()
	defer interrupts.stop()
	run, err := server.Create(ctx, *r)
	switch {
	case err != nil && ctx.Err() != nil:
		return exit{exitCancelled, "interrupted; 'belay tasks' shows whether the task was queued"}
	case client.Refused(err, api.InvalidRequest):
		return app.Usagef("%w", err)
	case err != nil:
		return err
	case f.noFollow && f.json:
		return printJSON(c, run)
	}
	if r.Chat != "" {
		fmt.Fprintf(c.err, "chat %s\n", r.Chat)
	}
	if f.noFollow {
		fmt.Fprintln(c.out, run.ID)
		return nil
	}
	view := c.newTaskView(server, named, run, f.followFlags)
	view.created()
	return view.follow(ctx, interrupts)
}

// useThisRepository has a request start from a commit of the workspace, as it
// is now and not as it may be once the task leaves the queue.
func (c *cli) useThisRepository(ctx context.Context, r *api.RunRequest) error {
	p, err := app.Locate(c.host, c.options)
	if err != nil {
		return err
	}
	defer p.Close()
	repository := git.New(p.Local, p.Root())
	top, _ := repository.Line(ctx, "rev-parse", "--show-toplevel") // empty outside a repository
	commit, err := repository.Line(ctx, "rev-parse", "--verify", "--end-of-options", cmp.Or(r.Ref, "HEAD")+"^{commit}")
	switch {
	case err != nil && top != "" && r.Ref != "":
		return app.Usagef("--ref %s is no branch, tag or commit of %s", r.Ref, top)
	case err != nil || top == "":
		fmt.Fprintln(c.err, "there is no git commit here, so the task is one model request, with no files")
		return nil
	}
	if status, _ := repository.Status(ctx); r.Ref == "" && len(status.Changes) > 0 {
		fmt.Fprintf(c.err, "warning: the task starts from commit %.7s, without your uncommitted changes (%d)\n", commit, len(status.Changes))
	}
	r.Repository, r.Ref = top, commit
	return nil
}

// readyToWork starts the local server if need be, but not with an environment in which no model could answer.
func (c *cli) readyToWork(ctx context.Context, server *client.Client, model string) error {
	if !server.IsLocal() || server.Running() {
		return nil
	}
	router, _, err := app.OpenRouter(c.host, c.options)
	if err == nil {
		_, _, err = router.Identify(ctx, model)
	}
	if err != nil {
		return err
	}
	return c.ensureServer(ctx, server)
}
