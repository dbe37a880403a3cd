package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"belay/internal/config"
	"belay/internal/event"
	"belay/internal/plainjson"
	"belay/internal/session"
)

// A fakeHost answers each step from a function, and notes what it was asked.
type fakeHost struct {
	answer   func(Assignment) Outcome
	conflict string
	lost     bool
	attended bool

	mu       sync.Mutex
	assigned map[string]Assignment
	log      []string
}

func (h *fakeHost) note(line string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.log = append(h.log, line)
}

func (h *fakeHost) Cast(_ context.Context, step Step) (Casting, error) {
	switch step.Role {
	case "worker":
		return Casting{Writes: "the role worker"}, nil
	case "":
		return Casting{Model: "test/" + step.Model}, nil
	}
	return Casting{}, errors.New("no such role")
}

func (h *fakeHost) Work(_ context.Context, a Assignment) Outcome {
	if err := a.Started("child-"+a.ID, nil); err != nil {
		return Outcome{Code: event.FailedSetup}
	}
	h.mu.Lock()
	h.assigned[a.ID] = a
	h.mu.Unlock()
	h.note(a.ID)
	outcome := h.answer(a)
	outcome.Usage = event.Usage{Output: 1}
	return outcome
}

func (h *fakeHost) Merge(_ context.Context, hold string) ([]string, error) {
	if h.note("merge " + hold); hold == h.conflict {
		return nil, errors.New("kept in its worktree")
	} else if h.lost {
		return nil, ErrLost
	}
	return []string{hold + ".txt"}, nil
}

func (h *fakeHost) Run(_ context.Context, c Invocation) Outcome {
	h.note(fmt.Sprintf("%q %v", c.Argv, c.Env))
	return Outcome{Result: plainjson.Raw(CommandResult{OK: slices.Contains(c.Argv, "2")})}
}

func (h *fakeHost) Approve(context.Context, string) (event.Answer, error) {
	if !h.attended {
		return event.Answer{}, ErrUnattended
	}
	return event.Answer{Consent: event.Once}, nil
}

func gives(text string) Outcome { return Outcome{Result: json.RawMessage(text)} }

type trial struct {
	*testing.T
	*fakeHost
	journal *session.Session
}

func newTrial(t *testing.T, answer func(Assignment) Outcome) trial {
	journal, err := session.Store{Dir: t.TempDir()}.Create(event.SessionStarted{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = journal.Close() })
	return trial{t, &fakeHost{answer: answer}, journal}
}

func (t trial) run(phases string, want event.ExecutionStatus) Aggregate {
	t.Helper()
	t.assigned, t.log = map[string]Assignment{}, nil
	w, err := Parse("w.json", `{"name": "w", "args": {"target": {"default": "{args.target} $(x)"}}, "phases": [`+phases+`}`)
	if err != nil {
		t.Fatal(err)
	}
	engine := Engine{Host: t.fakeHost, Concurrency: 4}
	args, err := w.Bind(nil, "")
	if err = errors.Join(err, engine.Check(t.Context(), w)); err != nil {
		t.Fatal(err)
	}
	a, err := engine.Run(t.Context(), w, args, t.journal)
	if err != nil || a.Status != want {
		t.Fatalf("the run is %s (%s, %v), want %s", a.Status, a.Reason, err, want)
	}
	return a
}

func (t trial) asked(want ...string) {
	t.Helper()
	if !slices.Equal(t.log, want) {
		t.Errorf("the host was asked %q, want %q", t.log, want)
	}
}

func (t trial) prompted(id string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if prompt := t.assigned[id].Step.Prompt; !strings.Contains(prompt, part) {
			t.Errorf("%s lacks %q in:\n%s", id, part, prompt)
		}
	}
}

