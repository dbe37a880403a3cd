package session

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"belay/internal/disk"
	"belay/internal/event"
)

const logName = "log.jsonl"

// ErrNotFound is wrapped by the error for an id that names no session.
var ErrNotFound = errors.New("no such session")

// A Store keeps one project's sessions, each in a folder named by its id.
type Store struct{ Dir string }

// Create starts a new session. If nobody speaks in it, closing it removes it.
func (st Store) Create(start event.SessionStarted) (*Session, error) {
	id, err := st.claimID()
	if err != nil {
		return nil, err
	}
	s, _, err := st.open(id, os.O_CREATE|os.O_EXCL)
	if err != nil {
		return nil, err
	}
	unlock := s.release
	s.release = func() error {
		if slices.ContainsFunc(s.log.Headers(), isUserMessage) {
			return unlock()
		}
		return errors.Join(unlock(), os.RemoveAll(filepath.Join(st.Dir, id)))
	}
	start.Format = Format
	if _, err := s.Record(start); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Spoken reports whether the conversation has a message of the user's.
func (s *Session) Spoken() bool { return slices.ContainsFunc(s.Branch(), isUserMessage) }

func newID() string { return time.Now().Format("20060102-150405-") + strings.ToLower(rand.Text()[:6]) }

// claimID makes a session's folder. A fan-out makes enough in one second for ids to meet.
func (st Store) claimID() (string, error) {
	if err := os.MkdirAll(st.Dir, disk.DirMode); err != nil {
		return "", err
	}
	for {
		id := newID()
		if err := os.Mkdir(filepath.Join(st.Dir, id), disk.DirMode); !errors.Is(err, fs.ErrExist) {
			return id, err
		}
	}
}

func isUserMessage(h event.Header) bool { return h.Kind == event.UserMessage{}.Kind() }

// LogPath returns the file that holds a session's log.
func (st Store) LogPath(id string) string { return filepath.Join(st.Dir, id, logName) }

// Resume opens a session to go on with it, and says how many lines of its log
// were unreadable. Only one process at a time can.
func (st Store) Resume(id string) (s *Session, damaged int, err error) { return st.open(id, 0) }

func (st Store) open(id string, create int) (*Session, int, error) {
	lock, err := st.lock(id)
	if err != nil {
		return nil, 0, err
	}
	s, log, err := st.load(id, os.O_RDWR|os.O_APPEND|create, never)
	if err != nil {
		return nil, 0, errors.Join(err, lock.Close())
	}
	s.release = lock.Close
	return s, log.damaged, nil
}

func (st Store) lock(id string) (*flock.Flock, error) {
	lock := flock.New(filepath.Join(st.Dir, id, "lock"))
	held, err := lock.TryLock()
	if err == nil && !held {
		err = fmt.Errorf("session %s is open in another belay; close that one, or go on in a copy with 'belay sessions fork %s'", id, id)
	}
	return lock, err
}

// Busy reports whether a process has the session open.
func (st Store) Busy(id string) bool {
	lock := flock.New(filepath.Join(st.Dir, id, "lock"))
	defer lock.Close()
	held, err := lock.TryRLock()
	return err == nil && !held
}

// View opens a session for reading, even while another process has it.
func (st Store) View(id string) (*Session, error) {
	s, _, err := st.load(id, os.O_RDONLY, never)
	return s, err
}

func never(event.Header) bool { return false }

func (st Store) load(id string, flag int, enough func(event.Header) bool) (*Session, *fileLog, error) {
	file, err := os.OpenFile(filepath.Join(st.Dir, id, logName), flag, disk.FileMode)
	if err != nil {
		return nil, nil, err
	}
	log, err := openFileLog(file, enough)
	if err != nil {
		return nil, nil, errors.Join(fmt.Errorf("read session %s: %w", id, err), file.Close())
	}
	s := New(id, log, &Outputs{Dir: filepath.Join(st.Dir, id, "outputs")})
	if start, _ := Latest[event.SessionStarted](s); start.Format > Format {
		return nil, nil, errors.Join(fmt.Errorf("session %s has format %d and this belay reads up to %d; update belay", id, start.Format, Format), file.Close())
	}
	return s, log, nil
}

// Fork copies the conversation of from, as it now stands, into a new session.
func (st Store) Fork(from *Session, workspace string) (*Session, error) {
	s, err := st.Create(event.SessionStarted{Workspace: workspace, ForkOf: from.ID})
	if err != nil {
		return nil, err
	}
	// Entries keep their numbers, since compactions and stubs refer to them.
	for e := range from.Events() {
		if _, isStart := e.Body.(event.SessionStarted); !isStart && err == nil {
			e.Session = s.ID
			err = s.log.Append(e)
		}
	}
	s.branch = branchOf(s.log.Headers())
	if copyErr := os.CopyFS(s.Outputs.Dir, os.DirFS(from.Outputs.Dir)); !errors.Is(copyErr, fs.ErrNotExist) {
		err = errors.Join(err, copyErr)
	}
	if err = errors.Join(err, s.Sync()); err != nil {
		return nil, errors.Join(err, s.Close(), st.Delete(s.ID))
	}
	return s, nil
}

// Delete removes a session and all that is stored with it, unless it is open.
func (st Store) Delete(id string) error {
	lock, err := st.lock(id)
	if err != nil {
		return err
	}
	return errors.Join(lock.Close(), os.RemoveAll(filepath.Join(st.Dir, id)))
}
