package checkpoint

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"belay/internal/disk"
)

// A store is one project's folder of checkpoints, shared by all its sessions.
type store struct {
	dir    string
	limits limits
	pack   *pack
	mirror *mirror

	mu    sync.Mutex
	holds int
	// inUse is shared by all who rely on stored contents. Pruning takes it alone.
	inUse *flock.Flock
}

func newStore(opts Options) *store {
	return &store{
		dir:    opts.Dir,
		limits: limitsOf(opts.Settings),
		pack:   newPack(filepath.Join(opts.Dir, "contents")),
		mirror: &mirror{dir: filepath.Join(opts.Dir, "git"), runner: opts.Runner},
		inUse:  flock.New(filepath.Join(opts.Dir, "use.lock")),
	}
}

// hold opens the store, and keeps it from being pruned until the matching release.
func (s *store) hold() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.holds == 0 {
		if err := os.MkdirAll(s.turnsDir(), disk.DirMode); err != nil {
			return err
		}
		if err := s.inUse.RLock(); err != nil {
			return err
		}
		if err := s.pack.open(); err != nil {
			return errors.Join(err, s.inUse.Unlock())
		}
	}
	s.holds++
	return nil
}

func (s *store) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.holds--; s.holds == 0 {
		// Whatever matters was synced, so closing has nothing to report.
		_, _ = s.pack.file.Close(), s.inUse.Unlock()
	}
}

// exclusively runs work while no other process adds, recovers or undoes a turn.
func (s *store) exclusively(work func() error) error {
	lock := flock.New(filepath.Join(s.dir, "turns.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return work()
}

// look returns the state of a path, and keeps its content.
func (s *store) look(r roots, p string) (state, error) {
	e, err := r.stat(p)
	switch {
	case err != nil || e.kind == absent:
		return state{}, err
	case e.kind == folder:
		return state{Kind: folder, Mode: e.mode}, nil
	case e.kind == special:
		return e.without(notAFile), nil
	case e.size > s.limits.fileBytes:
		return e.without(tooLarge), nil
	}
	return s.capture(r.abs(p), e, id{})
}

// capture reads a file or link and keeps its content, unless that is the one
// which git is known to hold. An error is the store's: an unreadable file is a gap.
func (s *store) capture(abs string, e entry, inGit id) (state, error) {
	var content io.ReaderAt
	if e.kind == link {
		target, err := os.Readlink(abs)
		if err != nil {
			return e.without(unreadable), nil
		}
		content, e.size = strings.NewReader(target), int64(len(target))
	} else {
		f, err := os.OpenFile(abs, fileFlags, 0)
		if err != nil {
			return e.without(unreadable), nil
		}
		defer f.Close()
		content = f
	}
	sum, err := s.pack.hash(io.Discard, io.NewSectionReader(content, 0, e.size), e.size)
	if err != nil {
		return e.without(unreadable), nil
	}
	if sum != inGit && !s.pack.has(sum) {
		err = s.pack.put(sum, e.size, io.NewSectionReader(content, 0, e.size))
	}
	if errors.Is(err, errUnsettled) {
		return e.without(unreadable), nil
	} else if err != nil {
		return e.without(noRoom), fmt.Errorf("keep a copy of %s for undo: %w", abs, err)
	}
	return state{Kind: e.kind, Mode: e.mode, ID: sum, Size: e.size}, nil
}
