// Package checkpoint records what each turn changes in the workspace, by edit
// tools or by commands, and takes it back.
package checkpoint

import (
	"context"

	"belay/internal/config"
	"belay/internal/event"
	"belay/internal/proc"
)

// Options say what a [Keeper] watches and where it stores.
type Options struct {
	// Dir is this project's store under belay's home.
	Dir string
	// Roots are the workspace root, then the added folders.
	Roots    []string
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
}

// A Keeper records one session's changes. It is safe for concurrent use.
type Keeper struct{ opts Options }

// New returns a Keeper. It does no I/O.
func New(opts Options) *Keeper { return &Keeper{opts} }

// Prepare starts the baseline in the background.
func (k *Keeper) Prepare() {}

// BeginTurn names the turn that the following actions belong to.
func (k *Keeper) BeginTurn(Turn) {}

// Guard secures what an action is about to change: the named files, or for a
// command everything. An error means that the action must not run. done records
// the outcome and returns the paths that changed.
func (k *Keeper) Guard(ctx context.Context, writes []string, command bool) (done func() (changed []string, err error), err error) {
	return func() ([]string, error) { return nil, nil }, nil
}

// EndTurn completes the turn's record.
func (k *Keeper) EndTurn() error { return nil }

// Close ends any turn and releases the store.
func (k *Keeper) Close() error { return nil }

// Covers reports whether undo could bring back everything under path.
func (k *Keeper) Covers(path string) bool { return false }
