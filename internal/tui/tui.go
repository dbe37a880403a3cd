// Package tui is the terminal interface: a client of a session's events. What is
// finished goes into the terminal's own scrollback, once, and only the live area
// below it is redrawn.
//
// A feature joins it in three ways:
//
//   - A [Command] is a plain function that runs on its own goroutine until it
//     returns or Esc ends its context. Through its [Console] it prints, starts
//     turns and opens pickers.
//   - A [Pane] draws in the live area, and gets events and keys. A command shows
//     one with [Console.Show].
//   - An event that this package does not know is printed if it is a fmt.Stringer.
package tui

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"golang.org/x/term"

	"belay/internal/proc"
)

// Options describe one run of the interface.
type Options struct {
	// In and Out are the terminal.
	In, Out *os.File
	Env     proc.Env
	// Plain reads and prints whole lines, and never moves the cursor.
	Plain bool
	// Bare has no draft and no status line: it shows only Open's panes and questions, and needs no agent.
	Bare bool
	// Open runs first, behind a prompt that already takes keys, and must call
	// [Console.Attach]. Its error ends the interface.
	Open func(context.Context, *Console) error
	// Prompt is sent once Open is done.
	Prompt   string
	Commands []Command
}

// Run shows the interface until the user leaves, and restores the terminal.
func Run(ctx context.Context, options Options) error {
	state, err := term.GetState(int(options.In.Fd()))
	if err != nil {
		return err
	}
	defer term.Restore(int(options.In.Fd()), state) //nolint:errcheck // the terminal may be gone

	// An interrupt stops a turn here, not the program, so the caller's context must not end with it.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	s := newScreen(ctx, options)
	program := tea.NewProgram(s, s.programOptions()...)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer signal.Stop(signals)
	go s.inbox.deliver(ctx, program.Send)
	go s.watch(signals)

	_, err = program.Run()
	if s.tmux != nil {
		s.tmux.parked.Store(false)
		_, _ = s.tmux.Write(nil) // which shows the cursor, however the run ended
	}
	cancel()
	s.workers.Wait()
	if a := s.console.Agent(); a != nil {
		err = errors.Join(err, a.Close())
	}
	return errors.Join(s.failure, err)
}

func (s *screen) programOptions() []tea.ProgramOption {
	// Left to find the colours itself, Bubble Tea would run tmux before the first frame.
	options := []tea.ProgramOption{tea.WithOutput(s.Out), tea.WithEnvironment(s.Env), tea.WithColorProfile(colorprofile.Env(s.Env)), tea.WithoutSignalHandler()}
	if s.Plain {
		return append(options, tea.WithInput(nil), tea.WithoutRenderer())
	}
	if s.tmux != nil {
		options = append(options, tea.WithOutput(s.tmux))
	}
	return append(options, tea.WithInput(s.In), tea.WithFPS(120), tea.WithFilter(s.printNext))
}

func (s *screen) watch(signals <-chan os.Signal) {
	for {
		select {
		case <-s.ctx.Done():
			return
		case received := <-signals:
			s.inbox.post(func() {
				if received != os.Interrupt || !s.editing && !s.interrupt() {
					s.leaving = true
				}
			})
		}
	}
}
