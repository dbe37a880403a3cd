package route

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"belay/internal/config"
	"belay/internal/event"
	"belay/internal/model"
)

// A policy says how long to keep trying one model.
type policy struct {
	attempts         int
	baseDelay        time.Duration
	firstToken, idle time.Duration
}

const (
	defaultAttempts    = 5
	defaultDelayMillis = 500
	// A local model can take minutes to read a long prompt, and some servers
	// send a long call only when it is whole.
	defaultFirstToken = 10 * time.Minute
	defaultIdle       = 5 * time.Minute
	maxBackoff        = 30 * time.Second
	// A provider that asks for a longer wait than this counts as unavailable.
	maxRetryAfter = 2 * time.Minute
)

func newPolicy(f config.Fallback) policy {
	return policy{
		attempts:   positiveOr(f.AttemptsPerProvider, defaultAttempts),
		baseDelay:  time.Duration(positiveOr(f.BaseDelayMillis, defaultDelayMillis)) * time.Millisecond,
		firstToken: timeout(f.RequestTimeoutMillis, defaultFirstToken),
		idle:       timeout(f.IdleTimeoutMillis, defaultIdle),
	}
}

func timeout(millis *int, usual time.Duration) time.Duration {
	switch {
	case millis == nil:
		return usual
	case *millis <= 0:
		return never
	}
	return time.Duration(*millis) * time.Millisecond
}

// wait returns how long to wait after the n-th failure, or false to give up.
func (p policy) wait(n int, failure *model.Error) (time.Duration, bool) {
	if failure.Failure != model.Transient || n >= p.attempts || failure.RetryAfter > maxRetryAfter {
		return 0, false
	}
	backoff := min(p.baseDelay<<min(n-1, 16), maxBackoff)
	if failure.RetryAfter > 0 {
		return failure.RetryAfter + rand.N(p.baseDelay), true
	}
	return backoff/2 + rand.N(backoff/2), true
}

//go:embed smaller.txt
var adviseSmaller string

// An exchange is the effort to get one request answered.
type exchange struct {
	policy policy
	sink   event.Sink

	// spent is the usage of the latest attempt.
	spent event.Usage
	// shown is set while deltas stand that a new attempt must retract.
	shown atomic.Bool
}

// askBackup is ask for a request that was measured against another model's
// window. It is not left to the server to refuse one that is too large, since
// some cut it in silence.
func (x *exchange) askBackup(ctx context.Context, m *member, req model.Request) (event.Reply, error) {
	if req.Room > 0 && m.provider.name != Echo {
		const cautiousBytesPerToken = 3
		window := m.describe(ctx).Window
		if req.Room = min(req.Room, window-promptBytes(req)/cautiousBytesPerToken); req.Room <= 0 {
			return event.Reply{}, &model.Error{Failure: model.Overflow, Window: window}
		}
	}
	return x.ask(ctx, m, req)
}

// ask puts a request to one member until it answers, or there is no hope.
func (x *exchange) ask(ctx context.Context, m *member, req model.Request) (event.Reply, error) {
	var repaired []model.Failure
	cutCalls := 0
	for attempt := 1; ; attempt++ {
		reply, err := x.attempt(ctx, m, req, attempt)
		failure, ok := errors.AsType[*model.Error](err)
		if !ok {
			return reply, err
		}
		x.retract()
		if failure.Failure == model.Overflow {
			m.correctWindow(failure.Window)
		}
		if !slices.Contains(repaired, failure.Failure) && m.repair(failure.Failure, req, x.sink) {
			repaired = append(repaired, failure.Failure)
			continue
		}
		if reply, ok := x.askWithoutImages(ctx, m, req, failure, attempt+1); ok {
			return reply, nil
		}
		wait, again := x.policy.wait(attempt-len(repaired), failure)
		if !again {
			return reply, err
		}
		// One stream that drops inside a call is chance. Two point to its length.
		if len(reply.Calls) > 0 {
			if cutCalls++; cutCalls == 2 {
				req.Messages = append(slices.Clip(req.Messages), &model.Message{Role: model.User, Text: adviseSmaller})
			}
		}
		x.sink(event.Retrying{Provider: m.provider.name, Model: m.model, Attempt: attempt + 1,
			WaitMillis: wait.Milliseconds(), Reason: failure.Error()})
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return event.Reply{}, context.Cause(ctx)
		}
	}
}

// attempt sends the request once, as soon as the provider has room for it.
func (x *exchange) attempt(ctx context.Context, m *member, req model.Request, n int) (event.Reply, error) {
	if err := m.pacer.wait(ctx, m.settings.RequestsPerMinute); err != nil {
		return event.Reply{}, err
	}
	if revive := m.provider.revive; revive != nil {
		if err := revive(ctx); err != nil {
			return event.Reply{}, &model.Error{Failure: model.Transient, Detail: err.Error(), RetryAfter: never} // a backup may take over
		}
	}
	select {
	case m.provider.slots <- struct{}{}:
		defer func() { <-m.provider.slots }()
	case <-ctx.Done():
		return event.Reply{}, context.Cause(ctx)
	}
	if x.spent != (event.Usage{}) {
		x.sink(event.Spent{Purpose: "failed attempt", Usage: x.spent})
		x.spent = event.Usage{}
	}
	x.sink(event.RequestStarted{Provider: m.provider.name, Model: m.model, Attempt: n})
	req = m.withoutRefused(req)
	req.Effort = cmp.Or(req.Effort, m.settings.ThinkingLevel)
	reply, err := m.speaker(x.policy).Stream(ctx, req, func(b event.Body) {
		x.shown.Store(true)
		x.sink(b)
	})
	reply.Provider, reply.Model = m.provider.name, m.model
	if err == nil || x.shown.Load() || reply.Usage != (event.Usage{}) {
		x.spent = m.priced(reply, req)
	}
	if err != nil {
		return reply, err
	}
	m.noteAnswer()
	return x.accept(m, req, reply)
}

func (x *exchange) retract() {
	if x.shown.Swap(false) {
		x.sink(event.Retracted{})
	}
}
