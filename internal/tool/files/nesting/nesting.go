// Package nesting finds the commonest damage that an edit does to JavaScript,
// TypeScript and Python: brackets, long strings and indentation that do not
// nest. It reads tokens, not a grammar, so text that passes may yet not parse.
package nesting

import (
	"fmt"
	"strings"
)

// A reader walks a text, and knows the brackets that are open.
type reader struct {
	text string
	at   int
	open []int // their offsets
}

func (r *reader) rest() string { return r.text[r.at:] }

func (r *reader) line(at int) int { return 1 + strings.Count(r.text[:at], "\n") }

func (r *reader) faultf(at int, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", r.line(at), fmt.Sprintf(format, args...))
}

// step passes one byte, which may be a bracket.
func (r *reader) step() error {
	at, c := r.at, r.text[r.at]
	r.at++
	switch c {
	case '(', '[', '{':
		r.open = append(r.open, at)
	case ')', ']', '}':
		if len(r.open) == 0 {
			return r.faultf(at, "%c closes nothing", c)
		}
		opened := r.pop()
		if r.text[opened] != "([{"[strings.IndexByte(")]}", c)] {
			return r.faultf(at, "%c does not match the %c of line %d", c, r.text[opened], r.line(opened))
		}
	}
	return nil
}

func (r *reader) pop() (at int) {
	at, r.open = r.open[len(r.open)-1], r.open[:len(r.open)-1]
	return at
}

func (r *reader) end() error {
	if len(r.open) == 0 {
		return nil
	}
	at := r.pop()
	return r.faultf(at, "%c is never closed", r.text[at])
}

// skipLine stops before the newline.
func (r *reader) skipLine() {
	line, _, _ := strings.Cut(r.rest(), "\n")
	r.at += len(line)
}

// skipQuoted passes a string between two marks, and reports whether it ends.
// Only a mark of several bytes may hold a bare newline.
func (r *reader) skipQuoted(mark string) bool {
	for i := r.at + len(mark); i < len(r.text) && (r.text[i] != '\n' || len(mark) > 1); i++ {
		if r.text[i] == '\\' {
			i++
		} else if strings.HasPrefix(r.text[i:], mark) {
			r.at = i + len(mark)
			return true
		}
	}
	return false
}
