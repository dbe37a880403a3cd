package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"belay/internal/disk"
)

// afterlife is how long after a turn's last heartbeat a change still counts as its own.
const afterlife = 3 * heartbeat

// recoverKilled completes the journal of each turn whose process died. The
// caller holds the store, exclusively.
func (k *Keeper) recoverKilled(ctx context.Context) error {
	unfinished, err := k.store.numbers(lockExt)
	if err != nil {
		return err
	}
	for _, number := range unfinished {
		alive := flock.New(k.store.turnFile(number, lockExt))
		if dead, err := alive.TryLock(); err != nil {
			return err
		} else if !dead {
			continue
		}
		keep, err := k.complete(ctx, number)
		if err != nil {
			return errors.Join(fmt.Errorf("complete the record of turn %d, which was killed: %w", number, err), alive.Unlock())
		}
		if err := k.store.retire(number, alive, keep); err != nil {
			return err
		}
	}
	return nil
}

// complete records what the actions under way at a turn's death went on to
// change, and reports whether the turn is worth keeping.
func (k *Keeper) complete(ctx context.Context, number int) (keep bool, err error) {
	info, err := os.Stat(k.store.turnFile(number, journalExt))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	records, err := k.store.readJournal(number)
	if err != nil || records == nil {
		return false, err
	}
	intents, commands := underWay(records)
	for p := range intents {
		removeUnfinished(records[0].Start.Roots.abs(path.Dir(string(p))))
	}
	var changes []change
	if commands > 0 {
		if changes, err = k.sinceManifest(ctx, number, records); err != nil {
			return false, err
		}
	}
	for _, c := range changes {
		delete(intents, c.Path)
	}
	for _, c := range slices.SortedFunc(maps.Values(intents), byPath) {
		e, _ := records[0].Start.Roots.stat(string(c.Path)) // look meets the same error
		if c.After, err = k.store.look(records[0].Start.Roots, string(c.Path)); err == nil {
			c.at = e.stamp.Changed
			changes = append(changes, c)
		}
	}
	for i, c := range changes {
		changes[i].Unsure = time.Unix(0, c.at).After(info.ModTime().Add(afterlife))
	}
	added := append(changeRecords(changes), record{Commands: new(0)})
	if slices.ContainsFunc(records, isBaseline) {
		added = append(added, record{Head: new(k.head(ctx))})
	}
	return len(replay(number, append(records, added...)).changes) > 0, k.store.amend(number, added...)
}

// underWay returns the edits that a journal began and did not finish, and how many commands.
func underWay(records []record) (intents map[storedPath]change, commands int) {
	intents = map[storedPath]change{}
	for _, r := range records {
		switch {
		case r.Intent != nil:
			intents[r.Intent.Path] = *r.Intent
		case r.Change != nil:
			delete(intents, r.Change.Path)
		case r.Commands != nil:
			commands = *r.Commands
		}
	}
	return intents, commands
}

// sinceManifest rebuilds the tree that a turn had at its death, and compares it with the disk.
func (k *Keeper) sinceManifest(ctx context.Context, number int, records []record) ([]change, error) {
	opts := k.opts
	opts.Roots = records[0].Start.Roots
	t := newTree(k.store, opts)
	if err := readManifest(k.store.turnFile(number, manifestExt), t.set); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	for _, r := range records[slices.IndexFunc(records, isBaseline)+1:] {
		if c := cmp.Or(r.Change, r.Outside); c != nil {
			t.set(string(c.Path), c.After, disk.Stamp{})
		}
	}
	return t.scan(ctx, t.roots.tops())
}

func isBaseline(r record) bool { return r.Baseline != nil }
