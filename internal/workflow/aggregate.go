package workflow

import (
	"bytes"
	"encoding/json"
	"fmt"

	"belay/internal/event"
	"belay/internal/session"
)

// The bounds of an [Envelope].
const (
	maxEnvelopeValue    = 20_000
	maxEnvelopeLines    = 900
	maxEnvelopeFailures = 10
)

// A Summary is what an [Aggregate] and its [Envelope] share.
type Summary struct {
	Format int                   `json:"format"`
	Name   string                `json:"workflow"`
	Run    string                `json:"run"`
	Status event.ExecutionStatus `json:"executionStatus"`
	// Reason explains any status but finished. For waiting, it is the question.
	Reason string `json:"reason,omitempty"`
	// Return and Report are set once the run has reached its end.
	Return json.RawMessage `json:"return,omitempty"`
	Report string          `json:"report,omitempty"`
	Phases []PhaseCount    `json:"phases"`
	// Usage counts each request of this attempt once. Reused steps add nothing.
	Usage event.Usage `json:"tokenUsage"`
}

// A PhaseCount says how the steps of a phase ended, in its latest round.
type PhaseCount struct {
	ID      string `json:"id"`
	Done    int    `json:"done"`
	Dropped int    `json:"dropped,omitempty"`
	// Skipped is also set for a phase that was not reached.
	Skipped bool `json:"skipped,omitempty"`
}

// An Aggregate is all that an attempt at a run produced.
type Aggregate struct {
	Summary
	Results  map[string]json.RawMessage     `json:"phaseResults"`
	Failures map[string][]event.StepFailure `json:"phaseFailures"`
}

func (r *run) aggregate(end event.WorkflowEnded) Aggregate {
	a := Aggregate{
		Summary: Summary{Format: 1, Name: r.Name, Run: r.journal.ID, Status: end.Status, Reason: end.Reason, Usage: end.Usage},
		Results: map[string]json.RawMessage{}, Failures: map[string][]event.StepFailure{},
	}
	for p := range walk(r.Phases, "") {
		outcome := r.scope.phases[p.ID]
		if outcome == nil {
			a.Phases = append(a.Phases, PhaseCount{ID: p.ID, Skipped: true})
			continue
		}
		a.Phases = append(a.Phases, PhaseCount{ID: p.ID, Done: len(outcome.results), Dropped: len(outcome.failures)})
		a.Results[p.ID] = r.scope.lookUp(p.own()).json()
		for _, failure := range outcome.failures {
			var f event.StepFailure
			_ = json.Unmarshal(failure.JSON, &f) // gather encoded it
			a.Failures[p.ID] = append(a.Failures[p.ID], f)
		}
	}
	if end.Status == event.RunFinished || end.Status == event.RunIncomplete {
		a.Return = r.scope.lookUp(r.Phases[len(r.Phases)-1].own()).json()
		if r.Return != "" {
			a.Return = parseTemplate(r.Return).value(r.scope).json()
		}
		a.Report = parseTemplate(r.Report).render(r.scope, selection.readable)
	}
	return a
}

// own selects what a phase produced.
func (p *Phase) own() selector {
	if p.fansOut() {
		return selector{p.ID, []string{"results"}}
	}
	return selector{p.ID, []string{"result"}}
}

// An Envelope is an [Aggregate] cut down for a model, with the way to the rest.
type Envelope struct {
	Summary
	Failures       []event.StepFailure `json:"failures,omitempty"`
	FullOutputPath string              `json:"fullOutputPath"`
}

// Envelope keeps within 50 KB and 2,000 lines. path is where the aggregate is stored.
func (a Aggregate) Envelope(path string) Envelope {
	e := Envelope{Summary: a.Summary, FullOutputPath: path}
	tooLarge := func(data []byte) bool {
		return len(data) > maxEnvelopeValue || bytes.Count(data, []byte(`\n`)) > maxEnvelopeLines
	}
	if tooLarge(e.Return) {
		e.Return = encode(fmt.Sprintf("%d bytes; read \"return\" in fullOutputPath", len(e.Return)))
	}
	if tooLarge(encode(e.Report)) {
		e.Report = fmt.Sprintf("%d bytes; read \"report\" in fullOutputPath", len(e.Report))
	}
	e.Reason = session.Excerpt(e.Reason, 1000)
	for _, phase := range a.Phases {
		for _, f := range a.Failures[phase.ID] {
			if len(e.Failures) < maxEnvelopeFailures {
				f.Item, f.Tail, f.Message = nil, "", session.Excerpt(f.Message, 200)
				e.Failures = append(e.Failures, f)
			}
		}
	}
	return e
}
