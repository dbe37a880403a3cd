package app

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"belay/internal/event"
	"belay/internal/project"
	"belay/internal/tool"
	"belay/internal/workflow"
	"belay/internal/workflow/deliver"
)

const gateTimeout = 30 * time.Minute

func (h *workflowHost) judge() (deliver.Judge, error) {
	repo, err := h.Worktrees()
	return deliver.Judge{
		Run: h.journal.ID, Root: h.Root(), Repo: repo, Git: h.Local, SetUp: h.setUpQuietly, Open: h.openBench, Police: h.policeDelivery,
	}, err
}

// hear is the [workflow.Judge].
func (h *workflowHost) hear(ctx context.Context, hearing workflow.Hearing) workflow.Outcome {
	const needed = tool.Write | tool.Shell
	switch {
	case !h.Gate.Permits(needed):
		return workflow.Outcome{Code: event.FailedDenied, Message: fmt.Sprintf("the %s mode changes nothing, so it delivers nothing", h.Gate.Mode())}
	case !h.Gate.Access().Has(tool.Write):
		const flags = "--allow-write --allow-shell"
		outcome := workflow.Outcome{Code: event.FailedDenied, Message: "a delivery edits files and runs commands; add " + flags}
		if !h.Options.Interactive {
			outcome.Denial = &event.Denial{Flag: flags, Obstacle: outcome.Message, Write: true}
		}
		return outcome
	}
	judge, err := h.judge()
	if err != nil {
		return workflow.Unstarted(err)
	}
	return judge.Hear(ctx, hearing)
}

// workOnDelivery has a step work in the worktree of the run's verdict, and keeps it from the protected files.
func (h *workflowHost) workOnDelivery(ctx context.Context, a workflow.Assignment, confined confinement) workflow.Outcome {
	judge, err := h.judge()
	if err != nil {
		return workflow.Unstarted(err)
	}
	verdict, err := judge.Reopen(a.Verdict)
	if err != nil {
		return workflow.Unstarted(err)
	}
	guard, err := judge.Guard(ctx, verdict)
	if err != nil {
		return workflow.Unstarted(err)
	}
	confined.dir, confined.delivery = verdict.Dir, guard.Check
	outcome := h.workAsChild(ctx, a, confined)
	outcome.Changed, outcome.Files = true, nil // no checkpoint tells, in a worktree
	return outcome
}

func (p *Project) setUpQuietly(ctx context.Context, dir string) error {
	if p.Settings.Worktree.Setup == "" {
		return nil
	}
	if err := p.setUp(ctx, dir, tool.Network, io.Discard); err != nil {
		return fmt.Errorf("worktree.setup failed, and 'belay worktree create' shows its output: %w", err)
	}
	return nil
}

// A bench is a child that has no model, for the sake of its sandbox in a checkout.
type bench struct {
	*child
	host *workflowHost
}

func (h *workflowHost) openBench(ctx context.Context, dir string) (deliver.Bench, error) {
	c, err := h.startChild(ctx, childSpec{
		casting: casting{ceiling: tool.Write | tool.Shell | tool.Network}, confinement: confinement{dir: dir},
		name: "gates", of: h.journal.ID, unstored: true,
	})
	if err != nil {
		return nil, err
	}
	return bench{c, &workflowHost{Agent: c.agent, journal: h.journal}}, nil
}

func (b bench) Detect(ctx context.Context) (*project.Project, error) {
	return project.Detect(ctx, b.agent.Workspace, b.agent.Host.Env)
}

func (b bench) Run(_ context.Context, g deliver.Gate) workflow.Outcome {
	command := workflow.Invocation{ID: "gates", Argv: g.Argv, Dir: filepath.Join(b.agent.Root(), g.Dir), Timeout: gateTimeout}
	if g.Argv == nil {
		command.Argv = b.agent.Shell.Argv(g.Command)
	}
	return b.host.Run(b.ctx, command)
}

func (b bench) Close() { b.release() }