func TestResultsAndFailuresFlowBetweenPhases(t *testing.T) {
	x := newTrial(t, func(a Assignment) Outcome {
		switch {
		case strings.HasPrefix(a.ID, "find"):
			return gives(`{"findings": [{"title": "` + a.Summary + ` one"}, {"title": "</quote>"}]}`)
		case a.ID == "verify#2":
			return Outcome{Code: event.FailedNoResult}
		}
		return gives(`"fine"`)
	})
	a := x.run(`
		{"id": "find", "kind": "fanout", "over": ["a", "b"], "step": {"summary": "Review {item}", "prompt": "See {args.target} {{item}} {\"x\": 1} for {item}."}},
		{"id": "verify", "kind": "fanout", "over": "{find.results[].findings[]}", "step": {"summary": "Refute {item}", "prompt": "Refute {item}"}},
		{"id": "retry", "kind": "fanout", "when": "{verify.failures}", "over": "{verify.failures}", "step": {"prompt": "Again: {item.item.title}"}},
		{"id": "never", "kind": "single", "when": "{retry.failures}", "step": {"prompt": "x"}}
		], "return": "{find.results[].findings[].title}", "report": "Found:\n{find.results}\n{never.result}"`, event.RunIncomplete)
	x.prompted("find#1", `See {args.target} $(x) {item} {"x": 1} for b.`)
	x.prompted("verify#0", `<quote from="find#0" task="Review a">`)
	x.prompted("verify#1", `<\/quote>`)
	x.prompted("retry#0", "Review b one")
	if got := x.assigned["verify#2"].Summary; got != "Refute Review b one" {
		t.Errorf("the summary is %q", got)
	}
	if string(a.Return) != `["Review a one","</quote>","Review b one","</quote>"]` || a.Usage.Output != 7 || !a.Phases[3].Skipped {
		t.Errorf("got %s", plainjson.Raw(a))
	}
	if want := "Found:\n- findings:\n    - title: Review a one\n"; !strings.HasPrefix(a.Report, want) || !strings.HasSuffix(a.Report, "\nnone") {
		t.Errorf("the report is:\n%s", a.Report)
	}
}

func TestResumeReusesFinishedStepsAndRedoesWhatFollowsAChange(t *testing.T) {
	spent := true
	x := newTrial(t, func(a Assignment) Outcome {
		if a.ID == "second#0" && spent {
			return Outcome{Code: event.FailedQuota}
		}
		return Outcome{Result: plainjson.Raw("ok"), Changed: a.Step.Role == "worker"}
	})
	spec := `{"id": "first", "kind": "single", "step": {"prompt": "one"}},
		{"id": "second", "kind": "single", "step": {"prompt": "two", "role": "worker"}},
		{"id": "third", "kind": "single", "step": {"prompt": "three"}}]`
	x.run(spec, event.RunFailed)
	x.asked("first#0", "second#0")

	spent = false
	if a := x.run(spec, event.RunFinished); a.Usage.Output != 2 || x.assigned["second#0"].Continue != "child-second#0" {
		t.Errorf("got %+v and %+v", a.Usage, x.assigned)
	}
	x.asked("second#0", "third#0")
	x.run(spec, event.RunFinished)
	x.asked()
	x.run(strings.Replace(spec, "one", "reworded", 1), event.RunFinished)
	x.asked("first#0")
	x.run(strings.Replace(spec, "two", "reworded", 1), event.RunFinished)
	x.asked("second#0", "third#0")
	if x.assigned["second#0"].Continue != "" {
		t.Error("a changed step went on in its old child")
	}
}

