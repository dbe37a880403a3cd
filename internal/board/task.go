package board

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Status says how far a task is.
type Status string

// The statuses. Blocked is set by hand, for what the board cannot see: a task
// that waits for another stays open, and is not ready.
const (
	Open       Status = "open"
	InProgress Status = "in_progress"
	Blocked    Status = "blocked"
	Done       Status = "done"
	WontDo     Status = "wont_do"
)

// statuses lists them all.
func statuses() []Status { return []Status{Open, InProgress, Blocked, Done, WontDo} }

// Types lists the kinds of task, the usual one first.
func Types() []string { return []string{"task", "bug", "feature", "epic", "chore", "story"} }

func (s Status) closed() bool { return s == Done || s == WontDo }

// Priorities run from 0, the most urgent.
const (
	UsualPriority  = 2
	lowestPriority = 4
)

// A Task is one piece of work.
type Task struct {
	ID          int    `json:"id"`
	Title       string `json:"title"`
	Description string `json:"description,omitempty"`
	Type        string `json:"type"`
	Status      Status `json:"status"`
	Priority    int    `json:"priority"`
	// Holder is set while the task is in progress.
	Holder Holder `json:"holder,omitzero"`
	// Needs has the tasks that come first, and WaitsFor those of them that are not closed.
	Needs    IDs       `json:"needs,omitempty"`
	WaitsFor IDs       `json:"waitsFor,omitempty"`
	Created  time.Time `json:"created"`
	Updated  time.Time `json:"updated"`
}

// IDs are the numbers of tasks.
type IDs []int

// Scan reads a JSON array from the database.
func (ids *IDs) Scan(column any) error {
	text, _ := column.(string)
	return json.Unmarshal([]byte(text), ids)
}

const (
	unmetNeeds = `FROM needs JOIN tasks other ON other.id = needed WHERE task = t.id AND other.status NOT IN ('done', 'wont_do')`
	isReady    = `status = 'open' AND NOT EXISTS (SELECT 1 ` + unmetNeeds + `)`
	byUrgency  = ` ORDER BY priority, id`
	tasksWhere = `SELECT id, title, description, type, status, priority, holder, worktree, created, updated,
		(SELECT json_group_array(needed) FROM needs WHERE task = t.id), (SELECT json_group_array(needed) ` + unmetNeeds + `)
		FROM tasks t WHERE `
)

func (t *Task) columns() []any {
	return []any{&t.ID, &t.Title, &t.Description, &t.Type, &t.Status, &t.Priority, &t.Holder.Name, &t.Holder.Worktree, &t.Created, &t.Updated, &t.Needs, &t.WaitsFor}
}

// A Filter picks tasks. The zero Filter picks all that are not closed.
type Filter struct {
	Status Status
	Type   string
	// All includes closed tasks.
	All bool
}

// List returns tasks, the most urgent first.
func (b *Board) List(ctx context.Context, f Filter) ([]Task, error) {
	if err := cmp.Or(oneOf("status", cmp.Or(f.Status, Open), statuses()), oneOf("type", cmp.Or(f.Type, Types()[0]), Types())); err != nil {
		return nil, err
	}
	const picked = `?1 IN ('', status) AND ?2 IN ('', type) AND (?3 OR status NOT IN ('done', 'wont_do'))`
	return read(ctx, b, (*Task).columns, tasksWhere+picked+byUrgency, f.Status, f.Type, f.All || f.Status != "")
}

// Ready returns the open tasks that wait for no other, the most urgent first.
func (b *Board) Ready(ctx context.Context) ([]Task, error) {
	return read(ctx, b, (*Task).columns, tasksWhere+isReady+byUrgency)
}

// Held returns the tasks in progress that were claimed in this worktree, or
// anywhere by name or its parent. It is cheap enough to ask before every call.
func (b *Board) Held(ctx context.Context, name string) ([]Task, error) {
	const held = `status = 'in_progress' AND (worktree = ?1 OR holder != '' AND instr(?2 || '/', holder || '/') = 1)`
	return read(ctx, b, (*Task).columns, tasksWhere+held+byUrgency, b.place().top, name)
}

// A Detail is a task with all that happened to it.
type Detail struct {
	Task
	History []Entry `json:"history"`
}

// An Entry is one change to a task, or a note on it.
type Entry struct {
	Time time.Time `json:"time"`
	Who  string    `json:"who"`
	What string    `json:"what"`
}

// Show returns one task.
func (b *Board) Show(ctx context.Context, id int) (d Detail, err error) {
	found, err := read(ctx, b, (*Task).columns, tasksWhere+`id = ?`, id)
	if err != nil || found == nil {
		return d, cmp.Or(err, noTask(id))
	}
	d.Task = found[0]
	d.History, err = read(ctx, b, func(e *Entry) []any { return []any{&e.Time, &e.Who, &e.What} }, `SELECT time, who, what FROM history WHERE task = ? ORDER BY rowid`, id)
	return d, err
}

func noTask(id int) error {
	return badInput("there is no task %d; list the board's tasks to find it", id)
}

func oneOf[T ~string](what string, value T, known []T) error {
	if slices.Contains(known, value) {
		return nil
	}
	return badInput("there is no %s %q; use one of %s", what, value, commas(known))
}

func commas[T any](values []T) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(values), "[]"), " ", ", ")
}
