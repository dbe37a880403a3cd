//go:build unix

package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"

	"belay/internal/proc"
	"belay/internal/testkit"
)

func TestLoginOnATerminalHidesTheKey(t *testing.T) {
	const key = "made-up-0123456789"
	model, err := testkit.NewModel("")
	must(t, err)
	defer model.Close()
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Skip("no pseudo-terminal:", err)
	}
	defer screen.Close()
	echoing, err := term.GetState(int(terminal.Fd()))
	must(t, err)

	home := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "belay", "login")
	cmd.Dir, cmd.Env = t.TempDir(), append(isolated(t), append(model.Env(), "BELAY_HOME="+home)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = terminal, terminal, terminal
	must(t, cmd.Start())
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		if now, err := term.GetState(int(terminal.Fd())); err != nil || *now != *echoing {
			break
		}
		if time.Now().After(deadline) {
			t.Fatal("the terminal never stopped echoing")
		}
	}
	terminal.Close()
	io.WriteString(screen, key+"\n")
	shown, _ := io.ReadAll(screen) // Linux ends a closed terminal with an error
	must(t, cmd.Wait())

	saved, err := os.ReadFile(filepath.Join(home, "auth.json"))
	must(t, err)
	if strings.Contains(string(shown), key) || !strings.Contains(string(saved), key) {
		t.Errorf("the screen shows %q and the file holds %q", shown, saved)
	}
}

func TestLoginOffersAMenuOfProviders(t *testing.T) {
	t.Parallel()
	for choice, provider := range map[string]string{"": "anthropic", "2": "openai", "groq": "groq"} {
		b := newBench(t, "")
		b.run("config", "set", "providers."+provider+".baseUrl", proc.Env(b.env).Get("BELAY_BASE_URL"))
		// Should the menu pick another provider, the scripted model is all that it reaches.
		b.env = append(b.env, "HTTPS_PROXY="+proc.Env(b.env).Get("BELAY_BASE_URL"), "BELAY_BASE_URL=")
		s := b.onScreen(b.belay("login"), 200, 24)
		s.await("1  anthropic", "Provider [1]:")
		s.say(choice, "Key for")
		s.say("made-up-0123456789", "Logged in to "+provider)
		if status := s.wait(); status != 0 || !strings.Contains(b.run("whoami"), "auth.json") {
			t.Errorf("%q: status %d:\n%s", choice, status, s.text())
		}
	}
}
