package memory

import (
	"cmp"
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"belay/internal/store"
	"belay/internal/workspace"
)

// ProjectDir is where a repository keeps its memories.
const ProjectDir = ".belay/memory"

//go:embed schema.sql
var schema string

// Options say where a [Library] is and what it works with.
type Options struct {
	// Personal, Project and Private are the absolute folders of the scopes. The
	// index and the counts of citations are kept in the private one.
	Personal, Project, Private string
	// Workspace confines Project, when that is a repository's.
	Workspace *workspace.Workspace
	Mask      func(string) string
	// Embedder may be nil.
	Embedder Embedder
	// Warn is told once of each file that cannot be read, and of an embedder that fails.
	Warn func(string)
}

// A Library is the [Store] of memories in files. It opens its index only once
// there is a file to index. It is safe for concurrent use, by processes too.
type Library struct {
	options Options

	mu      sync.Mutex
	folders []*folder
	db      *sql.DB
	opened  os.FileInfo
	warned  map[string]bool
}

// NewLibrary does no I/O.
func NewLibrary(options Options) *Library {
	return &Library{options: options, warned: map[string]bool{}, folders: []*folder{
		{scope: Personal, dir: options.Personal},
		{scope: Project, dir: options.Project, within: options.Workspace},
		{scope: Private, dir: options.Private},
	}}
}

// Prepare brings the index up to date in the background, for use while a person
// types. Call stop before Close.
func (l *Library) Prepare() (stop func() error) {
	ctx, cancel := context.WithCancel(context.Background())
	var preparing sync.WaitGroup
	preparing.Go(func() {
		_ = l.withIndex(ctx, func() error { return nil }) // the first read meets any error again
	})
	return func() error {
		cancel()
		preparing.Wait()
		return nil
	}
}

// Close releases the index.
func (l *Library) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.release()
}

func (l *Library) release() (err error) {
	for _, f := range l.folders {
		f.unwatch()
	}
	if l.db != nil {
		err, l.db = l.db.Close(), nil
	}
	return err
}

func (l *Library) indexPath() string { return filepath.Join(l.options.Private, "index.db") }

// withIndex calls read with an index that matches the files, or not at all when
// there are none. An index that cannot be used is built anew.
func (l *Library) withIndex(ctx context.Context, read func() error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	attempt := func() error {
		if err := l.refreshOnce(ctx); err != nil {
			return errors.Join(err, l.release()) // the watches have given up changes that were not indexed
		} else if l.db == nil {
			return nil
		}
		return read()
	}
	err := attempt()
	if store.Damaged(err) || errors.Is(err, store.ErrNewer) {
		_ = l.release()
		if err = store.Remove(l.indexPath()); err == nil {
			err = attempt()
		}
	}
	return err
}

// A moment remembers that the files have been looked at.
type moment struct{ seen *Library }

type momentKey struct{}

// AtOneMoment returns a context for several reads in a row, of which only the
// first has to look for changes to the files.
func AtOneMoment(ctx context.Context) context.Context {
	if ctx.Value(momentKey{}) != nil {
		return ctx
	}
	return context.WithValue(ctx, momentKey{}, &moment{})
}

func (l *Library) refreshOnce(ctx context.Context) error {
	now, ok := ctx.Value(momentKey{}).(*moment)
	if ok && now.seen == l && l.db != nil {
		return nil
	} else if ok {
		now.seen = l
	}
	return l.refresh(ctx)
}

func (l *Library) refresh(ctx context.Context) error {
	if l.db != nil {
		if now, err := os.Stat(l.indexPath()); err != nil || !os.SameFile(now, l.opened) {
			_ = l.release()
		}
	}
	scans, files := map[*folder][]sighting{}, 0
	for _, f := range l.folders {
		if names, known := f.changed(); known {
			if err := reindex(ctx, l.db, f, names); err != nil {
				return err
			}
			continue
		}
		found, err := f.scan()
		if err != nil {
			l.warn(err.Error())
		}
		scans[f], files = found, files+len(found)
	}
	if l.db == nil && files == 0 {
		return l.release()
	}
	if err := l.open(ctx); err != nil {
		return err
	}
	for _, f := range l.folders {
		if found, scanned := scans[f]; scanned {
			if err := reconcile(ctx, l.db, f, found); err != nil {
				return err
			}
		}
	}
	problems, err := store.Collect(ctx, l.db, store.Column[string], "SELECT problem FROM files WHERE problem IS NOT NULL LIMIT 20")
	for _, problem := range problems {
		l.warn(problem)
	}
	return err
}

func (l *Library) open(ctx context.Context) (err error) {
	if l.db != nil {
		return nil
	}
	if l.db, err = store.Open(ctx, l.indexPath(), schema); err == nil {
		l.opened, err = os.Stat(l.indexPath())
	}
	return err
}

func (l *Library) warn(problem string) {
	if !l.warned[problem] {
		l.warned[problem] = true
		l.options.Warn(problem)
	}
}

// List implements [Store].
func (l *Library) List(ctx context.Context, filter Filter) (found []Memory, err error) {
	conditions, args := []string{"record IS NOT NULL"}, []any{}
	where := func(condition, value string) {
		if value != "" {
			conditions, args = append(conditions, condition), append(args, value)
		}
	}
	where("name = ?", filter.Name)
	where("+scope = ?", string(filter.Scope)) // the + steers SQLite to a better index
	where("type = ?", strings.ToLower(string(filter.Type)))
	where("id IN (SELECT id FROM mentions WHERE kind = 'file' AND instr(lower(value), lower(?)))", filter.File)
	where("id IN (SELECT id FROM mentions WHERE kind = 'entity' AND value = ?)", filter.Entity)
	if filter.Open {
		where("status != ?", Done)
	}
	if filter.Reviewed {
		where("scope != ?", string(Private))
	}
	err = l.withIndex(ctx, func() error {
		records, err := store.Collect(ctx, l.db, store.Column[record],
			"SELECT record FROM files WHERE "+strings.Join(conditions, " AND ")+" ORDER BY updated DESC, id DESC LIMIT ?", append(args, cmp.Or(filter.Limit, -1))...)
		cited := l.citations()
		for _, r := range records {
			r.Citations = cited[r.ID()]
			found = append(found, r.masked(l.options.Mask))
		}
		return err
	})
	return found, err
}
