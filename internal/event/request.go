package event

import (
	"fmt"
	"time"
)

func init() {
	register[RequestStarted]()
	register[TextDelta]()
	register[ReasoningDelta]()
	register[CallDelta]()
	register[Retracted]()
	register[Retrying]()
	register[ModelSwitched]()
	register[ToolOutput]()
}

// RequestStarted opens one attempt at a reply and names who is asked.
type RequestStarted struct {
	delta
	Provider string `json:"provider"`
	Model    string `json:"model"`
	Attempt  int    `json:"attempt"`
}

// TextDelta is the next piece of a reply's text.
type TextDelta struct {
	delta
	Text string `json:"text"`
}

// ReasoningDelta is the next piece of a reply's reasoning.
type ReasoningDelta struct {
	delta
	Text string `json:"text"`
}

// CallDelta is the next piece of the arguments of a reply's Index-th call.
type CallDelta struct {
	delta
	Index int    `json:"index"`
	Name  string `json:"name"`
	Text  string `json:"text"`
}

// Retracted withdraws every delta since the last [RequestStarted].
type Retracted struct{ delta }

// Retrying announces another attempt at the same model, after a wait.
type Retrying struct {
	Provider   string `json:"provider"`
	Model      string `json:"model"`
	Attempt    int    `json:"attempt"`
	WaitMillis int64  `json:"waitMs"`
	Reason     string `json:"reason"`
}

// ModelSwitched announces that another model answers from here on. From and To
// have the form provider/model.
type ModelSwitched struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Reason string `json:"reason"`
}

// ToolOutput is the next piece of what a running call prints, already masked.
type ToolOutput struct {
	delta
	CallID string `json:"callId"`
	Text   string `json:"text"`
}

func (RequestStarted) Kind() Kind { return "request_started" }
func (TextDelta) Kind() Kind      { return "text_delta" }
func (ReasoningDelta) Kind() Kind { return "reasoning_delta" }
func (CallDelta) Kind() Kind      { return "call_delta" }
func (Retracted) Kind() Kind      { return "retracted" }
func (Retrying) Kind() Kind       { return "retrying" }
func (ModelSwitched) Kind() Kind  { return "model_switched" }
func (ToolOutput) Kind() Kind     { return "tool_output" }

func (r Retrying) masked(mask Masker) Body      { r.Reason = mask(r.Reason); return r }
func (m ModelSwitched) masked(mask Masker) Body { m.Reason = mask(m.Reason); return m }

func (r Retrying) String() string {
	wait := (time.Duration(r.WaitMillis) * time.Millisecond).Round(100 * time.Millisecond)
	return fmt.Sprintf("%s/%s: %s; attempt %d in %s", r.Provider, r.Model, r.Reason, r.Attempt, wait)
}

func (m ModelSwitched) String() string {
	return fmt.Sprintf("%s takes over from %s: %s", m.To, m.From, m.Reason)
}
