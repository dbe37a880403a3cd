package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"belay/internal/agent"
	"belay/internal/checkpoint"
	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/policy"
	"belay/internal/proc"
	"belay/internal/session"
	"belay/internal/tool"
)

// deliverSource is the one workflow that counts as a delivery. Any other could skip the checks.
const deliverSource = "bundled/deliver.json"

// deliveringKey marks the context of its steps.
type deliveringKey struct{}

// policing holds a session and its children to the policies.
type policing struct {
	top   *Agent
	guard func() *policy.Guard

	mu sync.Mutex
	// warned is the last problem with a file that the user was told of.
	warned string
	// held are policies that a command may have taken away. They stay for the session.
	held []*policy.Policy
	// running has the calls that were let through and have not ended.
	running map[runningKey]policedCall
}

type runningKey struct {
	caller *Agent
	id     string
}

// A policedCall is judged to its end by the policies under which it began.
type policedCall struct {
	policy.Call
	policies []*policy.Policy
	advice   string
	began    checkpoint.Moment
}

func (a *Agent) wirePolicies() error {
	if a.child != nil {
		a.policing = a.child.parent.policing
	} else {
		if _, err := a.Policies.Enabled(); err != nil {
			return UsageError{err}
		}
		a.policing = &policing{top: a, guard: sync.OnceValue(a.sessionGuard), running: map[runningKey]policedCall{}}
		a.Gate.AddCheck(a.policing.check)
		a.on(agent.Hooks{Stopping: a.policing.stopping})
	}
	a.Dispatcher.Observers = append(a.Dispatcher.Observers, a.showToPolicies)
	return nil
}

// sessionGuard has the project's enforcers run in the sandbox.
func (a *Agent) sessionGuard() *policy.Guard {
	g := a.PolicyGuard("belay", a.Session.ID)
	g.Runner = func(scope policy.Scope) proc.Runner {
		if scope == policy.Project {
			return a.Runner
		}
		return a.Local
	}
	return g
}

func (p *policing) inForce() []*policy.Policy {
	policies, err := p.top.Policies.Enabled()
	p.mu.Lock()
	news := err != nil && err.Error() != p.warned
	if p.warned = ""; err != nil {
		p.warned = err.Error()
	}
	if p.held != nil {
		policies = slices.Concat(policies, missing(p.held, policies))
	}
	p.mu.Unlock()
	if news {
		p.top.Session.Emit(event.Warnf("%v; until that is put right, the file counts as it last was", err))
	}
	return policies
}

// missing returns the policies that are not, word for word, among others.
func missing(policies, others []*policy.Policy) []*policy.Policy {
	return slices.DeleteFunc(slices.Clone(policies), func(p *policy.Policy) bool {
		return slices.ContainsFunc(others, func(q *policy.Policy) bool { return p.Path == q.Path && p.Text == q.Text })
	})
}

// lockedPaths returns what the sandbox holds read-only for the policies.
func (a *Agent) lockedPaths() []string {
	policies, _ := a.Policies.Enabled() // the gate's check tells of a problem
	return policy.Locked(policies, a.Root())
}

func (a *Agent) policyCall(ctx context.Context, request gate.Request) policy.Call {
	call := policy.Call{
		Tool: request.Tool, Uses: a.hookCall(request).Uses(), Actor: a.BoardName(),
		Root: a.Root(), Dir: Host{Dir: a.Root()}.Abs(request.Effects.Dir), Delivering: ctx.Value(deliveringKey{}) != nil,
	}
	if request.Effects.Access()&(tool.Write|tool.Shell) == 0 {
		reply, _ := session.Latest[event.Reply](a.Session)
		call.Batched = len(reply.Calls) > 1 || len(call.Uses) > 1
	}
	return call
}

func (p *policing) check(ctx context.Context, request gate.Request) ([]gate.Finding, error) {
	policies := p.inForce()
	if policies == nil || request.Arguments == nil && request.Effects.Writes == nil {
		return nil, nil
	}
	caller, _ := ctx.Value(callerKey{}).(*Agent)
	caller = cmp.Or(caller, p.top)
	call := caller.policyCall(ctx, request)
	report, err := p.guard().Before(ctx, policies, call)
	if blocks := report.Said(policy.Required); blocks != "" {
		return []gate.Finding{{Verdict: gate.Deny, Reason: blocks}}, err
	}
	policed := policedCall{call, policies, caller.showAdvice(report), caller.Keeper.Now()}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running[runningKey{caller, request.CallID}] = policed
	return nil, err
}

// showAdvice tells the user of the objections that do not block, and returns those that the model is told.
func (a *Agent) showAdvice(report policy.Report) string {
	if said := report.Said(policy.Recommended, policy.Optional); said != "" {
		a.Session.Emit(event.Notice{Text: said, Warning: report.Said(policy.Recommended) != ""})
	}
	return report.Said(policy.Recommended)
}

