//go:build unix

package main

import (
	"strings"
	"testing"
)

func TestHooksHearOfQuestionsAndCompaction(t *testing.T) {
	t.Parallel()
	b := newBench(t, `call write_file {"path":"a.txt","content":"a"}`+"\nsay written\nsay the gist\nsay went on")
	b.run("config", "set", "hooks", `{
		"PreToolUse": [{"hooks": [{"command": "echo '{\"hookSpecificOutput\":{\"permissionDecision\":\"ask\",\"permissionDecisionReason\":\"Is it wise?\"}}'"}]}],
		"Notification": [{"matcher": "permission_prompt", "hooks": [{"command": "grep -o 'to use Write' >&2; exit 2"}]}],
		"PreCompact": [{"matcher": "manual", "hooks": [{"command": "! grep -q colours || exit 2"}]}],
		"SessionStart": [{"matcher": "compact", "hooks": [{"command": "echo mind the gap"}]}]}`)
	s := b.open("begin")
	s.await("a Notification hook says: to use Write")
	s.answer("Is it wise?")
	s.await("written")
	s.say("/compact the colours", "a hook refused")
	s.say("/compact", "the gist")
	s.answer("Edit it")
	s.say("next", "went on")
	b.sent("mind the gap")
}

func TestSlashTraceAndAutomaticRouting(t *testing.T) {
	t.Parallel()
	b := newBench(t, "say first answer\nsay second answer")
	b.run("config", "set", "routing.roles.planner", "best")
	s := b.open()
	s.say("/trace on", "Tracing to")
	s.say("/model auto", "Each task picks its model")
	s.say("design a cache", "custom/best takes this high task", "first answer")
	s.say("/trace off", "Tracing is off")
	s.say("fix it", "second answer")
	if model := b.lastRequest().Model; model != "best" {
		t.Errorf("an easier task moved the session to %s", model)
	}
}

func TestHooksJudgeWhatSteersATurn(t *testing.T) {
	t.Parallel()
	b := newBench(t, waitForGo+"say steered")
	b.run("config", "set", "hooks", `{"UserPromptSubmit": [{"hooks": [{"command":
		"case $(cat) in *password*) echo keep it to yourself >&2; exit 2;; *left*) echo mind the ditch;; esac"}]}]}`)
	s := b.open()
	s.say("start", "  waiting")
	s.say("use my password", "next step: use my password")
	s.say("go left", "next step: go left")
	b.write("go", "")
	s.await("a hook refused the message: keep it to yourself", "steered")
	b.sent("go left")
	b.sent("mind the ditch")
	if history := b.lastRequest().Transcript(); strings.Contains(history, "password") {
		t.Errorf("the refused message was sent:\n%s", history)
	}
}
