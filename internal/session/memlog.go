package session

import (
	"fmt"

	"belay/internal/event"
)

// InMemory starts a session whose log is never stored.
func InMemory(outputs *Outputs) *Session { return New(newID(), &memoryLog{}, outputs) }

type memoryLog struct {
	headers []event.Header
	entries []event.Event
}

func (l *memoryLog) Headers() []event.Header { return l.headers }

func (l *memoryLog) Read(seq int64) (event.Event, error) {
	i, found := position(l.headers, seq)
	if !found {
		return event.Event{}, fmt.Errorf("entry %d: %w", seq, ErrDamaged)
	}
	return l.entries[i], nil
}

func (l *memoryLog) Append(e event.Event) error {
	l.headers, l.entries = append(l.headers, e.Header), append(l.entries, e)
	return nil
}

func (l *memoryLog) Sync() error  { return nil }
func (l *memoryLog) Close() error { return nil }
