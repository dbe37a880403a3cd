package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"belay/internal/tui/styled"
)

// A list is the choices that fit a query, best first, with one selected.
type list struct {
	items    []item
	selected int
	numbered bool
}

type item struct {
	Choice
	// index is its place among all the choices.
	index, rank int
}

func (l *list) show(choices []Choice, query string) {
	l.items, l.selected, query = l.items[:0], 0, strings.ToLower(query)
	for i, choice := range choices {
		if rank, fits := rank(strings.ToLower(choice.Label), query); fits {
			l.items = append(l.items, item{choice, i, rank})
		} else if len(query) > 2 && strings.Contains(strings.ToLower(choice.Detail), query) {
			l.items = append(l.items, item{choice, i, inDetail})
		}
	}
	slices.SortFunc(l.items, func(a, b item) int { return cmp.Or(a.rank-b.rank, a.index-b.index) })
}

// The ranks of a match, best first. Scattered letters rank by how far they spread.
const (
	whole = iota
	startOfName
	inName
	inPath
	scattered
	inDetail = 1 << 20
)

func rank(text, query string) (rank int, fits bool) {
	name := text[strings.LastIndexByte(strings.TrimSuffix(text, "/"), '/')+1:]
	switch {
	case query == "" || name == query || text == query:
		return whole, true
	case strings.HasPrefix(name, query) || strings.HasPrefix(text, query):
		return startOfName, true
	case strings.Contains(name, query):
		return inName, true
	case strings.Contains(text, query):
		return inPath, true
	}
	rank = scattered
	for i, r := range query {
		gap := strings.IndexRune(text, r)
		if gap < 0 {
			return 0, false
		}
		text = text[gap+1:]
		if i > 0 {
			rank += gap
		}
	}
	return rank, true
}

// move reports whether a key is one that changes the selection.
func (l *list) move(key string) bool {
	n := max(len(l.items), 1)
	switch key {
	case "up", "ctrl+p", "shift+tab":
		l.selected = (l.selected + n - 1) % n
	case "down", "ctrl+n":
		l.selected = (l.selected + 1) % n
	default:
		return false
	}
	return true
}

func (l *list) draw(width, height int, focused bool) (lines []styled.Line) {
	rows := max(min(height-8, 10), 3)
	top := max(min(l.selected-rows/2, len(l.items)-rows), 0)
	visible, column := l.items[top:min(top+rows, len(l.items))], 0
	for _, it := range visible {
		column = max(column, min(len(it.Label), 48))
	}
	for i, it := range visible {
		mark, tone := "  ", styled.Plain
		if !focused {
			tone = styled.Faint
		} else if top+i == l.selected {
			mark, tone = "❯ ", styled.Accent|styled.Strong
		}
		if l.numbered {
			mark += fmt.Sprintf("%d. ", it.index+1)
		}
		start, line := styled.New(tone, mark), styled.New(tone, it.Label)
		if it.Detail != "" {
			line = line.Pad(column).Add(styled.Faint, "  "+it.Detail)
		}
		if l.numbered {
			// An answer is read whole, where a search result can be cut.
			lines = append(lines, line.Hang(start, width)...)
		} else {
			lines = append(lines, styled.Join(start, line))
		}
	}
	if len(l.items) > rows {
		lines = append(lines, styled.New(styled.Faint, fmt.Sprintf("  %d of %d", l.selected+1, len(l.items))))
	}
	return lines
}
