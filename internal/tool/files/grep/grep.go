// Package grep finds the lines that match a regular expression, at about the
// speed of ripgrep and in bounded memory.
package grep

import (
	"bytes"
	"context"
	"errors"
	"io"
	"regexp/syntax"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"belay/internal/tool/files/edit"
)

const (
	// headSize is all that is read of a binary file, and the whole of most others.
	headSize  = 32 << 10
	chunkSize = 128 << 10
	// A line longer than maxLine is searched in pieces.
	maxLine = 16 << 20
)

// A Pattern is a compiled expression in the syntax of package regexp.
type Pattern struct {
	program
	needles []needle
}

// Compile parses an expression.
func Compile(expression string) (*Pattern, error) {
	re, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, err
	}
	re = re.Simplify()
	prog, err := syntax.Compile(re)
	if err != nil {
		return nil, err
	}
	return &Pattern{programOf(prog), needlesOf(re)}, nil
}

// A Line is a line that matches. Text is valid until the next one is found.
type Line struct {
	Number int
	Text   []byte
	// MatchEnd is where in Text the first match ends.
	MatchEnd int
}

// A Searcher searches one file after another, on one goroutine.
type Searcher struct {
	*dfa
	needles []needle
	// ahead is where each needle is next found in the chunk.
	ahead  []int
	buffer []byte
}

// Searcher returns a new searcher for p.
func (p *Pattern) Searcher() *Searcher {
	return &Searcher{newDFA(&p.program), p.needles, make([]int, len(p.needles)), make([]byte, chunkSize)}
}

// Search calls found for each matching line of a file, until it returns false.
// A binary file has no lines.
func (s *Searcher) Search(ctx context.Context, file io.Reader, found func(Line) bool) error {
	n, err := io.ReadFull(file, s.buffer[:headSize])
	switch head := s.buffer[:n]; {
	case unlessEnd(err) != nil || edit.IsBinary(head):
		return unlessEnd(err)
	case isMarked(head):
		whole := io.MultiReader(bytes.NewReader(slices.Clone(head)), file)
		file, n = transform.NewReader(whole, unicode.BOMOverride(transform.Nop)), 0
	}
	_, err = s.searchText(ctx, file, n, found)
	return err
}

func isMarked(head []byte) bool { return edit.IsUTF16(head) || bytes.HasPrefix(head, []byte(edit.BOM)) }

// searchText searches the bytes that are kept in the buffer and then rest, and counts their line ends.
func (s *Searcher) searchText(ctx context.Context, rest io.Reader, kept int, found func(Line) bool) (lines int, err error) {
	for {
		n, err := io.ReadFull(rest, s.buffer[kept:])
		n += kept
		end := n
		if err == nil {
			end = s.wholeLines(n)
		} else if unlessEnd(err) != nil {
			return 0, err
		}
		if !s.scan(s.buffer[:end], lines+1, found) || ctx.Err() != nil {
			return 0, context.Cause(ctx)
		}
		if lines += bytes.Count(s.buffer[:end], []byte("\n")); err != nil {
			return lines, nil
		}
		kept = copy(s.buffer, s.buffer[end:n])
	}
}

func unlessEnd(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return err
}

// wholeLines returns how many of the n buffered bytes can be searched now, and
// makes room if they are one unfinished line.
func (s *Searcher) wholeLines(n int) int {
	end := bytes.LastIndexByte(s.buffer[:n], '\n') + 1
	switch {
	case end > 0 || n < len(s.buffer):
	case n < maxLine:
		s.buffer = append(s.buffer, make([]byte, n)...)
	default:
		return n
	}
	return end
}

// scan searches whole lines, of which the first has the given number.
func (s *Searcher) scan(text []byte, number int, found func(Line) bool) bool {
	for i := range s.ahead {
		s.ahead[i] = -1
	}
	for counted, from := 0, 0; from < len(text); {
		at := s.next(text, from)
		if at < 0 {
			break
		}
		start, end := lineAround(text, at)
		number += bytes.Count(text[counted:start], []byte("\n"))
		if !found(Line{number, text[start:end], at - start}) {
			return false
		}
		counted, from = start, end+1
	}
	return true
}

// next returns where the next match ends, or -1. The automaton sees only the
// lines that hold a needle, unless so many do that it is faster on them all.
func (s *Searcher) next(text []byte, from int) int {
	const perLine, grace = 32, 2 << 10
	for first, wasted := from, 0; s.needles != nil && wasted <= grace+(from-first)/6; {
		for i := range s.needles {
			if s.ahead[i] < from {
				s.ahead[i] = s.needles[i].index(text, from)
			}
		}
		at := slices.Min(s.ahead)
		if at == len(text) {
			return -1
		}
		start, end := lineAround(text, at)
		if at := s.find(text[start:end]); at >= 0 {
			return start + at
		}
		if from, wasted = end+1, wasted+perLine+end-start; from >= len(text) {
			return -1
		}
	}
	return s.findInLines(text, from)
}

func lineAround(text []byte, at int) (start, end int) {
	return bytes.LastIndexByte(text[:at], '\n') + 1, endOfLine(text, at)
}

func endOfLine(text []byte, at int) int {
	if length := bytes.IndexByte(text[at:], '\n'); length >= 0 {
		return at + length
	}
	return len(text)
}
