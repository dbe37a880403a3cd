package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"belay/internal/disk"
)

// A Request says what to undo or redo. The zero Request undoes the last turn
// that still has changes in place.
type Request struct {
	// Redo brings back what the last undo took away.
	Redo bool
	// Turn picks one turn by number, and To that turn with all after it.
	Turn, To int
	// Session keeps to one session's turns. Since then picks all of them from
	// the message with this Seq on.
	Session string
	Since   int64
	// Paths keeps to these files and folders.
	Paths []string
	// Force overwrites what clashes, after keeping a copy for the way back.
	Force bool
	// Preview changes nothing, and adds a diff to each file.
	Preview bool
}

// A Report says what an undo or redo did, or would do.
type Report struct {
	Redo    bool       `json:"redo"`
	Preview bool       `json:"preview"`
	Turns   []Recorded `json:"turns"`
	Files   []File     `json:"files"`
	// NotCovered names what the turns' commands could have changed unseen.
	NotCovered string `json:"notCovered,omitempty"`
	// MoveHead is the shell command that puts HEAD where it was.
	MoveHead string `json:"moveHead,omitempty"`
}

// An Outcome is what happened to one path.
type Outcome string

// A clash is left as it is and can be tried again. So is a path that failed.
const (
	Restored Outcome = "restored"
	Removed  Outcome = "removed"
	Clash    Outcome = "clash"
	Skipped  Outcome = "skipped"
	Failed   Outcome = "failed"
)

// A File is one path in a [Report]. A folder ends in a slash.
type File struct {
	Path    string  `json:"path"`
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitempty"`
	// Diff is what restoring changes, or for a clash what forcing it would.
	Diff string `json:"diff,omitempty"`
}

// Complete reports whether nothing is left to try again.
func (r Report) Complete() bool {
	return !slices.ContainsFunc(r.Files, func(f File) bool { return f.Outcome == Clash || f.Outcome == Failed })
}

// ErrNothing is wrapped by the error for a request that picks no change.
var ErrNothing = errors.New("nothing")

// Undo takes changes back, or with [Request.Redo] brings them back. It touches
// only the work tree, and replaces nothing of which the store has no copy.
func (k *Keeper) Undo(ctx context.Context, request Request) (Report, error) {
	var report Report
	err := k.withHistory(ctx, func(history []*pastTurn) error {
		changes, err := request.pick(history)
		if err != nil {
			return err
		}
		p, err := k.plan(ctx, changes, request)
		if err != nil {
			return err
		}
		if !request.Preview {
			err = p.apply()
		}
		report = p.report()
		return err
	})
	return report, err
}

// pick returns the changes that a request means, in the order to go through them.
func (r Request) pick(history []*pastTurn) ([]*pastChange, error) {
	if number := max(r.Turn, r.To); number > 0 && !slices.ContainsFunc(history, func(t *pastTurn) bool { return t.number == number }) {
		return nil, fmt.Errorf("there is no turn %d (see 'belay undo --list')", number)
	}
	var changes []*pastChange
	for _, t := range history {
		for _, c := range t.changes {
			if r.admits(c) {
				changes = append(changes, c)
			}
		}
	}
	if len(changes) == 0 {
		return nil, fmt.Errorf("%w to %s", ErrNothing, r.verb())
	}
	if r.Turn == 0 && r.To == 0 && r.Since == 0 {
		// The default is the last turn to undo, or the last undo to redo.
		latest := slices.MaxFunc(changes, func(a, b *pastChange) int { return cmp.Compare(a.batch(), b.batch()) }).batch()
		changes = slices.DeleteFunc(changes, func(c *pastChange) bool { return c.batch() != latest })
	}
	for _, c := range changes {
		if c.turn.running {
			return nil, fmt.Errorf("turn %d is still running in session %s: stop it or let it end", c.turn.number, c.turn.Session)
		}
	}
	if !r.Redo {
		slices.Reverse(changes)
	}
	return changes, nil
}

// batch is equal for the changes that are undone, or redone, together.
func (c *pastChange) batch() int64 { return cmp.Or(c.undone, int64(c.turn.number)) }

func (r Request) admits(c *pastChange) bool {
	t := c.turn
	isNamed := func(named string) bool { return disk.Under(string(c.Path), named) && c.Path != headPath }
	return (c.undone != 0) == r.Redo && (r.Turn == 0 || t.number == r.Turn) && t.number >= r.To &&
		(r.Session == "" || t.Session == r.Session && t.Seq >= r.Since) &&
		(len(r.Paths) == 0 || slices.ContainsFunc(r.Paths, isNamed))
}

func (r Request) verb() string {
	if r.Redo {
		return "redo"
	}
	return "undo"
}
