package app

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/internal/disk"
	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/model"
	"belay/internal/tool"
	"belay/internal/tool/shell"
	"belay/internal/workspace"
)

// Paths lists the workspace's files and folders for completion, the shallowest first.
func (p *Project) Paths(ctx context.Context) (paths []string) {
	entries, _ := p.Workspace.List(ctx, ".", func(workspace.Entry) bool { return true }) // what was found is still of use
	for _, entry := range entries {
		if entry.IsDir() {
			entry.Path += "/"
		}
		paths = append(paths, entry.Path)
	}
	depth := func(path string) int { return strings.Count(path[:len(path)-1], "/") }
	slices.SortStableFunc(paths, func(a, b string) int { return depth(a) - depth(b) })
	return paths
}

// RunForUser runs a command that the user typed, as their own shell would: outside
// the sandbox and the gate. It shows the output on live, and tells the model.
func (a *Agent) RunForUser(ctx context.Context, script string, live io.Writer) error {
	masked := a.Masker.Writer(live)
	defer masked.Close()
	call := tool.Call{ID: "user", Limit: a.resultLimit(ctx), Live: masked, Outside: true}
	outcome, err := a.Shell.Exec(ctx, call, shell.Command{Script: script, Timeout: 24 * time.Hour})
	if err != nil {
		return err
	}
	a.Session.Emit(event.Context{Source: "user-command", Text: "The user ran: " + script + "\n" + outcome.Result().Text})
	if outcome.Stopped == nil && outcome.Failed() {
		return fmt.Errorf("exit status %d", outcome.Status)
	}
	return outcome.Stopped
}

// Changes returns git's diff and status, as the model would be shown them.
func (a *Agent) Changes(ctx context.Context, staged bool) (diff, status string, err error) {
	if diff, err = a.consult(ctx, "git_diff", fmt.Sprintf(`{"staged":%t}`, staged)); err == nil {
		status, err = a.consult(ctx, "git_status", "{}")
	}
	return diff, status, err
}

// consult runs a tool that only reads, off the record.
func (a *Agent) consult(ctx context.Context, name, arguments string) (string, error) {
	t, _ := a.Tools.Lookup(name)
	action, err := t.Prepare(ctx, json.RawMessage(arguments))
	if err != nil {
		return "", err
	}
	result, err := action.Run(ctx, tool.Call{Live: io.Discard})
	return a.Masker.Mask(result.Text), err
}

// CurrentPlan returns the last answer given in plan mode, and the todo list.
func (a *Agent) CurrentPlan() (plan string, todos []event.Todo) {
	var mode gate.Mode
	for e := range a.Session.Events(event.ModeChanged{}.Kind(), event.TurnEnded{}.Kind(), event.Todos{}.Kind()) {
		switch b := e.Body.(type) {
		case event.ModeChanged:
			mode = gate.Mode(b.Mode)
		case event.Todos:
			todos = b.Items
		case event.TurnEnded:
			if mode == gate.Plan && b.Outcome == event.Done {
				plan = b.Answer
			}
		}
	}
	return plan, todos
}

// ModelChoices is [route.Router.Choices] for the model in use.
func (a *Agent) ModelChoices(ctx context.Context) ([]model.Info, error) {
	current, err := a.ModelInfo(ctx)
	if err != nil {
		return nil, err
	}
	return a.Router.Choices(ctx, current)
}

// Efforts lists the levels that a user can choose from. "default" leaves it to the model.
func Efforts() []string { return append([]string{"default"}, model.Efforts()...) }

// Converse has the agent work on a message. When that ends with a plan, approve
// is asked whether to leave plan mode and carry it out.
func (a *Agent) Converse(ctx context.Context, message event.UserMessage, approve func() (bool, error)) (event.TurnEnded, error) {
	end, err := a.Turn(ctx, message)
	if err != nil || end.Outcome != event.Done || a.Gate.Mode() != gate.Plan {
		return end, err
	}
	if approved, err := approve(); err != nil || !approved {
		return end, err
	}
	if err := a.Gate.SetMode(gate.Default); err != nil {
		return end, err
	}
	return a.Converse(ctx, event.UserMessage{Text: Request("approved", "")}, approve)
}

// Inherit takes over what the user chose while they worked with another agent,
// but for the mode and what they allowed.
func (a *Agent) Inherit(ctx context.Context, from *Agent) error {
	a.Gate.Inherit(from.Gate)
	a.SetEffort(from.Effort())
	a.SetMaxSteps(from.MaxSteps())
	m, err := from.Model(ctx)
	if err == nil {
		a.UseModel(m)
	}
	return err
}

// CarrySpend counts against a's cost limit all that counted against that of an agent which has closed.
func (a *Agent) CarrySpend(from *Agent) { a.budget.Parent.Charge(from.budget.Parent.Spent()) }

// Succeed has a take the place of an agent in the same conversation. What the
// user chose during it holds over the settings, which may have been read again.
func (a *Agent) Succeed(from *Agent) {
	a.Gate.Succeed(from.Gate)
	if effort := from.Effort(); effort != from.Settings.Effort {
		a.SetEffort(effort)
	}
	if steps := from.MaxSteps(); steps != from.Settings.MaxSteps {
		a.SetMaxSteps(steps)
	}
}

// SaveTranscript writes the conversation as Markdown, by default beside its log.
func (a *Agent) SaveTranscript(path string) (string, error) {
	if path == "" {
		path = filepath.Join(filepath.Dir(a.Session.Outputs.Dir), "transcript.md")
	} else if path = a.Host.Typed(path); disk.Exists(path) {
		return "", Usagef("%s exists already; name a new file", path)
	}
	var text bytes.Buffer
	if err := errors.Join(a.Session.Sync(), a.Session.Export().WriteMarkdown(&text)); err != nil {
		return "", err
	}
	return path, disk.WriteFile(path, text.Bytes())
}
