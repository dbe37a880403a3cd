//go:build unix

package main

import (
	"strings"
	"testing"
)

// waitForGo is a reply whose command lasts until the file go exists.
const waitForGo = `call run_shell {"command":"echo waiting; until [ -e go ]; do sleep 0.05; done"}` + "\n"

func TestTerminalApprovesNothingWithKeysMeantForTheDraft(t *testing.T) {
	t.Parallel()
	b := newBench(t, waitForGo+`call write_file {"path":"a.txt","content":"x"}`+"\nsay finished")
	b.write(".belay/config.json", `{"permissions":{"ask":["write(a.txt)"]}}`)
	s := b.open()
	s.say("start", "  waiting")
	s.press("tr")
	b.write("go", "")
	s.await("Allow it?")
	s.press("y", enter, "1", enter, "!")
	s.await("› try1!", "tab to answer")

	// Even when the question has the keys, a word is not an answer.
	s.press("\x15")
	s.await(answerable)
	s.press("y", enter, "es")
	s.await("› yes")
	if b.read("a.txt") != "" || len(b.model.Requests()) != 2 {
		t.Fatalf("something was approved:\n%s", s.text())
	}
	s.press("\t", enter)
	s.await("finished", "› yes")
	if b.read("a.txt") != "x" {
		t.Error("the approved write is missing")
	}
}

func TestTerminalTakesAlwaysAndNoWithAReason(t *testing.T) {
	t.Parallel()
	b := newBench(t, `call run_shell {"command":"touch a"}
		call run_shell {"command":"touch a"}
		call write_file {"path":"b.txt","content":"text\n"}
		say understood`)
	s := b.onScreen(b.belay("go"), 80, 30)
	s.answer("Do you trust", "2")
	s.await("touch a", "folder   /", "timeout  2m", "always   shell(touch")
	s.answer("Allow it?", "2")
	s.await("1 + text")
	s.answer("Allow it?", up)
	s.answer("instead?", "use c.txt")
	s.await("understood")
	b.sent("The user said no. use c.txt")
	if n := strings.Count(s.text(), "needs your approval"); n != 2 || b.read("b.txt") != "" {
		t.Errorf("%d approvals:\n%s", n, s.text())
	}
}

func TestTerminalAnswersTheModelsQuestion(t *testing.T) {
	t.Parallel()
	b := newBench(t, `call ask_user {"question":"Which?","choices":["red","blue"]}
		call ask_user {"question":"Why?"}
		call ask_user {"question":"Sure?"}`)
	s := b.open("go")
	s.answer("3. Something else", down)
	s.answer("Why?", "it is calm")
	s.await("Sure?")
	b.sent("The user answered: blue")
	b.sent("The user answered: it is calm")
	s.await("Your answer")
	s.press(escape)
	s.await("Interrupted", emptyPrompt)
}

func TestTerminalSteersQueuesAndTakesBack(t *testing.T) {
	t.Parallel()
	b := newBench(t, waitForGo+"say first answer\nsay second answer")
	s := b.open()
	s.say("start", "  waiting")
	s.say("go left", "next step: go left")
	s.press(up, "\x17", "right")
	s.say("", "next step: go right")
	s.press("afterwards\t")
	s.await("queued: afterwards")
	b.write("go", "")
	s.await("› go right\n\nfirst answer", "› afterwards\n\nsecond answer")
	if history := b.model.Requests()[1].Transcript(); !strings.Contains(history, "go right") || strings.Contains(history, "left") || strings.Contains(history, "afterwards") {
		t.Errorf("the steered step was sent:\n%s", history)
	}
}

func TestTerminalInterruptKeepsTheWorkAndTheJobs(t *testing.T) {
	t.Parallel()
	b := newBench(t, `call run_shell {"command":"sleep 600","background":true}`+"\nsay half an answer\nhang\nsay resumed")
	s := b.open()
	s.say("start", "half an answer")
	s.press("later\t", escape)
	s.await("Interrupted", "› later")
	s.press("\x15")
	s.say("/jobs", "running")
	s.say("/jobs stop 1", "stopped")
	s.say("go on", "resumed")
	b.sent("half an answer")
}

func TestTerminalCompletesFilesAndCommands(t *testing.T) {
	t.Parallel()
	b := newBench(t, "say seen")
	b.write("pkg/server/routes.go", "")
	b.write("my shot.png", "\x89PNG\r\n\x1a\n")
	b.write(".belay/config.json", `{"models":{"scripted":{"images":true}}}`)
	s := b.open()
	s.press("/max")
	s.await("❯ /max-steps", "[N]")
	s.press("\t")
	s.say("7", "stops after 7 steps")
	s.press("see @srvrt")
	s.await("❯ pkg/server/routes.go")
	s.press("\t", "@shot")
	s.await("❯ my shot.png")
	s.press("\t")
	s.say("", "seen")
	b.sent(`see @pkg/server/routes.go @\"my shot.png\"`)
	b.sent("data:image/png;base64")
	s.say("/nothing", "there is no command /nothing")
}

func TestTerminalRecallsHistoryAcrossSessions(t *testing.T) {
	t.Parallel()
	b := newBench(t, "say one\nsay two\nsay three")
	s := b.open()
	s.say("first\nmessage", "one", emptyPrompt)
	s.say("another", "two")
	s.press("\x04")
	s.wait()
	s = b.open()
	s.press(up)
	s.await("› another")
	s.press(down, "\x12")
	s.answer("History", "frst")
	s.await("› first\n  message")
}

func TestTerminalHandsTheDraftToAnEditor(t *testing.T) {
	t.Parallel()
	b := newBench(t, "")
	b.write("editor", "#!/bin/sh\necho \" and $1\" >>\"$2\"\n")
	b.env = append(b.env, "EDITOR=./editor more")
	s := b.open()
	s.press("begun\x07")
	s.await("› begun and more")
}

func TestTerminalRunsTheUsersOwnCommand(t *testing.T) {
	t.Parallel()
	b := newBench(t, "say noted")
	s := b.open()
	s.say("!echo $((6*7)); exit 3", "\n42\n", "exit status 3")
	s.say("and?", "noted")
	b.sent("The user ran: echo $((6*7)); exit 3\n42")
}

func TestACommandCannotReachTheUsersTerminal(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{nil, {"--sandbox", "off"}} {
		b := newBench(t, `call run_shell {"command":"echo scribble-$((40+2)) >/dev/tty; read x </dev/tty || echo no-terminal-$((40+2))"}`+"\nsay done")
		s := b.onScreen(b.belay(append([]string{"run", "go", "--allow-shell"}, flags...)...), 80, 24)
		if status := s.wait(); status != 0 {
			t.Errorf("%v: status %d:\n%s", flags, status, s.text())
		}
		s.lacks("scribble-42")
		b.sent("no-terminal-42")
	}
}