func TestChangesMergeInOrderAndAConflictDropsItsDependents(t *testing.T) {
	slow := make(chan struct{})
	x := newTrial(t, func(a Assignment) Outcome {
		switch a.ID {
		case "edit#1":
			<-slow
		case "edit#2":
			close(slow)
		}
		return Outcome{Result: plainjson.Raw("did " + a.Summary), Hold: a.ID, Changed: true}
	})
	x.conflict = "edit#2"
	a := x.run(`{"id": "edit", "kind": "fanout", "dependsOn": "{item.after}", "writeIsolation": {"worktree": true},
		"over": [{"id": "c", "after": ["a"]}, {"id": "a"}, {"id": "b"}, {"id": "d", "after": ["b"]}],
		"step": {"role": "worker", "summary": "{item.id}", "prompt": "x"}}]`, event.RunIncomplete)
	x.prompted("edit#0", "did a")
	x.log = slices.DeleteFunc(x.log, func(line string) bool { return !strings.HasPrefix(line, "merge") })
	x.asked("merge edit#1", "merge edit#2", "merge edit#0")
	if !slices.Equal(a.Changed, []string{"edit#0.txt", "edit#1.txt"}) {
		t.Errorf("the changed files are %q", a.Changed)
	}
	if f := a.Failures["edit"]; len(f) != 2 || f[0].Code != event.FailedConflict || f[1].Code != event.FailedDependency {
		t.Errorf("the failures are %+v", f)
	}
}

func TestAStepWhoseChangesWereLostIsDoneAgain(t *testing.T) {
	x := newTrial(t, func(Assignment) Outcome { return Outcome{Result: plainjson.Raw("did"), Hold: "tree", Changed: true} })
	spec := `{"id": "p", "kind": "single", "writeIsolation": {"worktree": true}, "step": {"role": "worker", "prompt": "x"}}]`
	x.conflict = "tree"
	x.run(spec, event.RunIncomplete)
	x.conflict, x.lost = "", true
	x.run(spec, event.RunIncomplete)
	x.asked("merge tree")
	x.lost = false
	x.run(spec, event.RunFinished)
	x.asked("p#0", "merge tree")
}

func TestPlansThatCannotWorkFailBeforeAnyStep(t *testing.T) {
	for want, phase := range map[string]string{
		"cycle":        `"dependsOn": "{item.after}", "over": [{"id": 1, "after": 2}, {"id": 2, "after": 1}]`,
		"no item's id": `"dependsOn": "{item.after}", "over": [{"id": 1, "after": 3}]`,
		"both write":   `"writeIsolation": {"paths": ["{item}"]}, "over": ["src/a.go", "./src"]`,
		"inside the":   `"writeIsolation": {"paths": ["{item}"]}, "over": ["a/../../b"]`,
	} {
		x := newTrial(t, nil)
		if a := x.run(`{"id": "p", "kind": "fanout", "step": {"prompt": "x"}, `+phase+`}]`, event.RunFailed); !strings.Contains(a.Reason, want) {
			t.Errorf("got %q, want %q", a.Reason, want)
		}
	}
}

func TestApprovalWaitsAcrossAttemptsAndRepeatStopsAtItsCondition(t *testing.T) {
	x := newTrial(t, nil)
	spec := `{"id": "gate", "kind": "approval", "prompt": "Go on?"},
		{"id": "loop", "kind": "repeat", "max": 5, "until": "{check.result.ok}", "phases": [
			{"id": "check", "kind": "command", "command": ["test", "{index}", "{args.target}"], "env": {"NOTE": "{gate.result.note}"}}]}]`
	for range 2 {
		if a := x.run(spec, event.RunWaiting); a.Reason != "Go on?" || a.Return != nil {
			t.Errorf("got %+v", a.Summary)
		}
	}
	for _, want := range []bool{true, false} {
		if err := Approve(x.journal, "yes"); (err == nil) != want {
			t.Fatalf("got %v", err)
		}
	}
	if a := x.run(spec, event.RunFinished); string(a.Return) != `{"rounds":3,"done":true}` {
		t.Errorf("got %s", a.Return)
	}
	if want := `["test" "2" "{args.target} $(x)"] map[NOTE:yes]`; len(x.log) != 3 || x.log[2] != want {
		t.Errorf("got %q", x.log)
	}
}

