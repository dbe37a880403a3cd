package tui

import (
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/charmbracelet/x/ansi"
)

// followReflow keeps the redraw after a narrowing from leaving a copy of the live
// area behind: a terminal that wraps its lines again has moved their top up.
func (s *screen) followReflow(width int) {
	if width <= 0 || width == s.width || !s.reflows() {
		return
	}
	added := s.frame.x / width
	for _, line := range s.frame.lines[:s.frame.y] {
		added += len(line.Break(width)) - 1
	}
	// tmux keeps in its scrollback what is erased from its first cell on, as Bubble Tea
	// is about to. To come first is safe only while the cursor's row stands still.
	if s.tmux != nil && (s.tmux.parked.Load() || !s.work.turning) {
		top := strings.Repeat(ansi.CUU1, s.frame.y+added)
		_, _ = io.WriteString(s.Out, ansi.SaveCursor+top+"\r"+ansi.EraseEntireLine+ansi.CUF1+ansi.EraseScreenBelow+ansi.RestoreCursor)
	}
	if added > 0 {
		_, _ = io.WriteString(s.Out, ansi.CursorUp(added))
	}
}

// reflows knows terminals by name, since a wrong yes would erase finished lines.
func (s *screen) reflows() bool {
	marks := []string{"TERM_PROGRAM", "VTE_VERSION", "KONSOLE_VERSION", "KITTY_WINDOW_ID", "ALACRITTY_WINDOW_ID", "WT_SESSION"}
	return slices.ContainsFunc(marks, func(name string) bool { return s.Env.Get(name) != "" }) || s.inTmux()
}

func (s *screen) inTmux() bool {
	return s.Env.Get("TMUX") != "" || strings.HasPrefix(s.Env.Get("TERM"), "tmux")
}

// A tmuxPane is the terminal in tmux, which narrows before it says so. What is drawn
// in that moment must not wrap, or the cursor would end below where it is reckoned.
type tmuxPane struct {
	*os.File
	// parked is set while the cursor waits, unseen, at the top of the live area.
	// No reflow can part the two, whatever has been drawn meanwhile.
	parked atomic.Bool
	hidden bool
}

func (p *tmuxPane) Write(text []byte) (int, error) {
	after := ansi.SetModeAutoWrap
	if parked := p.parked.Load(); parked {
		after, p.hidden = after+ansi.HideCursor, true
	} else if p.hidden {
		after, p.hidden = after+ansi.ShowCursor, false
	}
	_, err := p.File.WriteString(ansi.ResetModeAutoWrap + string(text) + after)
	return len(text), err
}

// WriteString keeps [io.WriteString] from passing Write by.
func (p *tmuxPane) WriteString(text string) (int, error) { return p.Write([]byte(text)) }
