package server

import (
	"bytes"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"belay/internal/api"
)

// metrics are the figures of one process.
type metrics struct {
	requests, followers atomic.Int64

	mu       sync.Mutex
	refusals map[api.Code]int64
}

func (m *metrics) refused(code api.Code) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.refusals == nil {
		m.refusals = map[api.Code]int64{}
	}
	m.refusals[code]++
}

// report writes Prometheus's text format. Its client library would add to the start-up of every command.
func (s *Server) report(c *call) error {
	totals, err := s.Store.Totals(c.Context())
	if err != nil {
		return err
	}
	var text bytes.Buffer
	family := func(name, kind, help string) (sample func(labels string, value float64)) {
		fmt.Fprintf(&text, "# HELP belay_%s %s\n# TYPE belay_%[1]s %[3]s\n", name, help, kind)
		return func(labels string, value float64) { fmt.Fprintf(&text, "belay_%s%s %g\n", name, labels, value) }
	}
	sample := family("runs", "gauge", "Runs in the database, by status.")
	for _, status := range statuses() {
		sample(fmt.Sprintf("{status=%q}", status), float64(totals.Runs[status]))
	}
	family("queue_wait_seconds", "gauge", "The age of the oldest queued run.")("", totals.Waited.Seconds())
	family("worker_losses", "gauge", "The times that the runs in the database lost their worker.")("", float64(totals.Losses))
	if c.key.Admin { // from these, a user could work out what the others use
		sample = family("tokens_total", "counter", "Tokens of all runs and gateway requests.")
		sample(`{direction="input"}`, float64(totals.Input))
		sample(`{direction="output"}`, float64(totals.Output))
		family("cost_dollars_total", "counter", "What all runs and gateway requests have cost.")("", totals.Cost)
	}

	family("followers", "gauge", "Event streams open on this server.")("", float64(s.metrics.followers.Load()))
	family("goroutines", "gauge", "Goroutines in this server.")("", float64(runtime.NumGoroutine()))
	family("requests_total", "counter", "Requests to this server's endpoints.")("", float64(s.metrics.requests.Load()))
	sample = family("refusals_total", "counter", "Errors that this server answered with, by code.")
	s.metrics.mu.Lock()
	for _, code := range slices.Sorted(maps.Keys(s.metrics.refusals)) {
		sample(fmt.Sprintf("{code=%q}", code), float64(s.metrics.refusals[code]))
	}
	s.metrics.mu.Unlock()
	return c.send("text/plain; version=0.0.4; charset=utf-8", text.Bytes())
}
