//go:build unix

package main

import (
	"fmt"
	"image/color"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

func numbered(format string, n int) (lines []string) {
	for i := range n {
		lines = append(lines, fmt.Sprintf(format, i))
	}
	return lines
}

func TestTerminalPrintsEachLineOnceWhileItIsResized(t *testing.T) {
	t.Parallel()
	lines := numbered("line %03d.", 500)
	b := newBench(t, "say "+strings.Join(lines, `\n`)+"\npace 2ms")
	s := b.open()
	s.say("count")
	for i := range 10 {
		s.await(lines[i/4*40+20]) // in bursts, as when a window is dragged
		s.resize(60+i%2*30, 24)
	}
	s.await(lines[499], emptyPrompt)
	s.until("the lines once each, in order", func() bool { // the last leaves the live area just before it is printed
		text := s.text()
		return strings.Contains(text, "› count\n\n"+strings.Join(lines, "\n")) && strings.Count(text, "line ") == 500
	})
	for _, jump := range []string{ansi.EraseEntireScreen, ansi.EraseEntireDisplay, ansi.SetModeAltScreenSaveCursor, ansi.CursorHomePosition} {
		if strings.Contains(s.output(), jump) {
			t.Errorf("%q would move a reader who has scrolled up", jump)
		}
	}
}

// tmux wraps its rows again before it tells of a narrowing. With the cursor at
// the top of the live area, no such wrapping can come between the two.
func TestTerminalInTmuxParksTheCursorWhileAReplyStreams(t *testing.T) {
	t.Parallel()
	b := newBench(t, "say first\\nunfinished\nhang")
	b.env = append(b.env, "TMUX=1")
	s := b.open()
	cursor := func(hidden bool, x int, on string) func() bool {
		return func() bool {
			s.mu.Lock()
			defer s.mu.Unlock()
			at := s.emulator.CursorPosition()
			return s.emulator.CursorHidden() == hidden && at.X == x && s.emulator.CellAt(0, at.Y).Content == on
		}
	}
	s.say("go", "unfinished")
	s.until("the cursor unseen on the unfinished line", cursor(true, 0, "u"))
	s.press("a")
	s.until("the cursor in the draft", cursor(false, 3, "›"))
}

func TestTerminalKeepsAPasteAsOneDraft(t *testing.T) {
	t.Parallel()
	lines := numbered("\tpasted\t%03d", 200)
	b := newBench(t, "say received")
	s := b.open()
	s.press("\x1b[200~", strings.Join(lines, "\r\n"), "\r\n\x1b[201~", up, "X")
	s.await("X    pasted    199")
	if len(b.model.Requests()) > 0 {
		t.Fatal("the paste was sent")
	}
	s.say("", "received", "188 more lines")
	lines[199] = "X" + lines[199]
	b.sent(strings.Join(lines, "\n"))
}

func TestTerminalKeepsTheCursorAtTheCaretAmongWideCharacters(t *testing.T) {
	t.Parallel()
	s := newBench(t, "").open()
	s.press("日本ab", left, left, "語")
	s.await("› 日本語ab")
	s.until("the cursor after 語", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		at := s.emulator.CursorPosition()
		return at.X == 8 && !s.emulator.CursorHidden() && s.emulator.CellAt(at.X, at.Y).Content == "a"
	})
	if strings.Count(s.text(), "日") != 1 {
		t.Errorf("the draft is doubled:\n%s", s.text())
	}
}

func TestTerminalLeavesLongCommandsWhole(t *testing.T) {
	t.Parallel()
	command := func(name string) string { return (name + strings.Repeat(" --flag=value", 20))[:199] + "!" }
	b := newBench(t, fmt.Sprintf("say 1. Run:\\n   ```sh\\n   %s\\n   ```\\n`%s`\ncall run_shell {\"command\":%q}", command("fenced"), command("inline"), command("asked")))
	b.write(".belay/config.json", `{"permissions":{"ask":["shell"]}}`)
	s := b.open()
	s.say("how?", "╰─", emptyPrompt)
	s.say("do it", "Allow it?")
	for _, name := range []string{"fenced", "inline", "asked"} {
		text := command(name)
		s.await("\n" + text[:80] + "\n" + text[80:160] + "\n" + text[160:] + "\n")
		if !strings.Contains(ansi.Strip(s.output()), text+"\r") {
			t.Errorf("the %s command was not left for the terminal to wrap", name)
		}
	}
}

func TestTerminalDrawsATask(t *testing.T) {
	t.Parallel()
	b := newBench(t, `call todo_write {"todos":[{"content":"Greet","status":"in_progress"}]}
		also read_file {"path":"a.txt"}
		also run_shell {"command":"echo early; until [ -e go ]; do sleep 0.05; done"}
		think private musings
		call replace_in_file {"path":"a.txt","old_string":"two","new_string":"2"}
		say # Done\n\n| a | b |\n|---|--:|\n| **one** | 1 |`)
	b.write("a.txt", "one\ntwo\nhidden\x1b]0;title\x07\n")
	s := b.open()
	s.say("work", "▸ Greet", "✓ Read a.txt", "\n  early", "thought · 2 words")
	s.lacks("✓ Run")
	s.lacks("private musings")
	s.press("\x0f\x0f")
	s.await("private musings", "hidden␛]0;title␇")
	b.write("go", "")
	s.await("✓ Run", "✓ Edit a.txt +1 -1", "2 - two", "2 + 2", "Done\n\na    b\n───  ─\none  1", "Changed a.txt", "cache 0%")
	if strings.Contains(s.output(), "\x1b]0;") {
		t.Error("a file's text drove the terminal")
	}
}

