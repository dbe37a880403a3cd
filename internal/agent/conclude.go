package agent

import (
	"context"
	"errors"

	"belay/internal/event"
	"belay/internal/model/textcalls"
	"belay/internal/session"
)

// How often a model that stopped is sent back to work, for each reason.
const (
	maxContinuations = 3
	maxHookReturns   = 8
)

// hookSource marks what a hook told a model that had stopped.
const hookSource = "hook"

// strayCall names the nudge for a call written into prose. The advice shows a
// form that runs whether or not the server reads it.
const (
	strayCall       = "call as text"
	strayCallAdvice = "Your reply holds a tool call written as text, which was not run. If you meant it, make a real call, or reply with " +
		`only <tool_call>{"name": NAME, "arguments": {...}}</tool_call>, in valid JSON. Make one call, then wait for its result. If not, give your answer again.`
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
	case t.deliverSteering(ctx):
		return false, nil
	case t.straysFromCalls(reply):
		return false, nil
	case t.WantsResult && t.progress.denial == nil:
		if t.nudge("reminder", t.Reminders, "Your answer counts only when you call "+SubmitResultName+" with it. Do that now.") {
			return false, nil
		}
		return true, ErrNoResult
	}
	return t.settle(ctx)
}

// settle ends the turn on its answer, unless a hook objects to it.
func (t *turn) settle(ctx context.Context) (done bool, err error) {
	if t.sentBack(ctx) {
		return false, nil
	} else if t.progress.denial != nil {
		return true, stop{event.Denied, "the run ended on " + t.progress.obstacle()}
	}
	return true, nil
}

// sentBack reports whether a hook has objected to the answer, be that a text or a submitted result.
func (t *turn) sentBack(ctx context.Context) bool {
	for _, hooks := range t.Hooks {
		if hooks.Stopping == nil {
			continue
		}
		if text := hooks.Stopping(ctx, t.answer, t.nudges[hookSource] > 0); text != "" && t.nudge(hookSource, maxHookReturns, text) {
			return true
		}
	}
	return false
}

// straysFromCalls sends a model back that wrote a call into its prose. If it does
// so again, the call was a quotation or the model cannot do better, and the user is told.
func (t *turn) straysFromCalls(reply event.Reply) bool {
	prefix, _ := session.Latest[event.Prefix](t.Session)
	if !textcalls.Stray(reply.Text, prefix.Tools) {
		return false
	}
	if t.nudge(strayCall, 1, strayCallAdvice) {
		return true
	}
	t.Session.Emit(event.Warnf(`the answer holds a tool call written as text, which was not run; if the model cannot make real calls, set "textTools" for it`))
	return false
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
