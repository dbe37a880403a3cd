package schemadiff

import (
	"fmt"
	"slices"
	"strings"
)

// A sqlScanner reads the SQL of PostgreSQL, SQLite, MySQL and SQL Server into statements.
type sqlScanner struct {
	scanner
	statements []cursor
	delimiter  string
	// mysql turns on backslashes in strings and # comments, and turns off nested comments.
	mysql bool
	// undoing is set in the part of a migration that takes it back.
	undoing bool
}

// sqlStatements goes by the standard until it meets a sign of MySQL. A text that cannot be read so may be MySQL throughout.
func sqlStatements(text string, line int) (statements []cursor, err error) {
	// A lone CR ends a comment too, and text copied from a web page has no-break spaces.
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r", "\n"), "\u00a0", " ")
	for _, mysql := range []bool{false, true} {
		s := sqlScanner{scanner: newScanner(text), delimiter: ";", mysql: mysql}
		s.line = line
		for err = nil; s.rest != "" && err == nil; {
			err = s.scan()
		}
		s.endStatement()
		if err == nil {
			return s.statements, nil
		}
	}
	return nil, err
}

func (s *sqlScanner) endStatement() {
	if len(s.tokens) > 0 && !s.undoing {
		s.statements = append(s.statements, s.tokens)
	}
	s.tokens = nil
}

func (s *sqlScanner) scan() error {
	switch c := s.rest[0]; {
	case c <= ' ':
		s.skip(1)
	case strings.HasPrefix(s.rest, "--"), c == '#' && (s.mysql || s.first), c == '\\' && s.first:
		s.lineComment()
	case strings.HasPrefix(s.rest, "/*"):
		return s.blockComment()
	case strings.HasPrefix(s.rest, s.delimiter):
		s.delimit()
	case c == '\'':
		return s.quoted(stringToken, '\'', s.mysql)
	case c|0x20 == 'e' && strings.HasPrefix(s.rest[1:], "'"):
		s.skip(1)
		return s.quoted(stringToken, '\'', true)
	case c == '"':
		return s.quoted(nameToken, '"', s.mysql)
	case c == '`':
		s.mysql = true
		return s.quoted(nameToken, '`', false)
	case c == '[' && len(s.rest) > 1 && isLetter(s.rest[1]) && (len(s.tokens) == 0 || !s.tokens[len(s.tokens)-1].is("array")):
		return s.quoted(nameToken, ']', false)
	case c == '$':
		return s.dollarQuoted()
	case isLetter(c):
		s.word()
	case isDigit(c):
		n := span(s.rest, inNumber)
		s.emit(numberToken, s.rest[:n], n)
	default:
		s.emit(symbolToken, s.rest[:1], 1)
	}
	return nil
}

func (s *sqlScanner) unclosed(what string) error {
	return fmt.Errorf("the %s on line %d is not closed", what, s.line)
}

// lineComment knows the marks of goose, dbmate, sql-migrate and tern.
func (s *sqlScanner) lineComment() {
	n := span(s.rest, inLine)
	words := strings.Fields(strings.NewReplacer(":", " ", "+", " ", "-", " ").Replace(strings.ToLower(s.rest[:min(n, 60)])))
	tool := len(words) > 1 && (words[0] == "goose" || words[0] == "migrate") && strings.ContainsAny(s.rest[:min(n, 11)], "+:")
	if tern := strings.Join(words, " ") == "create above / drop below"; tern || tool && (words[1] == "up" || words[1] == "down") {
		s.endStatement()
		s.undoing = words[1] != "up"
	}
	s.skip(n)
}

func (s *sqlScanner) blockComment() error {
	for i, depth := 2, 1; i+1 < len(s.rest); i++ {
		if pair := s.rest[i : i+2]; pair == "/*" && !s.mysql {
			i, depth = i+1, depth+1
		} else if pair == "*/" {
			if i, depth = i+1, depth-1; depth == 0 {
				s.skip(i + 1)
				return nil
			}
		}
	}
	return s.unclosed("comment")
}

// delimit ends a statement, and passes the rows that follow COPY … FROM stdin.
func (s *sqlScanner) delimit() {
	s.skip(len(s.delimiter))
	if cursor(s.tokens).at("copy") && slices.ContainsFunc(s.tokens, func(t token) bool { return t.is("stdin") }) {
		if n := strings.Index(s.rest, "\n\\."); n >= 0 {
			s.skip(n + 3)
		}
	}
	s.endStatement()
}

// quoted keeps letter case in strings, and in the names of the one quote that PostgreSQL has.
func (s *sqlScanner) quoted(kind tokenKind, quote byte, backslashes bool) error {
	var text []byte
	for i := 1; i < len(s.rest); i++ {
		switch c := s.rest[i]; {
		case i+1 < len(s.rest) && (c == '\\' && backslashes || c == quote && s.rest[i+1] == quote):
			i++
		case c == quote && (quote == '`' || quote == ']'):
			s.emit(kind, strings.ToLower(string(text)), i+1)
			return nil
		case c == quote:
			s.emit(kind, string(text), i+1)
			return nil
		}
		text = append(text, s.rest[i])
	}
	return s.unclosed("quote")
}

func (s *sqlScanner) dollarQuoted() error {
	n := span(s.rest, func(c byte) bool { return c != '$' && inWord(c) })
	if !strings.HasPrefix(s.rest[n:], "$") || isDigit(s.rest[1]) {
		s.emit(symbolToken, s.rest[:n], n)
		return nil
	}
	tag := s.rest[:n+1]
	body, _, closed := strings.Cut(s.rest[len(tag):], tag)
	if !closed {
		return s.unclosed("quote")
	}
	s.emit(rawToken, body, len(body)+2*len(tag))
	return nil
}

// word also takes the commands of clients that end a statement or change what does.
func (s *sqlScanner) word() {
	n := span(s.rest, func(c byte) bool { return inWord(c) && c != s.delimiter[0] })
	word := strings.ToLower(s.rest[:n])
	if s.first && (word == "go" || word == "delimiter" && len(s.tokens) == 0) {
		line := s.rest[:span(s.rest, inLine)]
		if words := strings.Fields(line); word == "go" && len(words) == 1 || word == "delimiter" && len(words) == 2 {
			if word == "delimiter" {
				s.delimiter, s.mysql = words[1], true
			}
			s.endStatement()
			s.skip(len(line))
			return
		}
	}
	s.mysql = s.mysql || word == "auto_increment"
	s.emit(wordToken, word, n)
}
