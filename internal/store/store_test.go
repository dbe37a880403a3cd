package store

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"
)

const first, second = "CREATE TABLE t (n); INSERT INTO t VALUES (1);", "INSERT INTO t VALUES (2) -- a comment"

func numbers(t *testing.T, path string, migrations ...string) ([]int, error) {
	db, err := Open(t.Context(), path, migrations...)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	return Collect(t.Context(), db, Column[int], "SELECT n FROM t")
}

func TestEachMigrationRunsOnceAmongManyOpeners(t *testing.T) {
	path := filepath.Join(t.TempDir(), "odd ?#% name", "a.db")
	var openers errgroup.Group
	for range 8 {
		openers.Go(func() error { _, err := numbers(t, path, first); return err })
	}
	if err := openers.Wait(); err != nil {
		t.Fatal(err)
	}
	if _, err := numbers(t, path, first, second, "nonsense"); err == nil {
		t.Error("a broken migration passed")
	}
	if got, err := numbers(t, path, first, second); !slices.Equal(got, []int{1, 2}) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := numbers(t, path, first); !errors.Is(err, ErrNewer) {
		t.Errorf("an older release got %v", err)
	}
}

func TestFailedTransactionLeavesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	db, err := Open(t.Context(), path, first)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	err = Transact(t.Context(), db, func(tx *sql.Tx) error {
		_, err := tx.Exec(second)
		return errors.Join(err, os.ErrInvalid)
	})
	if got, _ := numbers(t, path, first); !errors.Is(err, os.ErrInvalid) || len(got) != 1 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestDamageIsRecognised(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	if err := os.WriteFile(path, []byte("this is no database, only some text"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := numbers(t, path, first); !Damaged(err) {
		t.Errorf("got %v", err)
	}
}
