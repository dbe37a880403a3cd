package session

import (
	"fmt"
	"slices"

	"belay/internal/event"
)

// Return reverses the [Session.Rewind] that took entry seq out of the
// conversation, unless the user has spoken since.
func (s *Session) Return(seq int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, present := position(s.branch, seq); present {
		return nil
	}
	headers := s.log.Headers()
	for i, h := range slices.Backward(headers) {
		if h.Kind != (event.Rewound{}).Kind() {
			continue
		}
		former := branchOf(headers[:i])
		if _, held := position(former, seq); !held {
			continue
		}
		if slices.ContainsFunc(s.branch, func(h event.Header) bool {
			_, shared := position(former, h.Seq)
			return !shared && h.Kind == event.UserMessage{}.Kind()
		}) {
			return fmt.Errorf("session %s has gone on since it was rewound", s.ID)
		}
		s.branch = former
		_, err := s.record(event.Rewound{})
		return err
	}
	return fmt.Errorf("entry %d was never rewound in session %s", seq, s.ID)
}
