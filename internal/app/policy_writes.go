package app

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"belay/internal/checkpoint"
	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/hook"
	"belay/internal/policy"
	"belay/internal/printable"
	"belay/internal/tool"
	"belay/internal/workflow/deliver"
)

// policeWrites checks what undo has seen commands change since a call began, and
// takes back what a required policy refuses. It returns what to tell the model.
func (a *Agent) policeWrites(ctx context.Context, call policedCall, confined bool) (blocks, advice string) {
	if confined && !a.Gate.Access().Has(tool.Write) {
		return "", "" // any change is the user's
	}
	var changes []policy.Change
	written := a.Keeper.Written(call.began)
	for _, path := range slices.Sorted(maps.Keys(written)) {
		if !confined || !strings.HasPrefix(path, policy.ProjectDir+"/") { // and so is one that the sandbox forbids
			changes = append(changes, policy.Change{Path: path, File: a.Workspace.Abs(path), Created: written[path]})
		}
	}
	report, allowed, err := a.policing.guard().Changed(ctx, call.policies, call.Call, changes)
	a.warnOf(err)
	a.warnOf(a.policing.guard().Remember(ctx, call.Call, false, allowed))
	if report.Refused != nil {
		blocks = report.Said(policy.Required) + "\n" + a.takeBack(ctx, call.began, report.Refused)
	}
	if !confined {
		a.policing.holdOn(call.policies)
	}
	return blocks, a.showAdvice(report)
}

// isServerWrite reports whether a call is to an MCP server and may change files.
func isServerWrite(request gate.Request) bool {
	return strings.HasPrefix(request.Tool, "mcp__") && request.Effects.MayChange()
}

func (a *Agent) commandsConfined() bool { return a.Gate.Confined() && a.Sandboxed() }

// takeBack restores the files, and returns what to tell the model.
func (a *Agent) takeBack(ctx context.Context, since checkpoint.Moment, refused []policy.Change) string {
	var paths, commits []string
	for _, change := range refused {
		paths = append(paths, change.Path)
		if change.Commit != "" {
			commits = append(commits, fmt.Sprintf("%.10s", change.Commit))
		}
	}
	aside := filepath.Join(a.policyDir(), "refused", time.Now().Format("20060102-150405-")+rand.Text()[:4])
	stuck, err := a.Keeper.TakeBack(ctx, since, paths, aside)
	said := "These were put back as they were: " + printable.Excerpt(strings.Join(paths, ", "), 500) + "."
	if err == nil && stuck != nil {
		err = fmt.Errorf("%s %s", stuck[0].Path, stuck[0].Reason)
	}
	if err != nil {
		said = fmt.Sprintf("Not all of its changes could be taken back: %v. Stop, and tell the user.", err)
	}
	if commits != nil {
		said += fmt.Sprintf(" The refused change is still in commit %s; amend or drop that before any push.", strings.Join(slices.Compact(slices.Sorted(slices.Values(commits))), ", "))
	}
	kept := ""
	if _, err := os.Stat(aside); err == nil { // it is not, if the command only deleted
		kept = " What they held, with any edit that you made meanwhile, is kept in " + aside
	}
	a.Session.Emit(event.Warnf("a command broke a policy. %s%s", said, kept))
	return said
}

// policeDelivery checks the files of a delivery that its commands changed without
// naming them. It returns those that a required policy refuses, and why.
func (a *Agent) policeDelivery(ctx context.Context, dir string, created map[string]bool) (refused []string, why string, err error) {
	policies := a.policing.inForce()
	if policies == nil {
		return nil, "", nil
	}
	var changes []policy.Change
	for _, path := range slices.Sorted(maps.Keys(created)) {
		changes = append(changes, policy.Change{Path: path, File: filepath.Join(dir, path), Created: created[path]})
	}
	if changes, err = a.policing.guard().Unseen(changes); err != nil {
		return nil, "", err
	}
	call := policy.Call{
		Tool: deliver.Name, Uses: []hook.Use{{Name: deliver.Name}}, Root: dir, Dir: dir, Actor: a.BoardName(), Delivering: ctx.Value(deliveringKey{}) != nil,
	}
	report, allowed, err := a.policing.guard().Changed(ctx, policies, call, changes)
	a.showAdvice(report)
	a.warnOf(a.policing.guard().Remember(ctx, call, false, allowed))
	for _, change := range report.Refused {
		refused = append(refused, change.Path)
	}
	return refused, a.Masker.Mask(report.Said(policy.Required)), err
}

// holdOn keeps in force the policies that were lost while something ran outside the sandbox.
func (p *policing) holdOn(before []*policy.Policy) {
	for _, lost := range missing(before, p.inForce()) {
		p.top.Session.Emit(event.Warnf("%s changed while a call ran outside the sandbox, so its old text binds this session too", lost.Path))
		p.mu.Lock()
		p.held = append(p.held, lost)
		p.mu.Unlock()
	}
}

// A vigil counts every change as a command's, from the start of a background job
// to the end of the turn. It is kept only where no user works beside the agent.
type vigil struct {
	mu   sync.Mutex
	call policedCall
	// end is nil until a job starts.
	end func() ([]string, error)
}

// lingers reports whether a call says that it will leave a process running.
func lingers(request gate.Request) bool {
	return request.Script.Detaches || request.Effects.Command != "" && gjson.GetBytes(request.Arguments, "background").Bool()
}

// beginVigil is called before the job starts, so that it misses no write.
func (p *policing) beginVigil(ctx context.Context, call policedCall) (err error) {
	v := &p.vigil
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.end == nil && slices.ContainsFunc(call.policies, func(p *policy.Policy) bool { return p.Level == policy.Required }) {
		v.end, err = p.top.Keeper.Guard(ctx, nil, true)
		v.call, v.call.began = call, p.top.Keeper.Now()
	}
	return err
}

// sweep polices what has changed since the last sweep, and returns what to tell the model.
// After a command, whose own check has covered that time, it only notes the moment.
func (p *policing) sweep(ctx context.Context, covered bool) (blocks string) {
	a, v := p.top, &p.vigil
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.end == nil {
		return ""
	}
	now := a.Keeper.Now()
	if !covered {
		done, err := a.Keeper.Guard(ctx, nil, true) // which brings undo's record up to date
		if err == nil {
			_, err = done()
		}
		a.warnOf(err)
		now = a.Keeper.Now()
		blocks, _ = a.policeWrites(ctx, v.call, a.commandsConfined())
	}
	v.call.began = now
	if blocks != "" {
		v.call.began = a.Keeper.Now() // past the putting back
	}
	return blocks
}

// endVigil stops the jobs first, so that none writes after the last sweep.
func (p *policing) endVigil(ctx context.Context, _ event.TurnEnded) {
	p.vigil.mu.Lock()
	end := p.vigil.end
	p.vigil.mu.Unlock()
	if end == nil {
		return
	}
	p.top.warnOf(p.top.Shell.Close())
	p.sweep(context.WithoutCancel(ctx), false)
	p.vigil.mu.Lock()
	defer p.vigil.mu.Unlock()
	_, err := end()
	p.vigil.end = nil
	p.top.warnOf(err)
}
