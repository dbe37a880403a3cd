package tui

import (
	"context"
	"slices"
	"sync"

	tea "charm.land/bubbletea/v2"
)

// changes are applied to the screen on its own goroutine, in order.
type changes []func()

// An inbox carries changes to the screen. Posting never blocks and nothing is
// dropped, so a slow terminal cannot hold up a session or miss an event.
type inbox struct {
	mu      sync.Mutex
	waiting changes
	posted  chan struct{}
}

func (in *inbox) post(change func()) {
	in.mu.Lock()
	in.waiting = append(in.waiting, change)
	in.mu.Unlock()
	select {
	case in.posted <- struct{}{}:
	default:
	}
}

// deliver sends small batches, so that keys get their turn during a flood.
func (in *inbox) deliver(ctx context.Context, send func(tea.Msg)) {
	const most = 64
	for {
		select {
		case <-ctx.Done():
			return
		case <-in.posted:
		}
		in.mu.Lock()
		waiting := in.waiting
		in.waiting = nil
		in.mu.Unlock()
		for batch := range slices.Chunk(waiting, most) {
			send(batch)
		}
	}
}
