package event

import (
	"cmp"
	"fmt"
	"time"
)

func init() {
	register[ChildStarted]()
	register[ChildProgress]()
	register[ChildEnded]()
}

// ChildStarted is recorded by a parent each time it sets a child to work.
type ChildStarted struct {
	Name string `json:"name"`
	// Session holds the child's own conversation.
	Session string `json:"session"`
	Role    string `json:"role"`
	Access  string `json:"access"`
	// Model has the form provider/model.
	Model      string `json:"model"`
	Label      string `json:"label"`
	Background bool   `json:"background,omitempty"`
}

// ChildProgress says how the child that works on a call is getting on.
type ChildProgress struct {
	delta
	CallID string `json:"callId"`
	Name   string `json:"name"`
	// Action is the call that the child has just begun, if it has.
	Action string `json:"action,omitempty"`
	// Outcome is set once it has ended.
	Outcome Outcome `json:"outcome,omitempty"`
	Steps   int     `json:"steps"`
	Usage   Usage   `json:"usage"`
	Millis  int64   `json:"ms"`
}

// Line returns the progress for a row that is redrawn.
func (p ChildProgress) Line() string {
	elapsed := (time.Duration(p.Millis) * time.Millisecond).Round(time.Second)
	line := fmt.Sprintf("%s · step %d · %s · %.1fk tokens", p.Name, p.Steps, elapsed, float64(p.Usage.Input+p.Usage.Output)/1000)
	if doing := cmp.Or(p.Action, string(p.Outcome)); doing != "" {
		line += " · " + doing
	}
	return line
}

// ChildEnded closes a [ChildStarted]. Its usage is already in the parent's [Spent] entries.
type ChildEnded struct {
	Name string `json:"name"`
	// TurnEnded has the answer as the parent is given it: a long one is cut, and stored.
	TurnEnded
	Changed []string `json:"changed,omitempty"`
	// Denial is set when the child ended on one.
	Denial *Denial `json:"denial,omitempty"`
}

func (ChildStarted) Kind() Kind  { return "child_started" }
func (ChildProgress) Kind() Kind { return "child_progress" }
func (ChildEnded) Kind() Kind    { return "child_ended" }

func (c ChildStarted) masked(mask Masker) Body { c.Label = mask(c.Label); return c }

func (c ChildEnded) masked(mask Masker) Body {
	c.TurnEnded, c.Denial = c.TurnEnded.masked(mask).(TurnEnded), c.Denial.masked(mask)
	return c
}
