// Package runboard draws a workflow: the draft that a model is still writing,
// and the live board of a run, with its phases, its agents and their transcripts.
package runboard

import (
	"slices"
	"time"

	"belay/internal/event"
	"belay/internal/workflow"
)

// abortWindow is how soon the second Esc must follow the first.
const abortWindow = 1500 * time.Millisecond

// A Board is one run as a person watches it. It is for one goroutine.
type Board struct {
	Controls *workflow.Controls
	// Steer asks for a message to a step, and sends it.
	Steer func(step string)
	// Height is the most lines that the board may take, and Now the time.
	Height func() int
	Now    func() time.Time

	state workflow.State
	// tiers holds the model that each phase asks for by a tier's name.
	tiers map[string]string
	// opened holds the phases that the user has opened or closed.
	opened map[string]bool
	logs   logs

	// focus is the id of a phase or a step, or empty.
	focus string
	// scroll is how many lines of the focused transcript are hidden below.
	scroll   int
	expanded bool
	escaped  time.Time
}

// Apply takes the next event of the run's journal.
func (b *Board) Apply(e event.Event) {
	b.state.Apply(e)
	switch body := e.Body.(type) {
	case event.WorkflowStarted:
		b.tiers, b.opened = map[string]string{}, map[string]bool{}
		if w, err := workflow.Parse(body.Source, body.Spec); err == nil {
			b.noteTiers(w.Phases)
		}
	case event.StepStarted:
		b.logs.begin(body.ID)
	case event.StepEnded:
		b.logs.end(body.ID)
	case event.ToolStarted: // a command is a call that its step's id names
		b.logs.add(body.CallID, body)
	case event.ToolOutput:
		b.logs.add(body.CallID, body)
	case event.ToolResult:
		b.logs.add(body.CallID, body)
	}
}

func (b *Board) noteTiers(phases []workflow.Phase) {
	for _, p := range phases {
		b.noteTiers(p.Phases)
		if p.Step != nil {
			b.tiers[p.ID] = p.Step.Model
		}
	}
}

// Watch takes the next event of a step's own session.
func (b *Board) Watch(step string, e event.Event) { b.logs.add(step, e.Body) }

// Event is part of a pane. The conversation's own events mean nothing here.
func (b *Board) Event(event.Event) {}

// A row is a phase, or one of its steps.
type row struct {
	phase *workflow.PhaseState
	step  *workflow.StepState
}

func (r row) id() string {
	if r.step != nil {
		return r.step.ID
	}
	return r.phase.ID
}

// rows lists what can have the focus. Values take no time and have no agent, so they have no row.
func (b *Board) rows() (rows []row) {
	for _, p := range b.state.Phases {
		if p.Kind == string(workflow.Value) {
			continue
		}
		rows = append(rows, row{phase: p})
		if b.isOpen(p) {
			for _, step := range p.Steps {
				rows = append(rows, row{p, step})
			}
		}
	}
	return rows
}

// isOpen holds for a phase that works, has failed or has the focus within it, unless the user has chosen.
func (b *Board) isOpen(p *workflow.PhaseState) bool {
	if open, chosen := b.opened[p.ID]; chosen {
		return open
	}
	status := statusOf(p)
	return status == workflow.Working || status == workflow.Paused || status == workflow.Dropped || b.focus != p.ID && b.state.Phase(b.focus) == p
}

func statusOf(p *workflow.PhaseState) workflow.StepStatus {
	switch {
	case p.Skipped:
		return workflow.Skipped
	case !p.Reached:
		return workflow.Queued
	case p.Count(workflow.Paused) > 0:
		return workflow.Paused
	case p.Count(workflow.Working)+p.Count(workflow.Queued) > 0:
		return workflow.Working
	case p.Count(workflow.Dropped) > 0:
		return workflow.Dropped
	}
	return workflow.Done
}

// Key takes letters only while a step has the focus, so that a message can be typed beside the board.
func (b *Board) Key(name string) bool {
	step := b.state.Step(b.focus)
	switch {
	case name == "esc":
		return b.escape()
	case name == "down":
		b.move(1, false)
	case name == "up":
		b.move(-1, false)
	case name == "tab":
		b.move(1, true)
	case b.focus == "":
		return false
	case name == "enter":
		p := b.state.Phase(b.focus)
		b.opened[p.ID], b.focus = !b.isOpen(p), p.ID
	case name == "ctrl+o":
		b.expanded = !b.expanded
	case step.ID == "":
		return false
	case name == "alt+up":
		b.scroll += scrollStep
	case name == "alt+down":
		b.scroll = max(b.scroll-scrollStep, 0)
	case name == "s" && step.Status == workflow.Working && step.Model != "":
		b.Steer(step.ID)
	case name == "x" && (step.Status == workflow.Working || step.Status == workflow.Queued):
		b.Controls.Abort(step.ID)
	default:
		return false
	}
	return true
}

// escape lets go of the focus. It leaves a second Esc to the interface too, which interrupts whatever started the run.
func (b *Board) escape() (taken bool) {
	if b.armed() {
		b.Controls.AbortAll()
		return false
	}
	b.focus, b.escaped = "", b.Now()
	return true
}

func (b *Board) armed() bool { return b.Now().Sub(b.escaped) < abortWindow }

func (b *Board) move(by int, stepsOnly bool) {
	rows := b.rows()
	at := slices.IndexFunc(rows, func(r row) bool { return r.id() == b.focus })
	if at < 0 && by < 0 {
		at = 0
	}
	for range rows {
		if at = (at + by + len(rows)) % len(rows); !stepsOnly || rows[at].step != nil {
			b.focus, b.scroll = rows[at].id(), 0
			return
		}
	}
}
