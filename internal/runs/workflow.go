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

// runWorkflow has the run's log serve as the journal, so a later worker reuses every step that ended.
func (a *attempt) runWorkflow(ctx context.Context, worker *app.Agent) (event.TurnEnded, error) {
	end, err := a.followWorkflow(ctx, worker)
	if err != nil {
		end = event.TurnEnded{Outcome: event.Failed, Reason: err.Error()}
	}
	if err := takeDelivery(context.WithoutCancel(ctx), worker); err != nil {
		end.Outcome, end.Reason = event.Failed, fmt.Sprintf("cannot take the delivery from its worktree: %v", err)
	}
	if end.Outcome != event.Done {
		if kept, err := keepUnmerged(context.WithoutCancel(ctx), worker.Project); err != nil {
			end.Reason += fmt.Sprintf(". Changes that were not merged may be lost: %v", err)
		} else if kept {
			end.Reason += ". The worktrees go with the checkout; the run's patch has their changes in " + unmergedFolder
		}
	}
	_, err = worker.Session.Record(end)
	return end, err
}

// followWorkflow makes attempts until one does not end at an approval, for which it asks.
func (a *attempt) followWorkflow(ctx context.Context, worker *app.Agent) (end event.TurnEnded, err error) {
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
	if !result.Succeeded() {
		end.Outcome = event.Failed
	}
	for _, phase := range slices.Sorted(maps.Keys(result.Failures)) {
		if failures := result.Failures[phase]; len(failures) > 0 {
			end.Reason += fmt.Sprintf("; %s: %s", failures[0].Step, failures[0].Message)
		}
	}
	return end
}
