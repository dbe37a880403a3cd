package checkpoint

import (
	"context"
	"slices"
	"time"

	"belay/internal/git"
)

// A Status says how far a turn is undone.
type Status string

// The states of a recorded turn.
const (
	Running      Status = "running"
	Applied      Status = "applied"
	PartlyUndone Status = "partly undone"
	Undone       Status = "undone"
)

// A Recorded is a turn that changed the workspace.
type Recorded struct {
	// Number counts the project's turns, across sessions.
	Number int `json:"number"`
	Turn
	Time   time.Time `json:"time"`
	Status Status    `json:"status"`
	// Files are the paths that it changed. A folder ends in a slash.
	Files []string `json:"files"`
}

// headPath stands for HEAD among a turn's changes.
const headPath = ".git/HEAD"

// A pastTurn is a journal, replayed.
type pastTurn struct {
	number int
	start
	baseline
	headAfter git.Head
	running   bool
	// interrupted is set when an undo or redo of it was killed.
	interrupted bool
	// changes has one change for each run of the turn's that nobody else interrupted.
	changes []*pastChange
}

type pastChange struct {
	change
	turn  *pastTurn
	index int
	// undone is when the undo that took it back began, or 0.
	undone int64
}

func replay(number int, records []record) *pastTurn {
	t := &pastTurn{number: number}
	latest := map[storedPath]*pastChange{}
	for _, r := range records {
		switch {
		case r.Start != nil:
			t.start = *r.Start
		case r.Baseline != nil:
			t.baseline = *r.Baseline
		case r.Head != nil:
			// A change of nothing carries the marks of a turn that only moved HEAD.
			if t.headAfter = *r.Head; t.headAfter != t.Head {
				t.changes = append(t.changes, &pastChange{change: change{Path: headPath}, turn: t, index: len(t.changes)})
			}
		case r.Change != nil:
			if last := latest[r.Change.Path]; last != nil && last.After == r.Change.Before && !r.Change.Unsure {
				last.After = r.Change.After
			} else {
				latest[r.Change.Path] = &pastChange{change: *r.Change, turn: t, index: len(t.changes)}
				t.changes = append(t.changes, latest[r.Change.Path])
			}
		case r.Adopt != nil && t.has(r.Adopt.Index):
			t.changes[r.Adopt.Index].change = r.Adopt.With
		case r.Applying:
			t.interrupted = true
		case r.Mark != nil:
			t.interrupted = false
			for _, index := range r.Mark.Indexes {
				if t.has(index) {
					t.changes[index].undone = r.Mark.Undone
				}
			}
		}
	}
	t.changes = slices.DeleteFunc(t.changes, func(c *pastChange) bool { return c.Before == c.After && c.Path != headPath })
	return t
}

func (t *pastTurn) has(index int) bool { return index >= 0 && index < len(t.changes) }

func (t *pastTurn) summary() Recorded {
	r := Recorded{Number: t.number, Turn: t.Turn, Time: t.Time, Status: Applied}
	undone := 0
	for _, c := range t.changes {
		if c.undone != 0 {
			undone++
		}
		r.Files = append(r.Files, c.shown())
	}
	slices.Sort(r.Files)
	r.Files = slices.Compact(r.Files)
	switch {
	case t.running:
		r.Status = Running
	case undone == len(t.changes):
		r.Status = Undone
	case undone > 0:
		r.Status = PartlyUndone
	}
	return r
}

// List returns the project's turns that changed something, oldest first.
func (k *Keeper) List(ctx context.Context) ([]Recorded, error) {
	turns := []Recorded{}
	err := k.withHistory(ctx, func(history []*pastTurn) error {
		for _, t := range history {
			turns = append(turns, t.summary())
		}
		return nil
	})
	return turns, err
}

// withHistory calls use with every turn, while no other process can alter them.
func (k *Keeper) withHistory(ctx context.Context, use func([]*pastTurn) error) error {
	if err := k.store.hold(); err != nil {
		return err
	}
	defer k.store.release()
	return k.store.exclusively(func() error {
		if err := k.recoverKilled(ctx); err != nil {
			return err
		}
		history, err := k.store.history()
		if err != nil {
			return err
		}
		return use(history)
	})
}

func (s *store) history() ([]*pastTurn, error) {
	numbers, err := s.numbers(journalExt)
	if err != nil {
		return nil, err
	}
	running, err := s.numbers(lockExt)
	if err != nil {
		return nil, err
	}
	var history []*pastTurn
	for _, number := range numbers {
		records, err := s.readJournal(number)
		if err != nil {
			return nil, err
		}
		t := replay(number, records)
		t.running = slices.Contains(running, number)
		if len(t.changes) > 0 {
			history = append(history, t)
		}
	}
	return history, nil
}
