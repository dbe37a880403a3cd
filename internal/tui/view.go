package tui

import (
	"cmp"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"belay/internal/tui/editor"
	"belay/internal/tui/styled"
)

const (
	// fieldMargin is the columns of a text field that its mark and its caret need.
	fieldMargin = 4
	// caretStay is how long after a key the caret stays, in tmux and during a turn.
	caretStay   = 3 * time.Second
	spinnerStep = 100 * time.Millisecond
)

// A frame is the live area, and the cursor's place in it.
type frame struct {
	lines []styled.Line
	x, y  int
	// caret is set when the cursor is in a text field.
	caret bool
}

func (f *frame) add(lines ...styled.Line) { f.lines = append(f.lines, lines...) }

// section adds lines after a blank one, if there are any.
func (f *frame) section(lines ...styled.Line) {
	if len(lines) > 0 {
		f.add(nil)
		f.add(lines...)
	}
}

// field adds a text field, with the cursor in it.
func (f *frame) field(mark styled.Line, view editor.View, placeholder string) {
	f.x, f.y, f.caret = mark.Width()+view.X, len(f.lines)+view.Y, true
	if len(view.Lines) == 1 && view.Lines[0] == nil {
		view.Lines[0] = styled.New(styled.Faint, placeholder)
	}
	for _, line := range view.Lines {
		f.add(styled.Join(mark, line))
		mark = styled.Line(nil).Pad(mark.Width())
	}
}

// fit keeps the bottom of the frame, and of each line what the width allows.
func (f *frame) fit(width, height int) {
	cut := max(len(f.lines)-height, 0)
	f.lines, f.y = f.lines[cut:], max(f.y-cut, 0)
	for i, line := range f.lines {
		f.lines[i] = line.Clip(width)
	}
}

func (s *screen) View() tea.View {
	if s.Plain {
		return tea.View{}
	}
	s.frame = s.draw()
	s.frame.fit(s.width, s.height-1)
	texts := make([]string, len(s.frame.lines))
	for i, line := range s.frame.lines {
		texts[i] = s.theme.Render(line)
	}
	view := tea.NewView(strings.Join(texts, "\n"))
	view.ReportFocus = true
	if s.tmux != nil {
		typing := s.dialog() != nil || s.draft.Text() != "" && time.Since(s.user.lastKey) < caretStay
		parked := !s.leaving && !s.editing && !s.suspended && (!s.frame.caret || s.work.turning && !typing)
		if s.tmux.parked.Store(parked); parked {
			s.frame.x, s.frame.y, s.frame.caret = 0, 0, true
		}
	}
	if s.frame.caret {
		view.Cursor = tea.NewCursor(s.frame.x, s.frame.y)
	}
	return view
}

func (s *screen) draw() (f frame) {
	if s.leaving && !s.scrollback.due || s.scrollback.resizes > 0 {
		return frame{lines: []styled.Line{styled.New(styled.Plain, " ")}}
	}
	f.add(s.transcript.Live(s.spinner())...)
	for _, pane := range s.panes {
		f.section((*pane).View(s.width)...)
	}
	d := s.dialog()
	if d != nil {
		d.draw(&f, s.width, s.height)
	} else if !s.Bare {
		f.section(s.progress()...)
	}
	if s.Bare {
		return f
	}
	if d == nil || !d.focused || s.draft.Text() != "" {
		s.drawDraft(&f, d == nil || !d.focused)
	}
	if d == nil && len(s.menu.items) > 0 {
		f.add(s.menu.draw(s.width, s.height, true)...)
	} else {
		f.section(s.footer())
	}
	return f
}

func (s *screen) drawDraft(f *frame, focused bool) {
	f.section(s.work.waiting()...)
	f.add(nil)
	if !focused {
		f.add(styled.New(styled.Faint, "› "+s.draft.Text()))
		return
	}
	placeholder := "Ask for anything. / for commands, @ for files"
	if len(placeholder) > s.draft.Width {
		placeholder = "Ask for anything, or /help"
	}
	if s.dialog() != nil {
		placeholder = ""
	} else if s.work.turning {
		placeholder = "Enter steers this turn, Tab queues"
	}
	f.field(styled.New(styled.Accent|styled.Strong, "› "), s.draft.View(max(min(s.height/3, 12), 1)), placeholder)
}

func (s *screen) footer() styled.Line {
	if hint := cmp.Or(s.hint, s.menu.usage); hint != "" {
		return styled.New(styled.Faint, "  "+hint)
	}
	return s.statusLine()
}

// progress says what runs. Quick commands are over before it appears.
func (s *screen) progress() []styled.Line {
	if len(s.work.jobs) == 0 || time.Since(s.work.jobs[0].started) < 2*spinnerStep && !s.work.turning {
		return nil
	}
	elapsed := time.Since(s.work.jobs[0].started).Truncate(time.Second)
	line := styled.New(styled.Accent, s.spinner()+" "+cmp.Or(s.transcript.Activity(), "Working"))
	return []styled.Line{line.Add(styled.Faint, " · "+elapsed.String()+" · esc interrupts")}
}

func (s *screen) spinner() string {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	return string(frames[s.work.ticks%len(frames)])
}

// animate keeps a timer only while something runs, so that waiting costs nothing.
func (s *screen) animate() {
	if len(s.work.jobs) > 0 && s.dialog() == nil && !s.work.ticking {
		s.work.ticking = true
		s.after(spinnerStep, func() { s.work.ticks, s.work.ticking = s.work.ticks+1, false })
	}
}