// showToPolicies checks what a call has done, and takes back what it should not have.
func (a *Agent) showToPolicies(ctx context.Context, request gate.Request, result *event.ToolResult) {
	p, key := a.policing, runningKey{a, request.CallID}
	p.mu.Lock()
	call, policed := p.running[key]
	delete(p.running, key)
	p.mu.Unlock()
	if !policed {
		return
	}
	ctx = context.WithoutCancel(ctx) // a command that was cut short may still have written
	advice, blocks, succeeded := []string{call.advice}, []string(nil), !result.Failed
	heed := func(report policy.Report, err error) {
		if err != nil {
			a.Session.Emit(event.Warnf("%v", err))
		}
		advice, blocks = append(advice, a.showAdvice(report)), append(blocks, report.Said(policy.Required))
	}
	var changes []policy.Change
	if request.Effects.Command != "" || strings.HasPrefix(request.Tool, "mcp__") {
		confined := request.Effects.Command != "" && a.Gate.Confined() && a.Sandboxed()
		report, allowed, err := p.guard().Changed(ctx, call.policies, call.Call, a.written(call, result.Changed, confined))
		heed(report, err)
		if changes = allowed; report.Refused != nil {
			blocks, result.Changed = append(blocks, a.takeBack(ctx, call.began, report.Refused)), a.stillChanged(call.began, result.Changed)
		}
		if !confined {
			p.holdOn(call.policies)
		}
	}
	heed(policy.Report{}, p.guard().Remember(ctx, call.Call, succeeded, changes))
	heed(p.guard().After(ctx, call.policies, call.Call))
	if said := paragraph(blocks); said != "" {
		result.Failed, result.Text = true, result.Text+"\n\nThe call ran, and broke a policy.\n"+said
	}
	if said := paragraph(advice); said != "" {
		result.Text += "\n\nRecommended, not required:\n" + said
	}
}

func paragraph(texts []string) string {
	return lines(slices.Compact(slices.DeleteFunc(texts, func(text string) bool { return text == "" })))
}

// written returns what undo has seen a command change. In a sandbox, what it cannot have changed is the user's.
func (a *Agent) written(call policedCall, changed []string, confined bool) (changes []policy.Change) {
	if changed == nil || confined && !a.Gate.Access().Has(tool.Write) {
		return nil
	}
	written := a.Keeper.Written(call.began)
	for _, path := range slices.Sorted(maps.Keys(written)) {
		if _, own := slices.BinarySearch(changed, path); own && !(confined && strings.HasPrefix(path, policy.ProjectDir+"/")) {
			changes = append(changes, policy.Change{Path: path, File: a.Workspace.Abs(path), Created: written[path]})
		}
	}
	return changes
}

func (a *Agent) stillChanged(since checkpoint.Moment, changed []string) []string {
	written := a.Keeper.Written(since)
	return slices.DeleteFunc(changed, func(path string) bool { _, differs := written[path]; return !differs })
}

// takeBack restores the files, and returns what to tell the model.
func (a *Agent) takeBack(ctx context.Context, since checkpoint.Moment, refused []policy.Change) string {
	var paths []string
	for _, change := range refused {
		paths = append(paths, change.Path)
	}
	aside := filepath.Join(a.policyDir(), "refused", time.Now().Format("20060102-150405-")+rand.Text()[:4])
	stuck, err := a.Keeper.TakeBack(ctx, since, paths, aside)
	said := "These were put back as they were: " + session.Excerpt(strings.Join(paths, ", "), 500) + "."
	if err == nil && stuck != nil {
		err = fmt.Errorf("%s %s", stuck[0].Path, stuck[0].Reason)
	}
	if err != nil {
		said = fmt.Sprintf("Not all of its changes could be taken back: %v. Stop, and tell the user.", err)
	}
	a.Session.Emit(event.Warnf("a command broke a policy. %s What it wrote is kept in %s", said, aside))
	return said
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

// stopping sends the model back to work once. After that, the user is told instead.
func (p *policing) stopping(ctx context.Context, _ string, again bool) string {
	a, policies := p.top, p.inForce()
	if policies == nil {
		return ""
	}
	report, err := p.guard().Stopping(ctx, policies, policy.Call{Root: a.Root(), Dir: a.Root(), Actor: a.BoardName()})
	a.showAdvice(report)
	blocks := report.Said(policy.Required)
	if err != nil {
		a.Session.Emit(event.Warnf("%v", err))
	}
	if again && blocks != "" {
		a.Session.Emit(event.Warnf("the turn ends with a required policy unmet. %s", blocks))
		return ""
	}
	return blocks
}
