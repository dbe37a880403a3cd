package app

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"belay/internal/agent"
	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/hook"
	"belay/internal/tool"
)

// idleAfter is how long a finished turn waits for the user before hooks are told.
const idleAfter = time.Minute

// wireHooks joins only the events that have a hook.
func (a *Agent) wireHooks() error {
	if a.child != nil {
		a.joinChildHooks()
		return nil
	}
	a.hooks = &hook.Set{Options: hook.Options{
		Root: a.Root(), Script: a.Shell.Argv, Describe: a.describeToHook, Notify: a.Session.Emit, Strict: a.Options.Guest,
		Bound: func(text string) string { return a.Session.Outputs.Bound(a.Masker.Mask(text), hook.MaxText) },
	}}
	if err := a.loadHooks(); err != nil || !slices.ContainsFunc(hook.Events(), a.hooks.Has) {
		return err
	}
	a.joinSessionHooks()
	if a.hooks.Has(hook.PreToolUse) {
		a.Gate.AddCheck(a.checkWithHooks)
	}
	a.joinResultHooks()
	a.on(agent.Hooks{Before: a.submitToHooks, Steering: a.steerPastHooks, Stopping: func(ctx context.Context, answer string, again bool) string {
		return a.stopHooks(ctx, hook.Input{Event: hook.Stop}, answer, again)
	}})
	if a.hooks.Has(hook.Notification) && a.Options.Interactive {
		a.joinNotificationHooks()
	}
	return nil
}

func (a *Agent) describeToHook(in *hook.Input) {
	in.SessionID, in.TranscriptPath, in.Dir = a.Session.ID, a.Sessions().LogPath(a.Session.ID), a.Root()
	switch {
	case a.Gate.Mode() == gate.Plan:
		in.PermissionMode = "plan"
	case !a.Options.Interactive:
		in.PermissionMode = "dontAsk"
	default:
		in.PermissionMode = "default"
	}
}

// heed passes on what hooks may say at any event, and reports whether the turn goes on.
func (a *Agent) heed(e hook.Event, v hook.Verdict) bool {
	if len(v.Context) > 0 {
		a.Session.Emit(event.Context{Source: string(e) + " hook", Text: lines(v.Context)})
	}
	if len(v.Halts) > 0 {
		a.Halt("a " + string(e) + " hook ended the turn: " + lines(v.Halts))
	}
	return len(v.Halts) == 0
}

func lines(texts []string) string { return strings.Join(texts, "\n") }

// inform fires an event that hooks cannot block, so their objections go to the user.
func (a *Agent) inform(ctx context.Context, in hook.Input) hook.Verdict {
	v := a.hooks.Fire(ctx, in)
	if len(v.Blocks) > 0 {
		a.Session.Emit(event.Warnf("a %s hook says: %s", in.Event, lines(v.Blocks)))
	}
	return v
}

// joinSessionHooks starts the session at its first turn: an agent that takes none runs no hook.
func (a *Agent) joinSessionHooks() {
	start := func(ctx context.Context, source string) {
		a.heed(hook.SessionStart, a.inform(ctx, hook.Input{Event: hook.SessionStart, Source: source}))
	}
	started := false
	a.on(agent.Hooks{Before: func(ctx context.Context, _ event.UserMessage) error {
		switch {
		case started:
		case a.start.Continue != "":
			start(ctx, "resume")
		default:
			start(ctx, "startup")
		}
		started = true
		return context.Cause(ctx)
	}})
	a.afterCompact(func(ctx context.Context) { start(ctx, "compact") })
	a.Planner.BeforeCompact = a.compactHooks
	a.onClose(func() error {
		if started {
			a.inform(context.Background(), hook.Input{Event: hook.SessionEnd, Reason: "other"})
		}
		return nil
	})
}

