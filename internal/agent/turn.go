package agent

import (
	"context"
	"errors"
	"slices"

	"belay/internal/event"
	"belay/internal/model"
)

// A turn is the state of one [Agent.Run].
type turn struct {
	*Agent
	Task
	model model.Model // Task.Model, metered

	steps    int
	answer   string
	progress progress
	nudges   map[string]int
}

func (t *turn) work(ctx context.Context) error {
	if t.Resumes {
		if done, err := t.pickUp(ctx); done || err != nil {
			return err
		}
	}
	if err := t.begin(ctx); err != nil {
		return err
	}
	return t.loop(ctx)
}

func (t *turn) loop(ctx context.Context) error {
	for {
		if t.MaxSteps > 0 && t.steps >= t.MaxSteps {
			return limitf("the limit of %d steps was reached (--max-steps)", t.MaxSteps)
		}
		t.deliverSteering(ctx)
		reply, err := t.ask(ctx)
		if err != nil {
			return err
		}
		var done bool
		if len(reply.Calls) > 0 {
			done, err = t.perform(ctx, reply.Calls)
		} else {
			done, err = t.conclude(ctx, reply)
		}
		if done || err != nil {
			return err
		}
	}
}

func (t *turn) begin(ctx context.Context) error {
	for _, hooks := range t.Hooks {
		if hooks.Before != nil {
			if err := hooks.Before(ctx, t.Message); err != nil {
				return err
			}
		}
	}
	seq, err := t.Session.Record(t.Message)
	if err != nil {
		return err
	}
	for _, hooks := range t.Hooks {
		if hooks.Started != nil {
			hooks.Started(ctx, seq, t.Message)
		}
	}
	return nil
}

// deliverSteering reports whether the user had said more.
func (t *turn) deliverSteering(ctx context.Context) (delivered bool) {
	for _, message := range t.TakeSteering() {
		refuses := func(hooks Hooks) bool { return hooks.Steering != nil && !hooks.Steering(ctx, message) }
		if !slices.ContainsFunc(t.Hooks, refuses) {
			t.Session.Emit(message)
			t.progress.forget()
			delivered = true
		}
	}
	return delivered
}

func (t *turn) ask(ctx context.Context) (event.Reply, error) {
	reply, err := t.Planner.Ask(ctx, t.model, t.Effort)
	if err != nil {
		t.keepPartial(ctx, reply)
		return reply, err
	}
	t.steps++
	t.answer = reply.Text
	if _, err := t.Session.Record(reply); err != nil {
		return reply, err
	}
	if reply.Placeholder {
		return reply, errors.New("no model answered: the reply is the offline stand-in's, and the task was not done")
	}
	return reply, nil
}

// keepPartial records what a request that did not finish has cost, and the
// text that the user saw before interrupting it.
func (t *turn) keepPartial(ctx context.Context, reply event.Reply) {
	if ctx.Err() != nil && reply.Text != "" {
		t.Session.Emit(event.Reply{Text: reply.Text, Provider: reply.Provider, Model: reply.Model, Stop: event.StopInterrupted, Usage: reply.Usage})
	} else if reply.Usage != (event.Usage{}) {
		t.Session.Emit(event.Spent{Purpose: "failed request", Usage: reply.Usage})
	}
}

func (t *turn) perform(ctx context.Context, calls []event.Call) (done bool, err error) {
	if t.MaxCallsPerReply > 0 && len(calls) > t.MaxCallsPerReply {
		return false, limitf("the model made %d calls in one reply and the limit is %d (maxCallsPerReply); none was run", len(calls), t.MaxCallsPerReply)
	}
	outcomes, err := t.Dispatcher.Perform(ctx, calls)
	if err != nil {
		return false, err
	}
	delete(t.nudges, strayCall) // the model can make calls, so its next slip is worth a word too
	for i, outcome := range outcomes {
		if outcome.Final {
			t.answer = outcome.Result.Text
			t.progress.noteDenials(slices.Delete(outcomes, i, i+1)) // to hand in a result is no way around one
			return t.settle(ctx)
		}
	}
	warning, err := t.progress.note(outcomes)
	if warning != "" {
		t.Session.Emit(event.Context{Source: "warning", Text: warning})
	}
	return false, err
}

func (t *turn) end(ctx context.Context, err error) event.TurnEnded {
	end := event.TurnEnded{Outcome: outcomeOf(err), Answer: t.answer, Steps: t.steps, Usage: t.Budget.Spent()}
	if err != nil {
		end.Reason = err.Error()
	}
	for _, hooks := range t.Hooks {
		if hooks.Ended != nil {
			hooks.Ended(ctx, end)
		}
	}
	t.Session.Emit(end)
	if err := t.Session.Sync(); err != nil && end.Outcome == event.Done {
		end.Outcome, end.Reason = event.Failed, err.Error()
	}
	return event.Mask(end, t.Dispatcher.Masker.Mask).(event.TurnEnded)
}
