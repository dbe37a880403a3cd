package checkpoint

import (
	"bufio"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"belay/internal/disk"
)

// prune cuts back a store that has outgrown its limit, unless it is in use, and
// returns the number of the newest turn that it dropped.
func (s *store) prune(ctx context.Context) (dropped int, err error) {
	numbers, err := s.numbers(journalExt)
	if err != nil || len(numbers) < 2*keptTurns && s.pack.size()+s.mirror.orphaned.Load() <= s.limits.storeBytes {
		return 0, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.holds > 0 {
		return 0, nil
	}
	if alone, err := s.inUse.TryLock(); !alone {
		return 0, err
	}
	defer s.inUse.Close()
	// A turn killed since this one began still needs all that its manifest names.
	if killed, err := s.numbers(lockExt); err != nil || len(killed) > 0 {
		return 0, err
	}
	if err := s.pack.open(); err != nil {
		return 0, err
	}
	defer s.pack.file.Close()
	removeUnfinished(s.dir)

	live, doomed, err := s.choose()
	if err == nil {
		err = s.fetch(ctx, live)
	}
	for _, number := range doomed {
		if err == nil {
			dropped, err = number, os.Remove(s.turnFile(number, journalExt))
		}
	}
	if err == nil {
		err = s.repack(s.withLastTree(live))
	}
	if err != nil {
		return dropped, err
	}
	s.mirror.orphaned.Store(0)
	return dropped, os.RemoveAll(s.mirror.dir)
}

// choose keeps the newest turn, and those before it that fit in a quarter of the
// store. It returns their contents, and the other turns, oldest first.
func (s *store) choose() (live []state, doomed []int, err error) {
	numbers, err := s.numbers(journalExt)
	if err != nil {
		return nil, nil, err
	}
	counted, room := map[id]bool{}, s.limits.storeBytes/4
	for i, number := range slices.Backward(numbers) {
		records, err := s.readJournal(number)
		if err != nil {
			return nil, nil, err
		}
		var needed []state
		for _, c := range replay(number, records).changes {
			for _, side := range []state{c.Before, c.After} {
				if side.hasContent() && !counted[side.ID] {
					counted[side.ID], room, needed = true, room-side.Size, append(needed, side)
				}
			}
		}
		if newer := len(numbers) - 1 - i; newer > 0 && room < 0 || newer == keptTurns {
			return live, numbers[:i+1], nil
		}
		live = append(live, needed...)
	}
	return live, nil, nil
}

// withLastTree adds up to half a store of what the next baseline would copy again.
func (s *store) withLastTree(live []state) []state {
	room := s.limits.storeBytes / 2
	// Without a readable manifest they are copied again.
	_ = readManifest(s.lastManifest(), func(_ string, was state, _ disk.Stamp) {
		if was.hasContent() && s.pack.has(was.ID) && was.Size <= room {
			room, live = room-was.Size, append(live, was)
		}
	})
	return live
}

// repack replaces the pack by one of a new generation that holds only these contents.
func (s *store) repack(live []state) error {
	dir, err := os.OpenRoot(s.dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	return disk.Replace(dir, filepath.Base(s.pack.path), func(f *os.File) error {
		w, written := bufio.NewWriter(f), map[id]bool{}
		_, _ = w.Write(newPackHead()) // Flush reports any failure
		for _, content := range live {
			if at, found := s.pack.find(content.ID); found && !written[content.ID] {
				written[content.ID] = true
				_, _ = w.Write(recordHead(content.ID, at.size))
				if _, err := w.ReadFrom(s.pack.section(at)); err != nil {
					return err
				}
			}
		}
		// Windows does not replace a file that is open.
		return errors.Join(w.Flush(), s.pack.file.Close())
	})
}
