package trail

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/disk"
)

// A Type says what an entry records.
type Type string

// The types.
const (
	Decision Type = "decision"
	DeadEnd  Type = "dead-end"
	Progress Type = "progress"
	Note     Type = "note"
	Closed   Type = "closed"
)

func parseType(text string) (Type, error) {
	switch kind := Type(strings.NewReplacer(" ", "-", "_", "-").Replace(strings.ToLower(text))); kind {
	case Decision, DeadEnd, Progress, Note, Closed:
		return kind, nil
	}
	return "", fmt.Errorf("%w: the type %q is none of decision, dead-end, progress, note and closed", ErrInvalid, text)
}

// An Entry is one line of the log. Its fields are in the order of the columns.
type Entry struct {
	ID string `json:"id"`
	// Time is local, to the minute, with no zone.
	Time   string `json:"time"`
	Type   Type   `json:"type"`
	Branch string `json:"branch"`
	Commit string `json:"commit"`
	// Paths lists the changed files, with commas between them.
	Paths      string `json:"paths"`
	Text       string `json:"text"`
	Session    string `json:"session"`
	Transcript string `json:"transcript"`
}

const (
	timeFormat = "2006-01-02T15:04"
	// none stands in an empty column.
	none = "-"
)

func (e *Entry) columns() [9]*string {
	return [...]*string{&e.ID, &e.Time, (*string)(&e.Type), &e.Branch, &e.Commit, &e.Paths, &e.Text, &e.Session, &e.Transcript}
}

func (e Entry) encode() string {
	var fields []string
	flatten := strings.NewReplacer("\t", " ", "\n", " ", "\r", " ")
	for _, column := range e.columns() {
		fields = append(fields, cmp.Or(flatten.Replace(*column), none))
	}
	return strings.Join(fields, "\t")
}

// A row is a line of the log, cut into columns and not yet copied: a search
// passes over most of them. It is good until the next is read.
type row struct {
	id, time, kind, branch, commit, paths, text, session, transcript []byte
}

func (r *row) columns() [9]*[]byte {
	return [...]*[]byte{&r.id, &r.time, &r.kind, &r.branch, &r.commit, &r.paths, &r.text, &r.session, &r.transcript}
}

// parse reports false for a line that lacks a column, as one does while it is being written.
func (r *row) parse(line []byte) bool {
	line = bytes.TrimPrefix(bytes.TrimSuffix(line, []byte("\r")), []byte("\uFEFF"))
	for _, column := range r.columns() {
		end := bytes.IndexByte(line, '\t')
		if end < 0 {
			*column = line
			return column == &r.transcript
		}
		*column, line = line[:end], line[end+1:]
	}
	return true
}

func (r *row) entry() (e Entry) {
	for i, column := range r.columns() {
		if string(*column) != none {
			*e.columns()[i] = string(*column)
		}
	}
	return e
}

// Line gives the entry in brief.
func (e Entry) Line() string {
	const width = 140
	text := strings.TrimSpace(e.Text)
	if runes := []rune(text); len(runes) > width {
		text = string(runes[:width-1]) + "…"
	}
	return fmt.Sprintf("%s  %.10s  %-8s  %s  %s  %s", e.ID, e.Time, e.Type, cmp.Or(e.Branch, none), cmp.Or(e.Commit, none), text)
}

// Full gives all that the entry holds.
func (e Entry) Full() string {
	var text strings.Builder
	for i, name := range []string{"id", "time", "type", "branch", "commit", "paths", "", "session", "transcript"} {
		if value := *e.columns()[i]; name != "" && value != "" {
			fmt.Fprintf(&text, "%-12s%s\n", name+":", value)
		}
	}
	return text.String() + "\n" + e.Text
}

func randomHex(digits int) string {
	data := make([]byte, digits)
	_, _ = rand.Read(data) // it never fails
	return fmt.Sprintf("%x", data)[:digits]
}

// months returns the log's files, the latest first.
func (t *Trail) months(ctx context.Context) (paths []string) {
	dir := t.repoPath(ctx, "log")
	files, _ := os.ReadDir(dir) // there is none before the first entry
	for _, file := range slices.Backward(files) {
		if strings.HasSuffix(file.Name(), ".tsv") {
			paths = append(paths, filepath.Join(dir, file.Name()))
		}
	}
	return paths
}

// newestFirst reads files from their ends, so that recent entries cost the same in a log of any size.
func newestFirst(paths []string) iter.Seq2[*row, error] {
	return func(yield func(*row, error) bool) {
		var r row
		for _, path := range paths {
			more := true
			err := backward(path, func(line []byte) bool {
				more = !r.parse(line) || yield(&r, nil)
				return more
			})
			if !more || err != nil && !yield(nil, err) {
				return
			}
		}
	}
}

// backward visits a file's lines from the last, until visit returns false.
func backward(path string, visit func([]byte) bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	end, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	var lines [][]byte
	for block := make([]byte, 128<<10); end > 0; {
		start := max(end-int64(len(block)), 0)
		n, err := file.ReadAt(block[:end-start], start)
		if err != nil && !errors.Is(err, io.EOF) { // a torn end may have been cut off meanwhile
			return err
		}
		lines = slices.AppendSeq(lines[:0], bytes.Lines(block[:n]))
		switch {
		case start == 0 || n == 0:
			end = start
		case len(lines) == 1:
			block, lines = make([]byte, 2*len(block)), nil // the line is longer than a block
		default:
			end, lines = start+int64(len(lines[0])), lines[1:] // the first began earlier
		}
		for _, line := range slices.Backward(lines) {
			if !visit(bytes.TrimSuffix(line, []byte("\n"))) {
				return nil
			}
		}
	}
	return nil
}

// readLines returns nothing for a file that cannot be read.
func readLines(path string) []string {
	text, _ := disk.ReadText(path)
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

// appendLines adds lines to a file in one durable write, after ending its last line if a person left that open.
func appendLines(path string, lines ...string) error {
	return disk.AppendSynced(path, []byte(strings.Join(lines, "\n")+"\n"))
}

// cutTornEnd removes a last line that a killed writer did not finish.
func cutTornEnd(path string) error {
	data, _ := os.ReadFile(path) // it may have been killed before it made the file
	if whole := bytes.LastIndexByte(data, '\n') + 1; whole < len(data) {
		return os.Truncate(path, int64(whole))
	}
	return nil
}
