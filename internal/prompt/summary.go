package prompt

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/session"
)

// errNoSummary marks a failure that the conversation can outlive.
var errNoSummary = errors.New("no summary")

// passageBytes is how much of one step the summariser is shown.
const passageBytes = 3000

// summarize replaces c's summary with one that covers what leaves too. A
// history larger than the window is read in pieces, each merged into the notes.
func (p *Planner) summarize(ctx context.Context, m model.Model, size Size, c *cut, manual bool, focus string) error {
	if p.BeforeCompact != nil {
		if err := p.BeforeCompact(ctx, manual, focus); err != nil {
			return fmt.Errorf("%w: %w", errNoSummary, err)
		}
	}
	p.Session.Emit(event.Notef("compacting the conversation (%d of %d tokens used)", size.Tokens(), size.Window))
	notes, rest, limit := c.Summary, passages(c.leaving), size.bytes(size.usable()/2)
	for len(rest) > 0 {
		piece, n := firstPiece(rest, limit)
		merged, err := p.merge(ctx, m, size, notes, piece, focus)
		if model.FailedWith(err, model.Overflow) && len(piece) > passageBytes {
			limit = len(piece) / 2 // the window is smaller than believed
			continue
		}
		if err != nil {
			return err
		}
		notes, rest = merged, rest[n:]
	}
	c.Summary = notes
	return nil
}

// merge has the model work some steps into the notes.
func (p *Planner) merge(ctx context.Context, m model.Model, size Size, notes, steps, focus string) (string, error) {
	request := tagged("earlier-notes", notes) + "\n" + tagged("steps", steps) + fmt.Sprintf("\nWrite the new notes in at most %d words.", size.notesBytes()/8)
	if focus != "" {
		request += " The user asks you to focus on: " + focus
	}
	reply, err := m.Stream(ctx, model.Request{
		Prefix: event.Prefix{System: text("summary")}, Messages: []*model.Message{userMessage(request)}, Effort: "low", Room: size.Reserve,
	}, p.noticesOnly)
	p.Session.Emit(event.Spent{Purpose: "summary", Usage: reply.Usage})
	if _, failed := errors.AsType[*model.Error](err); failed {
		return "", fmt.Errorf("%w: %w", errNoSummary, err)
	} else if err != nil {
		return "", err
	}
	if notes = clip(strings.TrimSpace(reply.Text), size.notesBytes()); notes == "" || reply.Placeholder {
		return "", fmt.Errorf("%w: the model wrote none", errNoSummary)
	}
	return notes, nil
}

// noticesOnly shows a side request's retries but not its text.
func (p *Planner) noticesOnly(body event.Body) {
	if event.Durable(body) {
		p.Session.Emit(body)
	}
}

// passages renders items for the summariser.
func passages(items []item) (all []string) {
	for _, it := range items {
		passage, ok := session.PassageOf(it.body)
		if _, isSummary := it.body.(event.Compacted); ok && !isSummary {
			all = append(all, passage.Speaker+": "+clip(passage.Text, passageBytes)+"\n")
		}
	}
	return all
}

// firstPiece joins the first n passages, at least one, into about limit bytes.
func firstPiece(passages []string, limit int) (piece string, n int) {
	size := len(passages[0])
	for n = 1; n < len(passages) && size+len(passages[n]) <= limit; n++ {
		size += len(passages[n])
	}
	return clip(strings.Join(passages[:n], ""), limit), n
}

// clip keeps the head and tail of a text that is longer than limit.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit*2/3]+"\n[…]\n"+text[len(text)-limit/3:], "")
}
