package event

import (
	"fmt"
	"strings"
)

func init() {
	register[SessionStarted]()
	register[TurnEnded]()
	register[Notice]()
	register[Todos]()
	register[ModeChanged]()
	register[Rewound]()
	register[Spent]()
}

// SessionStarted is the first entry of every log.
type SessionStarted struct {
	// Format is the version of the log's format.
	Format    int    `json:"format"`
	Workspace string `json:"workspace"`
	// ForkOf is the session whose history this one began with.
	ForkOf string `json:"forkOf,omitempty"`
	// ChildOf is the session that this one works for, and Name what it is called there.
	ChildOf string `json:"childOf,omitempty"`
	Name    string `json:"name,omitempty"`
}

// An Outcome says how a turn ended.
type Outcome string

// The ways in which a turn ends.
const (
	Done      Outcome = "done"
	Failed    Outcome = "failed"
	Limited   Outcome = "limited"
	Denied    Outcome = "denied"
	Cancelled Outcome = "cancelled"
)

// TurnEnded closes the turn that a [UserMessage] opened.
type TurnEnded struct {
	Outcome Outcome `json:"outcome"`
	// Answer is the model's last text, or the JSON that it submitted.
	Answer string `json:"answer,omitempty"`
	// Reason explains any outcome but [Done].
	Reason string `json:"reason,omitempty"`
	Steps  int    `json:"steps"`
	Usage  Usage  `json:"usage"`
}

// Notice is a line for the user. The model is not sent it.
type Notice struct {
	Warning bool   `json:"warning,omitempty"`
	Text    string `json:"text"`
}

// Notef returns a plain [Notice].
func Notef(format string, args ...any) Notice { return Notice{Text: fmt.Sprintf(format, args...)} }

// Warnf returns a [Notice] of something that went wrong.
func Warnf(format string, args ...any) Notice {
	return Notice{Warning: true, Text: fmt.Sprintf(format, args...)}
}

// Todos replaces the agent's plan.
type Todos struct {
	Items []Todo `json:"items"`
}

// A Todo is one step of the plan.
type Todo struct {
	Content string `json:"content"`
	Status  string `json:"status" jsonschema:"pending, in_progress or completed"`
}

// The states of a [Todo].
const (
	TodoPending    = "pending"
	TodoInProgress = "in_progress"
	TodoCompleted  = "completed"
)

func (t Todos) String() string {
	lines := make([]string, len(t.Items))
	for i, todo := range t.Items {
		lines[i] = "[" + todo.Status + "] " + todo.Content
	}
	return strings.Join(lines, "\n")
}

// ModeChanged records the mode that holds from here on.
type ModeChanged struct {
	Mode string `json:"mode"`
}

// Rewound opens a new branch of the conversation at its parent entry.
type Rewound struct{}

// Spent records usage that is in no [Reply] of this session, such as a summary's.
type Spent struct {
	Purpose string `json:"purpose"`
	Usage   Usage  `json:"usage"`
}

func (SessionStarted) Kind() Kind { return "session_started" }
func (TurnEnded) Kind() Kind      { return "turn_ended" }
func (Notice) Kind() Kind         { return "notice" }
func (Todos) Kind() Kind          { return "todos" }
func (ModeChanged) Kind() Kind    { return "mode_changed" }
func (Rewound) Kind() Kind        { return "rewound" }
func (Spent) Kind() Kind          { return "spent" }

func (n Notice) masked(mask Masker) Body { n.Text = mask(n.Text); return n }

func (t TurnEnded) masked(mask Masker) Body {
	t.Answer, t.Reason = mask(t.Answer), mask(t.Reason)
	return t
}

func (t Todos) masked(mask Masker) Body {
	items := make([]Todo, len(t.Items))
	for i, item := range t.Items {
		items[i] = Todo{mask(item.Content), item.Status}
	}
	return Todos{items}
}
