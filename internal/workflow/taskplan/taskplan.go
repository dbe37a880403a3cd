// Package taskplan has a planner split a task into dependent subtasks, routes
// each to a model, and turns the plan into a run of the workflow engine.
package taskplan

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"belay/internal/route"
	"belay/internal/workflow"
)

const (
	maxSubtasks = 20
	maxDrafts   = 3
)

var (
	//go:embed planner.md
	plannerPrompt string
	//go:embed execute.json
	executeJSON string
)

// A Subtask is one part of a task, as the planner writes it.
type Subtask struct {
	ID          string   `json:"id"`
	Title       string   `json:"title"`
	Prompt      string   `json:"prompt"`
	DependsOn   []string `json:"dependsOn,omitempty"`
	Paths       []string `json:"paths,omitempty"`
	Inputs      []string `json:"inputs,omitempty" jsonschema:"what it starts from"`
	Outputs     []string `json:"outputs,omitempty" jsonschema:"what it must leave behind"`
	Constraints []string `json:"constraints,omitempty"`
}

type draft struct {
	Subtasks []Subtask `json:"subtasks"`
}

// A Step is a subtask with its model.
type Step struct {
	Subtask
	Complexity route.Complexity `json:"complexity"`
	// Assigned is the tier, role or model that leads to Model.
	Assigned string   `json:"assigned"`
	Model    string   `json:"model"`
	Cost     *float64 `json:"estimatedCost,omitempty"`
}

// A Plan is one that the engine can run.
type Plan struct {
	Task  string         `json:"task"`
	Route route.Decision `json:"route"`
	Steps []Step         `json:"subtasks"`
}

// A Planner answers each message of one conversation with JSON that fits [Schema].
type Planner func(message string) (answer string, err error)

// Schema returns the shape of a planner's answer.
func Schema() (json.RawMessage, error) {
	schema, err := jsonschema.For[draft](nil)
	if err != nil {
		return nil, err
	}
	return json.Marshal(schema)
}

// Make returns a valid plan. A task of low complexity is its own only subtask, and no model is asked.
func Make(ctx context.Context, table route.Table, task string, ask Planner) (plan Plan, err error) {
	plan.Task = task
	if plan.Route, err = table.Route(ctx, task, ""); err != nil {
		return plan, err
	}
	if plan.Route.Complexity == route.Low {
		return plan, plan.assign(ctx, table, []Subtask{{ID: "all", Title: task, Prompt: "It is the only part.", Paths: []string{"."}}})
	}
	message := fmt.Sprintf(plannerPrompt, maxSubtasks, task)
	var problem error
	for range maxDrafts {
		var d draft
		answer, err := ask(message)
		if err == nil {
			err = json.Unmarshal([]byte(answer), &d)
		}
		if err == nil {
			err = plan.assign(ctx, table, d.Subtasks)
		}
		if err != nil {
			return plan, err
		}
		if problem = plan.validate(); problem == nil {
			return plan, nil
		}
		message = fmt.Sprintf("That plan cannot run: %v. work#N is the subtask at index N. Submit the whole plan again, mended.", problem)
	}
	return plan, fmt.Errorf("the planner made no valid plan in %d tries: %w", maxDrafts, problem)
}

func (p *Plan) assign(ctx context.Context, table route.Table, subtasks []Subtask) error {
	p.Steps = nil
	for _, s := range subtasks {
		d, err := table.Route(ctx, s.Title, "")
		if err != nil {
			return err
		}
		p.Steps = append(p.Steps, Step{s, d.Complexity, d.Chosen.Name, d.Chosen.Model, d.Chosen.Cost})
	}
	return nil
}

func (p Plan) validate() error {
	if len(p.Steps) == 0 || len(p.Steps) > maxSubtasks {
		return fmt.Errorf("it has %d subtasks, and needs 1 to %d", len(p.Steps), maxSubtasks)
	}
	if slices.ContainsFunc(p.Steps, func(s Step) bool { return strings.TrimSpace(s.Title) == "" || strings.TrimSpace(s.Prompt) == "" }) {
		return errors.New("a subtask has no title or no prompt")
	}
	w, args, err := p.Workflow(nil)
	if err != nil {
		return err
	}
	return w.Rehearse(args)
}

// Workflow returns what carries the plan out. check, if there is one, is the command that the work must pass.
func (p Plan) Workflow(check []string) (*workflow.Workflow, map[string]json.RawMessage, error) {
	encoded, err := json.Marshal(struct {
		Task     string   `json:"task"`
		Subtasks []Step   `json:"subtasks"`
		Model    string   `json:"model"`
		Check    []string `json:"check,omitempty"`
	}{p.Task, p.Steps, p.Route.Chosen.Name, check})
	if err != nil {
		return nil, nil, err
	}
	var args map[string]json.RawMessage
	w, err := workflow.Parse("belay model plan", executeJSON)
	return w, args, errors.Join(err, json.Unmarshal(encoded, &args))
}
