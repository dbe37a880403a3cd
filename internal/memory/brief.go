package memory

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/memory/words"
	"belay/internal/printable"
)

const (
	// briefingBytes is the most that one briefing holds.
	briefingBytes = 4000
	maxRecalled   = 5
	maxSeeds      = 20
	// A match with less than this share of the best one's score is left out.
	weakShare = 0.4
)

// A Briefing is what a model is told before a turn.
type Briefing struct {
	// Text is empty when there is nothing relevant that the model has not been told.
	Text string
	// Recalled bear on the request, whether they were told now or earlier.
	Recalled []Memory
	// Cut names the memories that Text holds only part of.
	Cut []string
}

// Brief gathers the memories that bear on a request, the open work and the
// canvas. It leaves out what is in told, the briefings that the model still has.
func Brief(ctx context.Context, s Store, request, canvas, told string) (b Briefing, err error) {
	ctx = AtOneMoment(ctx)
	hits, err := s.Search(ctx, request, maxRecalled)
	if err != nil {
		return b, err
	}
	work, err := OpenWork(ctx, s)
	if err != nil {
		return b, err
	}
	opening, parts := prompt("briefing"), ""
	// add reports whether the model has the part, now or from before.
	add := func(part string) bool {
		if !strings.Contains(told, part) && len(opening)+len(parts)+len(part)+2 <= briefingBytes {
			parts += "\n\n" + part
		}
		return strings.Contains(told, part) || strings.Contains(parts, part)
	}
	offer := func(hit Hit, limit int) bool {
		text, whole := hit.render(limit)
		isNew := !strings.Contains(told, text)
		given := add(text)
		if given && isNew && !whole {
			b.Cut = append(b.Cut, hit.ID())
		}
		return given
	}
	add(printable.Head(canvas, briefingBytes/4))
	work = slices.DeleteFunc(work, isStale)
	work = work[:min(len(work), 3)]
	for _, m := range work {
		offer(Hit{Memory: m}, briefingBytes/8)
	}
	for i, hit := range hits {
		limit := briefingBytes / 5
		if i == 0 {
			limit = briefingBytes / 3
		}
		isWork := slices.ContainsFunc(work, func(m Memory) bool { return m.ID() == hit.ID() })
		if hit.Relevant && hit.Score >= weakShare*hits[0].Score && !isWork && offer(hit, limit) {
			b.Recalled = append(b.Recalled, hit.Memory)
		}
	}
	if parts != "" {
		b.Text = opening + parts
	}
	return b, nil
}

// render gives a memory in about limit bytes: whole, or from its best passage on.
func (h Hit) render(limit int) (text string, whole bool) {
	if text = h.String(); len(text) <= limit {
		return text, true
	}
	const note = "\n[part of it; memory_read gives the whole]"
	lines := strings.Split(h.Body, "\n")
	return printable.Head(h.Heading()+"\n"+strings.Join(lines[min(max(h.Line, 0), len(lines)):], "\n"), limit-len(note)) + note, false
}

// Heading gives m in one line, with all that a reader needs to weigh it.
func (m Memory) Heading() string {
	labels := []string{string(m.Scope), string(m.Type), m.Status, m.Updated.Format(time.DateOnly)}
	if m.IsCandidate() {
		labels[0] = "unreviewed"
	}
	if m.Contradicts != "" {
		labels = append(labels, "contradicts "+m.Contradicts)
	}
	labels = slices.DeleteFunc(slices.Compact(labels), func(label string) bool { return label == "" })
	return fmt.Sprintf("[%s] (%s) %s", m.Name, strings.Join(labels, ", "), printable.Excerpt(m.Description, 300))
}

// String gives m whole.
func (m Memory) String() string {
	if m.Body == "" || m.Body == m.Description && len(m.Body) <= 300 {
		return m.Heading()
	}
	return m.Heading() + "\n" + m.Body
}

// Excerpt gives the heading and the best passage.
func (h Hit) Excerpt() string {
	text, _ := h.render(600)
	return text
}

// Lines gives the heading of each memory.
func Lines(memories []Memory) string {
	var text strings.Builder
	for _, m := range memories {
		text.WriteString(m.Heading() + "\n")
	}
	return text.String()
}

// Seed returns the named memories as paragraphs to add to another agent's instructions.
func Seed(ctx context.Context, s Store, ids []string) (string, error) {
	if len(ids) == 0 {
		return "", nil
	} else if len(ids) > maxSeeds {
		return "", invalidf("hand over at most %d memories; the child can search for more", maxSeeds)
	}
	text := "\n\n" + prompt("briefing")
	for _, id := range ids {
		m, err := Get(ctx, s, id)
		if err != nil {
			return "", err
		}
		part, _ := Hit{Memory: m}.render(4 * briefingBytes / len(ids))
		text += "\n\n" + part
	}
	return text, nil
}

// Cited returns the IDs of the recalled memories that an answer drew on: it
// names them, or repeats three terms in a row that the request did not supply.
func Cited(recalled []Memory, request, answer string) (ids []string) {
	if len(recalled) == 0 {
		return nil
	}
	said := phrasesOf(answer)
	for phrase := range phrasesOf(request) {
		delete(said, phrase)
	}
	for _, m := range recalled {
		cited := strings.Contains(answer, "["+m.Name+"]") || strings.Contains(answer, m.ID())
		for phrase := range phrasesOf(m.Description + "\n" + m.Body) {
			cited = cited || said[phrase]
		}
		if cited {
			ids = append(ids, m.ID())
		}
	}
	return ids
}

func phrasesOf(text string) map[[3]string]bool {
	phrases, terms := map[[3]string]bool{}, words.Terms(text)
	for i := 3; i <= len(terms); i++ {
		phrases[[3]string(terms[i-3:i])] = true
	}
	return phrases
}
