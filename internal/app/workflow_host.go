package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"belay/internal/event"
	"belay/internal/session"
	"belay/internal/tool"
	"belay/internal/tool/shell"
	"belay/internal/workflow"
)

// A workflowHost does the steps of one run, with an agent's children, gate and sandbox.
type workflowHost struct {
	*Agent
	// journal is nil while a workflow is only checked.
	journal *session.Session

	mu    sync.Mutex
	casts map[string]stepCast
}

// Work implements [workflow.Host].
func (h *workflowHost) Work(ctx context.Context, a workflow.Assignment) workflow.Outcome {
	if a.Worktree {
		return h.workInWorktree(ctx, a)
	}
	confined := confinement{only: a.ReadOnly || len(a.Paths) > 0, paths: a.Paths}
	if a.ReadOnly {
		confined.exempt = h.Settings.Workflow.FanoutToolAllowlist
	}
	if a.Verdict != nil {
		return h.workOnDelivery(ctx, a, confined)
	}
	return h.workAsChild(ctx, a, confined)
}

func (h *workflowHost) workAsChild(ctx context.Context, a workflow.Assignment, confined confinement) workflow.Outcome {
	cast, err := h.castOnce(ctx, a.Step)
	if err != nil {
		return workflow.Unstarted(err)
	}
	c, err := h.startChild(ctx, childSpec{
		casting: cast.casting, confinement: confined, name: a.ID, of: h.journal.ID,
		Start:    Start{Continue: a.Continue, ResultSchema: a.Step.Schema, Receive: a.Receive},
		maxSteps: h.MaxSteps(), timeout: time.Duration(a.Step.TimeoutS) * time.Second,
		unstored: h.Settings.Workflow.SubagentSessionRetention == "none",
	})
	if err != nil {
		return workflow.Unstarted(err)
	}
	defer c.release()
	if err := h.equip(ctx, c, a); err != nil {
		return workflow.Unstarted(err)
	}
	own := c.agent.Session
	if err := a.Started(own.ID, func(text string) { c.agent.Steer(event.UserMessage{Text: text}) }); err != nil {
		return workflow.Unstarted(err)
	}
	prompt := event.UserMessage{Text: a.Step.Prompt, Images: a.Images}
	if own.Spoken() {
		prompt = event.UserMessage{Text: workflow.GoOn}
	}
	ended, err := c.work(prompt, own.Spoken())
	outcome := a.Outcome(ended, err, own)
	if errors.Is(err, errAborted) {
		outcome.Code = event.FailedAborted
	}
	return outcome
}

// Run implements [workflow.Host]. The command is a call of run_shell to rules
// and hooks, and its variables are judged with it.
func (h *workflowHost) Run(ctx context.Context, c workflow.Invocation) workflow.Outcome {
	const name, noLimit = "run_shell", 365 * 24 * time.Hour
	command := shell.Command{Argv: c.Argv, Dir: c.Dir, Timeout: cmp.Or(c.Timeout, noLimit)}
	for _, variable := range slices.Sorted(maps.Keys(c.Env)) {
		command.Env = append(command.Env, variable+"="+c.Env[variable])
	}
	var ran *shell.Outcome
	action := h.Shell.Action(command)
	action.Effects.Command = command.WithVariables()
	action.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		outcome, err := h.Shell.Exec(ctx, call, command)
		if err == nil {
			ran = &outcome
		}
		return outcome.Result(), err
	}
	dispatcher := *h.Dispatcher
	dispatcher.Session, dispatcher.Tools = h.journal, &tool.Registry{}
	dispatcher.Tools.Add(tool.Tool{Name: name, Prepare: func(context.Context, json.RawMessage) (tool.Action, error) { return action, nil }})
	arguments, _ := json.Marshal(map[string]string{"command": action.Effects.Command})
	result, err := dispatcher.Call(ctx, c.ID, name, arguments)

	outcome := workflow.Outcome{Message: result.Text, Changed: len(result.Changed) > 0, Files: result.Changed, Denial: result.Denial}
	switch {
	case result.Denial != nil:
		outcome.Code = event.FailedDenied
	case err != nil:
		outcome.Code, outcome.Message = event.FailedSetup, err.Error()
	case ran == nil:
		outcome.Code = event.FailedSetup
	case ran.Stopped != nil:
		outcome.Code, outcome.Message, outcome.Tail = event.FailedLimit, ran.Stopped.Error(), ran.Output
	default:
		outcome.Result = workflow.CommandResult{OK: ran.Status == 0, Failed: ran.Status != 0, ExitCode: ran.Status, Output: ran.Output}.JSON()
	}
	return outcome
}

// Approve implements [workflow.Host].
func (h *workflowHost) Approve(ctx context.Context, prompt string) (event.Answer, error) {
	const yes, later = "Approve", "Not now"
	if !h.Options.Interactive {
		return event.Answer{}, workflow.ErrUnattended
	}
	answer, err := h.Session.Ask(ctx, event.Question{Text: prompt, Choices: []string{later, yes}})
	if answer.Text == yes {
		answer = event.Answer{Consent: event.Once}
	}
	return answer, err
}
