package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"belay/internal/agent"
	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/memory"
	"belay/internal/model"
	"belay/internal/session"
	"belay/internal/tool/recall"
)

const (
	briefingSource = "briefing"
	captureTimeout = time.Minute
	// captureGrace is how long a person who quits waits for a capture.
	captureGrace = 3 * time.Second
)

// A remembering is what memory does around the turns of one agent. Its
// failures are warnings: a turn goes on without it.
type remembering struct {
	*Agent
	request  string
	recalled []memory.Memory
	// abridged is set once the user knows that the index leaves some out.
	abridged bool

	mu      sync.Mutex
	changed []string

	captures   sync.WaitGroup
	background context.Context
	abandon    context.CancelFunc
}

// wireBriefing has each turn open with what memory holds for it, and end by adding to that.
func (a *Agent) wireBriefing() error {
	r := &remembering{Agent: a}
	r.background, r.abandon = context.WithCancel(context.Background())
	a.on(agent.Hooks{Before: r.before, Ended: r.ended})
	a.observe(func(_ context.Context, _ gate.Request, result *event.ToolResult) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.changed = append(r.changed, result.Changed...)
	})
	a.afterCompact(r.briefOrWarn)
	a.onClose(r.finish)
	return nil
}

func (r *remembering) before(ctx context.Context, message event.UserMessage) error {
	r.request, r.recalled = message.Text, nil
	r.briefOrWarn(ctx)
	return nil
}

func (r *remembering) briefOrWarn(ctx context.Context) {
	if err := r.brief(memory.AtOneMoment(ctx)); err != nil && ctx.Err() == nil {
		r.Session.Emit(event.Warnf("this turn goes without memory: %v", err))
	}
}

func (r *remembering) brief(ctx context.Context) error {
	overview, whole, err := memory.Overview(ctx, r.Memory)
	if err != nil {
		return err
	}
	if overview == "" && r.told("memory") != "" {
		overview = "No memories are left."
	}
	r.Tell(event.Context{Source: "memory", Text: overview, Pinned: true})
	if !whole && !r.abridged {
		r.abridged = true
		r.Session.Emit(event.Notef("the memory index lists only some memories; the rest are recalled when they are relevant"))
	}
	briefing, err := memory.Brief(ctx, r.Memory, r.request, recall.Canvas(r.Session), strings.Join(r.Briefings(), "\n"))
	r.recalled = briefing.Recalled
	r.Tell(event.Context{Source: briefingSource, Text: briefing.Text})
	if len(briefing.Cut) > 0 {
		r.Session.Emit(event.Notef("recalled only in part, for length: %s", strings.Join(briefing.Cut, ", ")))
	}
	return err
}

// Briefings returns those that are still in the model's context, the oldest first.
func (a *Agent) Briefings() (texts []string) {
	compacted, _ := session.Latest[event.Compacted](a.Session)
	for seq, c := range session.All[event.Context](a.Session) {
		if c.Source == briefingSource && seq > compacted.Through {
			texts = append(texts, c.Text)
		}
	}
	return texts
}

func (r *remembering) ended(ctx context.Context, end event.TurnEnded) {
	r.mu.Lock()
	changed := slices.Compact(slices.Sorted(slices.Values(r.changed)))
	r.changed = nil
	r.mu.Unlock()
	if cited := memory.Cited(r.recalled, r.request, end.Answer); len(cited) > 0 {
		if err := r.Memory.Cite(ctx, cited); err != nil {
			r.Session.Emit(event.Warnf("memory's citations were not counted: %v", err))
		}
	}
	when := r.Settings.Memory.Capture
	if end.Outcome == event.Done && (when == "always" || when == "interactive" && r.Options.Interactive) {
		exchange := memory.Exchange{Request: r.Masker.Mask(r.request), Answer: r.Masker.Mask(end.Answer), Changed: changed}
		if exchange.MayTeach() {
			r.captures.Go(func() { r.capture(exchange) })
		}
	}
}

func (r *remembering) capture(exchange memory.Exchange) {
	ctx, cancel := context.WithTimeoutCause(r.background, captureTimeout,
		fmt.Errorf("the model took over %s; 'belay config set memory.capture off' stops asking it", captureTimeout))
	defer cancel()
	saved, err := memory.Capture(ctx, r.Memory, r.askSmall, exchange)
	if err != nil && r.background.Err() == nil {
		r.Session.Emit(event.Warnf("no lessons were captured: %v", err))
	}
	for _, m := range saved {
		if m.Contradicts != "" {
			r.Session.Emit(event.Warnf("the new memory %s contradicts %s; settle it with 'belay memory review'", m.Name, m.Contradicts))
		} else {
			r.Session.Emit(event.Notef("noted %s; 'belay memory review' keeps or drops it", m.Name))
		}
	}
}

// askSmall is the [memory.Model]. Only what it costs reaches the session.
func (r *remembering) askSmall(ctx context.Context, system, request string) (string, error) {
	small, _, err := r.Table().Model(ctx, "small")
	if err != nil {
		return "", err
	}
	reply, err := r.budget.Meter(small).Stream(ctx, model.Request{
		Prefix: event.Prefix{System: system}, Messages: []*model.Message{{Role: model.User, Text: request}}, Effort: "low",
	}, func(body event.Body) {
		if spent, ok := body.(event.Spent); ok {
			r.Session.Emit(spent)
		}
	})
	if reply.Usage != (event.Usage{}) {
		r.Session.Emit(event.Spent{Purpose: "memory capture", Usage: reply.Usage})
	}
	if reply.Placeholder {
		return "", errors.New("no model answered")
	}
	return reply.Text, err
}

func (r *remembering) finish() error {
	defer r.abandon()
	if r.Options.Interactive {
		defer time.AfterFunc(captureGrace, r.abandon).Stop()
	}
	r.captures.Wait()
	return nil
}
