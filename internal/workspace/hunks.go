package workspace

import (
	"fmt"
	"slices"
	"strings"
)

// A FileDiff is one file's part of a unified diff.
type FileDiff struct {
	// Path is empty where the diff has only notes, as for a binary file.
	Path    string
	Created bool
	Hunks   [][]DiffLine
	// Notes are the lines that are neither a header nor in a hunk.
	Notes []string
}

// A DiffLine is one line of a hunk, without its line ending.
type DiffLine struct {
	// Sign is '+', '-' or ' '.
	Sign byte
	// Number counts in the old file for '-', and otherwise in the new one.
	Number int
	Text   string
}

// ParseDiff reads what [Diff] or git wrote. It counts each hunk down, so that a
// removed "-- x" is not taken for a header.
func ParseDiff(diff string) []FileDiff {
	files := []FileDiff{{}}
	var before, after span
	for line := range strings.Lines(diff) {
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		word, rest, _ := strings.Cut(line, " ")
		open := line != "" && (before.left > 0 || after.left > 0) && strings.ContainsAny(line[:1], "+- ")
		if !open && (word == "diff" || word == "---" && files[len(files)-1].Path != "") {
			files, before, after = append(files, FileDiff{}), span{}, span{} // a masked secret can leave a hunk short
		}
		switch f := &files[len(files)-1]; {
		case open:
			f.Hunks[len(f.Hunks)-1] = append(f.Hunks[len(f.Hunks)-1], hunkLine(line, &before, &after))
		case word == "---":
			f.Path, f.Created = strings.TrimPrefix(rest, "a/"), rest == "/dev/null"
		case word == "+++" && rest != "/dev/null":
			f.Path = strings.TrimPrefix(rest, "b/")
		case word == "@@":
			removed, added, _ := strings.Cut(strings.TrimPrefix(rest, "-"), " +")
			before, after, f.Hunks = parseSpan(removed), parseSpan(added), append(f.Hunks, nil)
		case word != "+++" && word != "diff" && word != "index":
			f.Notes = append(f.Notes, line)
		}
	}
	return slices.DeleteFunc(files, func(f FileDiff) bool { return f.Path == "" && f.Hunks == nil && f.Notes == nil })
}

func hunkLine(line string, before, after *span) DiffLine {
	switch line[0] {
	case '-':
		return DiffLine{'-', before.take(), line[1:]}
	case ' ':
		before.take()
	}
	return DiffLine{line[0], after.take(), line[1:]}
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
