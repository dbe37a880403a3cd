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
	notes, notesBytes := c.Summary, size.bytes(min(size.Usable()/8, 4000))
	for _, piece := range pieces(c.leaving, size.bytes(size.Usable()/2)) {
		request := tagged("earlier-notes", notes) + "\n" + tagged("steps", piece) + fmt.Sprintf("\nWrite the new notes in at most %d words.", notesBytes/8)
		if focus != "" {
			request += " The user asks you to focus on: " + focus
		}
		reply, err := m.Stream(ctx, model.Request{
			Prefix: event.Prefix{System: text("summary")}, Messages: []*model.Message{userMessage(request)}, Effort: "low", Room: size.Reserve,
		}, p.noticesOnly)
		p.Session.Emit(event.Spent{Purpose: "summary", Usage: reply.Usage})
		if _, failed := errors.AsType[*model.Error](err); failed {
			return fmt.Errorf("%w: %w", errNoSummary, err)
		} else if err != nil {
			return err
		}
		if notes = clip(strings.TrimSpace(reply.Text), notesBytes); notes == "" || reply.Placeholder {
			return fmt.Errorf("%w: the model wrote none", errNoSummary)
		}
	}
	c.Summary = notes
	return nil
}

// noticesOnly shows a side request's retries but not its text.
func (p *Planner) noticesOnly(body event.Body) {
	if event.Durable(body) {
		p.Session.Emit(body)
	}
}

// pieces renders items as texts of at most about limit bytes each.
func pieces(items []item, limit int) []string {
	var all []string
	var piece strings.Builder
	for _, it := range items {
		passage, ok := session.PassageOf(it.body)
		if _, isSummary := it.body.(event.Compacted); !ok || isSummary {
			continue
		}
		line := passage.Speaker + ": " + clip(passage.Text, min(passageBytes, limit)) + "\n"
		if piece.Len() > 0 && piece.Len()+len(line) > limit {
			all = append(all, piece.String())
			piece.Reset()
		}
		piece.WriteString(line)
	}
	return append(all, piece.String())
}

// clip keeps the head and tail of a text that is longer than limit.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit*2/3]+"\n[…]\n"+text[len(text)-limit/3:], "")
}
