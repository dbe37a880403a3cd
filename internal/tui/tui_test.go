//go:build unix

package tui_test

import (
	"context"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
	"golang.org/x/term"

	"belay/internal/event"
	"belay/internal/proc"
	"belay/internal/tui"
	"belay/internal/tui/styled"
)

// run shows the interface around open, presses keys once cue is shown, and
// returns all the output. The terminal must end as it began.
func run(t *testing.T, open func(context.Context, *tui.Console) error, cue, keys string) (string, error) {
	user, terminal, err := pty.Open()
	if err != nil {
		t.Skip("needs a pseudo-terminal:", err)
	}
	defer user.Close()
	if err := pty.Setsize(user, &pty.Winsize{Cols: 80, Rows: 24}); err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(time.Minute, func() { panic("stuck") }).Stop()
	shown := make(chan string)
	go func() {
		var output strings.Builder
		for !strings.Contains(output.String(), cue) {
			_, _ = io.CopyN(&output, user, 1)
		}
		_, _ = io.WriteString(user, keys)
		_, _ = io.Copy(&output, user)
		shown <- ansi.Strip(output.String())
	}()
	before, _ := term.GetState(int(terminal.Fd()))
	err = tui.Run(t.Context(), tui.Options{In: terminal, Out: terminal, Env: proc.Env{"TERM=xterm"}, Open: open})
	if after, _ := term.GetState(int(terminal.Fd())); !reflect.DeepEqual(before, after) {
		t.Error("the terminal was not restored")
	}
	terminal.Close()
	return <-shown, err
}

// A board shows the last kind of event, and closes on q.
type board struct {
	last event.Kind
	quit chan struct{}
}

func (b *board) Event(e event.Event) { b.last = e.Body.Kind() }

func (b *board) View(int) []styled.Line { return styled.Split(styled.Good, string(b.last)) }

func (b *board) Key(name string) bool {
	if name == "q" {
		close(b.quit)
	}
	return name == "q"
}

type novelty struct{}

func (novelty) Kind() event.Kind { return "novelty" }
func (novelty) String() string   { return "something new" }

func TestAPaneGetsEventsAndKeys(t *testing.T) {
	output, err := run(t, func(_ context.Context, c *tui.Console) error {
		pane := &board{quit: make(chan struct{})}
		defer c.Show(pane)()
		c.Receive(event.Event{Body: novelty{}})
		<-pane.quit
		return context.Canceled
	}, "novelty", "q")
	if err != nil || strings.Count(output, "something new") != 1 {
		t.Errorf("%v: %q", err, output)
	}
}

func TestAFloodLosesNoEvent(t *testing.T) {
	const events = 5000
	output, err := run(t, func(_ context.Context, c *tui.Console) error {
		for range events {
			c.Receive(event.Event{Body: novelty{}})
		}
		return context.Canceled
	}, "", "")
	if n := strings.Count(output, "something new"); err != nil || n != events {
		t.Errorf("%d lines, %v", n, err)
	}
}

func TestAPanicInACommandRestoresTheTerminal(t *testing.T) {
	_, err := run(t, func(context.Context, *tui.Console) error { panic("on purpose") }, "", "")
	if !errors.Is(err, tea.ErrProgramPanic) {
		t.Errorf("the error is %v", err)
	}
}
