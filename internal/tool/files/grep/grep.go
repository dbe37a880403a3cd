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
	chunkSize = 128 << 10
	// A line longer than maxLine is searched in pieces.
	maxLine = 16 << 20
)

// A Pattern is a compiled expression in the syntax of package regexp.
type Pattern struct {
	prog    *syntax.Prog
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
	return &Pattern{prog, needlesOf(re)}, err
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
	return &Searcher{newDFA(p.prog), p.needles, make([]int, len(p.needles)), make([]byte, chunkSize)}
}

// Search calls found for each matching line of a file, until it returns false.
// A binary file has no lines.
func (s *Searcher) Search(ctx context.Context, file io.Reader, found func(Line) bool) error {
	n, err := io.ReadFull(file, s.buffer[:chunkSize])
	head := s.buffer[:n]
	switch {
	case edit.IsBinary(head):
		return nil
	case edit.IsUTF16(head) || bytes.HasPrefix(head, []byte(edit.BOM)):
		whole := io.MultiReader(bytes.NewReader(slices.Clone(head)), file)
		file, n, err = transform.NewReader(whole, unicode.BOMOverride(transform.Nop)), 0, nil
	}
	for number := 1; err == nil || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); {
		end := n
		if err == nil {
			end = s.wholeLines(n)
		}
		if !s.scan(s.buffer[:end], number, found) || err != nil || ctx.Err() != nil {
			return context.Cause(ctx)
		}
		number += bytes.Count(s.buffer[:end], []byte("\n"))
		kept := copy(s.buffer, s.buffer[end:n])
		n, err = io.ReadFull(file, s.buffer[kept:])
		n += kept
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

// next returns where the next match ends, or -1. With needles, only the lines
// that hold one are shown to the automaton.
func (s *Searcher) next(text []byte, from int) int {
	for from < len(text) {
		start, end := from, len(text)
		if s.needles != nil {
			for i := range s.needles {
				if s.ahead[i] < from {
					s.ahead[i] = s.needles[i].index(text, from)
				}
			}
			at := slices.Min(s.ahead)
			if at == len(text) {
				break
			}
			start, end = lineAround(text, at)
		}
		if at := s.find(text[start:end]); at >= 0 {
			return start + at
		}
		from = end + 1
	}
	return -1
}

func lineAround(text []byte, at int) (start, end int) {
	start = bytes.LastIndexByte(text[:at], '\n') + 1
	if length := bytes.IndexByte(text[at:], '\n'); length >= 0 {
		return start, at + length
	}
	return start, len(text)
}
