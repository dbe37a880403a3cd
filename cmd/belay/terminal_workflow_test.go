//go:build unix

package main

import (
	"os"
	"strings"
	"testing"
)

const threeSteps = `{"name": "trio", "phases": [
	{"id": "look", "kind": "fanout", "over": ["quick", "stuck", "waiting"], "step": {"summary": "Be {item}", "prompt": "Please be {item}.", "model": "large"}},
	{"id": "more", "kind": "fanout", "over": "{look.results}", "step": {"prompt": "Go on"}},
	{"id": "retry", "kind": "single", "when": "{more.failures}", "step": {"prompt": "x"}}
], "report": "Got {look.results}"}`

// modelOf returns the scripted model of one of the scripts.
func modelOf(t *testing.T, script string) string {
	text, err := os.ReadFile("testdata/script/" + script + ".txtar")
	must(t, err)
	_, model, _ := strings.Cut(string(text), "-- model.txt --\n")
	return model
}

func TestTheBoardFocusesSteersAndAbortsAStep(t *testing.T) {
	t.Parallel()
	if !sandboxed() {
		t.Skip("a fan-out's commands need a sandbox")
	}
	b := newBench(t, `when Change course
		say steered
		when be stuck
		say pondering
		hang
		when be waiting
		call run_shell {"command":"until [ -e go ]; do sleep 0.05; done"}
		when the next message
		say noted
		when You are step
		say plain`)
	b.write("trio.json", strings.Replace(threeSteps, `"model"`, `"tools": ["run_shell"], "model"`, 1))
	s := b.open()
	s.say("/workflow run trio.json", "1/3 done · 2 running", "large → custom/scripted", "agents not planned yet", "retry · conditional", "Running")
	s.press("\t\t")
	s.await("╭─ look#1", "Please be stuck.", "pondering")
	s.press("x")
	s.await("aborted (attempt 1)")
	s.press("\ts")
	s.answer("Message to look#2", "Change course")
	s.until("the field to close", func() bool { return !strings.Contains(s.text(), "Message to") })
	b.write("go", "")
	s.await("workflow trio · incomplete", "retry · skipped", "steered", "/workflow resume")
	s.press("\x0f")
	s.await("phaseFailures:")
	s.say("the next message", "noted")
	b.sent(`"executionStatus":"incomplete"`)
}

func TestWorkflowRunShowsTheBoardAndTwoEscapesAbortIt(t *testing.T) {
	t.Parallel()
	b := newBench(t, "when You are step\nsay pondering\nhang")
	b.write("trio.json", threeSteps)
	s := b.onScreen(b.belay("workflow", "run", "trio.json", "--concurrency", "2"), 80, 24)
	s.await("2 running · 1 queued")
	s.lacks(emptyPrompt)
	s.press(down, enter)
	s.until("the phase to close", func() bool { return !strings.Contains(s.text(), "Be stuck") })
	s.press(escape, escape)
	if status := s.wait(); status != 130 {
		t.Errorf("exit status %d", status)
	}
	s.await("workflow trio · aborted", "belay workflow resume")
}

func TestWorkflowExecPreviewsTheDraftAndRunsIt(t *testing.T) {
	t.Parallel()
	call := `call run_workflow {"spec":` + strings.ReplaceAll(threeSteps, "\n", "") + "}"
	b := newBench(t, "when You are step\nsay plain\nwhen at once\n"+call+"\nsay it ran\nwhen slowly\n"+call+"\nhang")
	s := b.open()
	s.say("/workflow", "can run workflows")
	s.say("/workflow exec slowly", "workflow trio · draft · phases received: 3", "look · fanout · Be {item}")
	s.press(escape)
	s.await("Interrupted", emptyPrompt)
	s.say("/workflow exec at once", "workflow trio · finished · 6/6 done", "it ran")
	s.lacks("draft ·")
}

func TestPlainModeReportsAWorkflowInLines(t *testing.T) {
	t.Parallel()
	b := newBench(t, "when You are step\nsay plain")
	b.write("trio.json", threeSteps)
	s := b.onScreen(b.belay("--trust", "--plain"), 80, 24)
	s.await("\n>")
	s.say("/workflow run trio.json", "done    look#2 Be waiting", "retry: skipped", ": finished,")
}

func TestSpecApproveAndReviewShareAFolder(t *testing.T) {
	t.Parallel()
	review, _, _ := strings.Cut(modelOf(t, "bundled_review"), "when step find#0")
	b := newBench(t, review+"when step find#\n"+`call submit_result {"result":{"findings":[]}}
		when step sum#
		call submit_result {"result":{"analysis":"Sound.","confirmed":[],"refuted":[],"unresolved":[],"nextSteps":[]}}
		`+modelOf(t, "bundled_specs"))
	s := b.open("--allow-write")
	s.say("/approve", "no specification is current")
	s.say("/spec Export CSV")
	s.answer("Approve .belay/specs/export-csv/spec.md?")
	s.await("/approve then goes on")
	s.say("/workflows", "awaiting-approval")
	s.say("/approve", "export-csv: completed")
	s.say("/review", "Saved in .belay/specs/export-csv/review.md")
	s.say("/workflows", "spec.md tasks.md walkthrough.md review.md")
	if got := b.read(".belay/specs/export-csv/review.md"); !strings.HasPrefix(got, "# Review: completed") {
		t.Errorf("review.md holds %q", got)
	}
}
