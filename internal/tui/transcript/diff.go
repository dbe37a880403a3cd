package transcript

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"belay/internal/tui/styled"
	"belay/internal/workspace"
)

// Diff draws a unified diff with line numbers. It names every file but the one
// that the reader knows already.
func Diff(diff, known string) (lines []styled.Line) {
	for _, file := range workspace.ParseDiff(diff) {
		if file.Path != known && file.Path != "" {
			lines = append(lines, styled.New(styled.Strong, file.Path))
		}
		for i, hunk := range file.Hunks {
			if i > 0 {
				lines = append(lines, styled.New(styled.Faint, "    ⋮"))
			}
			lines = append(lines, drawHunk(hunk)...)
		}
		lines = append(lines, styled.Split(styled.Faint, strings.Join(file.Notes, "\n"))...)
	}
	return lines
}

// drawHunk pairs the lines of a change that keeps their count, to mark the words that differ.
func drawHunk(hunk []workspace.DiffLine) (lines []styled.Line) {
	for len(hunk) > 0 {
		removed := leading(hunk, '-')
		added := leading(hunk[removed:], '+')
		n := max(removed+added, 1)
		for i, line := range hunk[:n] {
			twin := line
			if removed == added && added > 0 {
				twin = hunk[(i+removed)%n]
			}
			lines = append(lines, drawDiffLine(line, twin.Text))
		}
		hunk = hunk[n:]
	}
	return lines
}

func leading(lines []workspace.DiffLine, sign byte) int {
	if i := slices.IndexFunc(lines, func(line workspace.DiffLine) bool { return line.Sign != sign }); i >= 0 {
		return i
	}
	return len(lines)
}

func drawDiffLine(line workspace.DiffLine, twin string) styled.Line {
	tone, mark := styled.Faint, styled.Plain
	switch line.Sign {
	case '+':
		tone, mark = styled.Good, styled.Added
	case '-':
		tone, mark = styled.Bad, styled.Removed
	}
	from, to := difference(line.Text, twin)
	return styled.New(styled.Faint, fmt.Sprintf("%5d ", line.Number)).
		Add(tone, string(line.Sign)+" "+line.Text[:from]).Add(tone|mark, line.Text[from:to]).Add(tone, line.Text[to:])
}

// difference returns the whole words of text that lie between the start and the end that it shares with other.
func difference(text, other string) (from, to int) {
	if text == other {
		return 0, 0
	}
	shortest, tail := min(len(text), len(other)), 0
	for from < shortest && text[from] == other[from] {
		from++
	}
	for tail < shortest-from && text[len(text)-1-tail] == other[len(other)-1-tail] {
		tail++
	}
	// Anything beyond ASCII counts as a word's, so that no character is split.
	inWord := func(r rune) bool {
		return r > unicode.MaxASCII || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r)
	}
	return len(strings.TrimRightFunc(text[:from], inWord)), len(text) - len(strings.TrimLeftFunc(text[len(text)-tail:], inWord))
}

func diffSize(diff string) (added, removed int) {
	for _, file := range workspace.ParseDiff(diff) {
		for _, line := range slices.Concat(file.Hunks...) {
			switch line.Sign {
			case '+':
				added++
			case '-':
				removed++
			}
		}
	}
	return added, removed
}
