package server

import (
	"cmp"
	"sync"

	"belay/internal/model"
	"belay/internal/runs"
)

// A reserve is what an account's gateway requests under way may yet cost.
// Without it, any number of them could start on the last cent of a cap.
type reserve struct {
	mu       sync.Mutex
	requests int
	dollars  float64
	// settled is closed and replaced when one of them has been charged.
	settled chan struct{}
}

// worstCost estimates the most that a request of so many bytes can cost.
func worstCost(info model.Info, request model.Request, size int) float64 {
	const cautiousBytesPerToken = 3
	input, output := min(size/cautiousBytesPerToken, info.Window), cmp.Or(request.Controls.MaxOutput, info.MaxOutput, info.Window)
	return (float64(input)*max(info.Price.Input, info.Price.CacheWrite) + float64(output)*info.Price.Output) / 1e6
}

// setAside waits until the caller's requests under way cannot use up its cap,
// and counts this one among them. Call settle once it has been charged.
func (s *Server) setAside(c *call, dollars float64) (settle func(), err error) {
	entry, _ := s.reserves.LoadOrStore(c.key.Account, &reserve{settled: make(chan struct{})})
	r := entry.(*reserve)
	for {
		r.mu.Lock()
		settled := r.settled
		r.mu.Unlock()
		if err := c.authenticate(); err != nil {
			return nil, err
		}
		left, err := runs.Allowance(c.key)
		if err != nil {
			return nil, err
		}
		if r.add(dollars, left, settled) {
			return func() { r.remove(dollars) }, nil
		}
		select {
		case <-settled:
		case <-c.Context().Done():
			return nil, c.Context().Err()
		}
	}
}

// add reports whether there was room in what was left, where 0 is no limit. That was read while asOf was open.
func (r *reserve) add(dollars, left float64, asOf chan struct{}) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	room := r.settled == asOf && (left == 0 || r.dollars < left)
	if room {
		r.requests, r.dollars = r.requests+1, r.dollars+dollars
	}
	return room
}

func (r *reserve) remove(dollars float64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.requests, r.dollars = r.requests-1, r.dollars-dollars; r.requests == 0 {
		r.dollars = 0 // whatever rounding has left
	}
	close(r.settled)
	r.settled = make(chan struct{})
}
