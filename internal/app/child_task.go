package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/event"
	"belay/internal/memory"
	"belay/internal/printable"
	"belay/internal/role"
	childtools "belay/internal/tool/children"
)

// maxChildAnswer is the most bytes of a child's answer that its parent's model is given at once.
const maxChildAnswer = 6000

// ChildWrites reports whether a child in the named role could change files.
func (a *Agent) ChildWrites(name string) (bool, error) {
	r, err := a.Roles().Get(cmp.Or(name, role.Default))
	return r.Access != role.Read, err
}

// Delegate has a child do one piece of work, and shows its progress under callID.
func (a *Agent) Delegate(ctx context.Context, request childtools.Request, callID string) (childtools.Status, error) {
	c, err := a.enlist(ctx, request, event.ChildStarted{})
	if err != nil {
		return childtools.Status{}, err
	}
	c.agent.Session.Subscribe(c.progressReporter(callID))
	c.serve(request.Prompt)
	return a.Child(c.name)
}

// Spawn sets a child to work in the background. It outlives the turn, and not the agent.
func (a *Agent) Spawn(ctx context.Context, request childtools.Request) (childtools.Status, error) {
	return a.spawn(ctx, request, event.ChildStarted{})
}

func (a *Agent) spawn(ctx context.Context, request childtools.Request, earlier event.ChildStarted) (childtools.Status, error) {
	others := slices.DeleteFunc(a.children.list(), func(c *child) bool { return !c.background })
	if most := a.Settings.Children.MaxRunning; len(others) >= most {
		return childtools.Status{}, fmt.Errorf("%d children are working, which is the limit (children.maxRunning); wait for one", most)
	}
	earlier.Background = true
	c, err := a.enlist(context.WithoutCancel(ctx), request, earlier)
	if err != nil {
		return childtools.Status{}, err
	}
	a.children.setUnheard(c.name, true)
	go c.serve(request.Prompt)
	return a.Child(c.name)
}

// enlist starts the child that a request asks for, and completes and records
// started. If that has a session, it is the child that goes on.
func (a *Agent) enlist(ctx context.Context, request childtools.Request, started event.ChildStarted) (*child, error) {
	cast, err := a.castRequest(ctx, request)
	if err != nil {
		return nil, err
	}
	a.children.starting.Lock()
	defer a.children.starting.Unlock()
	if started.Name == "" {
		started.Name = fmt.Sprint(cast.Name, "-", len(a.Children())+1)
	}
	limits := a.Settings.Children
	c, err := a.startChild(ctx, childSpec{
		casting: cast, name: started.Name, of: a.Session.ID, background: started.Background, Start: Start{Continue: started.Session},
		maxSteps: min(limits.MaxSteps, a.MaxSteps()), timeout: time.Duration(limits.TimeoutSeconds) * time.Second,
	})
	if err != nil {
		return nil, err
	}
	started.Session, started.Role, started.Access = c.agent.Session.ID, cast.Name, string(cast.Access)
	started.Model, started.Label = cast.model.Info(ctx).Name(), childtools.Label(cmp.Or(started.Label, request.Label, request.Prompt))
	if _, err := a.Session.Record(started); err != nil {
		c.release()
		return nil, err
	}
	return c, nil
}

func (a *Agent) castRequest(ctx context.Context, request childtools.Request) (casting, error) {
	r, err := a.Roles().Get(cmp.Or(request.Role, role.Default))
	if err == nil && request.Access != "" {
		r.Access, err = role.ParseAccess(request.Access)
	}
	if err != nil {
		return casting{}, err
	}
	if r.Model, err = a.Table().NameFor(ctx, cmp.Or(request.Model, r.Model), request.Prompt); err != nil {
		return casting{}, err
	}
	seed, err := memory.Seed(ctx, a.Memory, request.SeedRecordIDs)
	if err != nil {
		return casting{}, err
	}
	c, err := a.cast(ctx, r, a.servers)
	c.briefing += seed
	return c, err
}

// serve has the child work, tells the parent's log how it went, and releases it.
func (c *child) serve(prompt string) {
	defer c.release()
	parent := c.parent.Session
	ended, _ := c.work(event.UserMessage{Text: prompt}, false)
	ended.Answer = c.offloaded(ended.Answer)
	ended.Reason = strings.NewReplacer("--max-steps", "children.maxSteps", "--timeout", "children.timeoutS").Replace(ended.Reason)
	parent.Emit(ended)
	if c.background {
		parent.Emit(event.Notef("%s: %s", c.name, cmp.Or(ended.Reason, string(ended.Outcome))))
	}
}

func (c *child) progressReporter(callID string) func(event.Event) {
	began, steps := time.Now(), 0
	return func(e event.Event) {
		progress := event.ChildProgress{CallID: callID, Name: c.name}
		switch b := e.Body.(type) {
		case event.RequestStarted:
			if b.Attempt <= 1 {
				steps++
			}
		case event.ToolStarted:
			progress.Action = printable.Excerpt(b.Tool+" "+b.Summary, 80)
		case event.TurnEnded:
			progress.Outcome = b.Outcome
		default:
			return
		}
		progress.Steps, progress.Usage, progress.Millis = steps, c.agent.Spent(), time.Since(began).Milliseconds()
		c.parent.Session.Emit(progress)
	}
}
