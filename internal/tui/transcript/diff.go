package transcript

import (
	"cmp"
	"fmt"
	"iter"
	"strings"

	"belay/internal/tui/styled"
)

// A diffLine is one line of a unified diff. Outside a hunk its sign is 0.
type diffLine struct {
	sign   byte
	number int
	text   string
}

// diffLinesOf counts each hunk down, so that a removed "-- x" is not taken for a header.
func diffLinesOf(diff string) iter.Seq[diffLine] {
	return func(yield func(diffLine) bool) {
		var before, after span
		for text := range strings.Lines(diff) {
			line := diffLine{text: strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")}
			switch open := before.left > 0 || after.left > 0; {
			case strings.HasPrefix(text, "@@ -"):
				removed, added, _ := strings.Cut(text[len("@@ -"):], " +")
				before, after = parseSpan(removed), parseSpan(added)
			case open && text[0] == '-':
				line = diffLine{'-', before.take(), line.text[1:]}
			case open && text[0] == '+':
				line = diffLine{'+', after.take(), line.text[1:]}
			case open && text[0] == ' ':
				before.take()
				line = diffLine{' ', after.take(), line.text[1:]}
			}
			if !yield(line) {
				return
			}
		}
	}
}

// A span is what remains of one side of a hunk.
type span struct{ next, left int }

func parseSpan(text string) span {
	s := span{left: 1}
	_, _ = fmt.Sscanf(text, "%d,%d", &s.next, &s.left) // a count of 1 is left out
	return s
}

func (s *span) take() int {
	s.next, s.left = s.next+1, s.left-1
	return s.next - 1
}

// Diff draws a unified diff with line numbers. It names every file but the one
// that the reader knows already.
func Diff(diff, known string) (lines []styled.Line) {
	var old string
	var begun bool
	for line := range diffLinesOf(diff) {
		word, rest, _ := strings.Cut(line.text, " ")
		switch {
		case line.sign != 0:
			tone := map[byte]styled.Tone{'+': styled.Good, '-': styled.Bad, ' ': styled.Faint}[line.sign]
			lines = append(lines, styled.New(styled.Faint, fmt.Sprintf("%5d ", line.number)).Add(tone, string(line.sign)+" "+line.text))
		case word == "---":
			old = strings.TrimPrefix(rest, "a/")
		case word == "+++":
			if name := cmp.Or(strings.TrimPrefix(strings.TrimPrefix(rest, "/dev/null"), "b/"), old); name != known {
				lines = append(lines, styled.New(styled.Strong, name))
			}
			begun = false
		case word == "@@":
			if begun {
				lines = append(lines, styled.New(styled.Faint, "    ⋮"))
			}
			begun = true
		case word != "diff" && word != "index":
			lines = append(lines, styled.New(styled.Faint, line.text))
		}
	}
	return lines
}

func diffSize(diff string) (added, removed int) {
	for line := range diffLinesOf(diff) {
		switch line.sign {
		case '+':
			added++
		case '-':
			removed++
		}
	}
	return added, removed
}