func (a *Agent) submitToHooks(ctx context.Context, message event.UserMessage) error {
	v := a.hooks.Fire(ctx, hook.Input{Event: hook.UserPromptSubmit, Prompt: message.Text})
	if len(v.Blocks) > 0 {
		a.Halt("a hook refused the message: " + lines(v.Blocks))
	} else {
		a.heed(hook.UserPromptSubmit, v)
	}
	return context.Cause(ctx)
}

// steerPastHooks drops a message that a hook refuses, and lets the turn go on without it.
func (a *Agent) steerPastHooks(ctx context.Context, message event.UserMessage) bool {
	v := a.hooks.Fire(ctx, hook.Input{Event: hook.UserPromptSubmit, Prompt: message.Text})
	if len(v.Blocks) > 0 {
		a.Session.Emit(event.Warnf("a hook refused the message: %s", lines(v.Blocks)))
		v.Context = nil
	}
	return a.heed(hook.UserPromptSubmit, v) && len(v.Blocks) == 0 && ctx.Err() == nil
}

func (a *Agent) compactHooks(ctx context.Context, manual bool, focus string) error {
	in := hook.Input{Event: hook.PreCompact, Trigger: "auto", CustomInstructions: &focus}
	if manual {
		in.Trigger = "manual"
	}
	v := a.hooks.Fire(ctx, in)
	if objections := slices.Concat(v.Halts, v.Blocks); len(objections) > 0 {
		return errors.New("a hook refused: " + lines(objections))
	}
	return nil
}

// stopHooks returns what sends the model back to work, or "".
func (a *Agent) stopHooks(ctx context.Context, in hook.Input, answer string, again bool) string {
	if !a.hooks.Has(in.Event) {
		return ""
	}
	in.StopHookActive, in.LastAssistantMessage = &again, a.Masker.Mask(answer)
	defer a.undoably(ctx)()
	v := a.hooks.Fire(ctx, in)
	if len(v.Halts) > 0 {
		a.Session.Emit(event.Notef("a %s hook says: %s", in.Event, lines(v.Halts)))
		return ""
	}
	return lines(v.Blocks)
}

// joinChildHooks gives a child its parent's hooks on calls and on its answer. The gate's check is shared already.
func (a *Agent) joinChildHooks() {
	c := a.child
	a.hooks = c.parent.hooks
	a.joinResultHooks()
	if a.hooks.Has(hook.SubagentStop) {
		a.on(agent.Hooks{Stopping: func(ctx context.Context, answer string, again bool) string {
			return a.stopHooks(ctx, hook.Input{Event: hook.SubagentStop, AgentID: a.Session.ID, AgentType: c.Name}, answer, again)
		}})
	}
}

// undoably makes what hooks change until done, as a formatter would, part of the turn that undo takes back.
func (a *Agent) undoably(ctx context.Context) (done func()) {
	if !a.Gate.Access().Has(tool.Write) {
		return func() {}
	}
	finish, err := a.Keeper.Guard(ctx, nil, true)
	return func() {
		if err == nil {
			_, err = finish()
		}
		if err != nil && ctx.Err() == nil {
			a.Session.Emit(event.Warnf("undo may miss what a hook changed: %v", err))
		}
	}
}

// joinNotificationHooks tells hooks whenever the session waits for the user.
func (a *Agent) joinNotificationHooks() {
	notify := func(kind, message string) {
		a.inform(context.Background(), hook.Input{Event: hook.Notification, NotificationType: kind, Message: message})
	}
	idle := time.AfterFunc(idleAfter, func() { notify("idle_prompt", "belay is waiting for your input") })
	idle.Stop()
	a.onClose(func() error { idle.Stop(); return nil })
	a.Session.Subscribe(func(e event.Event) {
		switch body := e.Body.(type) {
		case event.TurnEnded:
			idle.Reset(idleAfter)
		case event.UserMessage:
			idle.Stop()
		case event.Question:
			if body.Approval != nil {
				go notify("permission_prompt", "belay needs your permission to use "+hook.ToolName(body.Approval.Tool))
			} else {
				go notify("elicitation_dialog", "belay has a question for you")
			}
		}
	})
}
