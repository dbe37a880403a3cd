package schemadiff

import (
	"strings"
)

// tsTokens never fails: a quote or slash that opens nothing, as in the text of JSX, is a symbol.
func tsTokens(text string) cursor {
	s := newScanner(text)
	// unclosed spares a search that has failed once, up to the length of text that is then left.
	unclosed := map[byte]int{}
	for s.rest != "" {
		c, n := s.rest[0], 0
		if left, failed := unclosed[c]; !failed || len(s.rest) <= left {
			if n = s.enclosed(); n < 0 {
				unclosed[c] = len(s.rest) + n
			}
		}
		switch {
		case c <= ' ':
			s.skip(1)
		case strings.HasPrefix(s.rest, "//"):
			s.skip(span(s.rest, inLine))
		case strings.HasPrefix(s.rest, "/*") && strings.Contains(s.rest[2:], "*/"):
			s.skip(strings.Index(s.rest[2:], "*/") + 4)
		case n > 0 && c != '/' && (c != '`' || !strings.Contains(s.rest[:n], "${")):
			s.emit(stringToken, unescape(s.rest[1:n-1]), n)
		case n > 0:
			s.emit(rawToken, s.rest[:n], n)
		case isDigit(c):
			n = span(s.rest, inNumber)
			s.emit(numberToken, s.rest[:n], n)
		case inWord(c):
			n = span(s.rest, inWord)
			s.emit(wordToken, s.rest[:n], n)
		case strings.HasPrefix(s.rest, "=>"):
			s.emit(symbolToken, "=>", 2)
		case strings.HasPrefix(s.rest, "..."):
			s.emit(symbolToken, "...", 3)
		case strings.HasPrefix(s.rest, "/*"):
			s.skip(len(s.rest))
		default:
			s.emit(symbolToken, s.rest[:1], 1)
		}
	}
	return s.tokens
}

// enclosed returns the length of the string, template or regular expression that comes
// next. It is 0 if none does, and minus the length searched if it is not closed.
func (s *scanner) enclosed() int {
	text := s.rest
	switch quote := text[0]; {
	case quote == '`':
		return templateLength(text)
	case quote == '"' || quote == '\'', quote == '/' && s.expectsValue() && !strings.HasPrefix(text, "//") && !strings.HasPrefix(text, "/*"):
		i := 1
		for inClass := false; i < len(text) && text[i] != '\n'; i++ {
			switch c := text[i]; {
			case c == '\\':
				i++
			case quote == '/' && (c == '[' || c == ']'):
				inClass = c == '['
			case c == quote && !inClass:
				return i + 1
			}
		}
		return -i
	}
	return 0
}

// expectsValue tells the slash of a regular expression from that of a division or a closing tag.
func (s *scanner) expectsValue() bool {
	return len(s.tokens) == 0 || s.tokens[len(s.tokens)-1].is("(", "[", "{", ",", ";", ":", "=", "=>", "!", "&", "|", "?", "return", "case")
}

func templateLength(text string) int {
	// open has a backtick for each template, and a brace for each piece of code in one.
	open := []byte{'`'}
	for i := 1; i < len(text); i++ {
		switch c, inText := text[i], open[len(open)-1] == '`'; {
		case c == '\\':
			i++
		case inText && c == '`', !inText && c == '}':
			if open = open[:len(open)-1]; len(open) == 0 {
				return i + 1
			}
		case inText && strings.HasPrefix(text[i:], "${"):
			open, i = append(open, '{'), i+1
		case !inText && (c == '`' || c == '{'):
			open = append(open, c)
		case !inText && (c == '"' || c == '\''):
			near := text[i+1 : min(len(text), i+200)]
			if end := strings.IndexAny(near, string(c)+"\n"); end >= 0 && near[end] == c {
				i += end + 1
			}
		}
	}
	return -len(text)
}

// unescape undoes the escapes that depend on the kind of quote.
func unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	return strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\"`, `"`, "\\`", "`").Replace(text)
}
