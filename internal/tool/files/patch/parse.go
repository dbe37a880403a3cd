// Package patch reads and applies the two kinds of patch that models write:
// unified diffs and the "*** Begin Patch" form. Text places a hunk, not its
// line numbers, which models get wrong.
package patch

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"belay/internal/tool/files/edit"
)

// An Op is what a patch does to a file.
type Op int

// The operations.
const (
	Update Op = iota
	Add
	Delete
)

// A File is the part of a patch that concerns one path.
type File struct {
	Op           Op
	Path, MoveTo string
	// Mode is zero unless the patch sets one.
	Mode  fs.FileMode
	Hunks []Hunk
}

// A Hunk replaces the whole lines Old with New. Either may lack its last line
// end, at the end of a file.
type Hunk struct {
	Old, New string
	// Numbered is set when the patch claims that Old starts at Line.
	Numbered bool
	Line     int
	// Anchors are texts that come before Old, in order.
	Anchors []string
	AtEnd   bool
}

// Parse reads a patch of either form. Text before the first file is ignored.
func Parse(patch string) ([]File, error) {
	p := &parser{lines: strings.Split(strings.TrimRight(edit.LF(patch), "\n"), "\n")}
	var files []File
	for p.more() {
		var file File
		var err error
		switch {
		case p.atSection():
			file, err = p.section()
		case p.atUnified():
			file, err = p.unified()
		case len(files) == 0 || p.atFiller():
			p.at++
			continue
		default:
			err = errors.New(`each line of a hunk must start with " ", "-" or "+"`)
		}
		if err == nil {
			err = file.check()
		}
		if err != nil {
			return nil, fmt.Errorf("line %d of the patch: %w", min(p.at+1, len(p.lines)), err)
		}
		files = append(files, file)
	}
	if len(files) == 0 {
		return nil, errors.New(`the patch names no file; start with "*** Update File: PATH", or with "--- a/PATH" and "+++ b/PATH", then "@@"`)
	}
	return files, nil
}

func (f File) check() error {
	switch {
	case f.Path == "":
		return errors.New("the file's path is missing")
	case f.Op == Update && len(f.Hunks) == 0 && f.MoveTo == "" && f.Mode == 0:
		return fmt.Errorf(`%s has no hunk; give "@@", then lines that start with " ", "-" or "+"`, f.Path)
	}
	return nil
}

type parser struct {
	lines []string
	at    int
}

func (p *parser) more() bool { return p.at < len(p.lines) }

// sees reports whether the line that is ahead lines on starts with a prefix.
func (p *parser) sees(ahead int, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if p.at+ahead < len(p.lines) && strings.HasPrefix(p.lines[p.at+ahead], prefix) {
			return true
		}
	}
	return false
}

// take consumes the line if it has the prefix, and returns the rest of it.
func (p *parser) take(prefix string) (rest string, ok bool) {
	if !p.sees(0, prefix) {
		return "", false
	}
	p.at++
	return strings.TrimSpace(p.lines[p.at-1][len(prefix):]), true
}

func (p *parser) atFiller() bool {
	return strings.TrimSpace(p.lines[p.at]) == "" || p.sees(0, "*** Begin Patch", "*** End Patch", "```", "diff ", "Index: ", "====", "EOF")
}

func (p *parser) atSection() bool {
	return p.sees(0, "*** Update File:", "*** Add File:", "*** Delete File:")
}

// section reads one file of the Begin Patch form.
func (p *parser) section() (file File, err error) {
	for op, prefix := range []string{Update: "*** Update File:", Add: "*** Add File:", Delete: "*** Delete File:"} {
		if path, ok := p.take(prefix); ok {
			file = File{Op: Op(op), Path: path}
			break
		}
	}
	if file.Op == Update {
		file.MoveTo, _ = p.take("*** Move to:")
	}
	file.Hunks, err = p.hunks()
	return file, err
}

func (p *parser) hunks() ([]Hunk, error) {
	var hunks []Hunk
	for p.sees(0, "@@") || p.inHunk() {
		var h Hunk
		for header, ok := p.take("@@"); ok; header, ok = p.take("@@") {
			h.readHeader(header)
		}
		if err := p.body(&h); err != nil {
			return nil, err
		}
		if _, ok := p.take("*** End of File"); ok {
			h.AtEnd = true
		}
		if h.Old != "" || h.New != "" {
			hunks = append(hunks, h)
		}
	}
	return hunks, nil
}

func (h *Hunk) readHeader(header string) {
	if _, err := fmt.Sscanf(header, "-%d", &h.Line); err == nil {
		h.Numbered = true
	} else if anchor := strings.Trim(header, "@. "); anchor != "" {
		h.Anchors = append(h.Anchors, anchor)
	}
}

func (p *parser) inHunk() bool {
	return p.more() && !p.atUnified() && (p.lines[p.at] == "" || p.sees(0, " ", "-", "+", `\ `))
}

// body reads the lines of a hunk. An empty line is context that lost its
// space, unless it only parts this hunk from what follows.
func (p *parser) body(h *Hunk) error {
	var before, after []byte
	var last byte
	for empty := 0; p.inHunk(); p.at++ {
		line := p.lines[p.at]
		if line == "" {
			empty++
			continue
		}
		kind, gap := line[0], strings.Repeat("\n", empty)
		before, after, empty = append(before, gap...), append(after, gap...), 0
		switch {
		case kind != '\\':
			before, after, last = addLine(before, line, '+'), addLine(after, line, '-'), kind
		case last == 0 || gap != "":
			return errors.New(`"\ No newline at end of file" must follow a line`)
		default:
			before, after, last = dropEnd(before, last != '+'), dropEnd(after, last != '-'), 0
		}
	}
	h.Old, h.New = string(before), string(after)
	return nil
}

// addLine adds a line of a hunk to one side, unless it has the other side's mark.
func addLine(side []byte, line string, other byte) []byte {
	if line[0] == other {
		return side
	}
	return append(append(side, line[1:]...), '\n')
}

func dropEnd(side []byte, applies bool) []byte {
	if applies {
		return side[:len(side)-1]
	}
	return side
}
