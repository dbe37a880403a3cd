package schemadiff

import (
	"slices"
	"strconv"
	"strings"
)

type tokenKind int

const (
	endToken tokenKind = iota
	wordToken
	// A nameToken is a quoted name, and so never a keyword.
	nameToken
	stringToken
	numberToken
	symbolToken
	// A rawToken is a template, a regular expression or a body of code.
	rawToken
)

type token struct {
	kind tokenKind
	// text is without quotes and escapes.
	text string
	line int
	// first is set for the first token of its line, and flush if no space is before it either.
	first, flush bool
}

func (t token) is(texts ...string) bool {
	return (t.kind == wordToken || t.kind == symbolToken) && slices.Contains(texts, t.text)
}

// A scanner is what the lexers share: a place in a text, and the tokens so far.
type scanner struct {
	rest   string
	line   int
	tokens []token
	// first and flush are those of the next token.
	first, flush bool
}

func newScanner(text string) scanner { return scanner{rest: text, line: 1, first: true, flush: true} }

// skip passes n bytes that are no token.
func (s *scanner) skip(n int) {
	lines := strings.Count(s.rest[:n], "\n")
	s.line, s.first, s.flush, s.rest = s.line+lines, s.first || lines > 0, s.rest[n-1] == '\n', s.rest[n:]
}

// emit passes n bytes that are one token.
func (s *scanner) emit(kind tokenKind, text string, n int) {
	s.tokens = append(s.tokens, token{kind, text, s.line, s.first, s.flush})
	s.skip(n)
	s.first = false
}

// span returns the length of the run that begins the text, taking the first byte as given.
func span(text string, within func(byte) bool) int {
	n := 1
	for n < len(text) && within(text[n]) {
		n++
	}
	return n
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c >= 0x80 }
func inWord(c byte) bool   { return isLetter(c) || isDigit(c) || c == '$' }
func inNumber(c byte) bool { return isLetter(c) || isDigit(c) || c == '.' }
func inLine(c byte) bool   { return c != '\n' }

// A cursor reads tokens. Past the last one it reads an endToken for ever.
type cursor []token

func (c cursor) peek(ahead int) token {
	if ahead >= len(c) {
		return token{}
	}
	return c[ahead]
}

func (c *cursor) next() token {
	t := c.peek(0)
	*c = (*c)[min(1, len(*c)):]
	return t
}

// at reports whether these words or symbols come next.
func (c cursor) at(texts ...string) bool {
	for i, text := range texts {
		if !c.peek(i).is(text) {
			return false
		}
	}
	return true
}

// take passes these words or symbols, if they come next.
func (c *cursor) take(texts ...string) bool {
	found := c.at(texts...)
	if found {
		*c = (*c)[len(texts):]
	}
	return found
}

// takeAny passes one of these, if it comes next.
func (c *cursor) takeAny(texts ...string) bool { return c.peek(0).is(texts...) && c.next().text != "" }

// step passes one token, or one pair of brackets, and returns what it passed.
func (c *cursor) step() cursor {
	start := *c
	for depth := 0; len(*c) > 0; {
		switch t := c.next(); {
		case t.is("(", "[", "{"):
			depth++
		case t.is(")", "]", "}"):
			depth--
		}
		if depth <= 0 {
			break
		}
	}
	return start[:len(start)-len(*c)]
}

// group passes the brackets that come next, if open does, and returns what is between them.
func (c *cursor) group(open string) cursor {
	if !c.at(open) {
		return nil
	}
	inside := c.step()[1:]
	return inside[:max(0, len(inside)-1)]
}

// until passes, and returns, all before the first of these that is outside brackets.
func (c *cursor) until(texts ...string) cursor {
	start := *c
	for len(*c) > 0 && !c.peek(0).is(texts...) {
		c.step()
	}
	return start[:len(start)-len(*c)]
}

// items splits at the commas outside brackets.
func (c cursor) items() (all []cursor) {
	for len(c) > 0 {
		if item := c.until(","); len(item) > 0 {
			all = append(all, item)
		}
		c.next()
	}
	return all
}

// String is the same for any two texts that differ only in spacing, comments and kind of quote.
func (c cursor) String() string {
	var text strings.Builder
	for i, t := range c {
		if i > 0 && spaced(c[i-1], t) {
			text.WriteByte(' ')
		}
		if t.kind == stringToken {
			t.text = strconv.Quote(t.text)
		}
		text.WriteString(t.text)
	}
	return text.String()
}

func spaced(before, t token) bool {
	switch {
	case t.is("="):
		return before.kind != symbolToken
	case before.is("-"):
		return t.kind != numberToken
	}
	return !t.is(",", ")", "]", ".", ":") && !before.is("(", "[", ".", ":")
}
