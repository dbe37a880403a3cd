package edit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// Replace returns text with quote replaced, and the matches that it replaced.
// Unless all is set, there must be exactly one.
func Replace(text, quote, replacement string, all bool) (string, []Match, error) {
	if quote == replacement {
		return "", nil, errors.New("old_string and new_string are the same; read the file, and copy old_string from it")
	}
	finder := NewFinder(text)
	matches := finder.Find(quote, 0)
	switch {
	case len(matches) == 0:
		return "", nil, finder.Miss(quote)
	case len(matches) > 1 && !all:
		return "", nil, fmt.Errorf("%w, or set replace_all", finder.Ambiguous(matches))
	case len(matches) == maxMatches:
		return "", nil, fmt.Errorf("the text occurs %d times or more; use a command such as sed", maxMatches)
	}
	var out strings.Builder
	out.Grow(len(text) + len(replacement))
	var replaced []Match
	done := 0
	for _, m := range matches {
		if m.Start < done {
			continue
		}
		rewritten, err := finder.Rewrite(m, quote, replacement)
		if err != nil {
			return "", nil, err
		}
		out.WriteString(text[done:m.Start])
		out.WriteString(rewritten)
		done, replaced = m.End, append(replaced, m)
	}
	out.WriteString(text[done:])
	return out.String(), replaced, nil
}

// Overwrite returns content with the line ends of the text that it replaces.
func Overwrite(text, content string) (string, error) {
	return NewFinder(text).Rewrite(Match{End: len(text)}, text, content)
}

// Rewrite returns what takes the place of m, a match of quote. A line that the
// replacement repeats keeps the text's own bytes. A new line takes the line end
// found there and, after a loose match, the text's way to indent.
func (f *Finder) Rewrite(m Match, quote, replacement string) (string, error) {
	if !m.Loose && f.exact().origin == nil || replacement == "" {
		return replacement, nil
	}
	actual := strings.SplitAfter(f.text[m.Start:m.End], "\n")
	quoted, wanted := strings.SplitAfter(LF(quote), "\n"), strings.SplitAfter(LF(replacement), "\n")
	// The first line has its indentation only if the match takes that in.
	first := 0
	if m.Start > 0 && f.text[m.Start-1] != '\n' {
		first = 1
	}
	indents := learnIndents(quoted[first:], actual[first:])
	var out strings.Builder
	kept := 0
	for _, d := range lcs.DiffLines(quoted, wanted) {
		out.WriteString(strings.Join(actual[kept:d.Start], ""))
		for i := d.ReplStart; i < d.ReplEnd; i++ {
			body, end := cutEnd(wanted[i])
			if m.Loose && i >= first {
				var ok bool
				if body, ok = indents.apply(body); !ok {
					return "", f.Miss(quote)
				}
			}
			if end != "" {
				nearest := max(d.Start, min(d.Start+i-d.ReplStart, d.End-1))
				end = f.lineEnd(m, actual[nearest:])
			}
			out.WriteString(body + end)
		}
		kept = d.End
	}
	return out.String() + strings.Join(actual[kept:], ""), nil
}

// lineEnd returns the end of the first of lines, which are the last ones of m.
// If m stops short of it, the text says.
func (f *Finder) lineEnd(m Match, lines []string) string {
	if len(lines) > 1 {
		_, end := cutEnd(lines[0])
		return end
	}
	return EndNear(f.text, m.End)
}

// EndNear returns the end of the line at offset, or of the last one that has any.
func EndNear(text string, offset int) string {
	at := offset + strings.IndexByte(text[offset:], '\n')
	if at < offset {
		at = strings.LastIndexByte(text, '\n')
	}
	if at > 0 && text[at-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

// An indentPair is the indentation of one line as quoted and as it is.
type indentPair struct{ quoted, actual string }

// indents translates a quotation's way to indent into the text's. It is sorted
// by depth.
type indents []indentPair

func learnIndents(quoted, actual []string) indents {
	var pairs indents
	for i, line := range quoted {
		pair := indentPair{indentOf(line), indentOf(actual[i])}
		if strings.TrimSpace(line) != "" && !slices.Contains(pairs, pair) {
			pairs = append(pairs, pair)
		}
	}
	slices.SortStableFunc(pairs, func(a, b indentPair) int { return len(a.quoted) - len(b.quoted) })
	return pairs
}

// apply indents a new line. It fails if the quotation used the line's
// indentation for two different depths, since either could be meant.
func (pairs indents) apply(line string) (string, bool) {
	indent := indentOf(line)
	if line == indent || !slices.ContainsFunc(pairs, func(p indentPair) bool { return p.quoted != p.actual }) {
		return line, true
	}
	known := slices.DeleteFunc(slices.Clone(pairs), func(p indentPair) bool { return p.quoted != indent })
	if len(known) > 0 {
		return known[0].actual + line[len(indent):], len(known) == 1
	}
	return pairs.extend(indent) + line[len(indent):], true
}

// extend finds a depth that the quotation did not show, in proportion to those it did.
func (pairs indents) extend(indent string) string {
	low, high := pairs[0], pairs[len(pairs)-1]
	from, to := (high.quoted + indent + " ")[:1], (high.actual + indent + " ")[:1]
	rise, run := len(high.actual)-len(low.actual), len(high.quoted)-len(low.quoted)
	switch {
	case rise > 0 && run > 0:
	case from == to:
		rise, run = 1, 1
	case high.quoted != "":
		rise, run = len(high.actual), len(high.quoted)
	case to == "\t":
		rise, run = 1, 4
	default:
		rise, run = 4, 1
	}
	return strings.Repeat(to, max(0, len(low.actual)+(len(indent)-len(low.quoted))*rise/run))
}
