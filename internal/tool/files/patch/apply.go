package patch

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/internal/tool/files/edit"
)

// Content returns the text of a file that the hunks add.
func Content(hunks []Hunk) string {
	var text strings.Builder
	for _, h := range hunks {
		text.WriteString(h.New)
	}
	return text.String()
}

// A splice is a hunk that has found its place.
type splice struct {
	edit.Match
	text string
}

// A placer finds hunks in a text whose every line has an end.
type placer struct {
	*edit.Finder
	text string
	// starts has the offset of each line, and then the end of the text.
	starts []int
	// cursor is where the last hunk ended, and drift how far its number was off.
	cursor, drift int
}

// Apply returns text with all the hunks applied. The last line keeps or lacks
// its line end as before, unless a hunk says otherwise.
func Apply(text string, hunks []Hunk) (string, error) {
	unended := isUnended(text)
	if unended {
		text += edit.EndNear(text, len(text))
	}
	p := &placer{Finder: edit.NewFinder(text), text: text, starts: []int{0}}
	for line := range strings.Lines(text) {
		p.starts = append(p.starts, p.starts[len(p.starts)-1]+len(line))
	}
	var splices []splice
	for i, h := range hunks {
		if isUnended(h.Old) || isUnended(h.New) {
			h.AtEnd, unended = true, isUnended(h.New)
			h.Old, h.New = ended(h.Old), ended(h.New)
		}
		s, err := p.splice(h)
		if err != nil {
			return "", fmt.Errorf("hunk %d: %w", i+1, err)
		}
		splices = append(splices, s)
	}
	patched, err := join(text, splices)
	if unended {
		patched = strings.TrimSuffix(patched, edit.EndNear(patched, len(patched)))
	}
	return patched, err
}

func isUnended(text string) bool { return text != "" && !strings.HasSuffix(text, "\n") }

func ended(text string) string {
	if isUnended(text) {
		return text + "\n"
	}
	return text
}

func join(text string, splices []splice) (string, error) {
	slices.SortStableFunc(splices, func(a, b splice) int { return a.Start - b.Start })
	var out strings.Builder
	done := 0
	for _, s := range splices {
		if s.Start < done {
			return "", fmt.Errorf("two hunks overlap at line %d; merge them", edit.LineAt(text, s.Start))
		}
		out.WriteString(text[done:s.Start] + s.text)
		done = s.End
	}
	return out.String() + text[done:], nil
}

func (p *placer) splice(h Hunk) (splice, error) {
	m, err := p.place(h)
	if err != nil {
		return splice{}, err
	}
	p.cursor = m.End
	if h.Numbered && h.Old != "" {
		above, _ := slices.BinarySearch(p.starts, m.Start)
		p.drift = above + 1 - h.Line
	}
	text, err := p.Rewrite(m, h.Old, h.New)
	return splice{m, text}, err
}

// place picks among a hunk's matches only on good evidence: its line number,
// or in the form that has none, an anchor or a hunk before it.
func (p *placer) place(h Hunk) (edit.Match, error) {
	from, anchored := p.follow(h.Anchors)
	if h.Old == "" {
		at, err := p.insertion(h, from, anchored)
		return edit.Match{Start: at, End: at}, err
	}
	ordered := anchored || from > 0 && !h.Numbered && len(h.Anchors) == 0
	claimed := p.lineStart(h.Line + p.drift)
	// A hunk that is just where it should be needs no search of the rest.
	if !h.AtEnd && ordered {
		if m, ok := p.NextLines(h.Old, from); ok {
			return m, nil
		}
	} else if !h.AtEnd && h.Numbered && claimed >= from {
		if m, ok := p.NextLines(h.Old, claimed); ok && m.Start == claimed {
			return m, nil
		}
	}
	matches := p.FindLines(h.Old, from)
	if len(matches) == 0 {
		matches, ordered = p.FindLines(h.Old, 0), false
	}
	if len(matches) == 0 {
		return edit.Match{}, p.Miss(h.Old)
	}
	if last := matches[len(matches)-1]; h.AtEnd && last.End == len(p.text) {
		return last, nil
	}
	if len(matches) == 1 || ordered {
		return matches[0], nil
	}
	if i := slices.IndexFunc(matches, func(m edit.Match) bool { return m.Start == claimed }); h.Numbered && i >= 0 {
		return matches[i], nil
	}
	return edit.Match{}, p.Ambiguous(matches)
}

// follow returns the start of the line that the last anchor is on, or the
// cursor if an anchor is missing. Hunks often repeat the anchor of the one before.
func (p *placer) follow(anchors []string) (from int, found bool) {
	from = p.cursor
	for _, anchor := range anchors {
		matches := p.Find(anchor, from)
		if len(matches) == 0 {
			return p.cursor, false
		}
		// A line that is the anchor beats one that only holds it.
		best := max(0, slices.IndexFunc(matches, func(m edit.Match) bool { return p.fillsLine(m) }))
		from = strings.LastIndexByte(p.text[:matches[best].Start], '\n') + 1
	}
	return from, len(anchors) > 0
}

func (p *placer) fillsLine(m edit.Match) bool {
	before := p.text[strings.LastIndexByte(p.text[:m.Start], '\n')+1 : m.Start]
	after, _, _ := strings.Cut(p.text[m.End:], "\n")
	return strings.TrimSpace(before) == "" && strings.TrimSpace(after) == ""
}

// insertion places a hunk that quotes nothing.
func (p *placer) insertion(h Hunk, from int, anchored bool) (int, error) {
	switch {
	case h.AtEnd:
	case h.Numbered:
		return p.lineStart(h.Line + p.drift + 1), nil
	case anchored:
		return from + strings.IndexByte(p.text[from:], '\n') + 1, nil
	case len(h.Anchors) > 0:
		return 0, errors.New("the text after @@ was not found; add context lines")
	}
	return len(p.text), nil
}

// lineStart returns the offset of a line, or the end of the text.
func (p *placer) lineStart(line int) int {
	return p.starts[min(max(line, 1), len(p.starts))-1]
}
