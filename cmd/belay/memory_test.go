//go:build unix

package main

import (
	"strings"
	"testing"
)

func TestSlashCommandsOfMemory(t *testing.T) {
	t.Parallel()
	b := newBench(t, `call memory_working_offload {"summary":"the survey","text":"all of it"}
		say answered
		when You pick the lessons
		say [{"name":"moved","description":"The gateway is on 9000 now","contradicts":"project/ports"}]`)
	b.env = append(b.env, "BELAY_MEMORY_CAPTURE=")
	b.write(".belay/memory/ports.md", "---\ndescription: The gateway's port\nscene: networking\n---\nIt is 8443.")
	s := b.open()
	for _, step := range [][2]string{
		{"/briefing", "has had no briefing"}, {"/memory gateway ports", "ports  project"}, {"/recall the logo", "Nothing in memory is relevant"},
		{"/scenes", "networking (heat"}, {"which gateway port is open?", "moved contradicts project/ports"}, {"/briefing", "It is 8443."},
		{"/working", ": the survey"}, {"/memory review", "It would replace [ports]"}, {"/forget ports", "Archived ports"},
		{"/recall gateway", "[moved] (unreviewed"},
	} {
		s.say(step[0], step[1])
	}
}

func TestLongAnswerOfAChildJoinsTheCanvas(t *testing.T) {
	t.Parallel()
	b := newBench(t, `call task {"prompt":"survey the code"}
		call memory_working_context {}
		say done
		when survey the code
		say Findings: `+strings.Repeat("a finding. ", 1000))
	b.run("run", "go")
	if text := b.lastRequest().Transcript(); !strings.Contains(text, ": explorer-1: Findings") || strings.Count(text, "a finding.") > 700 {
		t.Errorf("the parent has:\n%s", text)
	}
}

func TestBriefingAndCanvasOutlastCompaction(t *testing.T) {
	t.Parallel()
	b := newBench(t, `call memory_working_offload {"summary":"the survey","text":"all of it"}`+"\nsay answered\nsay the gist\nsay went on")
	b.write(".belay/memory/ports.md", "The gateway's port\nIt is 8443.")
	s := b.open("which gateway port?")
	s.await("answered")
	s.say("/compact", "the gist")
	s.answer("Edit it")
	s.say("next", "went on")
	if text := b.lastRequest().Transcript(); strings.Count(text, "It is 8443.") != 1 || !strings.Contains(text, ": the survey") {
		t.Errorf("the model has:\n%s", text)
	}
}

func TestTerminalAsksBeforeASharedMemoryChanges(t *testing.T) {
	t.Parallel()
	b := newBench(t, `call memory_write {"name":"ports","description":"It is 8443","scope":"project"}`+"\nsay saved it")
	s := b.open()
	s.say("note", "is permanent", "description: It is 8443")
	s.answer("Allow it?")
	s.await("saved it")
	if text := b.read(".belay/memory/ports.md"); !strings.Contains(text, "8443") {
		t.Errorf("the file is %q", text)
	}
}
