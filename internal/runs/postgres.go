package runs

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"

	"belay/internal/store"
)

func (s *Store) openPostgres(ctx context.Context, url string) error {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return err
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = 10
	}
	// A worker that is paused inside a transaction must not keep its run locked.
	config.ConnConfig.RuntimeParams["idle_in_transaction_session_timeout"] = "5s"
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return err
	}
	db := stdlib.OpenDBFromPool(pool)
	s.database = database{
		writer: db, reader: db, driver: riverdatabasesql.NewWithPgxListener(db, pool),
		now:      "(extract(epoch FROM clock_timestamp()) * 1000)::bigint",
		announce: "SELECT pg_notify('belay_runs', $1)", poll: time.Second, queued: func() {},
		listen:  func(ctx context.Context, news func(string)) error { return listen(ctx, config.ConnConfig, news) },
		closers: []func() error{func() error { pool.Close(); return nil }, db.Close},
	}
	return s.migratePostgres(ctx, config.ConnConfig)
}

// migratePostgres holds a lock until its connection closes, so that many processes can start at once.
func (s *Store) migratePostgres(ctx context.Context, config *pgx.ConnConfig) error {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	const prepare = `SET idle_session_timeout = '60s'; SELECT pg_advisory_lock(hashtext('belay_schema'));
		CREATE TABLE IF NOT EXISTS belay_schema (version INTEGER PRIMARY KEY)`
	if _, err := conn.Exec(ctx, prepare); err != nil {
		return err
	}
	err = s.change(ctx, func(c *change) error {
		var version int
		c.row(into(&version), "SELECT COALESCE(MAX(version), 0) FROM belay_schema")
		steps := migrations()
		if version > len(steps) {
			return store.ErrNewer
		}
		for i, step := range steps[version:] {
			c.exec(step)
			c.exec("INSERT INTO belay_schema VALUES ($1)", version+i+1)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.migrateQueue(ctx)
}

func listen(ctx context.Context, config *pgx.ConnConfig, news func(run string)) error {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, "LISTEN belay_runs"); err != nil {
		return err
	}
	for {
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		news(notification.Payload)
	}
}
