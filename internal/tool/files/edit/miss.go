package edit

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"belay/internal/printable"
	"belay/internal/secret"
)

// Ambiguous explains that a quotation has several matches.
func (f *Finder) Ambiguous(matches []Match) error {
	var lines []string
	for _, m := range matches[:min(len(matches), 8)] {
		lines = append(lines, strconv.Itoa(LineAt(f.text, m.Start)))
	}
	return fmt.Errorf("the text occurs %d times (lines %s); quote more of the lines around it", len(matches), strings.Join(lines, ", "))
}

// Miss explains that a quotation has no match, and shows the nearest text, so
// that the next try needs no read.
func (f *Finder) Miss(quote string) error {
	const maxLines, maxBytes = 40, 3000
	if secret.HasMask(quote) {
		return errors.New("the text was not found: it holds a mask where the file holds a secret; quote only text before or after the mask")
	}
	lines := strings.Split(strings.TrimSuffix(LF(f.text), "\n"), "\n")
	quoted := strings.Split(strings.Trim(LF(quote), "\n"), "\n")
	quoted = quoted[:min(len(quoted), maxLines)]
	start, found := nearest(lines, quoted)
	if !found {
		return errors.New("the text was not found, nor anything like it; read the file again")
	}
	first, last := max(0, start-1), min(len(lines), start+len(quoted)+1)
	excerpt := strings.Join(lines[first:last], "\n")
	return fmt.Errorf("the text was not found; copy it exactly, with its indentation. The nearest is lines %d-%d:\n%s",
		first+1, last, printable.Head(excerpt, maxBytes))
}

// nearest returns where quoted fits lines best. Each line votes, by the words
// that it shares with a quoted line, for the start that would align the two.
func nearest(lines, quoted []string) (start int, found bool) {
	places := map[string][]int{}
	sizes := make([]int, len(quoted))
	for i, line := range quoted {
		for word := range wordsOf(line) {
			places[word] = append(places[word], i)
			sizes[i]++
		}
	}
	votes := make([]float32, len(lines))
	for at, line := range lines {
		words := wordsOf(line)
		for word := range words {
			for _, i := range places[word] {
				votes[max(0, at-i)] += 1 / float32(max(sizes[i], len(words)))
			}
		}
	}
	for at, vote := range votes {
		if vote > votes[start] {
			start = at
		}
	}
	return start, votes[start] > 0
}

func wordsOf(line string) map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		words[strings.ToLower(word)] = true
	}
	return words
}
