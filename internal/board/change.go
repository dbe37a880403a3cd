package board

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"belay/internal/store"
)

// A Change says what to alter in a task. What is nil or empty stays.
type Change struct {
	Title, Type string
	Description *string
	Priority    *int
	// Status [InProgress] claims the task. Any other ends a claim, and the task's reservations.
	Status Status
	// Need adds tasks that must be closed first, and Drop takes some away.
	Need, Drop []int
	// Note goes into the history.
	Note string
	// Force changes the status of a task that someone else holds.
	Force bool
}

// ErrHeld is wrapped by the error for a task or path that someone else holds.
var ErrHeld = errors.New("held")

// Create adds an open task.
func (b *Board) Create(ctx context.Context, name string, c Change) (Task, error) {
	return b.change(ctx, name, c, func(w writer) (t Task, err error) {
		t = Task{Type: Types()[0], Status: Open, Priority: UsualPriority}
		err = w.QueryRowContext(ctx, `INSERT INTO tasks VALUES (NULL, '', '', '', ?, 0, '', '', ?2, ?2) RETURNING id`, Open, w.now).Scan(&t.ID)
		return t, err
	})
}

// Update changes a task, wholly or not at all.
func (b *Board) Update(ctx context.Context, name string, id int, c Change) (Task, error) {
	return b.change(ctx, name, c, func(w writer) (Task, error) { return w.task(ctx, id) })
}

// Claim puts a ready task in progress; with the ID 0, the most urgent one. Of
// any number of claimants one wins, and only one with a name may claim it again.
func (b *Board) Claim(ctx context.Context, name string, id int) (Task, error) {
	return b.change(ctx, name, Change{Status: InProgress}, func(w writer) (Task, error) {
		if id != 0 {
			return w.task(ctx, id)
		}
		ready, err := store.Collect(ctx, w, (*Task).columns, tasksWhere+isReady+byUrgency+` LIMIT 1`)
		if err != nil || ready == nil {
			return Task{}, cmp.Or(err, errors.New("no task is ready"))
		}
		return ready[0], nil
	})
}

// Release gives a task in progress back, for anyone to claim.
func (b *Board) Release(ctx context.Context, name string, id int, note string, force bool) (Task, error) {
	return b.change(ctx, name, Change{Status: Open, Note: note, Force: force}, func(w writer) (Task, error) {
		t, err := w.task(ctx, id)
		if err == nil && t.Status != InProgress {
			err = fmt.Errorf("task %d is %s, so there is no claim to release", id, t.Status)
		}
		return t, err
	})
}

// Closing returns the change that closes a task.
func Closing(wontDo bool, note string) Change {
	if wontDo {
		return Change{Status: WontDo, Note: note}
	}
	return Change{Status: Done, Note: note}
}

func (b *Board) change(ctx context.Context, name string, c Change, find func(writer) (Task, error)) (t Task, err error) {
	err = b.write(ctx, name, func(w writer) error {
		old, err := find(w)
		if err != nil {
			return err
		}
		if t, err = c.applyTo(old); err != nil {
			return err
		}
		if err := w.link(ctx, t.ID, c); err != nil {
			return err
		}
		linked, err := w.task(ctx, t.ID)
		if err != nil {
			return err
		}
		t.Needs, t.WaitsFor, t.Created, t.Updated = linked.Needs, linked.WaitsFor, linked.Created, w.now
		if err := t.move(w.who, c); err != nil {
			return err
		}
		return w.save(ctx, old, t, c.Note)
	})
	return t, err
}

func (w writer) task(ctx context.Context, id int) (Task, error) {
	found, err := store.Collect(ctx, w, (*Task).columns, tasksWhere+`id = ?`, id)
	if err != nil || found == nil {
		return Task{}, cmp.Or(err, noTask(id))
	}
	return found[0], nil
}

