package workflow

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"belay/internal/event"
	"belay/internal/session"
)

// The statuses of a run whose latest attempt has no end.
const (
	Running event.ExecutionStatus = "running"
	// Interrupted is for one whose process was killed.
	Interrupted event.ExecutionStatus = "interrupted"
)

// A StepStatus is how far a step has come.
type StepStatus string

// The statuses of a step.
const (
	Queued  StepStatus = "queued"
	Working StepStatus = "running"
	Done    StepStatus = "done"
	Dropped StepStatus = "dropped"
	Skipped StepStatus = "skipped"
	// Paused is for a step that had begun when its attempt ended, such as an approval.
	Paused StepStatus = "paused"
)

// A State is the latest attempt at a run, as its events tell it.
type State struct {
	Run     string                `json:"run"`
	Name    string                `json:"workflow"`
	Status  event.ExecutionStatus `json:"executionStatus"`
	Reason  string                `json:"reason,omitempty"`
	Started time.Time             `json:"started"`
	Updated time.Time             `json:"updated"`
	// Usage is that of the steps that have ended and of the captions, in every attempt.
	Usage          event.Usage   `json:"usage"`
	FullOutputPath string        `json:"fullOutputPath,omitempty"`
	Phases         []*PhaseState `json:"phases,omitempty"`

	args  map[string]json.RawMessage
	steps map[string]*StepState
}

// A PhaseState is a phase in its latest round.
type PhaseState struct {
	ID          string       `json:"id"`
	Kind        string       `json:"kind"`
	Conditional bool         `json:"conditional,omitempty"`
	Reached     bool         `json:"reached"`
	Skipped     bool         `json:"skipped,omitempty"`
	Round       int          `json:"round,omitempty"`
	Steps       []*StepState `json:"steps"`
}

// A StepState is one row of a phase.
type StepState struct {
	event.StepOutline
	Status StepStatus `json:"status"`
	// Child is the session that holds the step's transcript.
	Child string `json:"child,omitempty"`
	Model string `json:"model,omitempty"`
	// Action is what its agent does now.
	Action  string             `json:"action,omitempty"`
	Reused  bool               `json:"reused,omitempty"`
	Failure *event.StepFailure `json:"failure,omitempty"`
	Usage   event.Usage        `json:"usage,omitzero"`
	Started time.Time          `json:"started,omitzero"`
	Ended   time.Time          `json:"ended,omitzero"`
}

// stateOf reads a journal. A run without an end is [Running], since the journal cannot tell.
func stateOf(journal *session.Session) *State {
	s := &State{Run: journal.ID, Status: Running}
	for e := range journal.Events() {
		s.Apply(e)
	}
	return s
}

// Apply takes the journal's next event. It may start from the zero State.
func (s *State) Apply(e event.Event) {
	s.Updated = e.Time
	switch b := e.Body.(type) {
	case event.WorkflowStarted:
		*s = State{Run: e.Session, Name: b.Name, Status: Running, Started: e.Time, Updated: e.Time, Usage: s.Usage, args: b.Args, steps: map[string]*StepState{}}
		for _, p := range b.Phases {
			s.Phases = append(s.Phases, &PhaseState{ID: p.ID, Kind: p.Kind, Conditional: p.Conditional, Steps: s.enter(p.Steps)})
		}
	case event.PhaseStarted:
		p := s.Phase(b.ID)
		if p.Reached, p.Skipped, p.Round = true, b.Skipped, b.Round; !b.Skipped {
			p.Steps = s.enter(b.Steps)
			return
		}
		for _, step := range p.Steps {
			*step = StepState{StepOutline: step.StepOutline, Status: Skipped}
		}
	case event.StepStarted:
		step := s.Step(b.ID)
		step.Status, step.Child, step.Model, step.Started = Working, b.Child, b.Model, e.Time
	case event.StepProgress:
		step := s.Step(b.ID)
		if step.Status == Working {
			step.Action, step.Usage = b.Action, b.Usage
		}
	case event.StepHeld:
		s.Step(b.ID).Action = "Waiting to be merged"
	case event.StepEnded:
		step := s.Step(b.ID)
		step.Status, step.Action, step.Reused, step.Failure, step.Usage, step.Ended = Done, "", b.Reused, b.Failure, b.Usage, e.Time
		s.Usage = s.Usage.Add(b.Usage)
		if b.Failure != nil {
			step.Status = Dropped
		}
	case event.Spent:
		if b.Purpose == captionPurpose {
			s.Usage = s.Usage.Add(b.Usage)
		}
	case event.WorkflowEnded:
		s.Reason, s.FullOutputPath = b.Reason, b.FullOutputPath
		s.End(b.Status)
	}
}

// End closes the attempt with a status.
func (s *State) End(status event.ExecutionStatus) {
	s.Status = status
	for _, step := range s.steps {
		if step.Status == Working {
			step.Status, step.Action = Paused, ""
		}
	}
}

func (s *State) enter(outlines []event.StepOutline) []*StepState {
	steps := make([]*StepState, len(outlines))
	for i, outline := range outlines {
		steps[i] = &StepState{StepOutline: outline, Status: Queued}
		s.steps[outline.ID] = steps[i]
	}
	return steps
}

// Phase returns the phase of an id, its own or a step's. One that a damaged journal lost is blank.
func (s *State) Phase(id string) *PhaseState {
	id, _, _ = strings.Cut(id, "#")
	if i := slices.IndexFunc(s.Phases, func(p *PhaseState) bool { return p.ID == id }); i >= 0 {
		return s.Phases[i]
	}
	return &PhaseState{}
}

// Step is [State.Phase] for a step.
func (s *State) Step(id string) *StepState {
	if step := s.steps[id]; step != nil {
		return step
	}
	return &StepState{}
}

// Count returns how many of the phase's steps have a status.
func (p *PhaseState) Count(status StepStatus) (n int) {
	for _, step := range p.Steps {
		if step.Status == status {
			n++
		}
	}
	return n
}
