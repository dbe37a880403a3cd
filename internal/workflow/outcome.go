package workflow

import (
	"errors"
	"strings"

	"belay/internal/agent"
	"belay/internal/dispatch"
	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/plainjson"
	"belay/internal/session"
)

// GoOn is what an agent is told when it takes up a step that it had begun.
const GoOn = "Your work was interrupted, and what you may do can have changed. Go on with the assignment from where it stands."

// maxTail is the most bytes of a dropped step's transcript that its failure holds.
const maxTail = 2000

// Unstarted is the outcome of a step that could not be started.
func Unstarted(err error) Outcome { return failedBy(event.FailedSetup, err) }

// failedBy is the outcome of an error, which has that code unless it is the gate's refusal.
func failedBy(code event.FailureCode, err error) Outcome {
	if denial, denied := errors.AsType[*dispatch.Denial](err); denied {
		return Outcome{Code: event.FailedDenied, Message: err.Error(), Denial: &denial.Denial}
	}
	return Outcome{Code: code, Message: err.Error()}
}

// Outcome reads how the agent's turn ended, and with which error.
func (a Assignment) Outcome(end event.ChildEnded, err error, transcript *session.Session) Outcome {
	o := Outcome{Usage: end.Usage, Changed: len(end.Changed) > 0, Files: end.Changed, Denial: end.Denial}
	switch {
	case end.Outcome != event.Done:
		o.Code, o.Message, o.Tail = codeOf(end.Outcome, err), end.Reason, tail(transcript)
		if a.Step.TimeoutS > 0 {
			o.Message = strings.ReplaceAll(o.Message, "--timeout", "timeoutS")
		}
	case a.Step.Schema != nil:
		o.Result = []byte(end.Answer)
	case strings.TrimSpace(end.Answer) == "":
		o.Code, o.Message, o.Tail = event.FailedNoResult, "the model ended without an answer", tail(transcript)
	default:
		o.Result = plainjson.Raw(end.Answer)
	}
	return o
}

func codeOf(outcome event.Outcome, err error) event.FailureCode {
	switch {
	case model.FailedWith(err, model.Quota, model.Auth):
		return event.FailedQuota
	case agent.OverBudget(err):
		return event.FailedBudget
	case errors.Is(err, agent.ErrNoResult):
		return event.FailedNoResult
	case outcome == event.Limited:
		return event.FailedLimit
	case outcome == event.Denied:
		return event.FailedDenied
	case outcome == event.Cancelled:
		return event.FailedInterrupted
	}
	return event.FailedModel
}

func tail(transcript *session.Session) (text string) {
	for e := range transcript.Events(event.Reply{}.Kind(), event.ToolResult{}.Kind()) {
		passage, _ := session.PassageOf(e.Body)
		text += passage.Speaker + ": " + passage.Text + "\n"
		text = text[max(0, len(text)-maxTail):]
	}
	return strings.ToValidUTF8(strings.TrimSpace(text), "")
}
