// Package tool defines what a model can call. A call has two phases: Prepare
// says what it would do, so that the gate can judge it, and Run does it.
// Each family of tools is a subpackage.
package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"belay/internal/event"
)

// A Tool is one operation that a model can call. Most come from [New].
type Tool struct {
	Name string
	// Description is billed on every request that advertises the tool: keep it short.
	Description string
	// Needs is the access that every call needs, beyond what its effects imply.
	Needs Access
	// Unlisted keeps the name out of the opening context: a search or a hint leads to it.
	Unlisted bool
	// Family is the word that stands in the opening context for a group of unlisted tools. See [InFamily].
	Family string
	// Schema returns the JSON Schema of the arguments.
	Schema func() json.RawMessage
	// Prepare checks the arguments and changes nothing. Its error, like Run's,
	// becomes a failed result: word it so that the model knows what to try.
	Prepare func(ctx context.Context, arguments json.RawMessage) (Action, error)
}

// InFamily returns tools for which the opening context has one word in place of
// their names, but for those that it lists. A search for the word finds them all.
func InFamily(word string, tools []Tool, listed ...string) []Tool {
	for i, t := range tools {
		tools[i].Family, tools[i].Unlisted = word, !slices.Contains(listed, t.Name)
	}
	return tools
}

// Unlisted returns tools that the opening context does not name.
func Unlisted(tools ...Tool) []Tool { return InFamily("", tools) }

// Spec returns the tool as a model is told of it.
func (t Tool) Spec() event.ToolSpec {
	return event.ToolSpec{Name: t.Name, Description: t.Description, Schema: t.Schema()}
}

// An Action is a call that is ready to run.
type Action struct {
	// Summary is the subject in a few words, for people: a path, a command.
	Summary string
	Effects Effects
	// Preview returns the diff that Run would apply. It may be nil.
	Preview func() string
	Run     func(ctx context.Context, call Call) (Result, error)
}

// Effects is all that an action may do.
type Effects struct {
	// Reads and Writes are resolved paths with forward slashes: relative to the
	// workspace root, or absolute in an added folder.
	Reads, Writes []string
	// Command is the shell text that would run in Dir, for at most Timeout.
	Command string
	Dir     string
	Timeout time.Duration
	// Hosts are contacted by belay itself.
	Hosts []string
	// Needs is any access that the fields above do not imply.
	Needs Access
	// Confirm is a reason to ask the user, whatever the profile and the rules allow.
	Confirm string
	// Waits marks a call that is repeated on purpose until something else ends.
	Waits bool
	// Alone keeps an action that needs no access from overlapping its neighbours.
	Alone bool
}

// Access returns all the access that the effects need.
func (e Effects) Access() Access {
	needs := e.Needs
	if len(e.Writes) > 0 {
		needs |= Write
	}
	if e.Command != "" {
		needs |= Shell
	}
	if len(e.Hosts) > 0 {
		needs |= Network
	}
	return needs
}

// MayChange reports whether the action writes or runs a program, and so could change files.
func (e Effects) MayChange() bool { return e.Access()&(Write|Shell) != 0 }

// A Call is what the dispatcher gives a running action.
type Call struct {
	ID string
	// Limit is the most bytes of result that reach the model. The dispatcher
	// keeps the head and tail of a longer one and stores the whole.
	Limit int
	// Live shows text to the user while the action runs.
	Live io.Writer
	// Outside is set when the user allowed this command to leave the sandbox.
	Outside bool
}

// A Result is what an action gives back. The fields are those of [event.ToolResult].
type Result struct {
	Text   string
	Images []event.Image
	Failed bool
	Pinned bool
	Diff   string
	Reads  []event.FileSpan
	Wrote  []event.FileSpan
	Denial *event.Denial
	// Changed lists the files that others changed for this call, under checkpoints of their own.
	Changed []string
	// Final ends the turn, with Text as its answer.
	Final bool
}

// Textf returns a successful result.
func Textf(format string, args ...any) Result { return Result{Text: fmt.Sprintf(format, args...)} }
