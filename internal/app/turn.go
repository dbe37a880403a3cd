package app

import (
	"context"
	"sync"

	"belay/internal/agent"
	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/route"
)

// A choice is what the user can change between and during turns.
type choice struct {
	sync.Mutex
	model    model.Model
	effort   string
	maxSteps int
	// routed is the hardest task that has picked the model.
	routed route.Complexity
}

// Turn has the agent work on one message. An error means that the turn could
// not start, because the settings lead to no model or a server's prompt is not to be had.
func (a *Agent) Turn(ctx context.Context, message event.UserMessage) (event.TurnEnded, error) {
	return a.turn(ctx, message, false)
}

// Resume is [Agent.Turn] for a log that ends in the middle of one. The message
// is sent only if finishing that step leaves work to do.
func (a *Agent) Resume(ctx context.Context, message event.UserMessage) (event.TurnEnded, error) {
	return a.turn(ctx, message, true)
}

func (a *Agent) turn(ctx context.Context, message event.UserMessage, resumes bool) (event.TurnEnded, error) {
	if len(a.MCP.Servers) == 0 { // theirs are known only within the turn
		if err := a.requireTools(a.Settings.Tools); err != nil {
			return event.TurnEnded{}, err
		}
	}
	if err := a.routeTurn(ctx, message.Text); err != nil {
		return event.TurnEnded{}, err
	}
	m, err := a.Model(ctx)
	if err != nil {
		return event.TurnEnded{}, err
	}
	if message, err = a.expandServerPrompt(ctx, message); err != nil {
		return event.TurnEnded{}, err
	}
	return a.Run(ctx, agent.Task{
		Message: message, Resumes: resumes, Model: m, Effort: a.Effort(),
		MaxSteps: a.MaxSteps(), MaxCallsPerReply: a.Settings.MaxCallsPerReply,
		Timeout:     a.Settings.Timeout(),
		Budget:      &agent.Budget{Parent: &a.budget},
		WantsResult: a.start.ResultSchema != nil, Reminders: a.Settings.Workflow.MaxRetries,
	}), nil
}

// Model returns the chain that answers, finding the default on first use.
func (a *Agent) Model(ctx context.Context) (m model.Model, err error) {
	a.choice.Lock()
	defer a.choice.Unlock()
	if a.choice.model == nil {
		if m, err = a.Router.Model(ctx, ""); err != nil {
			return nil, err
		}
		a.choice.model = m
	}
	return a.choice.model, nil
}

// ModelInfo describes the model that would answer now.
func (a *Agent) ModelInfo(ctx context.Context) (model.Info, error) {
	m, err := a.Model(ctx)
	if err != nil {
		return model.Info{}, err
	}
	return m.Info(ctx), nil
}

// SetModel has the model of that name answer from the next turn on.
func (a *Agent) SetModel(ctx context.Context, name string) error {
	m, err := a.Router.Model(ctx, name)
	if err == nil {
		a.UseModel(m)
	}
	return err
}

// UseModel has m answer from the next turn on.
func (a *Agent) UseModel(m model.Model) {
	a.choose(m, "")
}

func (a *Agent) choose(m model.Model, routed route.Complexity) {
	a.choice.Lock()
	defer a.choice.Unlock()
	a.choice.model, a.choice.routed = m, routed
}

// chosen returns a nil model until one has been needed.
func (a *Agent) chosen() (m model.Model, routed route.Complexity) {
	a.choice.Lock()
	defer a.choice.Unlock()
	return a.choice.model, a.choice.routed
}

// Effort returns how hard the model is asked to think; see [model.Request].
func (a *Agent) Effort() string {
	a.choice.Lock()
	defer a.choice.Unlock()
	return a.choice.effort
}

// SetEffort changes the effort from the next turn on.
func (a *Agent) SetEffort(effort string) {
	a.choice.Lock()
	defer a.choice.Unlock()
	a.choice.effort = effort
}

// MaxSteps returns the most requests of one turn.
func (a *Agent) MaxSteps() int {
	a.choice.Lock()
	defer a.choice.Unlock()
	return a.choice.maxSteps
}

// SetMaxSteps changes the step limit from the next turn on.
func (a *Agent) SetMaxSteps(steps int) {
	a.choice.Lock()
	defer a.choice.Unlock()
	a.choice.maxSteps = steps
}

// Spent returns what this agent's requests and its children's have consumed since it started.
func (a *Agent) Spent() event.Usage { return a.budget.Spent() }