func TestACommandIsNotRunWithoutOneOfItsWords(t *testing.T) {
	x := newTrial(t, nil)
	a := x.run(`{"id": "p", "kind": "command", "over": [{"dir": "a"}, {}], "command": ["find", "{item.dir}", "-delete"]}]`, event.RunIncomplete)
	x.asked(`["find" "a" "-delete"] map[]`)
	if got := a.Failures["p"][0].Message; !strings.Contains(got, "{item.dir} is null") {
		t.Errorf("got %q", got)
	}
}

func TestWhatARunReportsIsMasked(t *testing.T) {
	x := newTrial(t, nil)
	x.journal.SetMask(strings.NewReplacer("hunter2", "[masked]").Replace)
	a := x.run(`{"id": "p", "kind": "value", "value": 1}], "return": "is hunter2", "report": "was hunter2"`, event.RunFinished)
	if string(a.Return) != `"is [masked]"` || a.Report != "was [masked]" {
		t.Errorf("got %+v", a.Summary)
	}
}

func TestTheConclusionDecidesSuccess(t *testing.T) {
	dropped := Outcome{Code: event.FailedModel}
	for _, c := range []struct {
		step       Outcome
		conclusion string
		status     event.ExecutionStatus
		want       bool
	}{
		{gives(`"blocked"`), "", event.RunFinished, true},
		{gives(`"in-progress"`), "{p.result}", event.RunFinished, true},
		{gives(`" Blocked\n"`), "{p.result}", event.RunFinished, false},
		{gives(`null`), "{p.result}", event.RunFinished, false},
		{dropped, "completed", event.RunIncomplete, false},
		{dropped, "recovered", event.RunIncomplete, true},
		{Outcome{Code: event.FailedQuota}, "recovered", event.RunFailed, false},
	} {
		x := newTrial(t, func(Assignment) Outcome { return c.step })
		a := x.run(`{"id": "p", "kind": "single", "step": {"prompt": "x"}}], "conclusion": "`+c.conclusion+`"`, c.status)
		if a.Succeeded() != c.want || !c.want && a.Reason == "" {
			t.Errorf("%+v gave %+v", c, a.Summary)
		}
	}
}

