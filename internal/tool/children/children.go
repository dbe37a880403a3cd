// Package children has the tools with which a model hands work to other agents.
package children

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"belay/internal/tool"
)

// DefaultWait is how long a wait lasts unless it says otherwise.
const DefaultWait = 10 * time.Minute

// A Request asks for a child. Only Prompt is required.
type Request struct {
	Prompt        string   `json:"prompt" jsonschema:"the whole assignment: it sees nothing of this conversation"`
	Role          string   `json:"role,omitempty" jsonschema:"explorer (default), architect, reviewer: read; worker: write; verifier: shell; or the user's own"`
	Access        string   `json:"access,omitempty" jsonschema:"read, write or shell (which includes write), in place of the role's; never more than you hold"`
	Model         string   `json:"model,omitempty" jsonschema:"a tier or provider/model; by default yours"`
	Label         string   `json:"label,omitempty" jsonschema:"a few words for the user"`
	SeedRecordIDs []string `json:"seedRecordIds,omitempty" jsonschema:"names of memories to hand over"`
}

// A Parent is the agent whose children the tools drive. An id is a child's name or its session.
type Parent interface {
	// ChildWrites reports whether a child in that role could change files, or why there is no such role.
	ChildWrites(role string) (bool, error)
	// Delegate returns once the child has ended, and shows its progress under callID.
	Delegate(ctx context.Context, r Request, callID string) (Status, error)
	// Spawn returns once the child has begun.
	Spawn(ctx context.Context, r Request) (Status, error)
	// WaitChild returns when the child has ended, or after timeout.
	WaitChild(ctx context.Context, id string, timeout time.Duration) (Status, error)
	// SteerChild has a child read text before its next step. One that has ended is set to work again.
	SteerChild(ctx context.Context, id, text string) error
	AbortChild(id string) error
	Children() []Status
}

type tools struct{ Parent }

// Tools returns task, and the tools for children in the background.
func Tools(parent Parent) []tool.Tool {
	t := tools{parent}
	return append([]tool.Tool{
		tool.New("task", "Have a read-only subagent search or review many files, and get its summary. Several run at once. Do small jobs yourself.", 0, t.task),
		tool.New("spawn_agent", "Start a child agent in the background. Then wait_agent, steer_agent, abort_agent or list_agents.", 0, t.spawn),
	}, tool.Unlisted(
		tool.New("wait_agent", "Wait for a child agent to end, and get its result.", 0, t.wait),
		tool.Simple("steer_agent", "Send a message to a child agent. One that has ended takes it up as more work.", 0, t.steer),
		tool.Simple("abort_agent", "Stop a child agent. What it changed stays.", 0, t.abort),
		tool.Simple("list_agents", "List this session's child agents.", 0, t.list),
	)...)
}

var errNoPrompt = errors.New("the prompt is empty; give the whole assignment, since a child sees nothing of this conversation")

type taskArgs struct {
	Prompt string `json:"prompt"`
	Role   string `json:"role,omitempty" jsonschema:"explorer (default), worker (edits) or verifier (runs tests)"`
	// SeedRecordIDs has no description, which every first request would pay for.
	SeedRecordIDs []string `json:"seedRecordIds,omitempty"`
}

func (t tools) task(_ context.Context, args taskArgs) (tool.Action, error) {
	if strings.TrimSpace(args.Prompt) == "" {
		return tool.Action{}, errNoPrompt
	}
	writes, err := t.ChildWrites(args.Role)
	return tool.Action{Summary: Label(args.Prompt), Effects: tool.Effects{Alone: writes}, Run: func(ctx context.Context, call tool.Call) (tool.Result, error) {
		status, err := t.Delegate(ctx, Request{Prompt: args.Prompt, Role: args.Role, SeedRecordIDs: args.SeedRecordIDs}, call.ID)
		if err != nil {
			return tool.Result{}, err
		}
		return status.Result(), nil
	}}, err
}

func (t tools) spawn(_ context.Context, r Request) (tool.Action, error) {
	if strings.TrimSpace(r.Prompt) == "" {
		return tool.Action{}, errNoPrompt
	}
	// Alone, so that children are numbered in the order of the calls.
	return tool.Action{Summary: Label(r.Prompt), Effects: tool.Effects{Alone: true}, Run: func(ctx context.Context, _ tool.Call) (tool.Result, error) {
		status, err := t.Spawn(ctx, r)
		if err != nil {
			return tool.Result{}, err
		}
		return tool.Textf(`Started %s. wait_agent {"id":%[1]q} gives its result.`, status.Name), nil
	}}, nil
}

type waitArgs struct {
	ID      string `json:"id"`
	Timeout int32  `json:"timeout_s,omitempty" jsonschema:"default 600"`
}

func (t tools) wait(_ context.Context, args waitArgs) (tool.Action, error) {
	timeout := DefaultWait
	if args.Timeout > 0 {
		timeout = time.Duration(args.Timeout) * time.Second
	}
	return tool.Action{Summary: args.ID, Effects: tool.Effects{Waits: true}, Run: func(ctx context.Context, _ tool.Call) (tool.Result, error) {
		status, err := t.WaitChild(ctx, args.ID, timeout)
		if err != nil {
			return tool.Result{}, err
		}
		return status.Result(), nil
	}}, nil
}

type steerArgs struct {
	ID      string `json:"id"`
	Message string `json:"message"`
}

func (t tools) steer(ctx context.Context, _ tool.Call, args steerArgs) (tool.Result, error) {
	if err := t.SteerChild(ctx, args.ID, args.Message); err != nil {
		return tool.Result{}, err
	}
	return tool.Textf("Sent."), nil
}

type abortArgs struct {
	ID string `json:"id"`
}

func (t tools) abort(ctx context.Context, _ tool.Call, args abortArgs) (tool.Result, error) {
	if err := t.AbortChild(args.ID); err != nil {
		return tool.Result{}, err
	}
	status, err := t.WaitChild(ctx, args.ID, DefaultWait)
	result := status.Result()
	result.Failed = false
	return result, err
}

func (t tools) list(context.Context, tool.Call, struct{}) (tool.Result, error) {
	var lines []string
	for _, status := range t.Children() {
		lines = append(lines, fmt.Sprintf("%s: %s", status.Name, status))
	}
	if lines == nil {
		return tool.Textf("There are none."), nil
	}
	return tool.Result{Text: strings.Join(lines, "\n")}, nil
}
