package agent

import (
	"context"
	"slices"

	"belay/internal/event"
	"belay/internal/session"
)

// pickUp does what a killed process had left to do with the model's last reply,
// so that no reply is paid for twice. A call that had started is not run again.
func (t *turn) pickUp(ctx context.Context) (done bool, err error) {
	reply, seq := session.Latest[event.Reply](t.Session)
	open := seq != 0 && reply.Stop != event.StopInterrupted && !reply.Placeholder
	pending, submitted := slices.Clone(reply.Calls), false
	settle := func(id string) { pending = slices.DeleteFunc(pending, func(c event.Call) bool { return c.ID == id }) }
	for e := range t.Session.Events() {
		if e.Seq < seq {
			continue
		}
		switch b := e.Body.(type) {
		case event.ToolStarted:
			if b.Tool != SubmitResultName { // which has no effect to repeat
				settle(b.CallID)
			}
		case event.ToolResult:
			settle(b.CallID)
			if b.Tool == SubmitResultName && !b.Failed {
				t.answer, submitted = b.Text, true
			}
		case event.Context:
			submitted = submitted && b.Source != hookSource
		case event.TurnEnded:
			open = false
			if b.Outcome == event.Done {
				t.answer, done = b.Answer, true
			}
		case event.UserMessage:
			open, done, submitted = false, false, false
		}
	}
	switch {
	case submitted && !done:
		return t.settle(ctx)
	case done || !open:
		return done, nil
	case len(reply.Calls) == 0:
		t.answer = reply.Text
		return t.conclude(ctx, reply)
	}
	return t.perform(ctx, pending)
}
