package app

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"belay/internal/dispatch"
	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/role"
	"belay/internal/route"
	"belay/internal/workflow"
	"belay/internal/workflow/taskplan"
)

// Table returns the tiers and roles as they stand for this agent's model.
func (a *Agent) Table() route.Table {
	m, _ := a.chosen()
	return a.Router.Table(m)
}

// wireRouting explains the tiers to a model that has just found a tool which takes one.
func (a *Agent) wireRouting() error {
	a.observe(func(ctx context.Context, request gate.Request, result *event.ToolResult) {
		if request.Tool == dispatch.FindTools && (strings.Contains(result.Text, "run_workflow") || strings.Contains(result.Text, "spawn_agent")) {
			a.Tell(event.Context{Source: "tiers", Text: a.Table().Rubric(ctx)})
		}
	})
	return nil
}

// routeTurn picks the model of a session that runs on "auto". A later task changes it
// only by being harder: "go on" says nothing of the work, and a change costs the cache.
func (a *Agent) routeTurn(ctx context.Context, task string) error {
	table := a.Table()
	if !table.IsAuto() {
		return nil
	}
	d, err := table.Route(ctx, task, "")
	if _, hardest := a.chosen(); err != nil || !d.Complexity.Exceeds(hardest) {
		return err
	}
	m, _, err := table.Model(ctx, d.Chosen.Name)
	if err == nil {
		a.choose(m, d.Complexity)
		a.Session.Emit(event.Notef("%s takes this %s task: %s", d.Chosen.Model, d.Complexity, d.Reason))
	}
	return err
}

// A stepRouter is the [workflow.Router].
type stepRouter struct {
	route.Table
	agent *Agent
}

// Learn counts a round once for each model and complexity, however many steps had them.
func (r stepRouter) Learn(trials []workflow.Trial) {
	var all []route.Outcome
	now := time.Now()
	for _, trial := range trials {
		earlier := len(all)
		for _, w := range trial.Writers {
			outcome := route.Outcome{Model: w.Model, Complexity: r.agent.Router.Classify(w.Summary).Complexity, Passed: trial.Passed, Time: now}
			if !slices.Contains(all[earlier:], outcome) {
				all = append(all, outcome)
			}
		}
	}
	if err := r.agent.Router.Learn(all...); err != nil {
		r.agent.Session.Emit(event.Warnf("the outcomes were not recorded: %v", err))
	}
}

// A PlannerError is a turn of the planner's that gave no plan.
type PlannerError struct{ event.TurnEnded }

func (e PlannerError) Error() string { return e.Reason }

// PlanTask has the planner, as a child that only reads, split a task into subtasks.
func (a *Agent) PlanTask(ctx context.Context, task string) (taskplan.Plan, error) {
	var planner *child
	defer func() {
		if planner != nil {
			planner.release()
		}
	}()
	return taskplan.Make(ctx, a.Table(), task, func(message string) (_ string, err error) {
		if planner == nil {
			if planner, err = a.startPlanner(ctx); err != nil {
				return "", err
			}
		}
		end, err := planner.work(event.UserMessage{Text: message}, false)
		if err != nil {
			return "", PlannerError{end.TurnEnded}
		}
		return end.Answer, nil
	})
}

func (a *Agent) startPlanner(ctx context.Context) (*child, error) {
	var r role.Role
	r.Access, r.Model = role.Read, route.Planner
	cast, err := a.cast(ctx, r, a.servers)
	schema, unusable := taskplan.Schema()
	if err = cmp.Or(err, unusable); err != nil {
		return nil, err
	}
	return a.startChild(ctx, childSpec{
		casting: cast, name: route.Planner, of: a.Session.ID, Start: Start{ResultSchema: schema}, unstored: true,
		maxSteps: a.MaxSteps(), timeout: a.Settings.Timeout(),
	})
}

// RunPlan carries a plan out. check is shell text that the work must pass, or "".
func (a *Agent) RunPlan(ctx context.Context, plan taskplan.Plan, check string, receive func(event.Event)) (workflow.Aggregate, error) {
	var argv []string
	if check != "" {
		argv = a.Shell.Argv(check)
	}
	w, args, err := plan.Workflow(argv)
	if err != nil {
		return workflow.Aggregate{}, err
	}
	return a.RunWorkflow(ctx, WorkflowRun{Workflow: w, Args: args, Receive: receive})
}
