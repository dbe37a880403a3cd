package event

import (
	"encoding/json"
	"slices"
)

func init() {
	register[Prefix]()
	register[UserMessage]()
	register[Context]()
	register[Reply]()
	register[ToolStarted]()
	register[ToolResult]()
}

// Prefix is the part of every request that comes before the messages. It is
// recorded so that a resumed session sends the same bytes.
type Prefix struct {
	System string     `json:"system"`
	Tools  []ToolSpec `json:"tools"`
}

// A ToolSpec describes a tool to a model.
type ToolSpec struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
}

// An Image is a picture shown to the model.
type Image struct {
	MediaType string `json:"mediaType"`
	Data      []byte `json:"data"`
}

// UserMessage is what the user said, to open a turn or to steer one.
type UserMessage struct {
	Text     string  `json:"text"`
	Images   []Image `json:"images,omitempty"`
	Steering bool    `json:"steering,omitempty"`
}

// Context is what belay itself tells the model: instructions, the mode, a warning.
type Context struct {
	Source string `json:"source"`
	Text   string `json:"text"`
	// Pinned text survives compaction word for word, until a later Context
	// from the same source replaces it.
	Pinned bool `json:"pinned,omitempty"`
}

// A Call is a model's request to run a tool.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is the text that the model sent. It may not be JSON.
	Arguments string `json:"arguments"`
	// CutOff marks a call that the output limit ended early. It is never run.
	CutOff bool `json:"cutOff,omitempty"`
}

// A Stop says why a reply ended.
type Stop string

// The reasons for which a reply ends.
const (
	StopDone    Stop = "done"
	StopLength  Stop = "length"
	StopRefused Stop = "refused"
	// StopInterrupted marks the text that had arrived when the user cancelled.
	StopInterrupted Stop = "interrupted"
)

// Reply is one whole answer of a model.
type Reply struct {
	Text      string `json:"text,omitempty"`
	Reasoning string `json:"reasoning,omitempty"`
	Calls     []Call `json:"calls,omitempty"`
	// Replay is what the wire needs to send this reply back by its provider's
	// rules, such as signed reasoning. Only Provider and Model may be given it.
	Replay   json.RawMessage `json:"replay,omitempty"`
	Provider string          `json:"provider"`
	Model    string          `json:"model"`
	Stop     Stop            `json:"stop"`
	Usage    Usage           `json:"usage"`
	// Placeholder marks the offline stand-in's reply after every real model failed.
	Placeholder bool `json:"placeholder,omitempty"`
}

// ToolStarted is recorded before a call has any effect.
type ToolStarted struct {
	CallID string `json:"callId"`
	Tool   string `json:"tool"`
	// Summary is the call's subject in a few words: a path, a command.
	Summary string `json:"summary,omitempty"`
}

// ToolResult answers one call. A call that never started has one too.
type ToolResult struct {
	CallID string  `json:"callId"`
	Tool   string  `json:"tool"`
	Text   string  `json:"text"`
	Images []Image `json:"images,omitempty"`
	Failed bool    `json:"failed,omitempty"`
	// Pinned text survives compaction word for word.
	Pinned bool `json:"pinned,omitempty"`
	// Diff is the unified diff of an edit, for people. The model is not sent it.
	Diff string `json:"diff,omitempty"`
	// Changed lists the workspace files that the call changed.
	Changed []string `json:"changed,omitempty"`
	// Denial is set when the gate refused the call.
	Denial *Denial `json:"denial,omitempty"`
	// Reads says which parts of which files Text shows.
	Reads []FileSpan `json:"reads,omitempty"`
	// Wrote has the files that the call left with a content that the model knows in full.
	Wrote  []FileSpan `json:"wrote,omitempty"`
	Millis int64      `json:"ms,omitempty"`
}

// A Denial says what would have let a refused call through.
type Denial struct {
	// Flag is the command-line flag that the run lacked, if one would do.
	Flag string `json:"flag,omitempty"`
	// Obstacle is the reason, if it leaves undone the work of a run that nobody
	// attends. A denial that only keeps an agent to its job, as plan mode's, has none.
	Obstacle string `json:"obstacle,omitempty"`
	// Write is set when the obstacle was to a change of files.
	Write bool `json:"write,omitempty"`
}

// Obstructs reports whether d is a denial with an obstacle.
func (d *Denial) Obstructs() bool { return d != nil && d.Obstacle != "" }

func (d *Denial) masked(mask Masker) *Denial {
	if d == nil {
		return nil
	}
	return &Denial{Flag: mask(d.Flag), Obstacle: mask(d.Obstacle), Write: d.Write}
}

// A FileSpan is a range of bytes of a file, and their SHA-256 in hex.
type FileSpan struct {
	Path   string `json:"path"`
	Offset int64  `json:"offset"`
	Length int64  `json:"length"`
	Sum    string `json:"sum"`
}

func (Prefix) Kind() Kind      { return "prefix" }
func (UserMessage) Kind() Kind { return "user_message" }
func (Context) Kind() Kind     { return "context" }
func (Reply) Kind() Kind       { return "reply" }
func (ToolStarted) Kind() Kind { return "tool_started" }
func (ToolResult) Kind() Kind  { return "tool_result" }

func (m UserMessage) masked(mask Masker) Body { m.Text = mask(m.Text); return m }
func (c Context) masked(mask Masker) Body     { c.Text = mask(c.Text); return c }
func (t ToolStarted) masked(mask Masker) Body { t.Summary = mask(t.Summary); return t }

func (t ToolResult) masked(mask Masker) Body {
	t.Text, t.Diff, t.Denial = mask(t.Text), mask(t.Diff), t.Denial.masked(mask)
	return t
}

func (r Reply) masked(mask Masker) Body {
	changed := false
	hide := func(text *string) {
		hidden := mask(*text)
		changed = changed || hidden != *text
		*text = hidden
	}
	hide(&r.Text)
	hide(&r.Reasoning)
	r.Calls = slices.Clone(r.Calls)
	for i := range r.Calls {
		hide(&r.Calls[i].Arguments)
	}
	if changed {
		r.Replay = nil // it repeats the texts, and a signature would not survive the mask
	}
	return r
}