// applyTo sets the fields that anyone may change.
func (c Change) applyTo(t Task) (_ Task, err error) {
	if c.Description != nil {
		t.Description = strings.TrimSpace(*c.Description)
	}
	if c.Priority != nil {
		t.Priority = *c.Priority
	}
	t.Type = cmp.Or(c.Type, t.Type)
	switch t.Title, err = line("title", cmp.Or(c.Title, t.Title)); {
	case err != nil:
		return t, err
	case t.Title == "":
		return t, badInput("a task needs a title")
	case t.Priority < 0 || t.Priority > lowestPriority:
		return t, badInput("a priority is from 0, the most urgent, to %d", lowestPriority)
	case max(utf8.RuneCountInString(t.Description), utf8.RuneCountInString(c.Note)) > longestText:
		return t, badInput("a description or note has at most %d characters; name a file for more", longestText)
	}
	return t, cmp.Or(oneOf("type", t.Type, Types()), oneOf("status", cmp.Or(c.Status, t.Status), statuses()))
}

// move sets the status and the holder.
func (t *Task) move(who Holder, c Change) error {
	claims := c.Status == InProgress
	switch {
	case c.Status == "", claims && who.Name != "" && t.Holder.Name != "" && t.Holder.includes(who):
		return nil
	case t.Status == InProgress && !c.Force && (claims || !who.controls(t.Holder)):
		return fmt.Errorf("task %d is %w by %s", t.ID, ErrHeld, t.Holder)
	case claims && t.Status != Open && t.Status != InProgress:
		return fmt.Errorf("task %d is %s; set its status to open before claiming it", t.ID, t.Status)
	case claims && len(t.WaitsFor) > 0:
		return fmt.Errorf("task %d waits for %s, which must be closed first", t.ID, commas(t.WaitsFor))
	}
	t.Status, t.Holder = c.Status, Holder{}
	if claims {
		t.Holder = who
	}
	return nil
}

// link changes what a task needs, and refuses a circle.
func (w writer) link(ctx context.Context, id int, c Change) error {
	for _, needed := range c.Drop {
		if err := w.exec(ctx, `DELETE FROM needs WHERE task = ? AND needed = ?`, id, needed); err != nil {
			return err
		}
	}
	const reaches = `WITH RECURSIVE before(id) AS (VALUES (?) UNION SELECT needed FROM needs JOIN before ON task = id) SELECT ? IN before`
	for _, needed := range c.Need {
		var circle bool
		if _, err := w.task(ctx, needed); err != nil {
			return err
		} else if err := w.QueryRowContext(ctx, reaches, needed, id).Scan(&circle); err != nil {
			return err
		} else if circle {
			return fmt.Errorf("task %d cannot need task %d: it would then wait for itself", id, needed)
		}
		if err := w.exec(ctx, `INSERT OR IGNORE INTO needs VALUES (?, ?)`, id, needed); err != nil {
			return err
		}
	}
	return nil
}

func (w writer) save(ctx context.Context, old, t Task, note string) error {
	err := w.exec(ctx, `UPDATE tasks SET title = ?, description = ?, type = ?, status = ?, priority = ?, holder = ?, worktree = ?, updated = ? WHERE id = ?`,
		t.Title, t.Description, t.Type, t.Status, t.Priority, t.Holder.Name, t.Holder.Worktree, t.Updated, t.ID)
	if err == nil && (t.Status.closed() || old.Status == InProgress && t.Holder != old.Holder) {
		err = w.exec(ctx, `DELETE FROM reservations WHERE task = ?`, t.ID)
	}
	what := slices.DeleteFunc([]string{differences(old, t), strings.TrimSpace(note)}, func(s string) bool { return s == "" })
	if err != nil || len(what) == 0 {
		return err
	}
	return w.exec(ctx, `INSERT INTO history VALUES (?, ?, ?, ?)`, t.ID, w.now, w.who.String(), strings.Join(what, ": "))
}

func differences(old, t Task) string {
	if old.Title == "" {
		return "created"
	}
	var found []string
	note := func(changed bool, text string) {
		if changed {
			found = append(found, text)
		}
	}
	note(t.Status != old.Status || t.Holder != old.Holder, string(t.Status))
	note(t.Title != old.Title, fmt.Sprintf("renamed from %q", old.Title))
	note(t.Description != old.Description, "new description")
	note(t.Type != old.Type, "type "+t.Type)
	note(t.Priority != old.Priority, fmt.Sprint("priority ", t.Priority))
	note(!slices.Equal(t.Needs, old.Needs), "needs "+cmp.Or(commas(t.Needs), "nothing"))
	return strings.Join(found, ", ")
}
