package runboard

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"belay/internal/event"
	"belay/internal/tui/styled"
	"belay/internal/workflow"
)

func text(lines []styled.Line) (all string) {
	for _, line := range lines {
		all += line.String() + "\n"
	}
	return all
}

func TestADraftGrowsWithEachByte(t *testing.T) {
	const call = `{"name":"run_workflow","arguments":{"spec":{"name":"audit","phases":[{"id":"a","kind":"single","step":{"prompt":"one"}},` +
		`{"id":"b"},{"id":"c"},{"id":"d","kind":"fanout","over":[{"id":"x"}],"step":{"summary":"Last","prompt":"Read \"caf\u00e9\" twice"}}]}}}`
	var d Draft
	var views []string
	for i := range len(call) {
		d.Event(event.Event{Body: event.CallDelta{Name: "use_tool", Text: call[i : i+1]}})
		views = append(views, text(d.View(60)))
	}
	for sent, want := range map[string]string{`"prompt":"on`: "    on\n", `caf\u00`: `Read "caf` + "\n", `\" tw`: `Read "café" tw`} {
		if got := views[strings.Index(call, sent)+len(sent)-1]; !strings.Contains(got, want) {
			t.Errorf("after %s the draft lacks %q:\n%s", sent, want, got)
		}
	}
	if got := views[len(call)-1]; got != "workflow audit · draft · phases received: 4\n  ○ b\n  ○ c\n  ○ d · fanout · Last\n    Read \"café\" twice\n" {
		t.Errorf("the whole draft is:\n%s", got)
	}
	if o := outlineOf(workflow.ToolName, `{"name":"review","args":{"a":{"x":1},"b":2`); !o.saved || o.inputs != 2 {
		t.Errorf("a saved workflow's call is %+v", o)
	}
	if outlineOf("use_tool", `{"name":"git_log","arguments":{"name":"run_workflow"}}`).runs {
		t.Error("another tool's call is previewed")
	}
}

func TestARunOfValuesAloneHasOnlyItsHead(t *testing.T) {
	b := &Board{Height: func() int { return 0 }, Now: time.Now}
	b.Apply(event.Event{Session: "run", Body: event.WorkflowStarted{Name: "w", Phases: []event.PhaseOutline{{ID: "v", Kind: "value"}}}})
	if b.Key("down"); len(b.View(40)) != 2 || len(b.Summary(40)) != 1 {
		t.Errorf("it shows:\n%s", text(b.View(40)))
	}
}

// halfway returns the board of a fan-out in which the middle step works.
func halfway(items int, now *time.Time) *Board {
	b := &Board{Controls: &workflow.Controls{}, Height: func() int { return 15 }, Now: func() time.Time { return *now }}
	var steps []event.StepOutline
	for i := range items {
		steps = append(steps, event.StepOutline{ID: fmt.Sprint("p#", i), Summary: fmt.Sprint("item ", i)})
	}
	apply := func(body event.Body) { b.Apply(event.Event{Session: "run", Time: *now, Body: body}) }
	apply(event.WorkflowStarted{Name: "w", Phases: []event.PhaseOutline{{ID: "p", Kind: "fanout"}}})
	apply(event.PhaseStarted{ID: "p", Steps: steps})
	for i, step := range steps[:items/2+1] {
		apply(event.StepStarted{ID: step.ID, Child: "child"})
		if b.Watch(step.ID, event.Event{Body: event.UserMessage{Text: "top\n" + strings.Repeat("line\n", 30)}}); i < items/2 {
			apply(event.StepEnded{ID: step.ID})
		}
	}
	return b
}

func BenchmarkViewOfTenThousandSteps(b *testing.B) {
	board := halfway(10_000, new(time.Now()))
	for b.Loop() {
		board.View(80)
	}
}

func TestALargeRunFitsTheScreenAndKeepsItsFocusInView(t *testing.T) {
	now := time.Now()
	b := halfway(1000, &now)
	shows := func(want string, keys ...string) {
		t.Helper()
		for _, key := range keys {
			b.Key(key)
		}
		if view := b.View(80); len(view) > 15 || !strings.Contains(text(view), want) {
			t.Errorf("after %v, want %q within 15 lines:\n%s", keys, want, text(view))
		}
	}
	if shows("● item 500"); b.Key("x") || b.Key("s") {
		t.Error("a letter was taken from the draft")
	}
	shows("❯   ○ item 999", "up")
	shows("p · 500/1000 done")
	shows("belay sessions show child", "tab")
	b.focus = "p#500"
	shows("› top", strings.Fields(strings.Repeat("alt+up ", 20))...)
	shows("esc again", "esc")
	if now = now.Add(2 * time.Second); !b.Key("esc") || b.Key("esc") {
		t.Error("only two escapes in quick succession abort")
	}
}
