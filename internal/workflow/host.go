package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"belay/internal/event"
	"belay/internal/plainjson"
)

// ErrUnattended is what [Host.Approve] returns when nobody can answer.
var ErrUnattended = errors.New("nobody can answer")

// ErrLost is wrapped by the error of [Host.Merge] when somebody has removed the changes.
var ErrLost = errors.New("the step's changes are gone, and a resume does it again")

// A Host does the work that the engine schedules. It is safe for concurrent use.
type Host interface {
	// Cast says who would do a step, or why nobody can: an unknown role, model,
	// tool, skill or flag. step.Model is no longer a template.
	Cast(ctx context.Context, step Step) (Casting, error)
	// Work has an agent do one step.
	Work(ctx context.Context, a Assignment) Outcome
	// Merge brings held changes into the workspace, and names the files. It may be called
	// again for changes that were merged. After an error the changes are still kept,
	// and the error says where.
	Merge(ctx context.Context, hold string) (files []string, err error)
	// Run runs a command through the gate and in the sandbox. A command that
	// exits with any status has a [CommandResult].
	Run(ctx context.Context, c Invocation) Outcome
	// Approve asks a person.
	Approve(ctx context.Context, prompt string) (event.Answer, error)
}

// A Casting is who would do a step.
type Casting struct {
	// Model has the form provider/model.
	Model, Effort string
	// Instructions is the text of the step's role and skills. A step whose
	// instructions changed is run again.
	Instructions string
	// Writes names the role or tool that could change files, if one could.
	Writes string
}

// An Assignment is one step, ready for an agent.
type Assignment struct {
	event.StepOutline
	// Step has its templates filled, Prompt is the whole envelope, and Schema is a schema or nil.
	Step   Step
	Images []event.Image
	// ReadOnly is set where the step must not change files, whatever its tools.
	ReadOnly bool
	// Worktree asks for a worktree of its own, and Paths confines its writes.
	Worktree bool
	Paths    []string
	// Verdict is the latest result of a gates phase, if any. The step works in its worktree.
	Verdict json.RawMessage
	// Continue is the session that an earlier attempt left unfinished, if any.
	Continue string
	// Key is the same in every attempt at this step, for as long as the step is.
	Key string
	// Started is called, and its error heeded, before the agent is prompted. It
	// takes the agent's session, and the way to steer it.
	Started func(child string, steer func(text string)) error
	// Receive is subscribed to that session.
	Receive func(event.Event)
}

// An Invocation is one command. Nothing in it is shell text.
type Invocation struct {
	ID      string
	Argv    []string
	Env     map[string]string
	Timeout time.Duration
	// Dir is absolute, or "" for the workspace.
	Dir string
}

// CommandResult is the result of a command phase.
type CommandResult struct {
	OK       bool   `json:"ok"`
	Failed   bool   `json:"failed"`
	ExitCode int    `json:"exitCode"`
	Output   string `json:"output"`
}

// JSON returns the result as selectors see it.
func (c CommandResult) JSON() json.RawMessage { return plainjson.Raw(c) }

// An Outcome is how a step went.
type Outcome struct {
	// Result is JSON. It is unset where Code says why the step was dropped.
	Result  json.RawMessage
	Code    event.FailureCode
	Message string
	// Denial is set if the step was dropped over one.
	Denial *event.Denial
	// Tail is the end of a dropped step's transcript.
	Tail  string
	Usage event.Usage
	// Changed is set when the step changed files anywhere, and Files names those of the workspace.
	Changed bool
	Files   []string
	// Hold names the changes that wait in the step's worktree for [Host.Merge].
	Hold string
}
