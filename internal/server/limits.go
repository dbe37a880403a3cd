package server

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// limits gives each caller a minute's requests, to spend at once or over time.
type limits struct {
	perMinute int

	mu      sync.Mutex
	callers map[string]*rate.Limiter
	swept   time.Time
}

// take counts a request, or returns how long the caller must wait to make it.
func (l *limits) take(caller string) (wait time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.callers == nil {
		l.callers = map[string]*rate.Limiter{}
	}
	if time.Since(l.swept) > time.Minute {
		maps.DeleteFunc(l.callers, func(_ string, idle *rate.Limiter) bool { return idle.Tokens() >= float64(l.perMinute) })
		l.swept = time.Now()
	}
	if l.callers[caller] == nil {
		l.callers[caller] = rate.NewLimiter(rate.Limit(l.perMinute)/60, l.perMinute)
	}
	if l.callers[caller].Allow() {
		return 0
	}
	return time.Minute / time.Duration(l.perMinute)
}
