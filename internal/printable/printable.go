// Package printable makes text fit for people to read, and keeps it from driving a terminal.
package printable

import (
	"io"
	"strconv"
	"strings"
	"unicode"
)

// String returns text with every control character but newline and tab made
// visible, as are the marks that reorder what a reader sees.
func String(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r < ' ':
			return '␀' + r
		case unicode.IsControl(r) || '\u202a' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069':
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// Writer passes each write through [String].
func Writer(w io.Writer) io.Writer { return writer{w} }

type writer struct{ io.Writer }

func (w writer) Write(p []byte) (int, error) {
	if _, err := io.WriteString(w.Writer, String(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Count returns n and a noun that takes an s in the plural.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
