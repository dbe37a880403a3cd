package shell

import (
	"bytes"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

const (
	// markup is the bytes that plain text does not hold.
	markup = "\x1b\r\x00"
	// maxLine is the longest line that is held back until it ends.
	maxLine = 64 << 10
)

// plain passes on the text that a terminal would end up showing: no escape
// sequences, and only the last state of a line that was redrawn.
type plain struct {
	out     io.Writer
	pending []byte
}

func (p *plain) write(data []byte) {
	end := bytes.LastIndexByte(data, '\n') + 1
	if end > 0 {
		p.pending = append(p.pending, data[:end]...)
		p.flush()
	}
	p.pending = append(p.pending, data[end:]...)
	if len(p.pending) > maxLine {
		// Frames that were drawn over need not be held.
		redrawn := bytes.LastIndexByte(bytes.TrimRight(p.pending, "\r"), '\r')
		p.pending = append(p.pending[:0], p.pending[redrawn+1:]...)
	}
	if len(p.pending) > maxLine {
		p.flush()
	}
}

// flushSettled passes on an unfinished line that shows no sign of being redrawn.
func (p *plain) flushSettled() {
	if !hasMarkup(p.pending) && utf8.Valid(p.pending) {
		p.flush()
	}
}

func (p *plain) flush() {
	text := p.pending
	if hasMarkup(text) {
		text = nil
		for line := range strings.Lines(string(p.pending)) {
			text = append(text, settle(line)...)
		}
	}
	if len(text) > 0 {
		_, _ = p.out.Write(text) // A recorder's writers do not fail.
	}
	p.pending = p.pending[:0]
}

func hasMarkup(text []byte) bool {
	for _, b := range []byte(markup) {
		if bytes.IndexByte(text, b) >= 0 {
			return true
		}
	}
	return false
}

func settle(line string) string {
	line, ended := strings.CutSuffix(line, "\n")
	if strings.Contains(line, "\x1b") {
		// Progress bars also return to the first column with these.
		line = strings.ReplaceAll(strings.ReplaceAll(line, "\x1b[G", "\r"), "\x1b[1G", "\r")
		line = ansi.Strip(strings.ToValidUTF8(line, "\uFFFD"))
	}
	line = strings.TrimRight(line, "\r")
	line = strings.ReplaceAll(line[strings.LastIndexByte(line, '\r')+1:], "\x00", "␀")
	if ended {
		return line + "\n"
	}
	return line
}
