package tui

import (
	"bufio"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/term"

	"belay/internal/tui/styled"
)

// unbounded is the width in plain mode, where the terminal does all wrapping.
const unbounded = 1 << 16

// A lineReader is the input of plain mode.
type lineReader struct {
	in *bufio.Reader
	// reading is set while a read is under way, and prompted while a prompt is the last thing shown.
	reading, prompted bool
}

// printAndRead is plain mode's whole display: it prints what is finished, and reads a line when one can be used.
func (s *screen) printAndRead() {
	d, r := s.dialog(), &s.lines
	if d != nil && !d.announced {
		s.announce(d)
	}
	for _, line := range s.transcript.Take() {
		if r.prompted {
			fmt.Fprintln(s.Out)
		}
		fmt.Fprintln(s.Out, line)
		r.prompted = false
	}
	if s.leaving {
		s.do(tea.Quit)
		return
	}
	waits := d != nil || len(s.work.jobs) == 0 && s.console.Agent() != nil
	if waits && !r.prompted {
		fmt.Fprint(s.Out, "> ")
		r.prompted = true
	}
	if (waits || s.work.turning) && !r.reading {
		r.reading = true
		go s.readLine(d != nil && d.secret)
	}
}

func (s *screen) announce(d *dialog) {
	d.announced = true
	s.transcript.Note(styled.Plain, d.Title)
	for i, choice := range d.Choices {
		s.transcript.Note(styled.Plain, strings.TrimSuffix(fmt.Sprintf("%d. %s: %s", i+1, choice.Label, choice.Detail), ": "))
	}
}

func (s *screen) readLine(secret bool) {
	var line []byte
	var err error
	if secret {
		line, err = term.ReadPassword(int(s.In.Fd()))
	} else {
		line, err = s.lines.in.ReadBytes('\n')
	}
	s.inbox.post(func() {
		s.lines.reading, s.lines.prompted, s.user.lastKey = false, false, time.Now()
		if s.leaving = s.leaving || err != nil; !s.leaving {
			s.takeLine(strings.TrimRight(string(line), "\r\n"))
		}
	})
}

// takeLine lets only a number choose, and only once the question could have been read.
func (s *screen) takeLine(line string) {
	d := s.dialog()
	n, _ := strconv.Atoi(strings.TrimSpace(line))
	switch {
	case d == nil:
		s.draft.Set(line)
		s.send(true)
	case !d.focused:
		s.transcript.Note(styled.Plain, "That line came before the question, so it is not the answer.")
	case d.Choices == nil:
		s.closeDialog(d, reply{text: line})
	case n > 0 && n <= len(d.Choices):
		s.closeDialog(d, reply{choice: n - 1})
	case line == "0":
		s.closeDialog(d, reply{err: context.Canceled})
	default:
		s.transcript.Note(styled.Plain, fmt.Sprintf("Type a number from 1 to %d, or 0 to cancel.", len(d.Choices)))
	}
}
