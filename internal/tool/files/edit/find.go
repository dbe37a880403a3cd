package edit

import (
	"iter"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	blanks = " \t"
	// maxMatches bounds the work and memory of one search.
	maxMatches = 100_000
)

// A Match is the range of a text that a quotation stands for.
type Match struct {
	Start, End int
	// Loose is set when blanks or typographic punctuation differ.
	Loose bool
}

// A Finder finds quotations in one text. Line ends never have to agree.
type Finder struct {
	text         string
	exact, loose func() view
}

// NewFinder returns a finder for text.
func NewFinder(text string) *Finder {
	return &Finder{
		text:  text,
		exact: sync.OnceValue(func() view { return fold(text, false) }),
		loose: sync.OnceValue(func() view { return fold(text, true) }),
	}
}

// Find returns the exact matches of quote that start at or after from, or else
// the loose ones. They may overlap.
func (f *Finder) Find(quote string, from int) []Match { return f.find(quote, from, false) }

// FindLines is [Finder.Find] for a quotation that starts a line.
func (f *Finder) FindLines(quote string, from int) []Match { return f.find(quote, from, true) }

// NextLines returns the first of [Finder.FindLines] if it is exact, and reads no further.
func (f *Finder) NextLines(quote string, from int) (Match, bool) {
	for m := range f.exact().search(quote, from, true, false) {
		return m, true
	}
	return Match{}, false
}

func (f *Finder) find(quote string, from int, startsLine bool) []Match {
	if matches := slices.Collect(f.exact().search(quote, from, startsLine, false)); matches != nil {
		return matches
	}
	if strings.TrimSpace(quote) == "" {
		return nil
	}
	// A blank at either end of the quotation can be ignored only as indentation
	// or at the end of a line: " x" is not in "max".
	indented, padded := quote != strings.TrimLeft(quote, blanks), quote != strings.TrimRight(quote, blanks)
	matches := slices.Collect(f.loose().search(quote, from, startsLine || indented, padded))
	for i := range matches {
		m := &matches[i]
		if startsLine || indented {
			m.Start = len(strings.TrimRight(f.text[:m.Start], blanks))
		}
		if padded {
			m.End = len(f.text) - len(strings.TrimLeft(f.text[m.End:], blanks))
		}
	}
	return matches
}

// A view is a text without the differences that a search ignores.
type view struct {
	source, text string
	loose        bool
	// origin gives, for each byte, where its character starts in source. It is
	// nil when the two texts are the same.
	origin []int32
}

func fold(source string, loose bool) view {
	if !loose && !strings.Contains(source, "\r\n") {
		return view{source: source, text: source}
	}
	text, origin := make([]byte, 0, len(source)), make([]int32, 0, len(source))
	add := func(r rune, at int) {
		for text = utf8.AppendRune(text, r); len(origin) < len(text); {
			origin = append(origin, int32(at))
		}
	}
	offset := 0
	for line := range strings.Lines(source) {
		body, end := cutEnd(line)
		start := offset
		if loose {
			start += len(indentOf(body))
			body = strings.Trim(body, blanks)
		}
		for i, r := range body {
			if loose {
				r = plain(r)
			}
			add(r, start+i)
		}
		offset += len(line)
		if end != "" {
			add('\n', offset-len(end))
		}
	}
	return view{source, string(text), loose, origin}
}

// plain returns the ASCII character that a model types for a typographic one.
func plain(r rune) rune {
	switch r {
	case '‘', '’', '‚', '‛':
		return '\''
	case '“', '”', '„', '‟':
		return '"'
	case '‐', '‑', '‒', '–', '—', '―', '−':
		return '-'
	case '\t', '\u00a0', '\u2007', '\u2009', '\u202f', '\u3000':
		return ' '
	}
	return r
}

func (v view) search(quote string, from int, startsLine, endsLine bool) iter.Seq[Match] {
	quote = fold(quote, v.loose).text
	if v.origin != nil {
		from, _ = slices.BinarySearch(v.origin, int32(from))
	}
	return func(yield func(Match) bool) {
		for at, found := from, 0; quote != "" && at < len(v.text) && found < maxMatches; at++ {
			skip := strings.Index(v.text[at:], quote)
			if skip < 0 {
				return
			}
			at += skip
			end := at + len(quote)
			atStart := at == 0 || v.text[at-1] == '\n'
			atEnd := end == len(v.text) || v.text[end] == '\n' || v.text[end-1] == '\n'
			if (atStart || !startsLine) && (atEnd || !endsLine) {
				found++
				if !yield(v.match(at, end)) {
					return
				}
			}
		}
	}
}

// match maps a range of the view back to its source.
func (v view) match(start, end int) Match {
	if v.origin == nil {
		return Match{Start: start, End: end}
	}
	last := int(v.origin[end-1])
	_, size := utf8.DecodeRuneInString(v.source[last:])
	if strings.HasPrefix(v.source[last:], "\r\n") {
		size = 2
	}
	return Match{int(v.origin[start]), last + size, v.loose}
}

// cutEnd splits a line from its line end, which the last line may lack.
func cutEnd(line string) (body, end string) {
	body, ok := strings.CutSuffix(line, "\n")
	if ok {
		body = strings.TrimSuffix(body, "\r")
	}
	return body, line[len(body):]
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, blanks))] }

// LF returns text as a model sees it.
func LF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// LineAt returns the number, from 1, of the line that holds an offset.
func LineAt(text string, offset int) int { return strings.Count(text[:offset], "\n") + 1 }
