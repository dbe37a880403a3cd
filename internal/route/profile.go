package route

import (
	"context"
	"encoding/json"
	"maps"
	"sync"
	"time"

	"belay/internal/config"
	"belay/internal/model/wire"
)

// requestFields returns what a model's settings add to each request, as a JSON object, or nil.
func requestFields(settings config.ModelSettings) json.RawMessage {
	fields := map[string]json.RawMessage{}
	maps.Copy(fields, settings.Request)
	for name, value := range map[string]*float64{"temperature": settings.Temperature, "top_p": settings.TopP} {
		if value != nil {
			fields[name] = wire.JSON(value)
		}
	}
	if len(fields) == 0 {
		return nil
	}
	return wire.JSON(fields)
}

// A pacer lets no more than so many requests start within any minute.
type pacer struct {
	mu sync.Mutex
	// starts holds the times of the latest requests, the oldest first.
	starts []time.Time
}

// wait returns once a request may start. A limit of 0 is none.
func (p *pacer) wait(ctx context.Context, perMinute int) error {
	for perMinute > 0 {
		delay := p.claim(perMinute)
		if delay <= 0 {
			break
		}
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// claim counts a request as started, or else says how long to wait.
func (p *pacer) claim(perMinute int) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.starts) == perMinute {
		if delay := time.Minute - time.Since(p.starts[0]); delay > 0 {
			return delay
		}
		p.starts = p.starts[1:]
	}
	p.starts = append(p.starts, time.Now())
	return 0
}