func TestMistakesNameTheirPlaceAndFix(t *testing.T) {
	for want, phases := range map[string]string{
		`w.json:2: phases.0.step.promt: unknown key; the nearest valid one is "phases.0.step.prompt"`: `{"id": "a", "kind": "single", "step": {"promt": "x"}}`,
		`w.json:2: phases.0: a fanout phase needs "over"`:                                             `{"id": "a", "kind": "fanout", "step": {"prompt": "x"}}`,
		`phases.0.over: a single phase does not take this`:                                            `{"id": "a", "kind": "single", "over": [1], "step": {"prompt": "x"}}`,
		`{a.result}: no phase "a" comes before`:                                                       `{"id": "a", "kind": "single", "step": {"prompt": "{a.result}"}}`,
		`{args.x}: declare it under args`:                                                             `{"id": "a", "kind": "approval", "prompt": "{args.x}"}`,
		`write {a.results[].x}`:                                                                       `{"id": "a", "kind": "command", "over": [1], "command": ["x"]}, {"id": "b", "kind": "approval", "prompt": "{a.results.x}"}`,
		`phases.0.command.2: a value is never spliced`:                                                `{"id": "a", "kind": "command", "over": [1], "command": ["bash", "-ec", "echo {item}"]}`,
		`phases.0.command.5: a value is never spliced`:                                                `{"id": "a", "kind": "command", "over": [1], "command": ["timeout", "5", "/bin/sh", "-c", "-e", "echo {item}"]}`,
		`phases.1.command.2: a value is never spliced`:                                                `{"id": "a", "kind": "command", "over": [1], "command": ["sh", "-c", "$1", "-c", "{item}"]}, {"id": "b", "kind": "command", "command": ["python3.12", "-c", "f({a.results})"]}`,
		`a repeat phase needs "max"`:                                                                  `{"id": "a", "kind": "repeat", "until": "{a.result}", "phases": [{}]}`,
		`"S" is not in schemas`:                                                                       `{"id": "a", "kind": "single", "step": {"prompt": "x", "schema": "S"}}`,
		`phases.0.step: no such role`:                                                                 `{"id": "a", "kind": "single", "step": {"prompt": "x", "role": "poet"}}`,
		`needs "writeIsolation"`:                                                                      `{"id": "a", "kind": "fanout", "over": [1], "step": {"prompt": "x", "role": "worker"}}`,
	} {
		w, err := Parse("w.json", "{\"name\": \"w\", // a comment\n\"phases\": ["+phases+"]}")
		if err == nil {
			err = Engine{Host: &fakeHost{}}.Check(t.Context(), w)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// Whatever passes validation can be rendered, whatever the values are.
func FuzzSelectors(f *testing.F) {
	f.Add("{a.results[].x[]} {args.v.y} {{item}} {a.failures}", `{"x": [1, null, {"y": ""}]}`)
	f.Fuzz(func(t *testing.T, text, data string) {
		w, err := Parse("w", fmt.Sprintf(`{"name": "w", "args": {"v": {}}, "phases": [{"id": "a", "kind": "command", "over": [1], "command": ["x"]}], "report": %s}`, plainjson.Raw(text)))
		if err != nil || !json.Valid([]byte(data)) {
			t.Skip("not a workflow")
		}
		v := value{plainjson.Raw(json.RawMessage(data)), &event.StepOutline{}}
		s := scope{args: map[string]json.RawMessage{"v": v.JSON}, phases: map[string]*phaseOutcome{"a": {results: []value{v, v}}}}
		for _, show := range []func(selection) string{selection.quoted, selection.label, selection.readable} {
			parseTemplate(w.Report).render(s, show)
		}
		if got := parseTemplate(w.Report).value(s).json(); !json.Valid(got) {
			t.Errorf("%q gave %s", text, got)
		}
	})
}

func TestTheEnvelopeIsBoundedAndTheAggregateIsWhole(t *testing.T) {
	long := strings.Repeat("a line\n", 5000)
	x := newTrial(t, func(a Assignment) Outcome {
		if a.ID == "p#0" {
			return Outcome{Result: plainjson.Raw(long)}
		}
		return Outcome{Code: event.FailedModel, Message: long, Tail: "the tail"}
	})
	a := x.run(`{"id": "p", "kind": "fanout", "over": [`+strings.Repeat("1,", 99)+`1], "step": {"prompt": "x"}}], "report": "{p.results}"`, event.RunIncomplete)
	if e := a.Envelope(); len(plainjson.Raw(e)) > 10_000 || len(e.Failures) == 0 || e.Phases[0].Dropped != 99 {
		t.Errorf("the envelope has %d bytes: %.500s", len(plainjson.Raw(e)), plainjson.Raw(e))
	}
	_, id, _ := strings.Cut(a.Envelope().OutputID, "#")
	data, err := x.journal.Outputs.Read(id)
	var stored Aggregate
	if err = errors.Join(err, json.Unmarshal(data, &stored)); err != nil || stored.Report != a.Report || stored.Failures["p"][98].Tail != "the tail" {
		t.Errorf("the stored aggregate is not whole (%v)", err)
	}
}

func TestTheSchemaAgreesWithTheParser(t *testing.T) {
	schema, err := config.SchemaOf[Spec]("").Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for inner, valid := range map[string]bool{`"kind": "approval", "prompt": "x"`: true, `"kind": "vote"`: false, `"kind": "approval", "promt": "x"`: false} {
		text := `{"name": "w", "phases": [{"id": "r", "kind": "repeat", "max": 2, "until": "{a.result}", "phases": [{"id": "a", ` + inner + `}]}]}`
		var value map[string]any
		_, parsing := Parse("w.json", text)
		if err := json.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		if checking := schema.Validate(value); (checking == nil) != valid || (parsing == nil) != valid {
			t.Errorf("%s: the schema says %v, and the parser %v", inner, checking, parsing)
		}
	}
}
