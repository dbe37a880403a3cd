package server

import (
	"cmp"
	"fmt"
	"net/http"
	"time"

	"belay/internal/api"
)

const (
	eventStream = "text/event-stream"
	// maxStream is how long one connection lasts, and so how long a revoked key can go on reading.
	maxStream = 5 * time.Minute
	// keepAlive keeps proxies from closing a quiet stream.
	keepAlive = 15 * time.Second
)

// A stream writes server-sent events.
type stream struct {
	w       http.ResponseWriter
	control *http.ResponseController
}

func (c *call) stream() *stream {
	c.w.Header().Set("Content-Type", eventStream)
	c.w.Header().Set("X-Accel-Buffering", "no")
	return &stream{c.w, http.NewResponseController(c.w)}
}

// printf writes into a buffer. A reader that has stalled or gone shows at the next flush.
func (s *stream) printf(format string, args ...any) {
	_ = s.control.SetWriteDeadline(time.Now().Add(transferTimeout))
	fmt.Fprintf(s.w, format, args...)
}

func (s *stream) flush() (ok bool) { return s.control.Flush() == nil }

func (s *Server) followRun(c *call) error {
	run, err := s.Store.Brief(c.Context(), c.key.User, c.id())
	if err != nil {
		return err
	}
	after, err := number("the last event's id", cmp.Or(c.Header.Get("Last-Event-ID"), c.query("after")), 0, 0, run.LastEvent)
	if err != nil {
		return err
	}
	if run.Status.Ended() && after == run.LastEvent {
		c.w.WriteHeader(http.StatusNoContent)
		return nil
	}
	s.metrics.followers.Add(1)
	defer s.metrics.followers.Add(-1)
	follower := s.Store.Follow(run.ID, after)
	defer follower.Close()
	out, quiet, limit := c.stream(), time.NewTicker(keepAlive), time.After(maxStream)
	defer quiet.Stop()
	out.printf("retry: 1000\n\n")
	for {
		events, news, err := follower.Next(c.Context())
		if err != nil {
			return nil // the client comes back with the last id that it got
		}
		for _, e := range events {
			out.printf("id: %d\nevent: %s\ndata: %s\n\n", e.ID, e.Name, e.Data)
		}
		if !out.flush() || len(events) > 0 && isLast(events[len(events)-1]) {
			return nil
		}
		if len(events) > 0 {
			continue
		}
		select {
		case <-news:
		case <-quiet.C:
			out.printf(":\n\n")
		case <-limit:
			return nil
		case <-s.closing.Done():
			return nil
		case <-c.Context().Done():
			return nil
		}
	}
}

func isLast(e api.Event) bool {
	progress, ok := e.Progress()
	return ok && progress.Status.Ended()
}
