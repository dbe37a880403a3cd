package dispatch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/tool"
)

// An admitted call is ready to run, or holds the reason why it will not.
type admitted struct {
	event.Call
	request gate.Request
	action  tool.Action
	outside bool
	refusal error
}

func (c admitted) overlaps() bool {
	effects := c.request.Effects
	return c.refusal != nil || !effects.Alone && !effects.MayChange()
}

// A Denial is the error for an action that the gate or the user refused.
type Denial struct {
	Reason string
	event.Denial
}

func (d *Denial) Error() string { return "Denied. " + d.Reason }

func (d *Dispatcher) admit(ctx context.Context, call event.Call) admitted {
	c := admitted{Call: call, request: gate.Request{Tool: call.Name}}
	c.refusal = recovering(func() error {
		decision, err := d.judge(ctx, &c, nil)
		if err == nil && decision.Revision != nil {
			decision, err = d.judge(ctx, &c, decision.Revision)
		}
		if err != nil {
			return err
		}
		c.outside = decision.Outside
		return d.enforce(ctx, c.ID, c.request, decision, c.action.Preview)
	})
	return c
}

// judge prepares a call, as a check has revised it if one has, and asks the gate.
func (d *Dispatcher) judge(ctx context.Context, c *admitted, revision *gate.Finding) (gate.Decision, error) {
	call := c.Call
	if revision != nil {
		call.Name, call.Arguments = c.request.Tool, string(revision.Arguments)
	}
	if err := d.prepare(ctx, c, call); err != nil {
		return gate.Decision{}, err
	}
	c.request.CallID, c.request.Revised = c.ID, revision
	return d.Gate.Decide(ctx, c.request), nil
}

func (d *Dispatcher) prepare(ctx context.Context, c *admitted, call event.Call) error {
	if c.CutOff {
		return errors.New("not run: the output limit cut this call off. Send it in smaller pieces, such as a short file and then edits that add to it")
	}
	name, arguments, err := unwrap(call.Name, json.RawMessage(cmp.Or(strings.TrimSpace(call.Arguments), "{}")))
	if err != nil {
		return err
	}
	missing := d.Tools.Await(ctx, name)
	t, known := d.Tools.Lookup(name)
	if !known {
		return cmp.Or(missing, d.unknown(name, arguments))
	}
	c.request = gate.Request{Tool: name, Arguments: arguments}
	if c.action, err = t.Prepare(ctx, arguments); err != nil {
		return d.redirect(err, name, arguments)
	}
	c.request.Effects = c.action.Effects
	c.request.Effects.Needs |= t.Needs
	return nil
}

// Authorize puts something that is not a call of its own, such as a running
// command's wish to reach a host, through the gate. A refusal is a [*Denial].
func (d *Dispatcher) Authorize(ctx context.Context, request gate.Request) error {
	return d.enforce(ctx, "", request, d.Gate.Decide(ctx, request), nil)
}

func (d *Dispatcher) enforce(ctx context.Context, callID string, request gate.Request, decision gate.Decision, preview func() string) error {
	switch decision.Verdict {
	case gate.Allow:
		return nil
	case gate.Ask:
		return d.approve(ctx, callID, request, decision, preview)
	}
	denial := &Denial{decision.Reason, event.Denial{Flag: decision.Flag}}
	if decision.Obstructs {
		denial.Obstacle, denial.Write = decision.Reason, request.Effects.Access().Has(tool.Write)
	}
	return denial
}

func (d *Dispatcher) approve(ctx context.Context, callID string, request gate.Request, decision gate.Decision, preview func() string) error {
	effects := request.Effects
	approval := &event.Approval{
		CallID: callID, Tool: request.Tool, Command: effects.Command, Dir: effects.Dir, TimeoutSeconds: int(effects.Timeout.Seconds()),
		Unsandboxed: decision.Outside, Paths: effects.Writes, Hosts: effects.Hosts, Rules: decision.Rules,
	}
	if preview != nil {
		approval.Diff = preview()
	} else if effects.Command == "" {
		approval.Arguments = string(request.Arguments)
	}
	answer, err := d.Ask(ctx, event.Question{Text: decision.Reason, Approval: approval})
	switch {
	case err != nil:
		return fmt.Errorf("not run: %w", err)
	case !answer.Allows():
		return &Denial{Reason: "The user said no. " + cmp.Or(answer.Text, "Ask what they want instead.")}
	case answer.Consent == event.Always && len(decision.Rules) > 0:
		if err := d.Gate.Grant(decision.Rules...); err != nil {
			d.Session.Emit(event.Warnf("allowed, but not remembered: %v", err))
		}
	}
	return nil
}

// recovering keeps a bug in one tool from ending the session.
func recovering(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the tool crashed (%v); try another way", cause)
		}
	}()
	return do()
}
