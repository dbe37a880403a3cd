// Package store opens belay's SQLite databases and keeps their schemas current.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"belay/internal/disk"
)

// ErrNewer is returned for a database that a later release has migrated.
var ErrNewer = errors.New("it was written by a later release; update belay")

// A writer takes its lock when the transaction begins, so it waits for others and never fails midway.
const options = "_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=journal_mode(wal)&_pragma=synchronous(normal)&_pragma=foreign_keys(1)"

// Open opens or creates the private database at an absolute path, and runs the
// migrations that it has not had. Their count is the schema's version: add to
// the list, and never change an entry. Many processes may share the database.
func Open(ctx context.Context, path string, migrations ...string) (*sql.DB, error) {
	if err := os.MkdirAll(filepath.Dir(path), disk.DirMode); err != nil {
		return nil, err
	}
	// SQLite does not wait for another process that is turning a new file to WAL.
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()
	// Only a new file is opened here: closing one would drop this process's SQLite locks on it.
	if f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, disk.FileMode); err == nil {
		_ = f.Close()
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	if err := migrate(ctx, db, migrations); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), db.Close())
	}
	return db, nil
}

func migrate(ctx context.Context, db *sql.DB, migrations []string) error {
	var version int
	switch err := db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); {
	case err != nil || version == len(migrations):
		return err
	case version > len(migrations):
		return ErrNewer
	}
	return Transact(ctx, db, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, fmt.Sprintf("%s\n; PRAGMA user_version = %d", strings.Join(migrations[version:], "\n;"), len(migrations)))
		return err
	})
}

// Transact runs change in one transaction, which is kept only if it returns nil.
func Transact(ctx context.Context, db *sql.DB, change func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after a commit
	if err := change(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// A Querier is a database or a transaction.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Collect returns a T for each row of a query. columns gives the pointers to scan a row into.
func Collect[T any](ctx context.Context, q Querier, columns func(*T) []any, query string, args ...any) (all []T, err error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var row T
		if err := rows.Scan(columns(&row)...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// Column is the columns argument of [Collect] for a query of one column.
func Column[T any](value *T) []any { return []any{value} }

// Damaged reports whether err says that a file is not a sound database.
func Damaged(err error) bool {
	e, ok := errors.AsType[*sqlite.Error](err)
	return ok && (e.Code()&0xff == codes.SQLITE_CORRUPT || e.Code()&0xff == codes.SQLITE_NOTADB)
}

// Remove deletes a closed database and its journal.
func Remove(path string) error {
	for _, suffix := range []string{"-wal", "-shm", ""} {
		if err := os.Remove(path + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
