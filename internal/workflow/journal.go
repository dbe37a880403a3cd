package workflow

import (
	"fmt"

	"belay/internal/event"
	"belay/internal/plainjson"
	"belay/internal/session"
)

// A record is what earlier attempts at a run left of one step.
type record struct {
	attempts int
	child    string
	held     *event.StepHeld
	ended    *event.StepEnded
	// seq is the entry at which the step really ended, and not one that reused it.
	seq int64
}

// recall reads a run's journal, by step key. Of an attempt that was undone, it
// keeps only what left no change in the workspace.
func recall(journal *session.Session, undone map[string]bool) map[string]record {
	records := map[string]record{}
	takenBack := false
	for e := range journal.Events(event.WorkflowStarted{}.Kind(), event.StepStarted{}.Kind(), event.StepHeld{}.Kind(), event.StepEnded{}.Kind()) {
		switch b := e.Body.(type) {
		case event.WorkflowStarted:
			takenBack = undone[b.Turn]
		case event.StepStarted:
			if takenBack {
				b.Child = "" // it would trust edits that are gone
			}
			records[b.Key] = record{attempts: records[b.Key].attempts + 1, child: b.Child}
		case event.StepHeld:
			r := records[b.Key]
			r.held = &b
			records[b.Key] = r
		case event.StepEnded:
			switch r := records[b.Key]; {
			case b.Reused:
			case b.Changed && takenBack:
				records[b.Key] = record{attempts: r.attempts}
			default:
				r.ended, r.seq = &b, e.Seq
				if b.Failure != nil && b.Failure.Code == event.FailedSetup {
					r.held = nil // its changes were lost
				}
				records[b.Key] = r
			}
		}
	}
	return records
}

// settled reports whether the step's outcome stands.
func (r record) settled() bool {
	return r.ended != nil && (r.ended.Failure == nil || !r.ended.Failure.Retryable)
}

// retryable failures say nothing of the step itself, so a resume tries it again.
func retryable(code event.FailureCode) bool {
	return code != event.FailedNoResult && code != event.FailedLimit && code != event.FailedAborted
}

// fatal failures would meet every later step too, so nothing more is launched.
func fatal(code event.FailureCode) bool {
	return code == event.FailedQuota || code == event.FailedBudget
}

// approvalResult is the result of an approval phase.
type approvalResult struct {
	Approved bool   `json:"approved"`
	Note     string `json:"note"`
}

// Approve answers the approval that a run waits for. The run goes on when it is resumed.
func Approve(journal *session.Session, note string) error {
	end, endedAt := session.Latest[event.WorkflowEnded](journal)
	step, askedAt := session.Latest[event.StepStarted](journal)
	if end.Status != event.RunWaiting || askedAt > endedAt || recall(journal, nil)[step.Key].settled() {
		return fmt.Errorf("run %s waits for no approval; 'belay workflow resume' goes on with it", journal.ID)
	}
	journal.Emit(event.StepEnded{ID: step.ID, Key: step.Key, Result: plainjson.Raw(approvalResult{true, note})})
	return journal.Sync()
}
