package tui

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"belay/internal/app"
	"belay/internal/event"
	"belay/internal/tui/runboard"
	"belay/internal/tui/transcript"
	"belay/internal/workflow"
)

// workflowDraft returns the pane that previews a call of run_workflow.
func (s *screen) workflowDraft() Pane {
	return &runboard.Draft{Keep: func(text string) { s.transcript.Keep(transcript.Fold{Title: "workflow call", Text: text}) }}
}

// ShowWorkflow draws the board of a run, and lets the user reach into it, until
// end leaves its summary in the scrollback. Ctrl-O then shows every result.
func (c *Console) ShowWorkflow(run *app.WorkflowRun) (end func(workflow.Aggregate)) {
	const aroundBoard = 11 // the lines of the call, the progress, the draft and the status, and room to print above
	s := c.screen
	run.Controls = &workflow.Controls{}
	board := &runboard.Board{Controls: run.Controls, Now: time.Now, Height: func() int {
		if s.Bare && s.dialog() == nil {
			return s.height - 5
		}
		return s.height - aroundBoard
	}}
	running, stop := context.WithCancel(s.ctx)
	board.Steer = func(step string) {
		s.spawn(func() {
			text, err := c.Input(running, Field{Title: "Message to " + step})
			if err == nil && text != "" {
				err = board.Controls.Steer(step, text)
			}
			if err != nil && !errors.Is(err, context.Canceled) {
				c.Receive(event.Event{Body: event.Warnf("not sent: %v", err)})
			}
		})
	}
	run.Receive = func(e event.Event) {
		if _, isNotice := e.Body.(event.Notice); isNotice {
			c.Receive(e)
		}
		s.inbox.post(func() { board.Apply(e) })
	}
	run.Watch = func(step string, e event.Event) { s.inbox.post(func() { board.Watch(step, e) }) }
	hide := c.Show(board)
	return func(result workflow.Aggregate) {
		stop()
		hide()
		if result.Run == "" {
			return
		}
		all, _ := json.Marshal(result) // it was stored as JSON
		details := workflow.Readable(all)
		s.inbox.post(func() {
			s.transcript.Block(board.Summary(s.width)...)
			s.transcript.Keep(transcript.Fold{Title: "workflow " + result.Name, Text: details})
		})
	}
}
