//go:build unix

package main

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

const (
	up, down, left = "\x1b[A", "\x1b[B", "\x1b[D"
	enter, escape  = "\r", "\x1b[27u"
	// emptyPrompt shows once no turn runs, and answerable once a dialog has the keys.
	emptyPrompt, answerable = "› Ask for anything", "enter confirms"
)

// A screen is a program on a pseudo-terminal, seen through a terminal emulator.
type screen struct {
	t   testing.TB
	cmd *exec.Cmd
	pty *os.File
	// changed is signalled after each piece of output, and ended closed after the last.
	changed, ended chan struct{}

	mu       sync.Mutex
	emulator *vt.Emulator
	raw      bytes.Buffer
}

// open starts a trusted session, and waits until it is ready.
func (b *bench) open(args ...string) *screen {
	b.t.Helper()
	s := b.onScreen(b.belay(append([]string{"--trust"}, args...)...), 80, 24)
	s.await("context ")
	return s
}

func (b *bench) onScreen(cmd *exec.Cmd, width, height int) *screen {
	cmd.Env = append([]string{"TERM=xterm-256color"}, cmd.Env...)
	s := &screen{t: b.t, cmd: cmd, emulator: vt.NewEmulator(width, height), changed: make(chan struct{}, 1), ended: make(chan struct{})}
	var err error
	s.pty, err = pty.StartWithSize(cmd, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)})
	must(b.t, err)
	go func() { _, _ = io.Copy(s, s.pty); close(s.ended) }()
	go func() { _, _ = io.Copy(s.pty, s.emulator); _, _ = io.Copy(io.Discard, s.emulator) }()
	b.t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGHUP)
		s.wait()
		_, _ = s.pty.Close(), s.emulator.InputPipe().(io.Closer).Close()
	})
	return s
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.raw.Write(p)
	select {
	case s.changed <- struct{}{}:
	default:
	}
	return s.emulator.Write(p)
}

func (s *screen) press(keys ...string) {
	_, err := s.pty.WriteString(strings.Join(keys, ""))
	must(s.t, err)
}

// say sends a line and waits for what it should bring.
func (s *screen) say(line string, expected ...string) {
	s.t.Helper()
	s.press(line, enter)
	s.await(expected...)
}

// answer waits for a dialog, and confirms it after some keys.
func (s *screen) answer(title string, keys ...string) {
	s.t.Helper()
	s.await(title, answerable)
	s.press(append(keys, enter)...)
}

func (s *screen) resize(width, height int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.emulator.Resize(width, height)
	must(s.t, pty.Setsize(s.pty, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}))
}

// text returns the scrollback and the screen.
func (s *screen) text() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var text strings.Builder
	for _, line := range s.emulator.Scrollback().Lines() {
		text.WriteString(line.String() + "\n")
	}
	return text.String() + s.emulator.String()
}

// output returns every byte that the program wrote.
func (s *screen) output() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.raw.String()
}

func (s *screen) await(texts ...string) {
	s.t.Helper()
	for _, text := range texts {
		s.until(text, func() bool { return strings.Contains(s.text(), text) })
	}
}

func (s *screen) until(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); {
		if time.Now().After(deadline) {
			s.t.Fatalf("waited in vain for %q:\n%s", what, s.text())
		}
		select {
		case <-s.changed:
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (s *screen) lacks(text string) {
	s.t.Helper()
	if strings.Contains(s.text(), text) {
		s.t.Errorf("%q is shown:\n%s", text, s.text())
	}
}

// wait returns the exit status.
func (s *screen) wait() int {
	stuck := time.AfterFunc(30*time.Second, func() { _ = s.cmd.Process.Kill() })
	defer stuck.Stop()
	_ = s.cmd.Wait()
	<-s.ended
	return s.cmd.ProcessState.ExitCode()
}
