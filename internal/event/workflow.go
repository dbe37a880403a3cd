package event

import "encoding/json"

func init() {
	register[WorkflowStarted]()
	register[PhaseStarted]()
	register[StepStarted]()
	register[StepProgress]()
	register[StepHeld]()
	register[StepEnded]()
	register[WorkflowEnded]()
	register[ReportWanted]()
}

// WorkflowStarted opens each attempt at a run: the first, and every resume.
type WorkflowStarted struct {
	Name string `json:"name"`
	// Source is the file that Spec, the workflow's text, came from, if any.
	Source string                     `json:"source,omitempty"`
	Spec   string                     `json:"spec"`
	Args   map[string]json.RawMessage `json:"args,omitempty"`
	Phases []PhaseOutline             `json:"phases"`
	// Turn names the checkpoint with which undo takes this attempt back.
	Turn string `json:"turn,omitempty"`
}

// A PhaseOutline is what is known of a phase before it is reached.
type PhaseOutline struct {
	ID          string `json:"id"`
	Kind        string `json:"kind"`
	Conditional bool   `json:"conditional,omitempty"`
	// Steps is empty where they depend on an earlier result.
	Steps []StepOutline `json:"steps,omitempty"`
}

// A StepOutline names one step. Its ID has the form phase#index.
type StepOutline struct {
	ID      string `json:"id"`
	Summary string `json:"summary"`
}

// PhaseStarted lists the steps of a phase that was reached, or says that it is skipped.
type PhaseStarted struct {
	ID string `json:"id"`
	// Round counts from 1 inside a repeat.
	Round   int           `json:"round,omitempty"`
	Skipped bool          `json:"skipped,omitempty"`
	Steps   []StepOutline `json:"steps,omitempty"`
}

// StepStarted is recorded before a step has any effect. Key is a hash of all
// that the step is given, so a step that has changed has another.
type StepStarted struct {
	ID  string `json:"id"`
	Key string `json:"key"`
	// Child is the session that works on an agent's step, and Model who answers there.
	Child string `json:"child,omitempty"`
	Model string `json:"model,omitempty"`
}

// StepProgress says what the agent of a step is doing, and what it has consumed so far.
type StepProgress struct {
	delta
	ID     string `json:"id"`
	Action string `json:"action,omitempty"`
	Usage  Usage  `json:"usage"`
}

// StepHeld is an isolated step that has finished, and whose changes wait for
// their turn to be merged.
type StepHeld struct {
	StepEnded
	// Hold names the changes.
	Hold string `json:"hold"`
}

// StepEnded closes a step with a result or a failure.
type StepEnded struct {
	ID      string          `json:"id"`
	Key     string          `json:"key"`
	Result  json.RawMessage `json:"result,omitempty"`
	Failure *StepFailure    `json:"failure,omitempty"`
	Usage   Usage           `json:"usage,omitzero"`
	// Changed is set when the step changed files.
	Changed bool `json:"changed,omitempty"`
	// Reused is set when an earlier attempt's outcome stands, at no cost.
	Reused bool `json:"reused,omitempty"`
}

// A FailureCode says why a step was dropped.
type FailureCode string

// The reasons for which a step is dropped.
const (
	FailedModel       FailureCode = "model"       // the provider failed after all retries
	FailedQuota       FailureCode = "quota"       // the key or the credit is spent or refused
	FailedBudget      FailureCode = "budget"      // the run's cost limit was reached
	FailedLimit       FailureCode = "limit"       // the step's own limit was reached
	FailedNoResult    FailureCode = "no_result"   // no valid result was submitted
	FailedDenied      FailureCode = "denied"      // the run lacked a permission
	FailedAborted     FailureCode = "aborted"     // a person stopped this step
	FailedDependency  FailureCode = "dependency"  // a step that it depends on was dropped
	FailedConflict    FailureCode = "conflict"    // its changes could not be merged, and are kept
	FailedSetup       FailureCode = "setup"       // it could not be started
	FailedInterrupted FailureCode = "interrupted" // the run ended while it worked
)

// A StepFailure is the typed diagnostic of a dropped step, which a later phase can consume.
type StepFailure struct {
	Step    string      `json:"step"`
	Code    FailureCode `json:"code"`
	Message string      `json:"message"`
	// Retryable steps are tried again when the run is resumed.
	Retryable     bool            `json:"retryable"`
	Attempts      int             `json:"attempts"`
	Model         string          `json:"model,omitempty"`
	ThinkingLevel string          `json:"thinkingLevel,omitempty"`
	Item          json.RawMessage `json:"item,omitempty"`
	Usage         Usage           `json:"usage,omitzero"`
	// Tail is the end of the step's transcript.
	Tail string `json:"transcriptTail,omitempty"`
}

// An ExecutionStatus describes how a run went, and not how good its result is.
type ExecutionStatus string

// The ways in which an attempt at a run ends.
const (
	RunFinished   ExecutionStatus = "finished"
	RunIncomplete ExecutionStatus = "incomplete" // it reached the end, and some steps were dropped
	RunWaiting    ExecutionStatus = "waiting"    // for an approval
	RunFailed     ExecutionStatus = "failed"
	RunAborted    ExecutionStatus = "aborted"
)

// WorkflowEnded closes one attempt at a run.
type WorkflowEnded struct {
	Status ExecutionStatus `json:"status"`
	Reason string          `json:"reason,omitempty"`
	Usage  Usage           `json:"usage"`
	// Conclusion, Return and Report are set once the run has reached its end.
	Conclusion string          `json:"conclusion,omitempty"`
	Return     json.RawMessage `json:"return,omitempty"`
	Report     string          `json:"report,omitempty"`
	// FullOutputPath is the file that holds every result and failure.
	FullOutputPath string `json:"fullOutputPath,omitempty"`
}

// ReportWanted asks that the report be saved as a review, by whichever attempt reaches the end.
type ReportWanted struct {
	// Subject is what the user asked to have reviewed, if anything.
	Subject string `json:"subject,omitempty"`
}

func (ReportWanted) Kind() Kind    { return "report_wanted" }
func (WorkflowStarted) Kind() Kind { return "workflow_started" }
func (PhaseStarted) Kind() Kind    { return "phase_started" }
func (StepStarted) Kind() Kind     { return "step_started" }
func (StepProgress) Kind() Kind    { return "step_progress" }
func (StepHeld) Kind() Kind        { return "step_held" }
func (StepEnded) Kind() Kind       { return "step_ended" }
func (WorkflowEnded) Kind() Kind   { return "workflow_ended" }

func (r ReportWanted) masked(mask Masker) Body { r.Subject = mask(r.Subject); return r }
func (s StepProgress) masked(mask Masker) Body { s.Action = mask(s.Action); return s }

// These hold JSON within JSON, so each is masked as a whole.
func (w WorkflowStarted) masked(mask Masker) Body { return maskedJSON(w, mask) }
func (w WorkflowEnded) masked(mask Masker) Body   { return maskedJSON(w, mask) }
func (p PhaseStarted) masked(mask Masker) Body    { return maskedJSON(p, mask) }
func (s StepHeld) masked(mask Masker) Body        { return maskedJSON(s, mask) }
func (s StepEnded) masked(mask Masker) Body       { return maskedJSON(s, mask) }

func maskedJSON[B Body](body B, mask Masker) Body {
	data, _ := json.Marshal(body)
	hidden := mask(string(data))
	if hidden == string(data) {
		return body
	}
	var clean B
	_ = json.Unmarshal([]byte(hidden), &clean) // a mask is safe inside JSON; at worst the body is empty
	return clean
}
