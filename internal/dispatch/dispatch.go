// Package dispatch turns a model's calls into results. Every call, whoever
// makes it, takes the same path: prepare, gate, ask, checkpoint, run, mask, log.
package dispatch

import (
	"context"
	"encoding/json"
	"sync"

	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/secret"
	"belay/internal/session"
	"belay/internal/tool"
)

// maxParallel is the most calls of one reply that run together.
const maxParallel = 8

// Checkpoints makes what an action changes undoable. An error from Guard blocks the action.
type Checkpoints interface {
	Guard(ctx context.Context, writes []string, command bool) (done func() (changed []string, err error), err error)
}

// An Observer sees a call that ran, and may change its result before it is recorded.
type Observer func(ctx context.Context, request gate.Request, result *event.ToolResult)

// A Dispatcher performs the calls of one agent.
type Dispatcher struct {
	Tools       *tool.Registry
	Gate        *gate.Gate
	Session     *session.Session
	Checkpoints Checkpoints
	Masker      *secret.Masker
	// Ask reaches the person who approves.
	Ask session.Asker
	// ResultLimit returns the most bytes of one result that the model is sent.
	ResultLimit func(context.Context) int
	Observers   []Observer
}

// An Outcome is a performed call.
type Outcome struct {
	Call   event.Call
	Result event.ToolResult
	// Effects are zero for a call that could not be prepared.
	Effects tool.Effects
	// Final is set when the result ends the turn.
	Final bool
}

// Perform runs the calls of one reply and records their results in order.
// Neighbours that neither write nor run commands overlap; any other call runs
// alone, and is prepared only after the writes before it. Once ctx ends, no
// further call starts.
func (d *Dispatcher) Perform(ctx context.Context, calls []event.Call) ([]Outcome, error) {
	d.Masker.Await() // No call is judged before every secret file is known.
	outcomes := make([]Outcome, len(calls))
	var running sync.WaitGroup
	slots := make(chan struct{}, maxParallel)
	previous := make(chan struct{})
	close(previous)
	var failure error // passed from call to call, in order, with previous
	for i, call := range calls {
		if ctx.Err() != nil {
			break
		}
		c := d.admit(ctx, call)
		before, recorded := previous, make(chan struct{})
		previous = recorded
		perform := func() {
			defer close(recorded)
			outcomes[i] = d.execute(ctx, c)
			<-slots
			<-before
			_, failure = d.Session.Record(outcomes[i].Result)
		}
		if c.overlaps() && len(calls) > 1 {
			slots <- struct{}{}
			running.Go(perform)
		} else {
			running.Wait()
			slots <- struct{}{}
			perform()
		}
	}
	running.Wait()
	if failure != nil {
		return outcomes, failure
	}
	return outcomes, context.Cause(ctx)
}

// Call performs one call that no model made, such as a workflow's command.
func (d *Dispatcher) Call(ctx context.Context, id, name string, arguments json.RawMessage) (event.ToolResult, error) {
	outcomes, err := d.Perform(ctx, []event.Call{{ID: id, Name: name, Arguments: string(arguments)}})
	return outcomes[0].Result, err
}
