package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"belay/internal/agent"
	"belay/internal/event"
	"belay/internal/printable"
	"belay/internal/session"
)

// ChildSessions returns the store of this project's children, which listings leave out.
func (p *Project) ChildSessions() session.Store { return childStore(p.Dir) }

func childStore(projectDir string) session.Store {
	return session.Store{Dir: filepath.Join(projectDir, "children")}
}

// A childSpec is all that sets one child apart from another.
type childSpec struct {
	casting
	confinement
	// Start's Continue is the id of an earlier child's session.
	Start
	// name is what the session that it is a child of calls it.
	name, of string
	maxSteps int
	timeout  time.Duration
	// unstored keeps the child's log in memory.
	unstored   bool
	background bool
}

// A child is an agent that works for another. Every feature makes one through [Agent.startChild].
type child struct {
	childSpec
	agent, parent *Agent
	stop          context.CancelCauseFunc
	ctx           context.Context
	// added names tools of its own, which it starts with beside its role's.
	added []string
	// gone is closed once the child has been released.
	gone chan struct{}
}

// errAborted ends the work of a child that was stopped by name.
var errAborted = fmt.Errorf("it was aborted (%w)", context.Canceled)

// startChild returns a child that lives until ctx ends, it is aborted or the
// parent closes. The caller releases it.
func (a *Agent) startChild(ctx context.Context, spec childSpec) (*child, error) {
	s, err := a.openChildSession(spec)
	if err != nil {
		return nil, fmt.Errorf("open the session of %s: %w", spec.name, err)
	}
	c := &child{childSpec: spec, parent: a, agent: a.newAgent(s, spec.Start), gone: make(chan struct{})}
	c.ctx, c.stop = context.WithCancelCause(context.WithValue(ctx, callerKey{}, c.agent))
	c.agent.child = c
	c.link(cmp.Or(agent.BudgetOf(ctx), &a.budget))
	if err := errors.Join(a.children.add(c), c.wire()); err != nil {
		c.release()
		return nil, err
	}
	c.agent.on(agent.Hooks{Before: func(context.Context, event.UserMessage) error {
		c.agent.Tell(event.Context{Source: "role", Text: c.briefing, Pinned: true})
		return nil
	}})
	return c, nil
}

type callerKey struct{}

// callerIn tells a check, which children share with a, whose call it examines.
func (a *Agent) callerIn(ctx context.Context) *Agent {
	caller, _ := ctx.Value(callerKey{}).(*Agent)
	return cmp.Or(caller, a)
}

func (a *Agent) openChildSession(spec childSpec) (*session.Session, error) {
	start := event.SessionStarted{Workspace: a.Root(), ChildOf: spec.of, Name: spec.name}
	if a.start.OpenChild != nil && !spec.unstored {
		return a.start.OpenChild(spec.Continue, start, spec.dir)
	}
	if spec.Continue != "" {
		s, _, err := a.ChildSessions().Resume(spec.Continue)
		if !errors.Is(err, fs.ErrNotExist) { // it was deleted, never stored, or never prompted
			return s, err
		}
	}
	if spec.unstored {
		return session.InMemory(a.Session.Outputs), nil
	}
	return a.ChildSessions().Create(start)
}

// link has the child spend from the parent's budget, and its questions,
// warnings and usage reach the parent's session.
func (c *child) link(budget *agent.Budget) {
	own, parent := c.agent.Session, c.parent.Session
	c.agent.budget.Parent = budget
	c.agent.choice.model, c.agent.choice.effort = c.model, c.effort
	own.SetMask(c.parent.Masker.Mask)
	own.Refer = func(ctx context.Context, q event.Question) (event.Answer, error) {
		q.Text = c.name + ": " + q.Text
		return parent.Ask(ctx, q)
	}
	var toldOfDenial atomic.Bool
	own.Subscribe(func(e event.Event) {
		// A denial that a flag would lift is named at the run's end. Of any other, nobody might hear.
		if result, ok := e.Body.(event.ToolResult); ok && result.Denial != nil && result.Denial.Flag == "" &&
			!c.parent.Options.Interactive && !toldOfDenial.Swap(true) {
			parent.Emit(event.Warnf("%s: %s: %s", c.name, result.Tool, printable.Excerpt(result.Text, 300)))
		}
		if usage := event.UsageOf(e.Body); usage != (event.Usage{}) {
			parent.Emit(event.Spent{Purpose: "child " + c.name, Usage: usage})
		}
		if notice, ok := e.Body.(event.Notice); ok && notice.Warning {
			parent.Emit(event.Warnf("%s: %s", c.name, notice.Text))
		}
	})
}

// wire hands down what the parent's topOnly steps have made, and takes the other steps.
func (c *child) wire() error {
	a, parent := c.agent, c.parent
	a.Lifecycle, a.Keeper = parent.Lifecycle, parent.Keeper
	a.sandbox, a.unconfined = parent.sandbox, parent.unconfined
	a.Gate = parent.Gate.Child(c.ceiling)
	if err := c.confine(); err != nil {
		return err
	}
	a.Runner = commandRunner{agent: a, gate: a.Gate}
	if err := a.wire(); err != nil {
		return err
	}
	if c.dir != "" {
		a.Dispatcher.Checkpoints = unguarded{}
	}
	return nil
}

// work has the child take one turn. With resumes, text is sent only if what the log holds is not enough.
func (c *child) work(message event.UserMessage, resumes bool) (event.ChildEnded, error) {
	a := c.agent
	end, err := a.Attempt(c.ctx, agent.Task{
		Message: message, Resumes: resumes, Model: c.model, Effort: c.effort,
		MaxSteps: c.maxSteps, MaxCallsPerReply: a.Settings.MaxCallsPerReply, Timeout: c.timeout, Budget: &a.budget,
		WantsResult: c.ResultSchema != nil, Reminders: a.Settings.Workflow.MaxRetries,
	})
	ended := event.ChildEnded{Name: c.name, TurnEnded: end}
	for _, result := range session.All[event.ToolResult](a.Session) {
		ended.Changed = append(ended.Changed, result.Changed...)
		if end.Outcome == event.Denied && result.Denial.Obstructs() {
			ended.Denial = result.Denial
		}
	}
	ended.Changed = slices.Compact(slices.Sorted(slices.Values(ended.Changed)))
	return ended, err
}

// release ends the child's processes and closes its session.
func (c *child) release() {
	c.stop(nil)
	if len(c.agent.TakeSteering()) > 0 {
		c.parent.Session.Emit(event.Warnf("%s ended before it read the last message to it", c.name))
	}
	if err := c.agent.Close(); err != nil {
		c.parent.Session.Emit(event.Warnf("%s did not close cleanly: %v", c.name, err))
	}
	c.parent.children.remove(c)
	close(c.gone)
}
