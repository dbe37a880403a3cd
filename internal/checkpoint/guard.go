package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"belay/internal/disk"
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
	a.name, _ = ctx.Value(actionName{}).(string)
	if err := k.begin(ctx, a, writes); err != nil {
		return nil, err
	}
	return func() ([]string, error) {
		k.mu.Lock()
		defer k.mu.Unlock()
		return k.finish(context.WithoutCancel(ctx), a)
	}, nil
}

// Job records what changes from now on as perhaps a command's, until ended is called
// or the turn ends. After that the user is the likelier one to have changed it.
func (k *Keeper) Job(ctx context.Context) (ended func(), err error) {
	if err := k.lockTree(ctx); err != nil {
		return nil, err
	}
	defer k.mu.Unlock()
	a := &action{command: true, job: true}
	if err := k.begin(ctx, a, nil); err != nil {
		return nil, err
	}
	return func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.endJob(a)
	}, nil
}

func (k *Keeper) endJob(a *action) {
	if !a.job || !slices.Contains(a.turn.actions, a) {
		return
	}
	if _, err := k.finish(context.Background(), a); err != nil {
		k.opts.Sink(event.Warnf("undo may miss what a background job changed: %v", err))
	}
}

// An action is one guarded edit, command or job.
type action struct {
	turn         *openTurn
	name         string
	command, job bool
	// paths are the named ones, each missing folder before its content.
	paths []storedPath
	// from is how many changes the turn had when the action began.
	from int
}

func (k *Keeper) begin(ctx context.Context, a *action, writes []string) (err error) {
	if k.open == nil {
		if k.open, err = k.openTurn(ctx); err != nil {
			return fmt.Errorf("open the checkpoints in %s: %w", k.opts.Dir, err)
		}
	}
	t, fresh := k.open, a.command || k.open.commands > 0
	if fresh {
		if err := k.catchUp(ctx); err != nil {
			return err
		}
	}
	if a.command && t.commands == 0 {
		// The tree takes over, so the edits under way must be on record as far as it has seen them.
		if err := k.note(slices.Sorted(maps.Keys(t.editing)), fresh); err != nil {
			return err
		}
	}
	intents, err := k.intents(writes, fresh)
	if err != nil {
		return err
	}
	return k.announce(ctx, a, intents)
}

// announce makes an action one of the open turn's, once a kill would leave enough to undo it.
func (k *Keeper) announce(ctx context.Context, a *action, intents []change) error {
	t, commands := k.open, k.open.commands
	records := []record{{Action: &a.name}}
	for i := range intents {
		records = append(records, record{Intent: &intents[i]})
	}
	if a.command {
		if !t.hasBaseline() {
			if err := k.writeBaseline(ctx); err != nil {
				return err
			}
		}
		commands++
		records = append(records, record{Commands: &commands})
	}
	if err := t.commit(records...); err != nil {
		return err
	}
	a.turn, a.from, a.paths = t, len(t.made), nil
	for _, c := range intents {
		a.paths, t.editing[c.Path] = append(a.paths, c.Path), c.Before
	}
	t.actions, t.commands = append(t.actions, a), commands
	return nil
}

// intents keeps the named files, and notes the folders that writing them would create.
func (k *Keeper) intents(writes []string, fresh bool) ([]change, error) {
	var intents []change
	for _, p := range writes {
		before, shared := k.open.editing[storedPath(p)]
		if !shared {
			var err error
			if before, err = k.current(p, fresh); err != nil {
				return nil, err
			} else if before.Gap != covered {
				return nil, fmt.Errorf("%s is %s", p, before.Gap)
			}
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

// current returns the state of a path, and keeps its content. A fresh tree
// answers for what it covers: a second look could see a change before the tree
// does, and that change would then be recorded twice.
func (k *Keeper) current(p string, fresh bool) (state, error) {
	if fresh {
		if known, ok := k.tree.at(p); ok {
			return known, nil
		}
	}
	return k.store.look(k.opts.Roots, p)
}

// note records how far the edits of these paths have come.
func (k *Keeper) note(paths []storedPath, fresh bool) (failure error) {
	for _, p := range paths {
		now, err := k.current(string(p), fresh)
		if failure = errors.Join(failure, err); err == nil || now.Kind != absent {
			e, _ := roots(k.opts.Roots).stat(string(p))
			failure = errors.Join(failure, k.open.record(change{Path: p, Before: k.open.editing[p], After: now, InPlace: e.hardLinked}))
		}
	}
	return failure
}

func (k *Keeper) finish(ctx context.Context, a *action) (changed []string, err error) {
	t, fresh := a.turn, a.turn.commands > 0
	if t != k.open {
		return nil, errors.New("its turn had ended")
	}
	if fresh {
		err = k.catchUp(ctx)
	}
	if a.command {
		t.commands--
		t.lastCommand = time.Now()
		err = errors.Join(err, t.append(record{Commands: &t.commands}))
	}
	err = errors.Join(err, k.note(a.paths, fresh))
	t.forget(a)
	t.syncAhead()
	for _, c := range t.made[a.from:] {
		if !c.isOfFolder() {
			changed = append(changed, string(c.Path))
		}
	}
	slices.Sort(changed)
	return slices.Compact(changed), err
}

// carryOver moves the actions that outlast a turn, such as a background child's, to a new one.
func (k *Keeper) carryOver(ctx context.Context, ended *openTurn) (err error) {
	if k.open, err = k.openTurn(ctx); err != nil {
		return err
	}
	for _, a := range ended.actions {
		var intents []change
		for _, p := range a.paths {
			intents = append(intents, change{Path: p, Before: ended.editing[p]})
		}
		err = errors.Join(err, k.announce(ctx, a, intents))
	}
	return err
}

// catchUp refreshes the tree. What changed is the turn's if one of its commands
// is running, and otherwise someone else's.
func (k *Keeper) catchUp(ctx context.Context) error {
	changes, err := k.tree.refresh(ctx)
	switch {
	case k.open == nil || !k.open.hasBaseline():
		return err
	case k.open.commands > 0:
		k.open.doubtUnattended(changes)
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
		return t.commands == 0 && (c.at < t.firstCommand.Add(-disk.ClockTick).UnixNano() || c.at > t.lastCommand.UnixNano())
	})
	head := k.head(ctx)
	t.worthKeeping = t.worthKeeping || head != t.head
	return errors.Join(err, walkErr, t.record(unseen...), t.append(record{Head: &head}))
}
