package trail

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"belay/internal/disk"
	"belay/internal/printable"
)

const (
	lockPatience = 3 * time.Second
	lockPoll     = 2 * time.Millisecond
	staleAfter   = time.Minute
	// ownLock is the mode of the lock folder when belay made it. trailkeep's is writable.
	ownLock fs.FileMode = 0o500
)

var errBusy = errors.New("another process is writing the decision log; what is new will be logged next time")

// A writer has the log to itself.
//
// Entries reach the log before their text reaches the branch's list of what has
// been seen, so a kill cannot lose one. The lock folder outlives a killed
// writer, and tells the next one to mend the log, so a kill cannot double one.
type writer struct {
	trail *Trail
	dir   string
	// torn is set when a write has failed.
	torn bool
}

// write runs do under two locks: the folder that trailkeep honours, and a file
// lock that the system takes back from a dead process.
func (t *Trail) write(ctx context.Context, do func(*writer) error) error {
	w := &writer{trail: t, dir: t.repoPath(ctx, "log")}
	if err := os.MkdirAll(filepath.Join(w.dir, ".seen"), disk.DirMode); err != nil {
		return err
	}
	waiting, cancel := context.WithTimeoutCause(ctx, lockPatience, errBusy)
	defer cancel()
	lock := flock.New(filepath.Join(w.dir, ".seen", ".belay-lock"))
	defer lock.Close()
	if held, err := lock.TryLockContext(waiting, lockPoll); !held {
		if waiting.Err() != nil {
			return context.Cause(waiting)
		}
		return err
	}
	folder := filepath.Join(w.dir, ".lock")
	abandoned, err := takeFolder(waiting, folder)
	if err == nil && abandoned {
		err = w.mend(ctx)
	}
	if err != nil {
		return err
	}
	err = do(w)
	if w.torn {
		return err
	}
	return errors.Join(err, os.Remove(folder))
}

// takeFolder makes the lock folder, or takes over one whose maker is dead. The
// caller holds the file lock, so that is true of any that belay made.
func takeFolder(ctx context.Context, path string) (abandoned bool, err error) {
	for {
		if err := os.Mkdir(path, ownLock); !errors.Is(err, fs.ErrExist) {
			return false, err
		}
		if info, err := os.Stat(path); err == nil && (info.Mode().Perm()&0o200 == 0 || time.Since(info.ModTime()) > staleAfter) {
			return true, errors.Join(os.Chmod(path, ownLock), os.Chtimes(path, time.Now(), time.Now()))
		}
		select {
		case <-ctx.Done():
			return false, context.Cause(ctx)
		case <-time.After(lockPoll):
		}
	}
}

// mend cuts off what a killed writer left unfinished, and marks as seen what it had logged.
func (w *writer) mend(ctx context.Context) error {
	months := w.trail.months(ctx)
	if len(months) == 0 {
		return nil
	}
	if err := cutTornEnd(months[0]); err != nil {
		return err
	}
	var last Entry
	var texts []string
	for r, err := range newestFirst(months[:1]) {
		if err != nil {
			return err
		}
		e := r.entry()
		if texts != nil && (e.Time != last.Time || e.Branch != last.Branch) {
			break
		}
		last, texts = e, append(texts, e.Text)
	}
	if checkName(last.Branch) != nil {
		return nil
	}
	if err := cutTornEnd(w.seenPath(last.Branch)); err != nil {
		return err
	}
	return w.markSeen(last.Branch, texts)
}

// append logs entries under one time and one stem of an id.
func (w *writer) append(entries ...Entry) error {
	now, stem := time.Now(), randomHex(6)
	rows := make([]string, len(entries))
	for i, e := range entries {
		e.ID, e.Time, e.Text = stem+strconv.FormatInt(int64(i+1), 16), now.Format(timeFormat), w.trail.options.Mask(e.Text)
		rows[i] = e.encode()
	}
	return w.appendTo(filepath.Join(w.dir, now.Format("2006-01")+".tsv"), rows)
}

func (w *writer) appendTo(path string, lines []string) error {
	if w.torn {
		return errors.New("the log is not written after a write has failed")
	}
	err := appendLines(path, lines...)
	w.torn = err != nil
	return err
}

func (w *writer) seenPath(name string) string { return filepath.Join(w.dir, ".seen", flat(name)) }

// seen returns the texts that have been logged for an effort.
func (w *writer) seen(name string) map[string]bool {
	seen := map[string]bool{}
	for _, text := range readLines(w.seenPath(name)) {
		seen[text] = true
	}
	return seen
}

func (w *writer) markSeen(name string, texts []string) error {
	var fresh []string
	seen := w.seen(name)
	for _, text := range texts {
		if !seen[text] {
			fresh = append(fresh, text)
		}
	}
	if fresh == nil {
		return nil
	}
	return w.appendTo(w.seenPath(name), fresh)
}

// Add logs an entry that the user wrote.
func (t *Trail) Add(ctx context.Context, kind, text string) (err error) {
	e := Entry{Text: printable.OneLine(text), Session: t.options.Session}
	if e.Type, err = parseType(kind); err != nil {
		return err
	}
	if strings.Trim(e.Text, none) == "" {
		return fmt.Errorf("%w: the text is empty", ErrInvalid)
	}
	if e.Branch, err = t.Current(ctx); err != nil && !errors.Is(err, errDetached) {
		return err
	}
	e.Commit = t.shortHead(ctx)
	return t.write(ctx, func(w *writer) error { return w.append(e) })
}
