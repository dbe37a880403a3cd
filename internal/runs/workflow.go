package runs

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"belay/internal/app"
	"belay/internal/event"
	"belay/internal/workflow"
)

// runWorkflow has the run's log serve as the journal, so a later worker reuses
// every step that ended. An approval phase waits for an answer through the API.
func (a *attempt) runWorkflow(ctx context.Context, worker *app.Agent) (end event.TurnEnded, err error) {
	const approve, stop = "Approve", "Stop the run"
	run := app.WorkflowRun{Args: a.run.Request.Args, Text: a.run.Request.Prompt}
	if run.Workflow, err = worker.LoadWorkflow(a.run.Request.Workflow); err != nil {
		return end, err
	}
	for ; ; run.Approve = true {
		result, err := worker.RunOwnWorkflow(ctx, run)
		if err != nil || result.Status != event.RunWaiting {
			return endOf(result), err
		}
		answer, err := worker.Session.Ask(ctx, event.Question{Text: result.Reason, Choices: []string{stop, approve}})
		if answer.Text != approve && !answer.Allows() {
			return event.TurnEnded{Outcome: event.Denied, Reason: "the workflow was not approved"}, err
		}
	}
}

func endOf(result workflow.Aggregate) event.TurnEnded {
	end := event.TurnEnded{Outcome: event.Done, Answer: result.Answer(), Reason: result.Reason}
	if result.Status != event.RunFinished {
		end.Outcome = event.Failed
	}
	for _, phase := range slices.Sorted(maps.Keys(result.Failures)) {
		if failures := result.Failures[phase]; len(failures) > 0 {
			end.Reason += fmt.Sprintf("; %s: %s", failures[0].Step, failures[0].Message)
		}
	}
	return end
}

// elsewhere returns an entry as it holds on another machine. Changes that waited
// in a worktree were lost with the worker, so their step has to be done again.
func elsewhere(e event.Event) event.Event {
	if held, ok := e.Body.(event.StepHeld); ok {
		e.Body = event.Notef("step %s was not merged", held.ID)
		e.Kind = e.Body.Kind()
	}
	return e
}
