// Package runs keeps background runs in a database, queues them with River and
// works on them. One body of SQL serves SQLite and PostgreSQL.
//
// A worker holds a run by a lease that it renews, and by a fencing number that
// every one of its writes must match. When the lease lapses the run is queued
// again, and the next worker goes on from the log and the stored changes.
package runs

import (
	"context"
	"crypto/rand"
	"database/sql"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivermigrate"

	"belay/internal/store"
)

// DefaultLease is how long a silent worker keeps a run.
const DefaultLease = 15 * time.Second

//go:embed schema/*.sql
var schema embed.FS

// migrations returns the schema's steps. Add a file, and never change one.
func migrations() (steps []string) {
	names, _ := fs.Glob(schema, "schema/*.sql")
	for _, name := range names {
		text, _ := schema.ReadFile(name)
		steps = append(steps, string(text))
	}
	return steps
}

// A Store is the database of a server and its workers. It is safe for concurrent use.
type Store struct {
	database
	log   *slog.Logger
	queue *river.Client[*sql.Tx]
	feeds feeds

	stop     context.CancelFunc
	watchers sync.WaitGroup
}

// A database is all that differs between SQLite and PostgreSQL.
type database struct {
	writer, reader *sql.DB
	driver         riverdriver.Driver[*sql.Tx]
	// now is SQL for the time by which leases are judged: one clock for all machines.
	now string
	// announce is SQL that tells other processes of news for run $1, and listen
	// hears of it until ctx ends or it fails. SQLite has neither.
	announce string
	listen   func(ctx context.Context, news func(run string)) error
	// files are those that hold the data, if it is on this machine.
	files []string
	// poll is how often to look for news that nobody announced.
	poll time.Duration
	// queued tells this process's worker that a job was committed.
	queued  func()
	closers []func() error
}

// IsPostgres reports whether a location is a PostgreSQL URL, and not the path of an SQLite file.
func IsPostgres(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

// Open opens the database at a location and brings its schema up to date.
func Open(ctx context.Context, location string, log *slog.Logger) (*Store, error) {
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	s := &Store{log: log, stop: stop}
	open := s.openSQLite
	if IsPostgres(location) {
		open = s.openPostgres
	}
	err := open(ctx, location)
	if err == nil {
		s.queue, err = river.NewClient(s.driver, s.queueConfig())
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open the database: %w", err), s.Close())
	}
	s.watchers.Go(func() { s.pollForNews(background) })
	if s.listen != nil {
		s.watchers.Go(func() { s.listenForNews(background) })
	}
	return s, nil
}

func (s *Store) migrateQueue(ctx context.Context) error {
	migrator, err := rivermigrate.New(s.driver, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	return err
}

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error { return s.reader.PingContext(ctx) }

// Close releases the database.
func (s *Store) Close() (err error) {
	s.stop()
	s.watchers.Wait()
	for _, release := range slices.Backward(s.closers) {
		err = errors.Join(err, release())
	}
	return err
}

// A change is one transaction. After a statement fails the rest do nothing, so
// its error needs checking only before a result is acted on.
type change struct {
	*Store
	ctx context.Context
	tx  *sql.Tx
	err error
	// then is what to do once it is committed.
	then []func()
}

func (s *Store) change(ctx context.Context, do func(*change) error) error {
	c := &change{Store: s, ctx: ctx}
	err := store.Transact(ctx, s.writer, func(tx *sql.Tx) error {
		c.tx = tx
		if err := do(c); c.err == nil {
			return err
		}
		return c.err
	})
	if err == nil {
		for _, followUp := range c.then {
			followUp()
		}
	}
	return err
}

func (c *change) exec(query string, args ...any) {
	if c.err == nil {
		_, c.err = c.tx.ExecContext(c.ctx, query, args...)
	}
}

// row scans a query's one row, and reports whether it had one.
func (c *change) row(columns []any, query string, args ...any) (found bool) {
	if c.err != nil {
		return false
	}
	err := c.tx.QueryRowContext(c.ctx, query, args...).Scan(columns...)
	if !errors.Is(err, sql.ErrNoRows) {
		c.err = err
	}
	return err == nil
}

func into(columns ...any) []any { return columns }

// fromJSON scans a column of JSON into a value.
type fromJSON[T any] struct{ value *T }

func decoded[T any](value *T) fromJSON[T] { return fromJSON[T]{value} }

func (j fromJSON[T]) Scan(column any) error {
	var text sql.NullString
	if err := text.Scan(column); err != nil {
		return err
	}
	return json.Unmarshal([]byte(text.String), j.value)
}

// encoded returns the JSON of one of belay's own types, which always has one.
func encoded[T any](value T) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// millis scans a column of milliseconds, of which 0 is no time.
type millis struct{ time *time.Time }

func (m millis) Scan(column any) error {
	if n, _ := column.(int64); n != 0 {
		*m.time = time.UnixMilli(n).UTC()
	}
	return nil
}

func newID(prefix string) string { return prefix + "_" + strings.ToLower(rand.Text()[:16]) }
