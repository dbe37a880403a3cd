package session

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"belay/internal/event"
	"belay/internal/plainjson"
	"belay/internal/workspace"
)

// An Export is one session as a package for an audit, an evaluation or a handoff.
type Export struct {
	Format    int    `json:"format"`
	ID        string `json:"id"`
	Workspace string `json:"workspace"`
	ForkOf    string `json:"forkOf,omitempty"`
	// Outcome and Notes are the exporter's own judgement.
	Outcome string      `json:"outcome,omitempty"`
	Notes   string      `json:"notes,omitempty"`
	Usage   event.Usage `json:"usage"`
	// Changed lists the files that the session changed.
	Changed []string `json:"changed"`
	// Saved lists the context bundles and verification reports among them.
	Saved []string `json:"saved"`

	// events are read from the log as they are written.
	events iter.Seq[event.Event]
}

// Export sums up the conversation as it now stands. s must stay open until it is written.
func (s *Session) Export() Export {
	x := Export{Format: Format, ID: s.ID, Usage: s.Usage(), Changed: []string{}, events: s.Events()}
	for e := range s.Events(event.SessionStarted{}.Kind(), event.ToolResult{}.Kind()) {
		switch b := e.Body.(type) {
		case event.SessionStarted:
			x.Workspace, x.ForkOf = b.Workspace, b.ForkOf
		case event.ToolResult:
			x.Changed = append(x.Changed, b.Changed...)
		}
	}
	slices.Sort(x.Changed)
	x.Changed = slices.Compact(x.Changed)
	x.Saved = slices.DeleteFunc(slices.Clone(x.Changed), func(file string) bool { return !workspace.IsSavedDocument(file) })
	return x
}

// Usage adds up what the conversation consumed, side requests included.
func (s *Session) Usage() event.Usage {
	var total event.Usage
	for e := range s.Events(event.Reply{}.Kind(), event.Spent{}.Kind()) {
		total = total.Add(event.UsageOf(e.Body))
	}
	return total
}

// WriteJSON writes the export for programs, with the entries as "events".
func (x Export) WriteJSON(w io.Writer) error {
	opening := bytes.TrimSuffix(plainjson.Text(x, "  "), []byte("\n}\n"))
	if _, err := fmt.Fprintf(w, "%s,\n  \"events\": ", opening); err != nil {
		return err
	}
	if err := plainjson.WriteArray(w, "  ", x.events); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n}\n")
	return err
}

// WriteMarkdown writes the export for people. Every text stands in a fence, so
// markup in it stays text.
func (x Export) WriteMarkdown(w io.Writer) error {
	facts := fmt.Sprintf("Workspace: %s\nUsage: %s", x.Workspace, x.Usage)
	for _, fact := range [][2]string{
		{"Fork of", x.ForkOf}, {"Outcome", x.Outcome}, {"Notes", x.Notes},
		{"Changed", strings.Join(x.Changed, ", ")}, {"Saved", strings.Join(x.Saved, ", ")},
	} {
		if fact[1] != "" {
			facts += "\n" + fact[0] + ": " + fact[1]
		}
	}
	_, err := fmt.Fprintf(w, "# Session %s\n\n%s", x.ID, Fence(facts))
	for e := range x.events {
		if err != nil {
			break
		}
		if passage, ok := PassageOf(e.Body); ok {
			_, err = fmt.Fprintf(w, "\n## %d. %s\n\n%s", e.Seq, strings.Map(nameRune, passage.Speaker), Fence(passage.Text))
		} else if end, ok := e.Body.(event.TurnEnded); ok && end.Outcome != event.Done {
			_, err = fmt.Fprintf(w, "\n## %d. Turn %s\n\n%s", e.Seq, end.Outcome, Fence(end.Reason))
		}
	}
	return err
}

// nameRune keeps markup out of a tool's name, which a model can invent.
func nameRune(r rune) rune {
	if r < ' ' || strings.ContainsRune("<>[]`*!&", r) {
		return -1
	}
	return r
}

// Fence returns text as a Markdown code block that nothing in it can close.
func Fence(text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += fence
	}
	return fence + "\n" + strings.TrimRight(text, "\n") + "\n" + fence + "\n"
}
