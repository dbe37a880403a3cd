package tui

import (
	"bufio"
	"context"
	"slices"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/term"

	"belay/internal/event"
	"belay/internal/tui/editor"
	"belay/internal/tui/styled"
	"belay/internal/tui/transcript"
)

// A screen is the Bubble Tea model. Other goroutines reach it only through its inbox.
type screen struct {
	Options
	ctx     context.Context
	inbox   inbox
	console *Console
	workers sync.WaitGroup
	// effects are for Bubble Tea, once the current update is done.
	effects []tea.Cmd

	width, height int
	theme         styled.Theme
	// background is nil until the terminal has told it.
	background *tea.BackgroundColorMsg
	transcript *transcript.Transcript
	scrollback scrollback
	frame      frame
	// tmux is nil in any other terminal.
	tmux   *tmuxPane
	status status

	draft   editor.Editor
	history editor.History
	menu    menu
	dialogs []*dialog
	panes   []*Pane
	work    work
	user    presence
	lines   lineReader
	// questions cancel the dialogs of the session's open questions, by ID.
	questions map[string]context.CancelFunc
	// hint stands in for the status line until the next key.
	hint string

	editing, suspended, leaving bool
	failure                     error
}

func newScreen(ctx context.Context, options Options) *screen {
	s := &screen{Options: options, ctx: ctx, questions: map[string]context.CancelFunc{}}
	s.inbox.posted = make(chan struct{}, 1)
	s.console = &Console{screen: s}
	s.Commands = slices.Concat(s.Commands, s.ownCommands())
	s.transcript = transcript.New(unbounded, s.Plain)
	s.user.lastKey, s.lines.in = time.Now(), bufio.NewReader(s.In)
	s.panes = []*Pane{new(s.workflowDraft())}
	if !s.Plain {
		width, height, _ := term.GetSize(int(s.Out.Fd())) // Bubble Tea reports a failure
		s.resize(width, height)
		s.setTheme()
		if s.inTmux() {
			s.tmux = &tmuxPane{File: s.Out}
		}
		// Printing draws the first frame without waiting for a tick. A blank line also keeps
		// the live area off the first row, from where tmux would copy it into the scrollback.
		s.scrollback.waiting = []styled.Line{nil}
	}
	return s
}

func (s *screen) Init() tea.Cmd {
	s.inbox.post(s.open)
	if s.Plain {
		return nil
	}
	return tea.RequestBackgroundColor
}

func (s *screen) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case changes:
		for _, change := range msg {
			change()
		}
	case tea.KeyPressMsg:
		s.press(msg)
	case tea.PasteMsg:
		s.paste(msg.Content)
	case tea.WindowSizeMsg:
		width, height := s.width, s.height
		if s.resize(msg.Width, msg.Height); (s.width != width || s.height != height) && s.work.turning && s.dialog() == nil {
			s.settle()
		}
	case tea.BackgroundColorMsg:
		s.background = &msg
		s.setTheme()
	case tea.ResumeMsg:
		s.suspended = false
	case tea.FocusMsg:
		s.user.elsewhere = false
	case tea.BlurMsg:
		s.user.elsewhere = true
	}
	s.focusDialog()
	if s.Plain {
		s.printAndRead()
	} else {
		s.animate()
		s.flush()
	}
	effects := s.effects
	s.effects = nil
	return s, tea.Batch(effects...)
}

func (s *screen) do(effect tea.Cmd) { s.effects = append(s.effects, effect) }

// after applies a change later.
func (s *screen) after(delay time.Duration, change func()) {
	time.AfterFunc(delay, func() { s.inbox.post(change) })
}

func (s *screen) resize(width, height int) {
	if s.Plain {
		return
	}
	s.followReflow(width)
	s.width, s.height = max(width, 10), max(height, 4)
	s.transcript.Resize(s.width)
	s.draft.Width = s.width - fieldMargin
}

func (s *screen) setTheme() {
	if s.Env.Get("NO_COLOR") != "" {
		s.theme = styled.Colourless()
		return
	}
	if s.theme = styled.Dark(); s.background != nil && !s.background.IsDark() {
		s.theme = styled.Light()
	}
	if s.background != nil && slices.Contains([]string{"truecolor", "24bit"}, s.Env.Get("COLORTERM")) {
		s.theme = s.theme.Tinted(s.background.Color)
	}
}

// receive shows one event of the session.
func (s *screen) receive(e event.Event) {
	s.transcript.Add(e.Body)
	for _, pane := range s.panes {
		(*pane).Event(e)
	}
	s.status.note(e.Body)
	switch b := e.Body.(type) {
	case event.UserMessage:
		if b.Steering && len(s.work.steering) > 0 {
			s.work.steering = s.work.steering[1:]
		}
	case event.Question:
		s.answer(b)
	case event.Answer:
		if cancel, open := s.questions[b.ID]; open {
			cancel()
			delete(s.questions, b.ID)
		}
	}
}
