package printable

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Head returns at most the first limit bytes of text, in whole characters.
func Head(text string, limit int) string {
	return strings.ToValidUTF8(text[:max(0, min(len(text), limit))], "")
}

// Tail returns at most the last limit bytes of text, in whole characters.
func Tail(text string, limit int) string {
	return strings.ToValidUTF8(text[len(text)-max(0, min(len(text), limit)):], "")
}

// RuneStart moves an offset back to the start of its character, or to the end of a shorter text.
func RuneStart[T string | []byte](text T, at int) int {
	for stop := max(0, at-utf8.UTFMax); at > stop && at < len(text) && !utf8.RuneStart(text[at]); {
		at--
	}
	return min(at, len(text))
}

// Cut returns the first limit characters of text, and an ellipsis for any more.
func Cut(text string, limit int) string {
	for at := range text {
		if limit--; limit < 0 {
			return text[:at] + "…"
		}
	}
	return text
}

// OneLine returns text with every run of white space as one blank.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Excerpt returns the start of text on one line, in at most limit characters.
func Excerpt(text string, limit int) string {
	var line []rune
	for word := range strings.FieldsSeq(text) {
		if len(line) > 0 {
			line = append(line, ' ')
		}
		for _, r := range word {
			if line = append(line, r); len(line) > limit {
				return string(line[:limit-1]) + "…"
			}
		}
	}
	return string(line)
}

// First returns the first n items, and then one that counts the rest.
func First(items []string, n int) []string {
	if len(items) <= n {
		return items
	}
	return append(items[:n:n], fmt.Sprintf("and %d more", len(items)-n))
}

// Some names the first n items for a sentence, and counts the rest.
func Some(items []string, n int) string {
	if len(items) <= n {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:n], ", "), len(items)-n)
}

// Words returns, in small letters, the runs of text whose characters are of any of the kinds.
func Words(text string, kinds ...func(rune) bool) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return !slices.ContainsFunc(kinds, func(is func(rune) bool) bool { return is(r) })
	})
}
