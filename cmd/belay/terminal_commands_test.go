//go:build unix

package main

import (
	"strings"
	"testing"

	"belay/internal/proc"
)

func TestSlashCommandsThatShowAndSet(t *testing.T) {
	t.Parallel()
	b := newBench(t, "say hello\nsay tested\nsay described\nsay skilled\nsay shipped")
	b.write("a.txt", "old\n")
	b.write(".belay/skills/ship/SKILL.md", "---\nname: ship\ndescription: Ship it\ncommand: ship\n---\nRelease $ARGUMENTS now.")
	b.write(".belay/skills/own/SKILL.md", "---\ndescription: Clashes\ncommand: undo\n---\nNever mind.")
	b.gitEach("init", "add .")
	b.write("a.txt", "new\n")
	s := b.open()
	for _, step := range [][2]string{
		{"hi", "hello"}, {"/help", "yours      /ship"}, {"/help yours", "Ship it"}, {"/help keys", "search the history"}, {"/help nonsense", "no topic"},
		{"/effort high", "Effort: high."}, {"/effort more", `no effort "more"`},
		{"/status", "high effort"}, {"/usage", "20 tokens"}, {"/context", "for the reply"}, {"/workspace", "started in"},
		{"/diff", "1 + new"}, {"/tools", "read_file *"}, {"/whoami", "custom/scripted, http"}, {"/doctor", "window"},
		{"/config get 'model'", "\nscripted\n"}, {"/sessions show last", "user: hi"}, {"/skills", "debugging"},
		{"/board create 'Mend it' --claim", "in_progress task Mend it ("}, {"/board release 1", "1 P2 open"}, {"/board", "P2  open"},
		{"/policy install test_gate", "REQUIRED"}, {"/policy", "1 on, 0 off"},
		{"/deny shell(git push)", "shell(git push)\n"}, {"/allow nonsense", "is not a rule"},
		{"/permissions readonly", "· readonly ·"}, {"/coding", "· coding ·"}, {"/mode review", "· review ·"},
		{"/save out.md", "Saved in"}, {"/test unit only", "tested"}, {"/init", "described"},
		{"/skill debugging the crash", "skilled"}, {"/ship v2", "shipped"},
	} {
		s.say(step[0], step[1])
	}
	for _, step := range [][2]string{
		{"/help", "Not a command: "}, {"/usage", "5, without children"}, {"/context", "0 steps, by compaction"},
	} {
		s.say(step[0], step[1])
	}
	for _, text := range []string{"unit only", "Write an AGENTS.md", "the crash", "Release v2 now."} {
		b.sent(text)
	}
	if !strings.Contains(b.read("out.md"), "hello") {
		t.Errorf("the saved transcript is %q", b.read("out.md"))
	}
}

func TestAskingForASpecificationPointsToItsCommand(t *testing.T) {
	t.Parallel()
	b := newBench(t, "say mended\nsay pointed")
	s := b.open()
	s.say("mend login.spec.ts", "mended", emptyPrompt)
	if strings.Contains(b.lastRequest().Transcript(), "/spec TITLE") {
		t.Error("the hint was sent although no specification was asked for")
	}
	s.say("Write a Spec: CSV export", "pointed")
	b.sent("/spec TITLE")
}

func TestSessionWorksInAWorktree(t *testing.T) {
	t.Parallel()
	b := newBench(t, `call write_file {"path":"made.txt","content":"here"}`+"\nsay written")
	b.gitEach("init", "commit --allow-empty -m start")
	s := b.open("--worktree", "fix", "--profile", "workspace")
	s.say("write it", "written", emptyPrompt)
	s.say("/exit", "To go on: belay --worktree fix --resume")
	if b.read(".worktrees/001-fix/made.txt") != "here" || b.read("made.txt") != "" {
		t.Error("the file is not in the worktree alone")
	}
	s.wait()
	b.open("--worktree", "fix", "--continue").await("written")
}

func TestSlashPlanEndsWithAPlanToApprove(t *testing.T) {
	t.Parallel()
	b := newBench(t, "say 1. Write the file\n"+`call write_file {"path":"a.txt","content":"x"}`+"\nsay carried out")
	s := b.open()
	s.say("/plan", "no plan yet")
	s.say("/plan a file")
	s.answer("Carry out this plan?")
	s.await("✓ Write", "carried out", "· default ·")
	s.say("/plan", "› /plan\n\n1. Write the file")
	s.press("\x1b[Z")
	s.await("· plan ·")
}

func TestSlashCompactShowsASummaryToEdit(t *testing.T) {
	t.Parallel()
	b := newBench(t, "say a long answer\nsay the gist\nsay went on")
	b.write("editor", "#!/bin/sh\necho 'my own words' >\"$1\"\n")
	b.env = append(b.env, "EDITOR=./editor")
	s := b.open("begin")
	s.await("a long answer")
	s.say("/compact the colours", "the gist")
	b.sent("the colours")
	s.answer("Edit it", "2")
	s.await("summary is replaced")
	s.say("next", "went on")
	b.sent("my own words")
}

