package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
)

// An answerStream prints a reply that may yet be withdrawn.
type answerStream struct {
	out io.Writer
	// file is what out writes to, and from and to are the span of the reply in it.
	file     *os.File
	from, to int64
	shown    strings.Builder
	// midway is set while the reply's start may have been missed, and whole once it has ended.
	midway, whole, openLine bool
}

// size returns that of the file, or -1 for a terminal or a pipe.
func (a *answerStream) size() int64 {
	if info, err := a.file.Stat(); err == nil && info.Mode().IsRegular() {
		return info.Size()
	}
	return -1
}

func (a *answerStream) write(text string) {
	before := a.size()
	if a.shown.Len() == 0 {
		a.from = before
	} else if before != a.to {
		a.from = -1 // someone else writes there too
	}
	io.WriteString(a.out, text)
	a.shown.WriteString(text)
	a.to = a.size()
	if text != "" {
		a.openLine = !strings.HasSuffix(text, "\n")
	}
}

func (a *answerStream) endLine() {
	if a.openLine {
		fmt.Fprintln(a.out)
	}
	a.openLine = false
}

// next begins another reply.
func (a *answerStream) next() {
	a.endLine()
	a.shown.Reset()
	a.midway, a.whole = false, false
}

// withdraw takes the reply back, and reports whether no trace of it is left, which only a file allows.
func (a *answerStream) withdraw() (erased bool) {
	defer a.next()
	if a.shown.Len() == 0 {
		return true
	}
	if a.from < 0 || a.size() != a.to || a.file.Truncate(a.from) != nil {
		return false
	}
	a.openLine = false
	_, err := a.file.Seek(a.from, io.SeekStart)
	return err == nil
}

// complete prints what is missing of the final text, and reports whether what was printed agrees with it.
func (a *answerStream) complete(final string, truncated bool) bool {
	shown := strings.TrimLeft(a.shown.String(), " \t\r\n")
	if rest, agrees := strings.CutPrefix(final, shown); agrees && !a.midway {
		a.write(rest)
		return true
	}
	return a.midway || strings.TrimSpace(shown) == final || truncated && strings.HasPrefix(shown, final)
}
