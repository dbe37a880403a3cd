// Package board keeps the tasks and path reservations that all worktrees and
// processes of a repository share.
//
// Most methods take the name of whoever acts: a session's ID, a name that a
// person chose, or "" for a person at a terminal. The name "a/b" is a child of
// "a", and what a holds is b's too. What is held without a name belongs to
// everyone in that worktree.
package board

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"belay/internal/git"
	"belay/internal/printable"
	"belay/internal/store"
)

const schema = `
CREATE TABLE tasks (
	id INTEGER PRIMARY KEY AUTOINCREMENT, title TEXT NOT NULL, description TEXT NOT NULL,
	type TEXT NOT NULL, status TEXT NOT NULL, priority INTEGER NOT NULL,
	holder TEXT NOT NULL, worktree TEXT NOT NULL, created DATETIME NOT NULL, updated DATETIME NOT NULL);
CREATE INDEX tasks_by_status ON tasks (status, priority, id);
CREATE TABLE needs (task INTEGER NOT NULL REFERENCES tasks, needed INTEGER NOT NULL REFERENCES tasks, PRIMARY KEY (task, needed)) WITHOUT ROWID;
CREATE TABLE history (task INTEGER NOT NULL REFERENCES tasks, time DATETIME NOT NULL, who TEXT NOT NULL, what TEXT NOT NULL);
CREATE INDEX history_by_task ON history (task);
CREATE TABLE reservations (
	key TEXT NOT NULL, path TEXT NOT NULL, holder TEXT NOT NULL, worktree TEXT NOT NULL,
	shared INTEGER NOT NULL, task INTEGER NOT NULL, reason TEXT NOT NULL, expires INTEGER NOT NULL,
	PRIMARY KEY (key, holder, worktree)) WITHOUT ROWID`

// The most characters in a title, name or reason, and in a description or note.
const (
	longestLine = 200
	longestText = 20_000
)

// An InputError is a request that is wrong whatever the state of the board.
type InputError struct{ error }

func badInput(format string, args ...any) error { return InputError{fmt.Errorf(format, args...)} }

// A Board is a repository's board as one workspace sees it. It is safe for concurrent use.
type Board struct {
	workspace string
	place     func() place
	now       func() time.Time

	mu sync.Mutex
	db *sql.DB
}

// A place is the workspace's work tree, and the repository's database.
type place struct{ top, file string }

// New returns the board of an absolute workspace, and reads nothing yet. fileOf
// names the database, given the one folder that stands for all of a repository's work trees.
func New(workspace string, fileOf func(repository string) string) *Board {
	return &Board{workspace: workspace, now: time.Now, place: sync.OnceValue(func() place {
		repo, err := git.Discover(workspace)
		if err != nil {
			return place{workspace, fileOf(workspace)}
		}
		return place{repo.Root, fileOf(cmp.Or(repo.LinkedTo(), repo.Root))}
	})}
}

// Close releases the database.
func (b *Board) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.db == nil {
		return nil
	}
	return b.db.Close()
}

func (b *Board) open(ctx context.Context) (db *sql.DB, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.db == nil {
		b.db, err = store.Open(ctx, b.place().file, schema)
	}
	return b.db, err
}

// read returns a query's rows. A board that was never written is empty, and is not created.
func read[T any](ctx context.Context, b *Board, columns func(*T) []any, query string, args ...any) ([]T, error) {
	if _, err := os.Stat(b.place().file); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	db, err := b.open(ctx)
	if err != nil {
		return nil, err
	}
	return store.Collect(ctx, db, columns, query, args...)
}

// A writer is one holder's transaction. No other runs at the same time, in any process.
type writer struct {
	*sql.Tx
	who Holder
	now time.Time
}

func (b *Board) write(ctx context.Context, name string, change func(writer) error) error {
	if name != printable.OneLine(name) || utf8.RuneCountInString(name) > longestLine {
		return badInput("a name is one line of at most %d characters", longestLine)
	}
	db, err := b.open(ctx)
	if err != nil {
		return err
	}
	return store.Transact(ctx, db, func(tx *sql.Tx) error {
		return change(writer{tx, b.holder(name), b.now().UTC().Truncate(time.Second)})
	})
}

func (w writer) exec(ctx context.Context, statement string, args ...any) error {
	_, err := w.ExecContext(ctx, statement, args...)
	return err
}

// A Holder has claimed a task or reserved a path.
type Holder struct {
	Name     string `json:"name,omitempty"`
	Worktree string `json:"worktree"`
}

func (b *Board) holder(name string) Holder { return Holder{name, b.place().top} }

func (h Holder) String() string { return cmp.Or(h.Name, "someone") + " in " + h.Worktree }

// includes reports whether what h holds is other's too.
func (h Holder) includes(other Holder) bool {
	if h.Name == "" {
		return h.Worktree == other.Worktree
	}
	return strings.HasPrefix(other.Name+"/", h.Name+"/")
}

// controls reports whether h may end a hold of other's: one that it shares, or its child's.
func (h Holder) controls(other Holder) bool {
	return other.includes(h) || h.Name != "" && h.includes(other)
}

// line returns text on one line.
func line(what, text string) (string, error) {
	if utf8.RuneCountInString(text) > longestLine {
		return "", badInput("a %s has at most %d characters", what, longestLine)
	}
	return printable.OneLine(text), nil
}
