package workflow

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"belay/internal/disk"
	"belay/internal/event"
	"belay/internal/plainjson"
	"belay/internal/printable"
)

// aggregateName is the aggregate's id among the journal's outputs.
const aggregateName = "result.json"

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
	// Reason explains any status but finished, and an adverse conclusion. For waiting, it is the question.
	Reason string `json:"reason,omitempty"`
	// Conclusion, Return and Report are set once the run has reached its end.
	Conclusion string          `json:"conclusion,omitempty"`
	Return     json.RawMessage `json:"return,omitempty"`
	Report     string          `json:"report,omitempty"`
	Phases     []PhaseCount    `json:"phases"`
	// Usage counts each request of this attempt once. Reused steps add nothing.
	Usage TokenUsage `json:"tokenUsage"`
	// FullOutputPath is where the aggregate is stored.
	FullOutputPath string `json:"fullOutputPath"`
}

// TokenUsage is a usage whose JSON has every figure, and their total.
type TokenUsage struct{ event.Usage }

// MarshalJSON implements [json.Marshaler].
func (u TokenUsage) MarshalJSON() ([]byte, error) {
	return fmt.Appendf(nil, `{"input":%d,"output":%d,"total":%d,"cacheRead":%d,"cacheWrite":%d,"cost":%s,"unpriced":%t}`,
		u.Input, u.Output, u.Input+u.Output, u.CacheRead, u.CacheWrite, plainjson.Raw(u.Cost), u.Unpriced), nil
}

// Answer is what a person or a script is shown: the report, or else the return value, as text or JSON.
func (s Summary) Answer() string {
	if s.Report != "" || s.Return == nil || bytes.Equal(s.Return, null) {
		return s.Report
	}
	return value{JSON: s.Return}.text()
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
	// Changed names the files that this attempt changed in the workspace.
	Changed []string `json:"changedFiles,omitempty"`
	// Denial is the obstacle at which this attempt left the run unfinished.
	Denial *event.Denial `json:"-"`
}

func (r *run) aggregate(end event.WorkflowEnded) Aggregate {
	a := Aggregate{
		Summary: Summary{
			Format: 1, Name: r.Name, Run: r.journal.ID, Status: end.Status, Reason: end.Reason,
			Conclusion: end.Conclusion, Return: end.Return, Report: end.Report, Usage: TokenUsage{end.Usage},
		},
		Results: map[string]json.RawMessage{}, Failures: map[string][]event.StepFailure{},
	}
	a.Changed = slices.Compact(slices.Sorted(slices.Values(r.changed)))
	if end.Status != event.RunFinished {
		a.Denial = r.denial
	}
	a.FullOutputPath = filepath.Join(r.journal.Outputs.Dir, aggregateName)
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
	return a
}

// store indents, so that the file can be read and searched in parts.
func (a Aggregate) store() error {
	var text bytes.Buffer
	_ = json.Indent(&text, plainjson.Raw(a), "", " ") // it has just been encoded
	return disk.WriteFile(a.FullOutputPath, append(text.Bytes(), '\n'))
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
	Failures []event.StepFailure `json:"failures,omitempty"`
	// OutputID is the aggregate to read_output.
	OutputID string `json:"outputId"`
}

// Envelope keeps within 50 KB and 2,000 lines.
func (a Aggregate) Envelope() Envelope {
	e := Envelope{Summary: a.Summary, OutputID: a.Run + "#" + aggregateName}
	tooLarge := func(data []byte) bool {
		return len(data) > maxEnvelopeValue || bytes.Count(data, []byte(`\n`)) > maxEnvelopeLines
	}
	if tooLarge(e.Return) {
		e.Return = plainjson.Raw(fmt.Sprintf("%d bytes; read \"return\" with read_output and outputId", len(e.Return)))
	}
	if tooLarge(plainjson.Raw(e.Report)) {
		e.Report = fmt.Sprintf("%d bytes; read \"report\" with read_output and outputId", len(e.Report))
	}
	e.Reason = printable.Excerpt(e.Reason, 1000)
	for _, phase := range a.Phases {
		for _, f := range a.Failures[phase.ID] {
			if len(e.Failures) < maxEnvelopeFailures {
				f.Item, f.Tail, f.Message = nil, "", printable.Excerpt(f.Message, 200)
				e.Failures = append(e.Failures, f)
			}
		}
	}
	return e
}
