package memory

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
)

// The statuses of a task.
const (
	Open    = "open"
	Blocked = "blocked"
	Done    = "done"
)

// staleAfter is how long task state and handover notes stay in briefings without an update.
const staleAfter = 21 * day

// A TaskState says how far a piece of work has come.
type TaskState struct {
	Name        string   `json:"name" jsonschema:"a short slug; the same one replaces the earlier state"`
	Goal        string   `json:"goal"`
	Status      string   `json:"status,omitempty" jsonschema:"open (default), blocked or done"`
	Completed   []string `json:"completed,omitempty"`
	Blockers    []string `json:"blockers,omitempty"`
	NextActions []string `json:"nextActions,omitempty"`
}

// Memory returns the state as it is stored.
func (t TaskState) Memory() (Memory, error) {
	m := Memory{Name: Slug(t.Name), Scope: Private, Type: Task, Description: t.Goal, Status: cmp.Or(strings.ToLower(t.Status), Open)}
	if !slices.Contains([]string{Open, Blocked, Done}, m.Status) {
		return m, invalidf("there is no status %q; use open, blocked or done", t.Status)
	}
	section := func(title string, items []string) {
		if len(items) > 0 {
			m.Body += title + ": " + strings.Join(items, "; ") + "\n"
		}
	}
	section("Next", t.NextActions)
	section("Blocked by", t.Blockers)
	section("Completed", t.Completed)
	return m, nil
}

// HandoverNote returns the memory that holds a note for the next session. An empty note withdraws the last.
func HandoverNote(note string) Memory {
	m := Memory{Name: "handover", Scope: Private, Type: Handover, Description: "Where the last session left off", Body: note}
	if strings.TrimSpace(note) == "" {
		m.Status = Done
	}
	return m
}

// OpenWork returns the handover note and the unfinished tasks, the newest first.
func OpenWork(ctx context.Context, s Store) (work []Memory, err error) {
	for _, kind := range []Type{Handover, Task} {
		found, err := s.List(ctx, Filter{Type: kind, Open: true, Limit: 20})
		work = append(work, found...)
		if err != nil {
			return nil, err
		}
	}
	return work, nil
}

func isStale(m Memory) bool { return time.Since(m.Updated) > staleAfter }
