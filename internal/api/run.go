// Package api is what belay's server and its clients agree on: the JSON of
// requests, replies and events, and where the local server is found. The
// OpenAPI document is derived from these types.
package api

import (
	"encoding/json"
	"fmt"
	"time"

	"belay/internal/event"
	"belay/internal/plainjson"
)

// A Permission is a power beyond reading a checkout.
type Permission string

// The permissions of a run or a key.
const (
	Write   Permission = "write"
	Shell   Permission = "shell"
	Network Permission = "network"
)

// Permissions lists them all.
func Permissions() []Permission { return []Permission{Write, Shell, Network} }

// A Delivery is the form in which a run returns its changes.
type Delivery string

// Every run keeps a patch. AsBranch also pushes it to the repository.
const (
	AsPatch  Delivery = "patch"
	AsBranch Delivery = "branch"
)

// A RunRequest asks for a run. Without a repository it is one model request.
type RunRequest struct {
	Prompt string `json:"prompt,omitempty" jsonschema:"The task. For a workflow, its first argument that args leaves out."`
	Chat   string `json:"chat,omitempty" jsonschema:"The chat that the run joins. The model is given its earlier prompts and answers."`
	Model  string `json:"model,omitempty" jsonschema:"A tier, MODEL or PROVIDER/MODEL."`
	Effort string `json:"effort,omitempty" jsonschema:"off, low, medium, high or max."`

	Repository string                     `json:"repository,omitempty" jsonschema:"The name of an allowed repository. The local owner may give an absolute path."`
	Ref        string                     `json:"ref,omitempty" jsonschema:"A branch, a tag or a whole commit id. The default is HEAD."`
	Workflow   string                     `json:"workflow,omitempty" jsonschema:"The name of a workflow to run in place of one agent."`
	Args       map[string]json.RawMessage `json:"args,omitempty" jsonschema:"The workflow's arguments."`
	Mode       string                     `json:"mode,omitempty" jsonschema:"default, coding, plan, review or security."`
	Allow      []Permission               `json:"allow,omitempty" jsonschema:"What the run may do without asking."`
	Ask        bool                       `json:"ask,omitempty" jsonschema:"Wait for an answer where the run would otherwise be denied."`
	Deliver    Delivery                   `json:"deliver,omitempty"`

	MaxSteps       int     `json:"maxSteps,omitempty"`
	MaxCost        float64 `json:"maxCost,omitempty" jsonschema:"In US dollars."`
	TimeoutSeconds int     `json:"timeoutS,omitempty"`
}

// A Kind is a sort of run.
type Kind string

// The sorts of run.
const (
	PromptRun   Kind = "prompt"
	AgentRun    Kind = "agent"
	WorkflowRun Kind = "workflow"
)

// Kind says what sort of run r asks for.
func (r RunRequest) Kind() Kind {
	switch {
	case r.Workflow != "":
		return WorkflowRun
	case r.Repository != "":
		return AgentRun
	}
	return PromptRun
}

// A Status is where a run stands.
type Status string

// A run is queued again when it loses its worker. It reaches one of the last three once.
const (
	Queued    Status = "queued"
	Running   Status = "running"
	Done      Status = "done"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// Ended reports whether the status is final.
func (s Status) Ended() bool { return s != Queued && s != Running }

// A Run is the record of one run. A listing leaves out the prompt and the output.
type Run struct {
	ID      string     `json:"id"`
	Kind    Kind       `json:"kind"`
	Title   string     `json:"title"`
	Status  Status     `json:"status"`
	Request RunRequest `json:"request"`
	Attempt int        `json:"attempt" jsonschema:"How many workers have taken the run."`
	// LastEvent is the id of the newest event.
	LastEvent  int64           `json:"lastEvent"`
	Cancelling bool            `json:"cancelling,omitempty"`
	Question   *event.Question `json:"question,omitempty" jsonschema:"What the run waits to be told."`
	Commit     string          `json:"commit,omitempty" jsonschema:"The commit that the ref led to. The patch applies to it."`
	Result
	Usage   event.Usage `json:"usage"`
	Created time.Time   `json:"created"`
	Started time.Time   `json:"started,omitzero"`
	Ended   time.Time   `json:"ended,omitzero"`
}

// A Result is what a run ended with.
type Result struct {
	Output     string `json:"output,omitempty"`
	Truncated  bool   `json:"truncated,omitempty" jsonschema:"The output is only the start. In an event, read the run's record for the rest."`
	Error      *Error `json:"error,omitempty"`
	PatchBytes int    `json:"patchBytes,omitempty"`
	Branch     string `json:"branch,omitempty"`
}

// The most bytes of a prompt, and of the output in a run's record and in its last event.
const (
	MaxPrompt      = 1 << 20
	MaxOutput      = 4 << 20
	MaxEventOutput = 32 << 10
)

// The events of a run beside those of package event, whose kinds and data they
// keep. Each of these holds a [Progress].
const (
	StatusEvent = "status" // queued, running or cancelled
	DoneEvent   = "done"
	ErrorEvent  = "error"
)

// Progress is a change of status. A stream ends with the one whose status has
// [Status.Ended]. Running with an attempt above 1 withdraws the text of the
// reply that was under way.
type Progress struct {
	Status  Status `json:"status"`
	Attempt int    `json:"attempt"`
	Result
	Usage event.Usage `json:"usage,omitzero"`
}

// ChildEvent holds a [ChildEntry].
const ChildEvent = "child_entry"

// A ChildEntry is an entry in the log of a run's child, or of a workflow's step.
type ChildEntry struct {
	// Name is the child's, or the step's id.
	Name  string      `json:"name"`
	Entry event.Event `json:"entry"`
}

// An Event is one server-sent event. The ids of a run count from 1 without a gap.
type Event struct {
	ID   int64           `json:"id"`
	Name string          `json:"event"`
	Data json.RawMessage `json:"data"`
}

// Progress returns the change of status that e announces, if it is one.
func (e Event) Progress() (p Progress, ok bool) {
	ok = (e.Name == StatusEvent || e.Name == DoneEvent || e.Name == ErrorEvent) && json.Unmarshal(e.Data, &p) == nil
	return p, ok
}

// A RunPage is one page of runs, newest first.
type RunPage struct {
	Runs []Run  `json:"runs"`
	Next string `json:"next,omitempty" jsonschema:"Pass it as after to get the next page."`
}

// A ChatRequest opens a chat.
type ChatRequest struct {
	Title string `json:"title,omitempty" jsonschema:"The default is the title of its first run."`
}

// A Chat is a series of runs that remember each other.
type Chat struct {
	ID      string    `json:"id"`
	Title   string    `json:"title"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
	Runs    []Run     `json:"runs,omitempty" jsonschema:"The latest 100, oldest first. A listing leaves them out."`
}

// A ChatPage is one page of chats, the latest to be used first.
type ChatPage struct {
	Chats []Chat `json:"chats"`
	Next  string `json:"next,omitempty" jsonschema:"Pass it as after to get the next page."`
}

// Decode returns the session's event that e carries, without its place and time.
func (e Event) Decode() (decoded event.Event, err error) {
	err = json.Unmarshal(fmt.Appendf(nil, `{"type":%s,"data":%s}`, plainjson.Raw(e.Name), e.Data), &decoded)
	return decoded, err
}
