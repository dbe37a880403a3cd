package app

import (
	"slices"
	"strings"
	"testing"

	"belay/internal/config"
	"belay/internal/event"
	"belay/internal/testkit"
	"belay/internal/tool"
	"belay/internal/workflow"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// conversation returns an agent that a scripted model answers.
func conversation(t *testing.T, script string, flags config.Workflow) (*Agent, *testkit.Model) {
	t.Parallel()
	model, dir := must(testkit.NewModel(script)), t.TempDir()
	project := must(Open(Host{Dir: dir, Env: append(model.Env(), "HOME="+t.TempDir())}, Options{Workspace: dir, Flags: config.Settings{Workflow: flags}}))
	a := must(project.Start(Start{}))
	t.Cleanup(func() {
		for _, err := range []error{a.Close(), project.Close(), model.Close()} {
			if err != nil {
				t.Error(err)
			}
		}
	})
	return a, model
}

func fanOutOver(items string) *workflow.Workflow {
	return must(workflow.Parse("", `{"name": "w", "phases": [{"id": "p", "kind": "fanout", "over": `+items+`, "step": {"prompt": "Be {item}."}}]}`))
}

func TestStepsAreSteeredAndAbortedOneByOne(t *testing.T) {
	a, model := conversation(t, "when Change course\nsay steered\nwhen Be stuck\nsay thinking\nhang\nwhen Be \nsay plain", config.Workflow{Concurrency: 2})
	controls := &workflow.Controls{}
	controls.Abort("p#2")
	result := must(a.RunWorkflow(t.Context(), WorkflowRun{
		Workflow: fanOutOver(`["quick", "stuck", "queued", "last"]`), Controls: controls,
		Watch: func(step string, e event.Event) {
			if message, ok := e.Body.(event.UserMessage); ok && step == "p#0" && !message.Steering {
				if err := controls.Steer(step, "Change course"); err != nil {
					t.Error(err)
				}
			} else if _, ok := e.Body.(event.RequestStarted); ok && step == "p#1" {
				controls.Abort(step)
			}
		},
	}))
	failures := result.Failures["p"]
	if string(result.Return) != `["steered","plain"]` || len(failures) != 2 || failures[0].Code != event.FailedAborted || failures[1].Code != event.FailedAborted {
		t.Errorf("got %+v", result)
	}
	if slices.ContainsFunc(model.Requests(), func(r testkit.Request) bool { return strings.Contains(r.Transcript(), "Be queued") }) {
		t.Error("a step that was aborted in the queue was started")
	}
	if controls.Steer("p#0", "late") == nil || a.Spent() != result.Usage.Usage {
		t.Errorf("a finished step was steered, or the conversation spent %v of %v", a.Spent(), result.Usage)
	}
}

func TestAnAbortedRunGoesOnWhenItsConversationAsksAgain(t *testing.T) {
	a, model := conversation(t, "when Be \nsay done", config.Workflow{Concurrency: 1})
	w, controls := fanOutOver(`[1, 2, 3]`), &workflow.Controls{}
	first := must(a.RunWorkflow(t.Context(), WorkflowRun{Workflow: w, Controls: controls, Receive: func(e event.Event) {
		if step, ok := e.Body.(event.StepStarted); ok && step.ID == "p#1" {
			controls.AbortAll()
		}
	}}))
	second := must(a.RunWorkflow(t.Context(), WorkflowRun{Workflow: w}))
	if first.Status != event.RunAborted || second.Status != event.RunFinished || second.Run != first.Run || len(model.Requests()) != 3 {
		t.Errorf("after %d requests: %+v, then %+v", len(model.Requests()), first.Summary, second.Summary)
	}
	if third := must(a.RunWorkflow(t.Context(), WorkflowRun{Workflow: w})); third.Run == first.Run || len(model.Requests()) != 6 {
		t.Error("a finished run was not started afresh")
	}
	read := must(a.Dispatcher.Call(t.Context(), "1", "read_output", []byte(`{"id":"`+second.Envelope().OutputID+`"}`)))
	if !strings.Contains(read.Text, "phaseResults") {
		t.Errorf("the model cannot read the aggregate: %s", read.Text)
	}
}

func TestAPersonWhoIsPresentIsAskedToApprove(t *testing.T) {
	a, _ := conversation(t, "", config.Workflow{})
	a.Options.Interactive = true
	w := must(workflow.Parse("", `{"name": "w", "phases": [{"id": "ok", "kind": "approval", "prompt": "Go on?"}]}`))
	var reply string
	a.Session.Subscribe(func(e event.Event) {
		if question, ok := e.Body.(event.Question); ok {
			_ = a.Session.Answer(event.Answer{ID: question.ID, Text: reply}) // the status shows whether it was heard
		}
	})
	for _, c := range []struct {
		reply string
		want  event.ExecutionStatus
	}{{"Not now", event.RunWaiting}, {"what?", event.RunWaiting}, {"Approve", event.RunFinished}} {
		reply = c.reply
		if got := must(a.RunWorkflow(t.Context(), WorkflowRun{Workflow: w})).Status; got != c.want {
			t.Errorf("after %q the run is %s", reply, got)
		}
	}
}

func TestAResumedReviewStillSavesItsReport(t *testing.T) {
	a, _ := conversation(t, "", config.Workflow{})
	a.Options.Access = tool.Write
	w := must(workflow.Parse("", `{"name": "review", "args": {"target": {}}, "phases": [{"id": "ok", "kind": "approval", "prompt": "?"}], "report": "Sound."}`))
	first := must(a.RunWorkflow(t.Context(), WorkflowRun{Workflow: w, Text: "the parser", FileReport: true}))
	must(a.Project.RunWorkflow(t.Context(), WorkflowRun{Continue: first.Run, Approve: true}))
	if got := must(a.Workspace.ReadFile(".belay/specs/review-the-parser/review.md")); string(got) != "Sound.\n" {
		t.Errorf("review.md holds %q", got)
	}
}
