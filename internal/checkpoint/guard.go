package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/event"
	"belay/internal/git"
)

// Guard secures what an action is about to change: the named files, and for a
// command everything. An error means that the action must not run. done records
// the outcome and returns the files that changed.
func (k *Keeper) Guard(ctx context.Context, writes []string, command bool) (done func() (changed []string, err error), err error) {
	if !command {
		k.mu.Lock()
	} else if err := k.lockTree(ctx); err != nil {
		return nil, err
	}
	defer k.mu.Unlock()
	a := &action{command: command}
	if err := k.begin(ctx, a, writes); err != nil {
		return nil, err
	}
	return func() ([]string, error) {
		k.mu.Lock()
		defer k.mu.Unlock()
		return k.finish(context.WithoutCancel(ctx), a)
	}, nil
}

// An action is one guarded edit or command.
type action struct {
	turn    *openTurn
	command bool
	// intents are the named paths as they were, each missing folder before its content.
	intents []change
	// from is how many changes the turn had when the action began.
	from int
}

func (k *Keeper) begin(ctx context.Context, a *action, writes []string) (err error) {
	if k.open == nil {
		if k.open, err = k.openTurn(ctx); err != nil {
			return fmt.Errorf("open the checkpoints in %s: %w", k.opts.Dir, err)
		}
	}
	a.turn = k.open
	if a.command || a.turn.commands > 0 {
		if err := k.catchUp(ctx); err != nil {
			return err
		}
	}
	a.from = len(a.turn.changed)
	if a.intents, err = k.intents(writes); err != nil {
		return err
	}
	var records []record
	for i := range a.intents {
		records = append(records, record{Intent: &a.intents[i]})
	}
	if !a.command {
		return a.turn.commit(records...)
	}
	if !a.turn.hasBaseline() {
		if err := k.writeBaseline(ctx); err != nil {
			return err
		}
	}
	if err := a.turn.commit(append(records, record{Commands: new(a.turn.commands + 1)})...); err != nil {
		return err
	}
	a.turn.commands++
	return nil
}

// intents keeps the named files, and notes the folders that writing them would create.
func (k *Keeper) intents(writes []string) ([]change, error) {
	var intents []change
	for _, p := range writes {
		before, err := k.store.look(k.opts.Roots, p)
		if err != nil {
			return nil, err
		}
		if before.Gap != covered {
			return nil, fmt.Errorf("%s is %s", p, before.Gap)
		}
		intents = append(intents, change{Path: storedPath(p), Before: before})
		if before.Kind != absent {
			continue
		}
		for dir := range ancestors(p) {
			if e, err := roots(k.opts.Roots).stat(dir); err != nil || e.kind != absent {
				break
			}
			intents = append(intents, change{Path: storedPath(dir)})
		}
	}
	slices.SortFunc(intents, byPath)
	return slices.Compact(intents), nil
}

func (k *Keeper) finish(ctx context.Context, a *action) (changed []string, err error) {
	if a.turn != k.open {
		return nil, errors.New("its turn had ended")
	}
	if a.turn.commands > 0 {
		err = k.catchUp(ctx)
	}
	if a.command {
		a.turn.commands--
		a.turn.lastCommand = time.Now()
		err = errors.Join(err, a.turn.append(record{Commands: &a.turn.commands}))
	}
	for _, c := range a.intents {
		var lookErr error
		if c.After, lookErr = k.store.look(k.opts.Roots, string(c.Path)); lookErr != nil && c.After.Kind == absent {
			err = errors.Join(err, lookErr)
			continue
		}
		if slices.Contains(a.turn.changed[a.from:], string(c.Path)) {
			c.Before = c.After // a command that ran meanwhile has seen it
		}
		err = errors.Join(err, lookErr, a.turn.record(c))
		a.turn.edited[string(c.Path)] = len(a.turn.made)
	}
	return slices.Compact(slices.Sorted(slices.Values(a.turn.changed[a.from:]))), err
}

// catchUp refreshes the tree. What changed is the turn's if one of its commands
// is running, and otherwise someone else's.
func (k *Keeper) catchUp(ctx context.Context) error {
	changes, err := k.tree.refresh(ctx)
	switch {
	case k.open == nil || !k.open.hasBaseline():
		return err
	case k.open.commands > 0:
		return errors.Join(err, k.open.record(changes...))
	}
	records := make([]record, len(changes))
	for i, c := range changes {
		records[i].Outside = &change{Path: c.Path, After: c.After}
	}
	return errors.Join(err, k.open.append(records...))
}

// writeBaseline stores what a turn that is killed during a command is compared with.
func (k *Keeper) writeBaseline(ctx context.Context) error {
	if err := writeManifest(k.store.turnFile(k.open.number, manifestExt), k.tree); err != nil {
		return err
	}
	const mostListed = 20
	gaps := k.tree.gaps()
	if len(gaps) > 0 && !k.warned {
		k.warned = true
		k.opts.Sink(event.Notef("undo does not cover %s", describeGaps(gaps)))
	}
	k.open.head = k.head(ctx)
	if err := k.open.append(record{Baseline: &baseline{Head: k.open.head, Gaps: gaps[:min(len(gaps), mostListed)]}}); err != nil {
		return err
	}
	k.open.firstCommand = time.Now()
	return nil
}

func (k *Keeper) head(ctx context.Context) git.Head {
	return git.New(k.opts.Runner, k.opts.Roots[0]).Head(ctx)
}

func describeGaps(gaps []change) string {
	const mostNamed = 5
	var named []string
	for _, g := range gaps[:min(len(gaps), mostNamed)] {
		named = append(named, fmt.Sprintf("%s (%s)", g.shown(), g.Before.Gap))
	}
	if len(gaps) > mostNamed {
		named = append(named, "and more")
	}
	return strings.Join(named, ", ")
}

// endCommands records what the turn's commands did that no event told of.
func (k *Keeper) endCommands(ctx context.Context) error {
	t := k.open
	var err error
	if k.tree.watcher != nil || t.commands > 0 {
		err = k.catchUp(ctx)
	}
	unseen, walkErr := k.tree.stopWatching(ctx)
	unseen = slices.DeleteFunc(unseen, func(c change) bool {
		return c.at < t.firstCommand.Add(-clockTick).UnixNano() || c.at > t.lastCommand.UnixNano()
	})
	head := k.head(ctx)
	t.worthKeeping = t.worthKeeping || head != t.head
	return errors.Join(err, walkErr, t.record(unseen...), t.append(record{Head: &head}))
}
