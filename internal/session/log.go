package session

import "belay/internal/event"

// Format is the version of the log's format.
const Format = 1

// A Log stores one session's entries. The [Session] that owns it makes one
// call at a time.
type Log interface {
	// Headers lists every entry in order of Seq. The caller must not change it.
	Headers() []event.Header
	// Read returns one entry.
	Read(seq int64) (event.Event, error)
	// Append returns once e would survive the death of this process: a tool may
	// start next, and resume must know that it was attempted.
	Append(e event.Event) error
	// Sync returns once every entry would survive a power cut.
	Sync() error
	Close() error
}