func TestTerminalFitsFortyColumnsWithoutColour(t *testing.T) {
	t.Parallel()
	b := newBench(t, "say Some words that are too many for one row of a narrow screen.\\n```go\\nreturn \"x\"\\n```")
	b.env = append(b.env, "NO_COLOR=1")
	s := b.onScreen(b.belay("--trust", "go"), 40, 12)
	s.await("Some words that are too many for one row\nof a narrow screen.", `return "x"`, "context ")
	if colour := regexp.MustCompile(`\x1b\[(\d+;)*[349]\d[;m]`).FindString(s.output()); colour != "" {
		t.Errorf("%q is a colour", colour)
	}
}

func TestTerminalSuitsItsColoursToALightBackground(t *testing.T) {
	t.Parallel()
	b := newBench(t, "say `code`")
	b.env = append(b.env, "COLORTERM=truecolor")
	s := b.open()
	s.mu.Lock()
	s.emulator.SetBackgroundColor(color.White)
	_, _ = s.emulator.WriteString(ansi.RequestBackgroundColor)
	s.mu.Unlock()
	s.until("a blue prompt", func() bool { return regexp.MustCompile(`34(;1)?m›`).MatchString(s.output()) })
	s.say("shaded", "code")
	if !strings.Contains(s.output(), "48;2;232;233;236mshaded") {
		t.Errorf("the message is not on a shade of white: %q", s.output())
	}
}

func TestTerminalNamesTheModelThatTookOver(t *testing.T) {
	t.Parallel()
	b := newBench(t, "status 500 {}\nsay from the backup")
	b.write(".belay/config.json", `{"fallback":{"attemptsPerProvider":1,"chain":[{"model":"backup"}]}}`)
	b.open().say("hi", "custom/backup takes over", "from the backup", emptyPrompt, "custom/backup · default")
}

func TestTerminalShowsLongChoicesWhole(t *testing.T) {
	t.Parallel()
	b := newBench(t, `call ask_user {"question":"Which?","choices":["a choice that is too long for one row of this screen"]}`)
	b.onScreen(b.belay("--trust", "go"), 40, 16).await("1. a choice that is too long for one\n     row of this screen")
}

func TestTerminalCallsAUserWhoIsElsewhere(t *testing.T) {
	t.Parallel()
	s := newBench(t, "say one").open()
	bells := func() int { return strings.Count(s.output(), "\a") - strings.Count(s.output(), "?\a") }
	s.press("\x1b[O", "go", enter)
	s.until("the bell", func() bool { return bells() > 0 })
}

func TestTerminalHasAPlainMode(t *testing.T) {
	t.Parallel()
	b := newBench(t, `call write_file {"path":"a.txt","content":"new\n"}`+"\nsay **written**\nsay slow\nhang")
	b.env = append(b.env, "TERM=dumb")
	b.write(".belay/config.json", `{"permissions":{"ask":["write"]}}`)
	s := b.onScreen(b.belay("--trust"), 80, 24)
	s.await("custom/scripted", ">")
	s.say("write", "1 + new", "1. Yes, once")
	s.until("y to be refused", func() bool {
		before := strings.Count(s.text(), "not the answer")
		s.say("y")
		s.until("a reply", func() bool {
			return strings.Count(s.text(), "not the answer") > before || strings.Contains(s.text(), "Type a number")
		})
		return strings.Contains(s.text(), "Type a number")
	})
	s.say("1", "done: Write a.txt", "**written**")
	s.say("again")
	s.until("the request", func() bool { return len(b.model.Requests()) == 3 })
	s.press("\x03")
	s.await("Interrupted")
	s.say("/exit")
	if status := s.wait(); status != 0 || strings.Contains(s.output(), "\x1b") {
		t.Errorf("status %d, output %q", status, s.output())
	}
}

func TestTerminalIsRestored(t *testing.T) {
	t.Parallel()
	for name, leave := range map[string]func(*bench, *screen){
		"ctrl+c twice": func(_ *bench, s *screen) { s.press("\x03\x03") },
		"ctrl+z":       func(_ *bench, s *screen) { s.press("\x1a") },
		"a signal": func(b *bench, s *screen) {
			var pid int
			_, err := fmt.Sscan(b.read("pid"), &pid)
			must(s.t, err)
			must(s.t, syscall.Kill(pid, syscall.SIGTERM))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, "say thinking aloud\nhang")
			shell := exec.Command("sh", "-mc", `before=$(stty -g); sh -c 'echo $$ >pid; exec belay --trust go'
				[ "$(stty -g)" = "$before" ] && echo restored; read line; fg`)
			shell.Dir, shell.Env = b.dir, b.env
			s := b.onScreen(shell, 80, 24)
			s.await("thinking aloud")
			leave(b, s)
			s.await("restored")
			if output := s.output(); strings.LastIndex(output, ansi.SetModeBracketedPaste) > strings.LastIndex(output, ansi.ResetModeBracketedPaste) {
				t.Error("bracketed paste is still on")
			}
			if s.press(enter); name == "ctrl+z" {
				s.until("raw mode", func() bool { return strings.Count(s.output(), ansi.SetModeBracketedPaste) > 1 })
				s.press("back")
				s.await("› back")
				s.press("\x03\x03\x03")
			}
			s.wait()
		})
	}
}
