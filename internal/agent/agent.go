// Package agent is the loop: ask the model, perform its calls, and again,
// until it answers or a limit stops it.
package agent

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"belay/internal/dispatch"
	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/prompt"
	"belay/internal/session"
)

// An Agent works on one session, one turn at a time.
type Agent struct {
	Session    *session.Session
	Planner    *prompt.Planner
	Dispatcher *dispatch.Dispatcher
	Hooks      []Hooks

	mu       sync.Mutex
	steering []event.UserMessage
	halt     context.CancelCauseFunc
}

// Hooks join a feature to the turn. Any of them may be nil.
type Hooks struct {
	// Before runs before the user's message is recorded, and may record context
	// for it. An error ends the turn.
	Before func(ctx context.Context, message event.UserMessage) error
	// Started runs once the message is entry seq of the log.
	Started func(ctx context.Context, seq int64, message event.UserMessage)
	// Steering runs before a message that steers the turn is recorded, and may refuse it.
	Steering func(ctx context.Context, message event.UserMessage) (admitted bool)
	// Stopping runs when the model has answered. A text that it returns is told
	// to the model, which then goes on; again is set once that has happened.
	Stopping func(ctx context.Context, answer string, again bool) string
	// Ended runs before the end of the turn is recorded, however it ended.
	Ended func(ctx context.Context, end event.TurnEnded)
}

// A Task is one turn's work and its bounds. A zero limit does not bound.
type Task struct {
	Message event.UserMessage
	Model   model.Model
	Effort  string

	MaxSteps         int
	MaxCallsPerReply int
	Timeout          time.Duration
	// Budget is charged for every request of the turn.
	Budget *Budget
	// WantsResult makes an answer count only when it comes through [SubmitResult].
	WantsResult bool
	// Reminders is how often a model that stops without that result is asked for it.
	Reminders int
	// Resumes has the turn first finish the step in which the log ends. Message
	// is sent only if that leaves work to do.
	Resumes bool
}

// Run performs one turn and returns the entry that ends it.
func (a *Agent) Run(ctx context.Context, task Task) event.TurnEnded {
	end, _ := a.Attempt(ctx, task)
	return end
}

// Attempt is [Agent.Run] that also returns the error behind any outcome but done.
func (a *Agent) Attempt(ctx context.Context, task Task) (event.TurnEnded, error) {
	ctx = WithBudget(ctx, task.Budget)
	if task.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, task.Timeout, limitf("the time limit of %s was reached (--timeout)", task.Timeout))
		defer cancel()
	}
	ctx, halt := context.WithCancelCause(ctx)
	defer halt(nil)
	a.mu.Lock()
	a.halt = halt
	a.mu.Unlock()
	t := &turn{Agent: a, Task: task, model: task.Budget.Meter(task.Model)}
	err := t.work(ctx)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return t.end(context.WithoutCancel(ctx), err), err
}

// Halt ends the running turn, if there is one, as denied for a reason.
func (a *Agent) Halt(reason string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.halt != nil {
		a.halt(stop{event.Denied, reason})
	}
}

// Steer has the model read message before its next step.
func (a *Agent) Steer(message event.UserMessage) {
	a.mu.Lock()
	defer a.mu.Unlock()
	message.Steering = true
	a.steering = append(a.steering, message)
}

// TakeSteering withdraws the messages that the model has not yet been given.
func (a *Agent) TakeSteering() []event.UserMessage {
	a.mu.Lock()
	defer a.mu.Unlock()
	pending := a.steering
	a.steering = nil
	return pending
}

// A stop is an error that ends a turn with an outcome other than failure.
type stop struct {
	outcome event.Outcome
	reason  string
}

func (s stop) Error() string { return s.reason }

func limitf(format string, args ...any) error {
	return stop{event.Limited, fmt.Sprintf(format, args...)}
}

func outcomeOf(err error) event.Outcome {
	s, stopped := errors.AsType[stop](err)
	switch {
	case err == nil:
		return event.Done
	case stopped:
		return s.outcome
	case errors.Is(err, context.Canceled):
		return event.Cancelled
	}
	return event.Failed
}
