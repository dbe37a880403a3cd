package runs

import (
	"context"
	"database/sql"
	"time"

	"github.com/gofrs/flock"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riversqlite"

	"belay/internal/store"
)

func (s *Store) openSQLite(ctx context.Context, path string) error {
	pool := func(size int) (*sql.DB, error) {
		db, err := store.Open(ctx, path, migrations()...)
		if err == nil {
			db.SetMaxOpenConns(size)
			db.SetMaxIdleConns(size)
			s.closers = append(s.closers, db.Close)
		}
		return db, err
	}
	// SQLite has one writer. Waiting in line for it is quicker than its own retries.
	var err error
	if s.writer, err = pool(1); err != nil {
		return err
	}
	if s.reader, err = pool(4); err != nil {
		return err
	}
	queued := make(chan struct{}, 1)
	s.driver = promptDriver{riversqlite.New(s.writer), queued}
	s.queued = func() {
		select {
		case queued <- struct{}{}:
		default:
		}
	}
	s.now, s.poll = "CAST(unixepoch('subsec') * 1000 AS INTEGER)", 50*time.Millisecond

	s.files = []string{path, path + "-wal", path + "-shm"}

	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return s.migrateQueue(ctx)
}

// A promptDriver looks for jobs as soon as this process has queued one. River's
// own looks every 50 ms.
type promptDriver struct {
	riverdriver.Driver[*sql.Tx]
	queued <-chan struct{}
}

func (d promptDriver) GetListener(params *riverdriver.GetListenenerParams) riverdriver.Listener {
	return promptListener{d.Driver.GetListener(params), d.queued}
}

type promptListener struct {
	riverdriver.Listener
	queued <-chan struct{}
}

// WaitForNotification starts its wait afresh, and so looks at once, whenever a job is queued.
func (l promptListener) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	for {
		wait, interrupt := context.WithCancel(ctx)
		go func() {
			select {
			case <-l.queued:
				interrupt()
			case <-wait.Done():
			}
		}()
		notification, err := l.Listener.WaitForNotification(wait)
		interrupted := wait.Err() != nil && ctx.Err() == nil
		interrupt()
		if err == nil || !interrupted {
			return notification, err
		}
	}
}
