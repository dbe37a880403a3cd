package app

import (
	"context"
	"slices"
	"sync"

	"belay/internal/agent"
	"belay/internal/checkpoint"
	"belay/internal/disk"
	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/git"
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
	vigil vigil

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
		a.Hooks = slices.Insert(a.Hooks, 0, agent.Hooks{Ended: a.policing.endVigil}) // while undo's turn is open
	}
	a.observe(a.showToPolicies)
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
	p.warned = ""
	if err != nil {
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

// missing returns the policies that are not, word for word and with their program, among others.
func missing(policies, others []*policy.Policy) []*policy.Policy {
	return slices.DeleteFunc(slices.Clone(policies), func(p *policy.Policy) bool {
		return slices.ContainsFunc(others, func(q *policy.Policy) bool { return p.Path == q.Path && p.Text == q.Text && p.Program == q.Program })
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
		Root: a.Root(), Dir: disk.Abs(a.Root(), request.Effects.Dir), Delivering: ctx.Value(deliveringKey{}) != nil,
	}
	if request.Effects.Command != "" {
		repo, _ := git.Discover(a.Root())
		call.Mark = repo.Mark()
	}
	if !request.Effects.MayChange() {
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
	caller := p.top.callerIn(ctx)
	call := caller.policyCall(ctx, request)
	report, err := p.guard().Before(ctx, policies, call)
	if blocks := report.Said(policy.Required); blocks != "" {
		return []gate.Finding{{Verdict: gate.Deny, Reason: blocks}}, err
	}
	policed := policedCall{Call: call, policies: policies, advice: caller.showAdvice(report)}
	if swept := p.sweep(ctx, false); swept != "" {
		caller.Session.Emit(event.Context{Source: "policy", Text: "A background job broke a policy.\n" + swept})
	}
	if err == nil && !p.top.Options.Interactive && caller.Root() == p.top.Root() && caller.Gate.Access().Has(tool.Write) && lingers(request) {
		err = p.beginVigil(ctx, policed)
	}
	policed.began = caller.Keeper.Now()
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
	blocks, advice := []string(nil), []string{call.advice}
	// A child's own copy of the workspace is not in undo's record. Its changes are checked when they are merged or delivered.
	if isCommand := request.Effects.Command != ""; (isCommand || isServerWrite(request)) && a.Root() == p.top.Root() {
		refused, advised := a.policeWrites(ctx, call, isCommand && a.commandsConfined())
		blocks, advice = append(blocks, refused), append(advice, advised)
		if refused != "" {
			written := a.Keeper.Written(call.began)
			result.Changed = slices.DeleteFunc(result.Changed, func(path string) bool { _, differs := written[path]; return !differs })
			if !a.Options.Interactive {
				result.Denial = &event.Denial{Obstacle: refused}
			}
		}
		p.sweep(ctx, true)
	}
	a.warnOf(p.guard().Remember(ctx, call.Call, !result.Failed, nil))
	report, err := p.guard().After(ctx, call.policies, call.Call)
	a.warnOf(err)
	blocks, advice = append(blocks, report.Said(policy.Required)), append(advice, a.showAdvice(report))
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

// stopping sends the model back to work once. After that, the user is told instead.
func (p *policing) stopping(ctx context.Context, _ string, again bool) string {
	a, policies := p.top, p.inForce()
	if policies == nil {
		return ""
	}
	report, err := p.guard().Stopping(ctx, policies, policy.Call{Root: a.Root(), Dir: a.Root(), Actor: a.BoardName()})
	a.showAdvice(report)
	blocks := report.Said(policy.Required)
	a.warnOf(err)
	if again && blocks != "" {
		a.Session.Emit(event.Warnf("the turn ends with a required policy unmet. %s", blocks))
		return ""
	}
	return blocks
}
