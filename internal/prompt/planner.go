package prompt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/session"
)

// maxOverflows is how often one step is made smaller after the provider refused it.
const maxOverflows = 2

// A Planner turns one session into requests and sends them.
type Planner struct {
	Session *session.Session
	// CompactAt, unless zero, is the size in tokens past which a request is
	// summarised although the window has room.
	CompactAt int
	// BeforeCompact may refuse an automatic or manual compaction, with an error. It may be nil.
	BeforeCompact func(ctx context.Context, manual bool, focus string) error
	// AfterCompact may add context again. It may be nil.
	AfterCompact func(ctx context.Context)
	// Observe is told of each request before it is sent, and the function
	// that it returns when the request is over. It may be nil.
	Observe func(Plan) (done func())

	mu       sync.Mutex
	view     *view
	followed []event.Header
	// learned holds the windows that proved smaller than their models' descriptions.
	learned map[string]int
	// modest holds the models that are asked for no more output than the reserve.
	modest map[string]bool
	// summarizeAfter is the length of branch before which a failed summary is not tried again.
	summarizeAfter int
	// starved is the last request's [cut.starved].
	starved bool
}

// Ask fits the conversation into m's window, sends it, and returns the reply
// for the caller to record.
func (p *Planner) Ask(ctx context.Context, m model.Model, effort string) (event.Reply, error) {
	for overflows := 0; ; {
		plan, err := p.fit(ctx, m)
		if err != nil {
			return event.Reply{}, err
		}
		plan.Request.Effort = effort
		reply, err := p.send(ctx, m, plan)
		refusal, ok := errors.AsType[*model.Error](err)
		if !ok || refusal.Failure != model.Overflow {
			return reply, err
		}
		info := m.Info(ctx)
		own := info.Name() == plan.Model // or a backup refused it, and m now describes that one
		if own && p.askForLess(plan, info) {
			continue
		}
		if overflows++; overflows > maxOverflows {
			return reply, fmt.Errorf("%w, even after compacting twice (%s); set the model's real window with --context-tokens, or start a new session", err, plan.Size)
		}
		if own {
			p.learn(plan, refusal)
		}
	}
}

func (p *Planner) send(ctx context.Context, m model.Model, plan Plan) (event.Reply, error) {
	if p.Observe != nil {
		defer p.Observe(plan)()
	}
	return m.Stream(ctx, plan.Request, p.Session.Emit)
}

// askForLess lowers the output that later requests ask for, and reports whether
// it could. Some servers count that against the window, and then the prompt may
// not be what was too large.
func (p *Planner) askForLess(plan Plan, info model.Info) bool {
	if min(info.MaxOutput, plan.Request.Room) <= plan.Size.Reserve {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.modest == nil {
		p.modest = map[string]bool{}
	}
	p.modest[plan.Model] = true
	return true
}

// learn narrows the window to what a refusal proves. The request was too large
// whatever the estimate said, so the next one must be smaller.
func (p *Planner) learn(plan Plan, refusal *model.Error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	window := plan.Size.Tokens()
	if refusal.Window > 0 {
		window = min(window, refusal.Window)
	}
	if p.learned == nil {
		p.learned = map[string]int{}
	}
	p.learned[plan.Model] = window
	p.Session.Emit(event.Notef("the request was too large for %s; compacting and trying again", plan.Model))
}

// fit makes room in the cheapest way that is enough: stubs, then a summary,
// then dropping the oldest steps.
func (p *Planner) fit(ctx context.Context, m model.Model) (Plan, error) {
	info := m.Info(ctx)
	plan, err := p.Plan(info)
	if err != nil {
		return plan, err
	}
	if masked, due := p.maskingDue(info, plan.Size); due {
		p.Session.Emit(masked)
		if plan, err = p.Plan(info); err != nil {
			return plan, err
		}
	}
	var made cut
	if plan.Size.crowded() || p.CompactAt > 0 && plan.Size.Tokens() > p.CompactAt {
		if made, err = p.makeRoom(ctx, m, plan.Size); err != nil {
			return plan, err
		}
		if plan, err = p.Plan(info); err != nil {
			return plan, err
		}
	}
	const remedy = "shorten the message or the instruction files, start a new session, or use a larger window (--context-tokens)"
	if !plan.Size.fits() {
		return plan, fmt.Errorf("what must stay in the conversation does not fit the context window (%s); %s", plan.Size, remedy)
	}
	if p.starvedAgain(made) {
		return plan, fmt.Errorf("compacting twice left no room for a single step beside what must stay in the context window (%s); %s", plan.Size, remedy)
	}
	return plan, nil
}

// starvedAgain ends a run that would pay for a summary at each step and never show the model a result.
func (p *Planner) starvedAgain(made cut) (again bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	again = p.starved && made.starved
	p.starved = made.starved && !again
	return again
}

func (p *Planner) maskingDue(info model.Info, size Size) (event.Masked, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	b := p.view.nextBatch()
	due := b.saved > 0 && (size.crowded() || b.pays() && !info.BindsPrefix)
	return event.Masked{Through: b.through, Unsigned: info.BindsPrefix}, due
}

// catchUp brings the view level with the log. The caller holds p.mu.
func (p *Planner) catchUp() (err error) {
	branch, n := p.Session.Branch(), len(p.followed)
	extends := p.view != nil && len(branch) >= n && branch[n-1] == p.followed[n-1]
	if extends && !slices.ContainsFunc(branch[n:], func(h event.Header) bool { return h.Kind == event.Compacted{}.Kind() }) {
		err = p.view.follow(p.Session, branch[n:])
	} else {
		previous := p.view
		p.view, err = load(p.Session, branch)
		if previous != nil && p.view.tokens == 0 {
			p.view.measured, p.view.tokens = previous.measured, previous.tokens
		}
	}
	p.followed = branch
	if err != nil {
		p.view = nil
	}
	return err
}
