package nesting

import (
	"slices"
	"strings"
)

// Python returns the first fault in a text whose lines end in \n.
func Python(text string) error {
	r := &reader{text: text}
	indents, opensBlock := []int{0}, false
	for r.at < len(text) {
		indent := len(r.rest()) - len(strings.TrimLeft(r.rest(), " \t\f"))
		start := r.at
		last, err := r.statement()
		if err != nil {
			return err
		}
		if last == 0 {
			continue
		}
		switch deeper := indent > indents[len(indents)-1]; {
		case deeper && opensBlock:
			indents = append(indents, indent)
		case deeper:
			return r.faultf(start, "unexpected indent")
		case opensBlock:
			return r.faultf(start, "expected an indented block")
		case !slices.Contains(indents, indent):
			return r.faultf(start, "the indent matches no outer block")
		}
		indents, opensBlock = indents[:slices.Index(indents, indent)+1], last == ':'
	}
	if opensBlock && len(r.open) == 0 {
		return r.faultf(r.at-1, "expected an indented block")
	}
	return r.end()
}

// statement passes one logical line, and returns its last byte of code, or 0.
func (r *reader) statement() (last byte, err error) {
	for r.at < len(r.text) && err == nil {
		switch c := r.text[r.at]; c {
		case '\n', ' ', '\t', '\f':
			r.at++
			if c == '\n' && len(r.open) == 0 {
				return last, nil
			}
		case '\\':
			r.at = min(r.at+2, len(r.text))
		case '#':
			r.skipLine()
		case '"', '\'':
			mark := r.rest()[:1]
			if triple := strings.Repeat(mark, 3); strings.HasPrefix(r.rest(), triple) {
				mark = triple
			}
			last = c
			if !r.skipQuoted(mark) {
				err = r.faultf(r.at, "the string is never closed")
			}
		default:
			last, err = c, r.step()
		}
	}
	return last, err
}
