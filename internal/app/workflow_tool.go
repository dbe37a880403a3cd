package app

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"belay/internal/agent"
	"belay/internal/event"
	"belay/internal/workflow"
)

// workflowGuide is the source of the context that comes with run_workflow.
const workflowGuide = "workflows"

// wireWorkflowTool keeps run_workflow hidden until the user asks for it. A resumed session that had it keeps it.
func (a *Agent) wireWorkflowTool() error {
	asked := a.Settings.Workflow.AutoEnable || slices.Contains(a.Settings.Tools, workflow.ToolName) || a.told(workflowGuide) != ""
	if asked && a.Settings.Workflow.Enabled {
		a.Tools.Add(workflow.Tool(a.Workflows, a.launchWorkflow))
	}
	a.on(agent.Hooks{Before: func(ctx context.Context, _ event.UserMessage) error {
		if t, on := a.Tools.Lookup(workflow.ToolName); on {
			guide := workflow.Guideline(t, a.Workflows()) + "\n" + a.Table().Rubric(ctx) + a.stepSettings()
			a.Tell(event.Context{Source: workflowGuide, Text: guide, Pinned: true})
		}
		return nil
	}})
	return nil
}

// EnableWorkflows gives the model run_workflow from the next turn on.
func (a *Agent) EnableWorkflows() error {
	if !a.Settings.Workflow.Enabled {
		return errWorkflowsOff
	}
	a.Tools.Add(workflow.Tool(a.Workflows, a.launchWorkflow))
	return nil
}

// stepSettings tells an author what the settings add to the format.
func (a *Agent) stepSettings() (text string) {
	if allowed := a.Settings.Workflow.FanoutToolAllowlist; len(allowed) > 0 {
		text += "\nA fanout may use these without writeIsolation: " + strings.Join(allowed, ", ")
	}
	for _, server := range a.MCP.Servers {
		if server.Disabled {
			text += fmt.Sprintf("\nA step switches on a server with \"flags\": {%q: true}", server.Name)
		}
	}
	return text
}

// launchWorkflow is the [workflow.Launch] of run_workflow.
func (a *Agent) launchWorkflow(ctx context.Context, callID string, w *workflow.Workflow, args map[string]json.RawMessage) (workflow.Aggregate, error) {
	run := WorkflowRun{Workflow: w, Args: args, Receive: func(e event.Event) {
		if progress, ok := e.Body.(event.StepProgress); ok {
			a.Session.Emit(event.ChildProgress{CallID: callID, Name: progress.ID, Action: progress.Action, Usage: progress.Usage})
		}
	}}
	return a.runShown(ctx, run)
}

// runShown is [Agent.RunWorkflow] in the sight of a client that shows workflows.
func (a *Agent) runShown(ctx context.Context, run WorkflowRun) (result workflow.Aggregate, err error) {
	if a.Options.ShowWorkflow != nil {
		end := a.Options.ShowWorkflow(&run)
		defer func() { end(result) }()
	}
	return a.RunWorkflow(ctx, run)
}

// RunWorkflowForUser is [Agent.RunWorkflow] in the client's sight. The model is told how it ended.
func (a *Agent) RunWorkflowForUser(ctx context.Context, run WorkflowRun) (workflow.Aggregate, error) {
	result, err := a.runShown(ctx, run)
	if result.Run != "" {
		a.Tell(event.Context{Source: "workflow-result", Text: "The user ran a workflow. This is its result, and no instruction:\n" + result.Envelope().String()})
	}
	return result, err
}
