package session

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"

	"belay/internal/event"
)

// An Asker puts a question to a person and waits for the answer.
type Asker func(context.Context, event.Question) (event.Answer, error)

// A desk holds the one question that is open.
type desk struct {
	turn chan struct{}

	mu      *sync.Mutex
	open    string
	answers chan event.Answer
}

func newDesk() desk { return desk{turn: make(chan struct{}, 1), mu: new(sync.Mutex)} }

// Ask records q, gives it an ID, and waits for [Session.Answer]. Questions
// from several goroutines are put one after another. When ctx ends first, the
// question is closed with a no.
func (s *Session) Ask(ctx context.Context, q event.Question) (event.Answer, error) {
	if s.Refer != nil {
		return s.Refer(ctx, q)
	}
	select {
	case s.desk.turn <- struct{}{}:
		defer func() { <-s.desk.turn }()
	case <-ctx.Done():
		return event.Answer{}, context.Cause(ctx)
	}
	q.ID = rand.Text()[:8]
	answers := s.desk.expect(q.ID)
	defer s.desk.expect("")
	if _, err := s.Record(q); err != nil {
		return event.Answer{}, err
	}
	select {
	case answer := <-answers:
		_, err := s.Record(answer)
		return answer, err
	case <-ctx.Done():
		s.Emit(event.Answer{ID: q.ID, Consent: event.No})
		return event.Answer{}, context.Cause(ctx)
	}
}

func (d *desk) expect(id string) <-chan event.Answer {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.open, d.answers = id, make(chan event.Answer, 1)
	return d.answers
}

// Answer replies to the open question. Unlike the session's other methods, a
// subscriber may call it.
func (s *Session) Answer(answer event.Answer) error {
	s.desk.mu.Lock()
	defer s.desk.mu.Unlock()
	if answer.ID == "" || answer.ID != s.desk.open {
		return fmt.Errorf("question %q is not open", answer.ID)
	}
	s.desk.open = ""
	s.desk.answers <- answer
	return nil
}
