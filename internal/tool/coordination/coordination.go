// Package coordination has the tools with which a model uses the task board.
package coordination

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"belay/internal/board"
	"belay/internal/tool"
)

// A user is one agent at the board.
type user struct {
	board *board.Board
	name  string
}

// Tools returns the board's tools, which act under name.
func Tools(b *board.Board, name string) []tool.Tool {
	u := user{b, name}
	return tool.Unlisted(
		define("board_list", "List the tasks on the board that all agents in this repository share.", 0, u.list),
		define("board_ready", "List the board's tasks that can be claimed now, most urgent first.", 0, u.ready),
		define("board_show", "Show a board task with its description and history.", 0, u.show),
		define("board_create", "Create a task on the board.", tool.Write, u.create),
		define("board_update", "Change a board task or its dependencies, or add a note.", tool.Write, u.update),
		define("board_claim", "Claim a board task before working on it. It is then in progress, and yours alone.", tool.Write, u.claim),
		define("board_release", "Give back a board task that you claimed and will not finish.", tool.Write, u.release),
		define("board_close", "Close a board task: mark it done.", tool.Write, u.close),
		define("board_reservations", "List the paths that agents have reserved on the board.", 0, u.reservations),
		define("board_reserve", "Reserve files or folders on the board, so that other agents keep off them. Repeat to renew.", tool.Write, u.reserve),
		define("board_unreserve", "End your path reservations on the board.", tool.Write, u.unreserve),
	)
}

// A subject can say what a call is about, for the user who is asked or who watches.
type subject interface{ summary() string }

func define[A subject](name, description string, needs tool.Access, run func(context.Context, A) (string, error)) tool.Tool {
	return tool.New(name, description, needs, func(_ context.Context, args A) (tool.Action, error) {
		return tool.Action{Summary: args.summary(), Run: func(ctx context.Context, _ tool.Call) (tool.Result, error) {
			text, err := run(ctx, args)
			return tool.Result{Text: text}, err
		}}, nil
	})
}

func one[T fmt.Stringer](item T, err error) (string, error) {
	if err != nil {
		return "", err
	}
	return item.String(), nil
}

func many[T fmt.Stringer](items []T, err error) (string, error) {
	if err != nil {
		return "", err
	}
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = item.String()
	}
	return cmp.Or(strings.Join(lines, "\n"), "None."), nil
}

type noArgs struct{}

func (noArgs) summary() string { return "" }

type listArgs struct {
	noArgs
	Status board.Status `json:"status,omitempty" jsonschema:"open, in_progress, blocked, done or wont_do; default all that are not closed"`
}

func (u user) list(ctx context.Context, args listArgs) (string, error) {
	return many(u.board.List(ctx, board.Filter{Status: args.Status}))
}

func (u user) ready(ctx context.Context, _ noArgs) (string, error) { return many(u.board.Ready(ctx)) }

type taskArgs struct {
	ID int `json:"id"`
}

func (a taskArgs) summary() string { return fmt.Sprint("task ", a.ID) }

func (u user) show(ctx context.Context, args taskArgs) (string, error) {
	return one(u.board.Show(ctx, args.ID))
}

type fields struct {
	Description *string `json:"description,omitempty"`
	Type        string  `json:"type,omitempty" jsonschema:"task, bug, feature, epic, chore or story"`
	Priority    *int    `json:"priority,omitempty" jsonschema:"0 (most urgent) to 4"`
	Needs       []int   `json:"needs,omitempty" jsonschema:"adds tasks that must be closed first"`
}

func (f fields) change(title string) board.Change {
	return board.Change{Title: title, Description: f.Description, Type: f.Type, Priority: f.Priority, Need: f.Needs}
}

type createArgs struct {
	Title string `json:"title"`
	fields
	Claim bool `json:"claim,omitempty" jsonschema:"claim it at once"`
}

func (a createArgs) summary() string { return a.Title }

func (u user) create(ctx context.Context, args createArgs) (string, error) {
	change := args.change(args.Title)
	if args.Claim {
		change.Status = board.InProgress
	}
	return one(u.board.Create(ctx, u.name, change))
}

type noteArgs struct {
	taskArgs
	Note string `json:"note,omitempty"`
}

type updateArgs struct {
	noteArgs
	Title string `json:"title,omitempty"`
	fields
	Drop   []int        `json:"drop_needs,omitempty"`
	Status board.Status `json:"status,omitempty" jsonschema:"open or blocked"`
}

// update cannot claim or close, so that a rule about either has one tool to name.
func (u user) update(ctx context.Context, args updateArgs) (string, error) {
	if args.Status != "" && args.Status != board.Open && args.Status != board.Blocked {
		return "", errors.New("the status here is open or blocked. Use board_claim to start a task, and board_close to end one")
	}
	change := args.change(args.Title)
	change.Drop, change.Status, change.Note = args.Drop, args.Status, args.Note
	return one(u.board.Update(ctx, u.name, args.ID, change))
}

type claimArgs struct {
	ID int `json:"id,omitempty" jsonschema:"default the most urgent ready task"`
}

func (a claimArgs) summary() string {
	if a.ID == 0 {
		return "the next task"
	}
	return taskArgs(a).summary()
}

func (u user) claim(ctx context.Context, args claimArgs) (string, error) {
	t, err := u.board.Claim(ctx, u.name, args.ID)
	if err != nil {
		return "", err
	}
	return u.show(ctx, taskArgs{t.ID})
}

func (u user) release(ctx context.Context, args noteArgs) (string, error) {
	return one(u.board.Release(ctx, u.name, args.ID, args.Note, false))
}

type closeArgs struct {
	noteArgs
	WontDo bool `json:"wont_do,omitempty" jsonschema:"close it without doing it"`
}

func (u user) close(ctx context.Context, args closeArgs) (string, error) {
	return one(u.board.Update(ctx, u.name, args.ID, board.Closing(args.WontDo, args.Note)))
}

type pathArgs struct {
	Paths []string `json:"paths,omitempty" jsonschema:"default all"`
}

func (a pathArgs) summary() string { return strings.Join(a.Paths, " ") }

func (u user) reservations(ctx context.Context, _ noArgs) (string, error) {
	return many(u.board.Reservations(ctx))
}

func (u user) unreserve(ctx context.Context, args pathArgs) (string, error) {
	ended, err := u.board.Unreserve(ctx, u.name, args.Paths, false)
	return fmt.Sprint("Reservations ended: ", len(ended)), err
}

type reserveArgs struct {
	Paths   []string `json:"paths"`
	Minutes uint16   `json:"minutes,omitempty" jsonschema:"default 30"`
	Shared  bool     `json:"shared,omitempty" jsonschema:"let others share them"`
	Task    int      `json:"task,omitempty" jsonschema:"end with this task"`
	Reason  string   `json:"reason,omitempty"`
}

func (a reserveArgs) summary() string { return pathArgs{a.Paths}.summary() }

func (u user) reserve(ctx context.Context, a reserveArgs) (string, error) {
	return many(u.board.Reserve(ctx, u.name, board.Request{Paths: a.Paths, Term: time.Duration(a.Minutes) * time.Minute, Shared: a.Shared, Task: a.Task, Reason: a.Reason}))
}