func TestSlashModelIsPickedAndRemembered(t *testing.T) {
	t.Parallel()
	b := newBench(t, "say from the other")
	address := proc.Env(b.env).Get("BELAY_BASE_URL")
	b.env = append(b.env, "BELAY_BASE_URL=", "BELAY_MODEL=")
	b.run("config", "set", "providers.mine", `{"baseUrl":"`+address+`","model":"first"}`)
	s := b.open()
	s.say("/model")
	s.answer("mine/scripted", "scr")
	s.await("now and in later sessions")
	s.say("/exit")
	s.wait()
	s = b.open("hello")
	s.await("belay · mine/scripted", "from the other")
	if name := b.lastRequest().Model; name != "scripted" {
		t.Errorf("%s was asked", name)
	}
}

func TestSlashCommandsMoveBetweenSessions(t *testing.T) {
	t.Parallel()
	b := newBench(t, "say about apples\nsay about pears\nsay in the copy\nsay once more")
	s := b.open("apples")
	s.await("about apples")
	s.say("/new", "New session")
	s.say("pears", "about pears")
	if strings.Contains(b.lastRequest().Transcript(), "apples") {
		t.Error("the new session remembers the old")
	}
	s.say("/resume")
	s.answer("Resume", "app")
	s.say("/fork", "a copy of")
	s.say("more", "in the copy")
	b.sent("about apples")
	s.say("/exit", "belay --resume 2")
	s.wait()

	s = b.open("--continue", "again")
	s.await("› apples\n\nabout apples\n\n› more\n\nin the copy", "once more")
	s.say("/transcript", "› /transcript\n\n› apples")
	s = b.onScreen(b.belay("--trust", "--resume"), 80, 24)
	s.answer("Resume", "pears")
	s.await("about pears")
}

func TestSessionRefusesAMistypedCommandAndAPipe(t *testing.T) {
	t.Parallel()
	b := newBench(t, "")
	s := b.onScreen(b.belay("doctr"), 120, 24)
	if status := s.wait(); status != 2 || !strings.Contains(s.text(), `did you mean "doctor"`) {
		t.Errorf("status %d:\n%s", status, s.text())
	}
	if output, err := b.belay().CombinedOutput(); err == nil || !strings.Contains(string(output), "belay run PROMPT") {
		t.Errorf("%v: %s", err, output)
	}
}

func TestSlashUndoRedoAndRewind(t *testing.T) {
	t.Parallel()
	b := newBench(t, `call write_file {"path":"a.txt","content":"1"}
		say wrote one
		call write_file {"path":"b.txt","content":"2"}
		say wrote two
		say afresh`)
	s := b.open()
	holds := func(text string) {
		s.until("the files to hold "+text, func() bool { return b.read("a.txt")+b.read("b.txt") == text })
	}
	s.say("make a", "wrote one")
	s.say("make b", "wrote two")
	s.say("/undo")
	holds("1")
	s.say("/redo")
	holds("12")
	s.say("/rewind")
	s.answer("Go back to before")
	s.answer("What goes back?")
	s.await("now your draft.\n\n› make b")
	holds("1")
	s.say(" again", "afresh")
	if history := b.lastRequest().Transcript(); !strings.Contains(history, "wrote one") || strings.Contains(history, "wrote two") {
		t.Errorf("after the rewind, the model was sent:\n%s", history)
	}
}

func TestSlashRunsAServersPrompt(t *testing.T) {
	t.Parallel()
	b := newBench(t, "say greeted")
	b.run("mcp", "add", "kit", "--", "mcpkit")
	s := b.open()
	s.say("/mcp__kit__greet Ada", "greeted")
	b.sent("Ada")
	s.press("/mcp__k")
	s.await("❯ /mcp__kit__greet")
}

func TestDenialsAndSpendOutlastASession(t *testing.T) {
	t.Parallel()
	b := newBench(t, "say hello\ntokens 1000\nsay moved\ntokens 1000\nsay never sent")
	b.configure(`{"models": {"scripted": {"price": {"input": 100, "output": 0}}}}`)
	s := b.onScreen(b.belay("--max-cost", "0.15"), 80, 24)
	s.answer("Do you trust", "2")
	s.say("hi", "hello", emptyPrompt)
	s.say("/permissions readonly", "· readonly ·")
	s.say("/deny read(private)", "read(private)\n")
	s.say("/allow host(example.test)", "host(example.test)\n")
	s.say("/effort high", "Effort: high.")
	gateAfter := func(mark string, allows bool) {
		s.say("/status")
		s.until("the gate after "+mark, func() bool {
			_, status, _ := strings.Cut(s.text(), mark)
			return strings.Contains(status, "high effort") && strings.Contains(status, "profile  readonly") &&
				strings.Contains(status, "read(private)") && strings.Contains(status, "host(example.test)") == allows
		})
	}
	s.say("/trust")
	s.answer("Do you trust")
	s.say("again", "moved", emptyPrompt)
	gateAfter("moved", true)
	s.say("/new", "New session")
	gateAfter("New session", false)
	s.say("once more", "$0.2000 is spent")
}
