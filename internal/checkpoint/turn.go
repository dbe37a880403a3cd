package checkpoint

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"belay/internal/git"
)

// heartbeat is how often a running turn touches its journal, whose time so
// tells when a killed turn died.
const heartbeat = time.Second

// An openTurn is a turn that has acted and not yet ended.
type openTurn struct {
	*journal
	store  *store
	number int
	// alive is held until the turn ends or its process dies.
	alive   *flock.Flock
	closing chan struct{}

	// actions are those under way, and editing has the paths that they name, as last recorded.
	actions []*action
	editing map[storedPath]state
	// commands is how many are running.
	commands                  int
	firstCommand, lastCommand time.Time
	// made has every change, and edited how many there were when an edit last named a path.
	made   []change
	edited map[string]int
	// worthKeeping is set once the turn has changed a path or moved HEAD.
	worthKeeping bool
	head         git.Head
}

// openTurn starts the journal of the current turn, and holds the store for it.
func (k *Keeper) openTurn(ctx context.Context) (*openTurn, error) {
	if err := k.store.hold(); err != nil {
		return nil, err
	}
	t := &openTurn{store: k.store, editing: map[storedPath]state{}, edited: map[string]int{}, closing: make(chan struct{})}
	err := k.store.exclusively(func() error {
		// A killed turn is completed first, or this one's changes would count as its.
		if err := k.recoverKilled(ctx); err != nil {
			return err
		}
		return t.create(start{Format: journalFormat, Turn: k.turn, Time: time.Now().UTC(), Roots: k.opts.Roots})
	})
	if err != nil {
		k.store.release()
		return nil, err
	}
	go t.beat()
	return t, nil
}

func (t *openTurn) create(first start) error {
	numbers, err := t.store.numbers(journalExt)
	if err != nil {
		return err
	}
	if t.number = 1; len(numbers) > 0 {
		t.number += numbers[len(numbers)-1]
	}
	t.alive = flock.New(t.store.turnFile(t.number, lockExt))
	if err := t.alive.Lock(); err != nil {
		return err
	}
	if t.journal, err = t.store.openJournal(t.number); err != nil {
		return errors.Join(err, t.alive.Unlock())
	}
	if err := t.append(record{Start: &first}); err != nil {
		return errors.Join(err, t.file.Close(), t.alive.Unlock())
	}
	return nil
}

func (t *openTurn) beat() {
	for ticks := time.Tick(heartbeat); ; {
		select {
		case now := <-ticks:
			_ = os.Chtimes(t.file.Name(), now, now) // a missed beat only makes recovery more careful
		case <-t.closing:
			return
		}
	}
}

func (t *openTurn) hasBaseline() bool { return !t.firstCommand.IsZero() }

// record adds changes that are the turn's own.
func (t *openTurn) record(changes ...change) error {
	for _, c := range changes {
		if c.Before == c.After {
			continue
		}
		t.made, t.worthKeeping = append(t.made, c), true
		if _, named := t.editing[c.Path]; named {
			t.editing[c.Path] = c.After
		}
	}
	return t.append(changeRecords(changes)...)
}

// doubtUnattended marks the files that changed while only jobs ran. A server
// can run for a whole turn, and the user goes on working beside it.
func (t *openTurn) doubtUnattended(changes []change) {
	if slices.ContainsFunc(t.actions, func(a *action) bool { return a.command && !a.job }) {
		return
	}
	for i, c := range changes {
		_, named := t.editing[c.Path]
		changes[i].Unsure = !named && !c.isOfFolder()
	}
}

// forget drops an action that has ended.
func (t *openTurn) forget(ended *action) {
	t.actions = slices.DeleteFunc(t.actions, func(a *action) bool { return a == ended })
	for _, p := range ended.paths {
		t.edited[string(p)] = len(t.made)
		if !slices.ContainsFunc(t.actions, func(a *action) bool { return slices.Contains(a.paths, p) }) {
			delete(t.editing, p)
		}
	}
}

func (t *openTurn) close() error {
	close(t.closing)
	err := errors.Join(t.commit(), t.file.Close())
	return errors.Join(err, t.store.exclusively(func() error { return t.store.retire(t.number, t.alive, t.worthKeeping) }))
}

// retire removes what only a running turn needs, and all of a turn that is not worth keeping.
func (s *store) retire(number int, alive *flock.Flock, keep bool) error {
	errs := []error{alive.Unlock(), os.Remove(alive.Path()), os.Rename(s.turnFile(number, manifestExt), s.lastManifest())}
	if !keep {
		errs = append(errs, os.Remove(s.turnFile(number, journalExt)))
	}
	for _, err := range errs {
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
