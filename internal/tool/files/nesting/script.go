package nesting

import (
	"slices"
	"strings"
	"unicode"
)

// Script returns the first fault in JavaScript or TypeScript. A quote or a slash
// that its line does not close is taken for JSX text or a division.
func Script(text string) (err error) {
	r := &reader{text: text}
	code := 0 // the end of the last token
	for r.at < len(text) && err == nil {
		switch c, before := text[r.at], text[:code]; {
		case c <= ' ':
			r.at++
			continue
		case strings.HasPrefix(r.rest(), "//") && !strings.HasSuffix(text[:r.at], "https:") && !strings.HasSuffix(text[:r.at], "http:"):
			r.skipLine()
			continue
		case strings.HasPrefix(r.rest(), "/*"):
			length := strings.Index(r.rest()[2:], "*/")
			if length < 0 {
				return r.faultf(r.at, "the comment is never closed")
			}
			r.at += length + 4
			continue
		case c == '`', c == '}' && r.inTemplate():
			err = r.skipTemplate()
		case (c == '"' || c == '\'') && !endsInName(text[:r.at]) && r.skipQuoted(r.rest()[:1]):
		case c == '/' && awaitsValue(before) && r.skipPattern():
		default:
			err = r.step()
		}
		code = r.at
	}
	if err != nil {
		return err
	}
	return r.end()
}

func (r *reader) inTemplate() bool { return len(r.open) > 0 && r.text[r.open[len(r.open)-1]] == '`' }

// skipTemplate passes a template's text, from its start or from the end of a
// ${value}, to its end or to the next value.
func (r *reader) skipTemplate() error {
	if r.text[r.at] == '`' {
		r.open = append(r.open, r.at)
	}
	for r.at++; r.at < len(r.text); r.at++ {
		switch {
		case r.text[r.at] == '\\':
			r.at++
		case r.text[r.at] == '`':
			r.pop()
			r.at++
			return nil
		case strings.HasPrefix(r.rest(), "${"):
			r.at += 2
			return nil
		}
	}
	return r.end()
}

// skipPattern passes a regular expression, and reports whether there was one.
func (r *reader) skipPattern() bool {
	const longest = 20_000 // which keeps one long line of slashes from taking quadratic time
	inClass := false
	for i := r.at + 1; i < min(len(r.text), r.at+longest) && r.text[i] != '\n'; i++ {
		switch c := r.text[i]; {
		case c == '\\':
			i++
		case c == '[', c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			r.at = i + 1
			return true
		}
	}
	return false
}

// awaitsValue reports whether a slash after this code would open a regular expression.
func awaitsValue(code string) bool {
	return code == "" || strings.ContainsAny(code[len(code)-1:], "(,=:[!&|?{;") || strings.HasSuffix(code, "=>") || isKeyword(lastWord(code))
}

// endsInName tells the apostrophe of JSX text from a quote.
func endsInName(code string) bool {
	word := lastWord(code)
	return word != "" && !isKeyword(word)
}

func lastWord(code string) string { return code[len(strings.TrimRightFunc(code, unicode.IsLetter)):] }

func isKeyword(word string) bool {
	return slices.Contains([]string{"return", "case", "typeof", "in", "of", "else", "throw", "yield", "await", "void", "from", "import"}, word)
}
