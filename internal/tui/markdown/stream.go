// Package markdown draws Markdown as it arrives. A line is final once it has
// ended, so it can go into the scrollback at once; only a table is held back.
package markdown

import (
	"slices"
	"strings"

	"belay/internal/tui/styled"
)

// A Stream turns pieces of one text into lines.
type Stream struct {
	// Width is where prose is wrapped. Code never is, so that it copies whole.
	Width int
	// Verbatim leaves every line as it was written, for a screen reader.
	Verbatim bool

	partial      []byte
	fence        *fence
	table        []string
	begun, blank bool
}

// Write takes the next piece and returns the lines that it completes.
func (s *Stream) Write(text string) (lines []styled.Line) {
	for piece := range strings.Lines(text) {
		s.partial = append(s.partial, piece...)
		if strings.HasSuffix(piece, "\n") {
			lines = append(lines, s.line(strings.TrimRight(string(s.partial), "\r\n"))...)
			s.partial = s.partial[:0]
		}
	}
	return lines
}

// Close returns the lines that remain, and readies s for another text.
func (s *Stream) Close() (lines []styled.Line) {
	if len(s.partial) > 0 {
		lines = s.Write("\n")
	}
	lines = append(lines, s.endTable()...)
	*s = Stream{Width: s.Width, Verbatim: s.Verbatim}
	return lines
}

// Pending returns the end of what is not final yet, as it would look now.
func (s *Stream) Pending() []styled.Line {
	const mostBytes, mostRows = 4000, 12
	partial := strings.ToValidUTF8(string(s.partial[max(len(s.partial)-mostBytes, 0):]), "")
	trial := *s
	switch {
	case len(s.table) > mostRows:
		trial.table = slices.Concat(s.table[:2], s.table[len(s.table)-mostRows+2:])
		return trial.endTable()
	case len(s.table) > 0:
		return trial.endTable()
	case partial == "" || isTableRow(partial) && s.fence == nil:
		return nil
	case s.fence != nil:
		return styled.New(styled.Plain, partial).Break(s.Width)
	}
	return trial.line(partial)
}

func (s *Stream) line(text string) []styled.Line {
	switch {
	case s.Verbatim:
		return []styled.Line{styled.New(styled.Plain, text)}
	case s.fence != nil && s.fence.closedBy(text):
		s.fence = nil
		return []styled.Line{styled.New(styled.Faint, "╰─")}
	case s.fence != nil:
		return []styled.Line{s.fence.line(text)}
	case isTableRow(text):
		s.table = append(s.table, text)
		return nil
	}
	lines := s.endTable()
	if strings.TrimSpace(text) == "" {
		s.blank = s.begun
		return lines
	}
	if s.fence = openFence(text); s.fence != nil {
		return append(lines, s.spaced(styled.New(styled.Faint, strings.TrimSpace("╭─ "+s.fence.language)))...)
	}
	return append(lines, s.spaced(block(text, s.Width)...)...)
}

func (s *Stream) endTable() []styled.Line {
	if s.table == nil {
		return nil
	}
	rows := s.table
	s.table = nil
	return s.spaced(table(rows, s.Width)...)
}

// spaced puts one blank line for any number, and none at either end of the text.
func (s *Stream) spaced(lines ...styled.Line) []styled.Line {
	if s.blank {
		lines = slices.Insert(lines, 0, nil)
	}
	s.begun, s.blank = true, false
	return lines
}
