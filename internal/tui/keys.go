package tui

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"belay/internal/gate"
)

const leaveHint = "Press ctrl+c again to leave"

// press offers a key to each taker in turn, from the most particular.
func (s *screen) press(key tea.KeyPressMsg) {
	name, hint := key.String(), s.hint
	s.hint, s.user.lastKey = "", time.Now()
	switch {
	case name == "ctrl+z":
		s.suspended = true
		s.do(tea.Suspend)
	case s.dialogKey(name, key.Text), s.menuKey(name), s.paneKey(name):
	case name == "ctrl+c":
		s.cancelKey(hint == leaveHint)
	case s.Bare && name != "esc", s.actionKey(name):
	default:
		s.draftKey(name, key.Text)
	}
}

func (s *screen) paste(text string) {
	s.user.lastKey = time.Now()
	if !s.dialogKey("", text) && !s.Bare {
		s.draftKey("", text)
	}
}

func (s *screen) paneKey(name string) bool {
	return s.draft.Text() == "" && slices.ContainsFunc(s.panes, func(pane *Pane) bool { return (*pane).Key(name) })
}

func (s *screen) cancelKey(again bool) {
	switch {
	case s.draft.Text() != "":
		s.history.Add(s.draft.Text())
		s.setDraft("")
	case again:
		s.leaving = true
	default:
		s.interrupt()
		s.hint = leaveHint
	}
}

func (s *screen) actionKey(name string) bool {
	switch empty := s.draft.Text() == ""; {
	case name == "esc":
		s.interrupt()
	case name == "enter" && !strings.HasSuffix(s.draft.Before(), `\`):
		s.send(true)
	case name == "tab" && s.work.busy():
		s.send(false)
	case name == "ctrl+d" && empty:
		s.leaving = true
	case name == "up" && empty && len(s.work.waiting()) > 0:
		s.takeBack()
	case name == "ctrl+o":
		if !s.transcript.ExpandLatest() {
			s.hint = "Nothing more to expand; /expand lists all"
		}
	case name == "ctrl+r":
		s.searchHistory()
	case name == "ctrl+g":
		s.editDraft()
	case name == "ctrl+l":
		s.clear()
	case name == "shift+tab":
		s.togglePlan()
	default:
		return false
	}
	return true
}

func (s *screen) draftKey(name, text string) {
	s.user.lastTyped = time.Now()
	switch {
	case name == "enter":
		s.draft.Complete(len(`\`), "\n")
	case name == "ctrl+j" || name == "shift+enter" || name == "alt+enter":
		s.draft.Insert("\n")
	case text != "":
		s.draft.Insert(text)
	case s.draft.Key(name):
	case name == "up" || name == "ctrl+p":
		s.history.Browse(&s.draft, 1)
		return
	case name == "down" || name == "ctrl+n":
		s.history.Browse(&s.draft, -1)
		return
	}
	s.complete()
}

func (s *screen) setDraft(text string) {
	s.draft.Set(text)
	s.menu.close()
}

func (s *screen) searchHistory() {
	texts := s.history.Entries()
	s.aside(func(ctx context.Context) error {
		i, err := s.console.Pick(ctx, Picker{Title: "History", Choices: Choices(texts...), Search: true})
		if err == nil {
			s.console.SetDraft(texts[i])
		}
		return err
	})
}

func (s *screen) editDraft() {
	draft := s.draft.Text()
	s.aside(func(ctx context.Context) error {
		text, err := s.console.Edit(ctx, draft)
		if err == nil {
			s.console.SetDraft(text)
		}
		return err
	})
}

func (s *screen) togglePlan() {
	if a := s.console.Agent(); a != nil {
		mode := gate.Plan
		if a.Gate.Mode() == gate.Plan {
			mode = gate.Default
		}
		s.aside(func(context.Context) error { return a.Gate.SetMode(mode) })
	}
}
