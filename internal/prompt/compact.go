package prompt

import (
	"context"
	"errors"
	"fmt"

	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/session"
)

// summaryPause is how many entries, about ten steps' worth, pass before a failed
// summary is tried again.
const summaryPause = 30

// errNothingToCompact is returned by [Planner.Compact] for a conversation without steps.
var errNothingToCompact = errors.New("there is nothing to compact yet")

// makeRoom compacts a conversation that has grown too large, and returns the cut that it made.
// Without a summary it drops nothing, unless only that lets the request be sent.
func (p *Planner) makeRoom(ctx context.Context, m model.Model, size Size) (cut, error) {
	p.mu.Lock()
	c, slight := p.nextCut(size)
	paused := len(p.followed) < p.summarizeAfter
	p.mu.Unlock()
	if c.freed == 0 || size.fits() && (slight || paused) {
		return cut{}, nil
	}
	switch err := p.summarize(ctx, m, size, &c, false, ""); {
	case err == nil:
	case ctx.Err() != nil || !errors.Is(err, errNoSummary):
		return cut{}, err
	case size.fits():
		p.pause()
		p.Session.Emit(event.Warnf("the conversation was not compacted: %v", err))
		return cut{}, nil
	case outOfReach(err):
		return cut{}, fmt.Errorf("the conversation must be compacted to go on, and is kept whole until the model answers: %w", err)
	default:
		c.Dropped = true
		p.Session.Emit(event.Warnf("the oldest steps were dropped to fit the window: %v", err))
	}
	return c, p.apply(ctx, m, c.Compacted)
}

// nextCut also reports whether the cut frees too little to pay for a summary. One
// that the window does not demand must free half of CompactAt, or a large pinned
// text would cost a summary at every step. The caller holds p.mu.
func (p *Planner) nextCut(size Size) (c cut, slight bool) {
	if size.crowded() {
		c = p.view.cutFor(size)
		return c, c.freed < size.bytes(size.usable()/10)
	}
	c = p.view.cutAt(max(p.view.lastStepBytes(), size.bytes(p.CompactAt/4)))
	return c, c.freed < size.bytes(p.CompactAt/2)
}

// outOfReach reports whether a smaller request would fail just the same.
func outOfReach(err error) bool {
	return model.FailedWith(err, model.Transient, model.Quota, model.Auth, model.NotFound)
}

func (p *Planner) pause() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.summarizeAfter = len(p.followed) + summaryPause
}

func (p *Planner) apply(ctx context.Context, m model.Model, compacted event.Compacted) error {
	compacted.Unsigned = m.Info(ctx).BindsPrefix
	if _, err := p.Session.Record(compacted); err != nil {
		return err
	}
	if p.AfterCompact != nil {
		p.AfterCompact(ctx)
	}
	return nil
}

// Compact summarises every step so far, with attention to focus, and returns
// the summary. If that fails, the conversation stays as it is.
func (p *Planner) Compact(ctx context.Context, m model.Model, focus string) (string, error) {
	plan, err := p.Plan(m.Info(ctx))
	if err != nil {
		return "", err
	}
	p.mu.Lock()
	c := p.view.cutAt(0)
	p.mu.Unlock()
	if c.freed == 0 {
		return "", errNothingToCompact
	}
	if err := p.summarize(ctx, m, plan.Size, &c, true, focus); err != nil {
		return "", err
	}
	return c.Summary, p.apply(ctx, m, c.Compacted)
}

// EditSummary puts the user's own text in place of the latest summary.
func (p *Planner) EditSummary(summary string) error {
	compacted, seq := session.Latest[event.Compacted](p.Session)
	if seq == 0 {
		return fmt.Errorf("there is no summary to edit: %w", errNothingToCompact)
	}
	compacted.Summary = summary
	_, err := p.Session.Record(compacted)
	return err
}
