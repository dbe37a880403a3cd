package app

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"belay/internal/agent"
	"belay/internal/disk"
	"belay/internal/event"
	childtools "belay/internal/tool/children"
)

// children is what a parent keeps in memory. All else about them is in its log.
type children struct {
	// starting is held while a child is named and recorded.
	starting sync.Mutex
	picture  struct {
		sync.Mutex
		event.Context
		root disk.Status
	}

	mu sync.Mutex
	// living is by session.
	living map[string]*child
	// unheard names those in the background whose end the model has not been told of.
	unheard []string
	closed  bool
}

func (a *Agent) wireChildren() error {
	a.children = &children{living: map[string]*child{}}
	a.Tools.Add(childtools.Tools(a)...)
	a.on(agent.Hooks{
		Before: func(context.Context, event.UserMessage) error {
			a.Tell(event.Context{Source: "children", Text: a.childNews(false)})
			return nil
		},
		Stopping: func(_ context.Context, _ string, again bool) string {
			if again {
				return ""
			}
			return a.childNews(!a.Options.Interactive)
		},
	})
	return nil
}

// childNews names the children whose results wait to be collected. When the
// process ends with the turn, those that still work are among them.
func (a *Agent) childNews(ending bool) string {
	all := a.children
	all.mu.Lock()
	defer all.mu.Unlock()
	var due []string
	all.unheard = slices.DeleteFunc(all.unheard, func(name string) bool {
		if ending || all.find(name) == nil {
			due = append(due, name)
			return true
		}
		return false
	})
	switch {
	case due == nil:
		return ""
	case ending:
		return "Your answer ends this run and its children. First use wait_agent or abort_agent on: " + strings.Join(due, ", ")
	}
	return "These children have ended, and wait_agent gives their results: " + strings.Join(due, ", ")
}

func (all *children) add(c *child) error {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.closed {
		return errors.New("the session has ended")
	}
	all.living[c.agent.Session.ID] = c
	return nil
}

func (all *children) remove(c *child) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.living, c.agent.Session.ID)
}

func (all *children) setUnheard(name string, unheard bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.unheard = slices.DeleteFunc(all.unheard, func(other string) bool { return other == name }); unheard {
		all.unheard = append(all.unheard, name)
	}
}

// find returns the living child with that session or name, or nil. The caller holds mu.
func (all *children) find(id string) *child {
	for session, c := range all.living {
		if session == id || c.name == id {
			return c
		}
	}
	return nil
}

func (all *children) get(id string) *child {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.find(id)
}

func (all *children) list() []*child {
	all.mu.Lock()
	defer all.mu.Unlock()
	return slices.Collect(maps.Values(all.living))
}

// close stops every child, and returns once they are gone.
func (all *children) close() {
	all.mu.Lock()
	all.closed = true
	all.mu.Unlock()
	living := all.list()
	for _, c := range living {
		c.stop(fmt.Errorf("its parent's session ended (%w)", context.Canceled))
	}
	for _, c := range living {
		<-c.gone
	}
}

// Children lists the children of this conversation, those of its earlier
// processes too. A workflow's steps are in its journal instead.
func (a *Agent) Children() (statuses []childtools.Status) {
	living := a.children.list() // before the log is read, which has a child's end before it is gone
	var began []time.Time
	for e := range a.Session.Events(event.ChildStarted{}.Kind(), event.ChildEnded{}.Kind()) {
		switch b := e.Body.(type) {
		case event.ChildStarted:
			i := indexOfChild(statuses, b.Name)
			if i < 0 {
				i, statuses, began = len(statuses), append(statuses, childtools.Status{}), append(began, e.Time)
			}
			statuses[i], began[i] = childtools.Status{ChildStarted: b}, e.Time
			statuses[i].End.Outcome = childtools.Interrupted
			if slices.ContainsFunc(living, func(c *child) bool { return c.name == b.Name }) {
				statuses[i].End.Outcome, statuses[i].Elapsed = childtools.Running, time.Since(e.Time)
			}
		case event.ChildEnded:
			if i := indexOfChild(statuses, b.Name); i >= 0 {
				statuses[i].End, statuses[i].Elapsed = b, e.Time.Sub(began[i])
			}
		}
	}
	return statuses
}

// indexOfChild takes a name, the number at its end, or a session.
func indexOfChild(statuses []childtools.Status, id string) int {
	return slices.IndexFunc(statuses, func(s childtools.Status) bool {
		return strings.EqualFold(s.Name, id) || strings.HasSuffix(s.Name, "-"+id) || s.Session == id
	})
}

// Child returns one of [Agent.Children].
func (a *Agent) Child(id string) (childtools.Status, error) {
	statuses := a.Children()
	if i := indexOfChild(statuses, id); i >= 0 {
		return statuses[i], nil
	}
	known := []string{}
	for _, s := range statuses {
		known = append(known, s.Name)
	}
	return childtools.Status{}, fmt.Errorf("there is no child %.60q; this session has %v", id, known)
}

// WaitChild returns a child's status once it has ended, or after timeout.
func (a *Agent) WaitChild(ctx context.Context, id string, timeout time.Duration) (childtools.Status, error) {
	status, err := a.Child(id)
	if err != nil {
		return status, err
	}
	if c := a.children.get(status.Session); c != nil {
		select {
		case <-c.gone:
		case <-time.After(timeout):
		case <-ctx.Done():
			return status, context.Cause(ctx)
		}
	}
	status, err = a.Child(id)
	if byModel := agent.BudgetOf(ctx) != nil; byModel && status.End.Outcome != childtools.Running {
		a.children.setUnheard(status.Name, false)
	}
	return status, err
}

// livingChild returns the child that id means if it works now, which may be a
// workflow's step. Otherwise it returns how that child ended.
func (a *Agent) livingChild(id string) (*child, childtools.Status, error) {
	if c := a.children.get(id); c != nil {
		return c, childtools.Status{}, nil
	}
	status, err := a.Child(id)
	return a.children.get(status.Session), status, err
}

// AbortChild stops a child, or a workflow's step by its session. What it changed stays.
func (a *Agent) AbortChild(id string) error {
	c, _, err := a.livingChild(id)
	if c != nil {
		c.stop(errAborted)
	}
	return err
}

// SteerChild has a child, or a workflow's step, read text before its next
// request. A child that has ended goes on with it in the background.
func (a *Agent) SteerChild(ctx context.Context, id, text string) error {
	c, ended, err := a.livingChild(id)
	switch {
	case err != nil:
	case strings.TrimSpace(text) == "":
		err = errors.New("the message is empty")
	case c != nil:
		c.agent.Steer(event.UserMessage{Text: text})
	default:
		_, err = a.spawn(ctx, childtools.Request{Prompt: text, Role: ended.Role, Access: ended.Access, Model: ended.Model}, ended.ChildStarted)
	}
	return err
}
