package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"belay/internal/app"
	"belay/internal/event"
	"belay/internal/tui/styled"
	"belay/internal/tui/transcript"
)

// A Console is how a command reaches the user. It is safe for concurrent use,
// and what it prints keeps its order with the session's events.
type Console struct {
	screen *screen
	agent  atomic.Pointer[app.Agent]

	mu sync.Mutex
	// unfinished is the start of a line that was written.
	unfinished string
}

// A Pane is a part of the live area. Its methods are called on the interface's
// goroutine, and must return at once. Plain mode draws no pane.
type Pane interface {
	// Event gets each event of the session, and whatever [Console.Receive] is given.
	Event(event.Event)
	// Key gets keys by name ("up", "esc", "q") while the draft is empty, and
	// reports whether it took one.
	Key(name string) bool
	// View returns the lines to draw, which may be none.
	View(width int) []styled.Line
}

// Agent returns the agent of the current session, or nil before [Console.Attach].
func (c *Console) Agent() *app.Agent { return c.agent.Load() }

// Receive shows an event as if it were the session's.
func (c *Console) Receive(e event.Event) { c.screen.inbox.post(func() { c.screen.receive(e) }) }

// Show draws a pane until hide is called.
func (c *Console) Show(pane Pane) (hide func()) {
	s := c.screen
	s.inbox.post(func() { s.panes = append(s.panes, &pane) })
	return func() {
		s.inbox.post(func() { s.panes = slices.DeleteFunc(s.panes, func(p *Pane) bool { return p == &pane }) })
	}
}

// Print adds lines to the scrollback as they are.
func (c *Console) Print(lines ...styled.Line) {
	c.screen.inbox.post(func() { c.screen.transcript.Print(lines...) })
}

// Write prints each line once it has ended, or the command has.
func (c *Console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	text := c.unfinished + string(p)
	end := strings.LastIndexByte(text, '\n') + 1
	c.Print(styled.Split(styled.Plain, text[:end])...)
	c.unfinished = text[end:]
	return len(p), nil
}

func (c *Console) finishLine() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.Print(styled.Split(styled.Plain, c.unfinished)...)
	c.unfinished = ""
}

// Notef prints a remark.
func (c *Console) Notef(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	c.screen.inbox.post(func() { c.screen.transcript.Note(styled.Plain, text) })
}

// Markdown prints a text as a reply would be.
func (c *Console) Markdown(text string) {
	c.screen.inbox.post(func() { c.screen.transcript.Markdown(text) })
}

// Diff prints a unified diff.
func (c *Console) Diff(diff string) { c.Print(transcript.Diff(diff, "")...) }

// Todos prints a todo list.
func (c *Console) Todos(items []event.Todo) {
	t := c.screen.transcript
	c.screen.inbox.post(func() { t.Print(t.Todos(items)...) })
}

// SetDraft puts text in the editor.
func (c *Console) SetDraft(text string) { c.screen.inbox.post(func() { c.screen.setDraft(text) }) }

// Clear empties the screen. The terminal keeps its scrollback.
func (c *Console) Clear() { c.screen.inbox.post(c.screen.clear) }

func (s *screen) clear() {
	if !s.Plain {
		_, _ = s.Out.WriteString(ansi.CursorHomePosition + ansi.EraseEntireScreen)
		s.do(tea.ClearScreen)
	}
}

// await runs begin on the screen's goroutine, and waits until it calls done.
func await[T any](ctx context.Context, c *Console, begin func(done func(T))) (result T, err error) {
	results := make(chan T, 1)
	c.screen.inbox.post(func() { begin(func(value T) { results <- value }) })
	select {
	case result = <-results:
		return result, nil
	case <-ctx.Done():
		return result, ctx.Err()
	}
}
