package agent

import (
	"context"
	"errors"
	"fmt"

	"belay/internal/event"
)

// How often a model that stopped is sent back to work, for each reason.
const (
	maxContinuations = 3
	maxHookReturns   = 8
)

// conclude decides whether a reply without calls ends the turn.
func (t *turn) conclude(ctx context.Context, reply event.Reply) (done bool, err error) {
	switch {
	case reply.Stop == event.StopRefused:
		return true, errors.New("the model or its provider declined to answer; reword the request or try another model")
	case reply.Stop == event.StopLength:
		if t.nudge("cut-off", maxContinuations, "The output limit cut your reply off. Go on from where it ended, in smaller pieces.") {
			return false, nil
		}
		return true, limitf("the model's output limit cut its reply off %d times", maxContinuations+1)
	case t.deliverSteering():
		return false, nil
	case t.progress.lacked != "":
		return true, stop{event.Denied, fmt.Sprintf("the run ended on a denial; to allow it, add %s", t.progress.lacked)}
	case t.WantsResult:
		if t.nudge("reminder", t.Reminders, "Your answer counts only when you call "+SubmitResultName+" with it. Do that now.") {
			return false, nil
		}
		return true, ErrNoResult
	}
	for _, hooks := range t.Hooks {
		if hooks.Stopping == nil {
			continue
		}
		if text := hooks.Stopping(ctx, reply.Text, t.nudges["hook"] > 0); text != "" && t.nudge("hook", maxHookReturns, text) {
			return false, nil
		}
	}
	return true, nil
}

// nudge tells the model why it must go on, unless source has done so limit times.
func (t *turn) nudge(source string, limit int, text string) bool {
	if t.nudges[source] == limit {
		return false
	}
	if t.nudges == nil {
		t.nudges = map[string]int{}
	}
	t.nudges[source]++
	t.Session.Emit(event.Context{Source: source, Text: text})
	return true
}
