package prompt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/session"
)

// summaryPause is how many entries, about ten steps' worth, pass before a failed
// summary is tried again.
const summaryPause = 30

// ErrNothingToCompact is returned by [Planner.Compact] for a conversation without steps.
var ErrNothingToCompact = errors.New("there is nothing to compact yet")

// pinKey is empty for a message that may be summarised. Of the messages that
// share a key, the last stays word for word.
func pinKey(it item) string {
	switch b := it.body.(type) {
	case event.UserMessage:
		return strconv.FormatInt(it.seq, 10)
	case event.ToolResult:
		if b.Pinned {
			return b.Text
		}
	case event.Context:
		if b.Pinned {
			return "context " + b.Source
		}
	case event.Todos:
		return "todos"
	}
	return ""
}

// A cut divides the conversation into what leaves it and what stays.
type cut struct {
	event.Compacted // with the earlier summary
	leaving         []item
	freed           int // bytes
}

// cutAt cuts before the oldest step that leaves at most keepBytes after it. A
// call is never parted from its result, and what the model has not yet
// answered always stays.
func (v *view) cutAt(keepBytes int) cut {
	end, after := len(v.items), 0
	for end > 0 && (v.items[end-1].message == nil || v.items[end-1].message.Role == model.User) {
		end--
	}
	for i, it := range slices.Backward(v.items) {
		if after += it.size(); after > keepBytes {
			break
		}
		if _, opensStep := it.body.(event.Reply); opensStep {
			end = i
		}
	}
	var c cut
	latest := map[string]int64{}
	for _, it := range v.items {
		latest[pinKey(it)] = it.seq
	}
	for _, it := range v.items[:end] {
		c.Through = max(c.Through, it.seq)
	}
	for i, it := range v.items {
		if i >= end && it.seq > c.Through {
			continue
		}
		key := pinKey(it)
		if earlier, ok := it.body.(event.Compacted); ok {
			c.Summary = earlier.Summary
		} else if key != "" && latest[key] == it.seq {
			c.Kept = append(c.Kept, it.seq)
		} else {
			c.freed += it.size()
		}
		c.leaving = append(c.leaving, it)
	}
	return c
}

func (p *Planner) cut(keepBytes int) (c cut, paused bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.view.cutAt(keepBytes), len(p.followed) < p.summarizeAfter
}

// makeRoom compacts a crowded conversation. Without a summary it drops
// nothing, unless the request could not be sent otherwise.
func (p *Planner) makeRoom(ctx context.Context, m model.Model, size Size) error {
	c, paused := p.cut(size.bytes(size.Usable() / 4))
	if size.Tokens()-int(float64(c.freed)/size.bytesPerToken) > size.Usable()*3/4 {
		c, _ = p.cut(0) // what is pinned leaves no room for recent steps
	}
	futile := c.freed < size.bytes(size.Usable()/10)
	if c.freed == 0 || size.fits() && (futile || paused) {
		return nil
	}
	err := p.summarize(ctx, m, size, &c, false, "")
	if err != nil && (ctx.Err() != nil || !errors.Is(err, errNoSummary)) {
		return err
	}
	if err != nil && size.fits() {
		p.pause()
		p.Session.Emit(event.Warnf("the conversation was not compacted: %v", err))
		return nil
	}
	if c.Dropped = err != nil; c.Dropped {
		p.Session.Emit(event.Warnf("the oldest steps were dropped to fit the window: %v", err))
	}
	return p.apply(ctx, m, c.Compacted)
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
	c, _ := p.cut(0)
	if c.freed == 0 {
		return "", ErrNothingToCompact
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
		return fmt.Errorf("there is no summary to edit: %w", ErrNothingToCompact)
	}
	compacted.Summary = summary
	_, err := p.Session.Record(compacted)
	return err
}
