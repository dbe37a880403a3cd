// Package session keeps a conversation as an append-only log and streams its
// events to clients. Everything else about a conversation is derived from it.
package session

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"time"

	"belay/internal/event"
)

// ErrDamaged marks an entry that cannot be read. The rest of the log still can.
var ErrDamaged = errors.New("damaged entry in the session's log")

// A Session is an open conversation. It is safe for concurrent use.
type Session struct {
	ID string
	// Outputs holds what was too long to show the model whole.
	Outputs *Outputs
	// Refer, if set before use, takes the questions of a session that no person watches.
	Refer Asker

	log     Log
	release func() error
	desk    desk

	mu          sync.Mutex
	mask        event.Masker
	branch      []event.Header
	subscribers []func(event.Event)
	failure     error
}

// New returns the session that log holds.
func New(id string, log Log, outputs *Outputs) *Session {
	s := &Session{
		ID: id, Outputs: outputs, log: log,
		release: func() error { return nil },
		mask:    func(text string) string { return text },
		desk:    newDesk(),
	}
	s.branch = branchOf(log.Headers())
	return s
}

// branchOf follows parents back from the last entry. Where damage took a
// parent, the entry before it stands in.
func branchOf(headers []event.Header) []event.Header {
	var branch []event.Header
	for i := len(headers) - 1; i >= 0; {
		branch = append(branch, headers[i])
		after, _ := position(headers[:i], headers[i].Parent+1)
		i = after - 1
	}
	slices.Reverse(branch)
	return branch
}

// SetMask has every later event masked before it is stored or shown.
func (s *Session) SetMask(mask event.Masker) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mask = mask
}

// Subscribe has receive called with every later event, one at a time and in
// order. It must return quickly and must not call the session.
func (s *Session) Subscribe(receive func(event.Event)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.subscribers = append(s.subscribers, receive)
}

// Masked returns an event's body as s would store it.
func Masked[B event.Body](s *Session, body B) B {
	s.mu.Lock()
	defer s.mu.Unlock()
	masked, _ := event.Mask(body, s.mask).(B) // masking keeps the type
	return masked
}

// Record masks an event, stores it if it is durable, and shows it. After one
// failure to store, every call fails: nothing may happen off the record.
func (s *Session) Record(body event.Body) (seq int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.record(body)
}

// Emit is Record as an [event.Sink]. A failure surfaces at the next Record.
func (s *Session) Emit(body event.Body) { _, _ = s.Record(body) }

func (s *Session) record(body event.Body) (int64, error) {
	e := event.Event{Header: event.Header{Kind: body.Kind()}, Time: time.Now().UTC(), Session: s.ID, Body: event.Mask(body, s.mask)}
	if event.Durable(body) && s.failure == nil {
		e.Seq, e.Parent = lastSeq(s.log.Headers())+1, lastSeq(s.branch)
		if err := s.log.Append(e); err != nil {
			s.failure = fmt.Errorf("cannot write the log of session %s: %w", s.ID, err)
			e.Seq, e.Parent = 0, 0
		} else {
			s.branch = append(s.branch, e.Header)
		}
	}
	for _, receive := range s.subscribers {
		receive(e)
	}
	return e.Seq, s.failure
}

func lastSeq(headers []event.Header) int64 {
	if len(headers) == 0 {
		return 0
	}
	return headers[len(headers)-1].Seq
}

// Rewind takes entry seq and all after it out of the conversation. They stay in the log.
func (s *Session) Rewind(seq int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	i, found := position(s.branch, seq)
	if !found || i == 0 {
		return fmt.Errorf("entry %d is not a point in the conversation of session %s", seq, s.ID)
	}
	s.branch = slices.Clone(s.branch[:i])
	_, err := s.record(event.Rewound{})
	return err
}

// Branch lists the entries of the conversation as it now stands. The caller
// must not change the list.
func (s *Session) Branch() []event.Header {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.branch)
}

// Read returns one entry, from any branch.
func (s *Session) Read(seq int64) (event.Event, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Read(seq)
}

// Events yields the readable entries of the branch, or only those of the given kinds.
func (s *Session) Events(kinds ...event.Kind) iter.Seq[event.Event] {
	return s.entries(func(h event.Header) bool { return len(kinds) == 0 || slices.Contains(kinds, h.Kind) })
}

func (s *Session) entries(wanted func(event.Header) bool) iter.Seq[event.Event] {
	return func(yield func(event.Event) bool) {
		for _, header := range s.Branch() {
			if !wanted(header) {
				continue
			}
			if e, err := s.Read(header.Seq); err == nil && !yield(e) {
				return
			}
		}
	}
}

// All yields the entries of type B on the branch with their numbers, oldest first.
func All[B event.Body](s *Session) iter.Seq2[int64, B] {
	return func(yield func(int64, B) bool) {
		var zero B
		for e := range s.Events(zero.Kind()) {
			if body, ok := e.Body.(B); ok && !yield(e.Seq, body) {
				return
			}
		}
	}
}

// Latest returns the last readable entry of type B on the branch and its
// number, which is 0 when there is none.
func Latest[B event.Body](s *Session) (body B, seq int64) {
	for _, header := range slices.Backward(s.Branch()) {
		if header.Kind != body.Kind() {
			continue
		}
		e, _ := s.Read(header.Seq)
		if found, ok := e.Body.(B); ok {
			return found, header.Seq
		}
	}
	return body, 0
}

// Sync returns once the log would survive a power cut.
func (s *Session) Sync() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return errors.Join(s.failure, s.log.Sync())
}

// Close lets another process open the session.
func (s *Session) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return errors.Join(s.log.Close(), s.release())
}
