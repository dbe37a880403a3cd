package app

import (
	"context"
	"path/filepath"
	"slices"

	"belay/internal/disk"
	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/hook"
)

func (a *Agent) joinResultHooks() {
	if a.hooks.Has(hook.PostToolUse) || a.hooks.Has(hook.PostToolUseFailure) {
		a.observe(a.showToHooks)
	}
}

func (a *Agent) hookCall(request gate.Request) hook.Call {
	absolute := func(paths []string) (all []string) {
		for _, path := range paths {
			all = append(all, disk.Abs(a.Root(), filepath.FromSlash(path)))
		}
		return all
	}
	effects := request.Effects
	return hook.Call{Tool: request.Tool, Arguments: request.Arguments, Reads: absolute(effects.Reads), Writes: absolute(effects.Writes), Command: effects.Command}
}

// checkWithHooks runs the PreToolUse hooks once for each call.
func (a *Agent) checkWithHooks(ctx context.Context, request gate.Request) ([]gate.Finding, error) {
	if request.Arguments == nil || request.Revised != nil {
		return nil, nil
	}
	caller := a.callerIn(ctx)
	v := a.hooks.FireTool(ctx, hook.PreToolUse, request.CallID, caller.hookCall(request), "")
	if !caller.heed(hook.PreToolUse, v) || len(v.Blocks) > 0 {
		return []gate.Finding{{Verdict: gate.Deny, Reason: "A hook refused this call: " + lines(slices.Concat(v.Halts, v.Blocks))}}, nil
	}
	finding := gate.Finding{Vouches: v.Allowed, Arguments: v.Arguments}
	if len(v.Doubts) > 0 {
		finding.Verdict, finding.Reason = gate.Ask, lines(v.Doubts)
	}
	return []gate.Finding{finding}, nil
}

// showToHooks puts all that hooks have for the model into the call's result.
func (a *Agent) showToHooks(ctx context.Context, request gate.Request, result *event.ToolResult) {
	e, call := hook.PostToolUse, a.hookCall(request)
	if result.Failed {
		e = hook.PostToolUseFailure
	}
	if ctx.Err() != nil || !a.hooks.Matches(e, call) {
		return
	}
	if request.Effects.MayChange() {
		defer a.undoably(ctx)()
	}
	v := a.hooks.FireTool(ctx, e, result.CallID, call, a.Masker.Mask(result.Text))
	if v.Output != nil {
		result.Text, result.Reads = *v.Output, nil
	}
	if said := slices.Concat(v.Blocks, v.Context); len(said) > 0 {
		result.Text += "\n\nA hook says: " + lines(said)
	}
	a.heed(e, hook.Verdict{Halts: v.Halts})
}
