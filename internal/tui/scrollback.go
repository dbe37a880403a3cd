package tui

import (
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"belay/internal/tui/styled"
)

// A scrollback holds the finished lines that are not printed yet.
type scrollback struct {
	waiting []styled.Line
	// due is set while a [printDue] is on its way.
	due bool
	// resizes counts those that have yet to settle.
	resizes int
}

// settleTime is longer than tmux holds back the news of a resize that follows another.
const settleTime = 350 * time.Millisecond

// settle holds all drawing back while a window is dragged during a reply. Rows
// counted for a size that the terminal no longer has would be doubled or erased.
func (s *screen) settle() {
	s.scrollback.resizes++
	s.after(settleTime, func() { s.scrollback.resizes-- })
}

// printDue asks for the next lines to be printed.
type printDue struct{}

func (s *screen) flush() {
	b := &s.scrollback
	b.waiting = append(b.waiting, s.transcript.Take()...)
	switch {
	case b.due || b.resizes > 0:
	case len(b.waiting) > 0:
		b.due = true
		s.do(func() tea.Msg { return printDue{} })
	case s.leaving:
		s.do(tea.Quit)
	}
}

// printNext is Bubble Tea's filter. Its Println is only right for as many rows as
// fit above the live area, and a filter is the one place where no update can
// change that area between the count and the print.
func (s *screen) printNext(_ tea.Model, msg tea.Msg) tea.Msg {
	if _, due := msg.(printDue); !due {
		return msg
	}
	if s.scrollback.due = false; s.scrollback.resizes > 0 {
		return nil
	}
	var texts []string
	for _, line := range s.scrollback.take(s.width, max(s.height-len(s.frame.lines), 1)) {
		texts = append(texts, s.theme.Render(line))
	}
	text := ansi.ResetStyle + strings.Join(texts, "\n") // Println would skip a lone blank line.
	if s.tmux != nil {
		text = ansi.SetModeAutoWrap + text
		// tmux wraps a row as if it were as long as it has ever been, which would mislead followReflow. A redraw resets that.
		s.do(tea.ClearScreen)
	}
	return tea.Println(text)()
}

// take returns the next lines that fit in room rows. A long line is left for the
// terminal to wrap, so that it copies whole, unless it cannot be printed at once
// or wide characters make it take more rows than Println reckons.
func (b *scrollback) take(width, room int) (lines []styled.Line) {
	for free := room; len(b.waiting) > 0; {
		line := b.waiting[0]
		rows := line.Break(width)
		if len(rows) > room || len(rows) > 1 && len(rows) != (line.Width()+width-1)/width {
			b.waiting = slices.Replace(b.waiting, 0, 1, rows...)
			continue
		}
		if free -= len(rows); free < 0 {
			break
		}
		lines, b.waiting = append(lines, line), b.waiting[1:]
	}
	return lines
}
