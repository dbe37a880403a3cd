// Package checkpoint records what each turn changes in the workspace, by edit
// tools or by commands, and takes it back.
//
// A [Keeper] holds a tree: the state of every path, with each content secured
// in the store's pack or borrowed from git. It refreshes the tree on both sides
// of a command. What changed before is the user's, and what changed during is
// written to the turn's journal, from which undo and redo are planned.
package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"belay/internal/config"
	"belay/internal/event"
	"belay/internal/proc"
)

// Options say what a [Keeper] watches and where it stores.
type Options struct {
	// Dir is this project's store under belay's home.
	Dir string
	// Home is belay's home, which is left alone if a root holds it.
	Home string
	// Roots are the workspace root, then the added folders, links resolved.
	Roots []string
	// Excludes names the user's global ignore file, if any.
	Excludes string
	// Runner runs git, outside the sandbox.
	Runner   proc.Runner
	Settings config.Undo
	Sink     event.Sink
}

// A Turn is the unit of undo: one message of the user's and all that followed.
type Turn struct {
	Session string `json:"session"`
	// Seq places the user's message in the session's log.
	Seq    int64  `json:"seq"`
	Prompt string `json:"prompt"`
	// Attempt tells apart the turns of workflows, which may have no session.
	Attempt string `json:"attempt,omitempty"`
}

// ID is equal for the records of one turn.
func (t Turn) ID() string { return cmp.Or(t.Attempt, fmt.Sprint(t.Session, "#", t.Seq)) }

// A Keeper records one session's changes, and undoes any of the project's. It
// is safe for concurrent use.
type Keeper struct {
	opts  Options
	store *store

	mu   sync.Mutex
	turn Turn
	// open is nil until the turn's first action.
	open *openTurn
	// tree belongs to the survey while one is under way.
	tree   *tree
	survey *survey
	// warned is set once the user was told what the tree leaves out.
	warned bool
}

// A survey is the first refresh of a turn, made in the background.
type survey struct {
	done   chan struct{}
	cancel context.CancelFunc
}

// New returns a Keeper. It does no I/O.
func New(opts Options) *Keeper {
	s := newStore(opts)
	return &Keeper{opts: opts, store: s, tree: newTree(s, opts)}
}

// Prepare starts the baseline in the background, so that the turn's first
// command need not wait for it.
func (k *Keeper) Prepare() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.startSurvey()
}

func (k *Keeper) startSurvey() {
	if k.survey != nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	s := &survey{done: make(chan struct{}), cancel: cancel}
	k.survey = s
	go func() {
		defer close(s.done)
		defer cancel()
		// Whoever needs the tree refreshes it again, and meets any error then.
		if k.store.hold() == nil {
			_, _ = k.tree.refresh(ctx)
			k.store.release()
		}
	}()
}

// lockTree takes k.mu once the tree is free to use.
func (k *Keeper) lockTree(ctx context.Context) error {
	for {
		k.mu.Lock()
		k.startSurvey()
		done := k.survey.done
		select {
		case <-done:
			return nil
		default:
			k.mu.Unlock()
		}
		select {
		case <-done:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// BeginTurn names the turn that the following actions belong to.
func (k *Keeper) BeginTurn(turn Turn) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.turn = turn
	if err := k.endTurn(); err != nil {
		k.opts.Sink(event.Warnf("undo may miss part of the last turn: %v", err))
	}
}

// Turn returns the one that was begun last.
func (k *Keeper) Turn() Turn {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.turn
}

// EndTurn completes the turn's record, and prunes a store that has outgrown its
// limit. What an action under way goes on to change is recorded as a further turn.
func (k *Keeper) EndTurn() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.endTurn()
}

func (k *Keeper) endTurn() (err error) {
	t, ctx := k.open, context.Background()
	if t == nil {
		return nil
	}
	for _, a := range slices.Clone(t.actions) {
		k.endJob(a)
	}
	if t.hasBaseline() {
		err = k.endCommands(ctx)
		if t.commands == 0 {
			k.survey = nil
		}
	}
	err, k.open = errors.Join(err, t.close()), nil
	if len(t.actions) > 0 {
		err = errors.Join(err, k.carryOver(ctx, t))
	}
	k.store.release()
	dropped, pruneErr := k.store.prune(ctx)
	if dropped > 0 {
		k.opts.Sink(event.Notef("turn %d and those before it can no longer be undone: the store was full", dropped))
	}
	return errors.Join(err, pruneErr)
}

// Close ends any turn and stops watching.
func (k *Keeper) Close() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.survey != nil {
		k.survey.cancel()
		<-k.survey.done
	}
	if k.open != nil {
		k.open.actions = nil
	}
	defer k.tree.close()
	return k.endTurn()
}

// Covers reports whether undo could bring back everything at and under path,
// which has the form of a guarded write.
func (k *Keeper) Covers(path string) bool {
	ctx := context.Background()
	if k.lockTree(ctx) != nil {
		return false
	}
	defer k.mu.Unlock()
	if k.store.hold() != nil {
		return false
	}
	defer k.store.release()
	return k.catchUp(ctx) == nil && k.tree.covers(path)
}
