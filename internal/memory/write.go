package memory

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"belay/internal/disk"
)

// Write implements [Store]. Secrets are masked before they reach the file.
func (l *Library) Write(ctx context.Context, m Memory) (Memory, error) {
	m, err := m.masked(l.options.Mask).Checked()
	if err != nil {
		return m, err
	}
	text, err := m.File()
	if err != nil {
		return m, err
	}
	name := m.Name + extension
	if old, err := Get(ctx, l, m.ID()); err == nil {
		name = filepath.Base(old.Path)
	} else if !errors.Is(err, ErrInvalid) {
		return m, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	f := l.folder(m.Scope)
	if err := f.reachable(); err != nil {
		return m, err
	}
	if _, err := l.archive(f, name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return m, err
	}
	m.Path = f.path(name)
	if err := f.write(name, text); err != nil {
		return m, err
	}
	return m, f.relist(name, m.Description)
}

// Forget implements [Store].
func (l *Library) Forget(ctx context.Context, id string) (string, error) {
	m, err := Get(ctx, l, id)
	if err != nil {
		return "", err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	f, name := l.folder(m.Scope), filepath.Base(m.Path)
	kept, err := l.archive(f, name)
	if err != nil {
		return "", err
	}
	if err := os.Remove(f.path(name)); err != nil {
		return "", err
	}
	return kept, f.relist(name, "")
}

func (l *Library) folder(scope Scope) *folder { return l.folders[slices.Index(scopes(), scope)] }

// archive copies a file to where searches do not look, which is never in the repository.
func (l *Library) archive(f *folder, name string) (string, error) {
	data, _, err := f.read(name)
	if err != nil {
		return "", fmt.Errorf("%s: %w", f.path(name), err)
	}
	home := l.options.Private
	if f.scope == Personal {
		home = f.dir
	}
	kept := filepath.Join(home, "archive", time.Now().UTC().Format("20060102-150405.000000-")+name)
	return kept, disk.WriteFile(kept, data)
}

// A tally is the stored count of citations, which no index could rebuild.
type tally struct {
	Version int            `json:"version"`
	Counts  map[string]int `json:"counts"`
}

// readTally takes a missing or damaged file for an empty one: the counts only nudge the ranking.
func readTally(data []byte) tally {
	var t tally
	if json.Unmarshal(data, &t) != nil || t.Counts == nil {
		return tally{Version: 1, Counts: map[string]int{}}
	}
	return t
}

func (l *Library) tallyPath() string { return filepath.Join(l.options.Private, "citations.json") }

func (l *Library) citations() map[string]int {
	data, _ := os.ReadFile(l.tallyPath())
	return readTally(data).Counts
}

// Cite implements [Store].
func (l *Library) Cite(_ context.Context, ids []string) error {
	return disk.Update(l.tallyPath(), func(old []byte) ([]byte, error) {
		t := readTally(old)
		for _, id := range ids {
			t.Counts[id]++
		}
		return json.Marshal(t)
	})
}
