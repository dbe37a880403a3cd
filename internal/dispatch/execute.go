package dispatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"belay/internal/checkpoint"
	"belay/internal/event"
	"belay/internal/session"
	"belay/internal/tool"
)

// limitSlack lets a tool that bounds its own output add a line or two to it.
const limitSlack = 1024

// execute never fails: whatever goes wrong is the call's result.
func (d *Dispatcher) execute(ctx context.Context, c admitted) Outcome {
	outcome := Outcome{Call: c.Call, Effects: c.request.Effects, Result: event.ToolResult{CallID: c.ID, Tool: c.request.Tool}}
	result, limit, started := &outcome.Result, d.ResultLimit(ctx), time.Now()
	err := c.refusal
	if err == nil {
		var ran tool.Result
		ran, result.Changed, err = d.run(ctx, c, limit)
		result.Changed = append(result.Changed, ran.Changed...)
		result.Text, result.Images, result.Failed = ran.Text, ran.Images, ran.Failed
		result.Pinned, result.Diff, result.Denial = ran.Pinned, ran.Diff, ran.Denial
		result.Reads, result.Wrote = ran.Reads, ran.Wrote
		result.Millis, outcome.Final = time.Since(started).Milliseconds(), ran.Final && err == nil
	}
	// A program may have made the very secret file that it printed. For a command, the shell has looked.
	if effects := c.request.Effects; effects.Access().Has(tool.Shell) && effects.Command == "" {
		d.Masker.Refresh()
	} else {
		d.Masker.Poll()
	}
	if denial, denied := errors.AsType[*Denial](err); denied {
		result.Denial, result.Failed, result.Text = &denial.Denial, true, denial.Error()
	} else if err != nil {
		if result.Text != "" {
			result.Text += "\n"
		}
		result.Failed, result.Text = true, result.Text+"Error: "+err.Error()
	}
	if c.refusal == nil {
		for _, observe := range d.Observers {
			observe(ctx, c.request, result)
		}
	}
	// Masking comes first, so that no cut can split a secret and none is stored.
	if len(result.Text) > limit+limitSlack && !result.Pinned && !outcome.Final {
		result.Text = d.Session.Outputs.Bound(d.Masker.Mask(result.Text), limit)
	}
	result.Text = cmp.Or(result.Text, "(no output)")
	return outcome
}

func (d *Dispatcher) run(ctx context.Context, c admitted, limit int) (result tool.Result, changed []string, err error) {
	if ctx.Err() != nil {
		return result, nil, fmt.Errorf("interrupted before it started: %w", context.Cause(ctx))
	}
	seq, err := d.Session.Record(event.ToolStarted{CallID: c.ID, Tool: c.request.Tool, Summary: c.action.Summary})
	if err != nil {
		return result, nil, err
	}
	if effects := c.request.Effects; effects.MayChange() {
		// Only named files can be secured one by one; anything else may change any file.
		done, err := d.Checkpoints.Guard(checkpoint.Naming(ctx, d.actionName(seq)), effects.Writes, len(effects.Writes) == 0 || effects.Access().Has(tool.Shell))
		if err != nil {
			return result, nil, fmt.Errorf("not run, because it could not be undone: %w", err)
		}
		defer func() {
			var unrecorded error
			if changed, unrecorded = done(); unrecorded != nil {
				d.Session.Emit(event.Warnf("undo may miss what %s changed: %v", c.request.Tool, unrecorded))
			}
		}()
	}
	live := d.Masker.Writer(liveOutput{d.Session.Emit, c.ID})
	defer live.Close()
	err = recovering(func() (err error) {
		result, err = c.action.Run(ctx, tool.Call{ID: c.ID, Limit: limit, Live: live, Outside: c.outside})
		return err
	})
	return result, nil, err
}

func (d *Dispatcher) actionName(started int64) string { return fmt.Sprint(d.Session.ID, "#", started) }

// Unfinished returns the call in the midst of which the session's log ends, if
// it does, and the name under which its changes were guarded.
func (d *Dispatcher) Unfinished() (call event.ToolStarted, action string) {
	call, started := session.Latest[event.ToolStarted](d.Session)
	_, ended := session.Latest[event.ToolResult](d.Session)
	if _, spoken := session.Latest[event.UserMessage](d.Session); started <= max(ended, spoken) {
		return call, ""
	}
	return call, d.actionName(started)
}

// liveOutput shows what a running call writes.
type liveOutput struct {
	emit   event.Sink
	callID string
}

// Write passes on only the end of a flood, which nobody could read.
func (o liveOutput) Write(p []byte) (int, error) {
	const most = 4096
	o.emit(event.ToolOutput{CallID: o.callID, Text: string(p[max(0, len(p)-most):])})
	return len(p), nil
}
