package prompt

import (
	"fmt"
	"slices"

	"belay/internal/event"
	"belay/internal/model"
)

const (
	// recentResults are never masked: the model is still working with them.
	recentResults = 10
	// maskInterval is the least number of steps between two batches, since each costs the cache.
	maskInterval = 20
	// shortSession is the number of steps before which nothing is masked.
	shortSession = 30
	// bulky is the size above which a result is worth a stub.
	bulky = 600
	// A cached token is billed at about a tenth, and writing one at up to a quarter extra.
	cachedPrice, rewritePrice = 0.1, 1.25
)

func maskable(it item) bool {
	result, ok := it.body.(event.ToolResult)
	return ok && it.message.Role == model.Tool && !result.Pinned && !it.stubbed && it.size() > bulky
}

func stub(it item) item {
	result := it.body.(event.ToolResult)
	note := fmt.Sprintf(`[%d bytes masked; read_output {"id":"%d"} shows them]`, len(result.Text), it.seq)
	result.Text, result.Images = note, nil
	return item{seq: it.seq, body: result, stubbed: true, message: &model.Message{
		Role: model.Tool, Text: note, CallID: it.message.CallID, ToolName: it.message.ToolName, Failed: it.message.Failed,
	}}
}

func (v *view) mask(masked event.Masked) {
	for i, it := range v.items {
		if it.seq <= masked.Through && maskable(it) {
			v.replace(i, stub(it))
		}
	}
	if masked.Unsigned {
		v.unsign()
	}
	v.maskedAtStep = v.steps
}

// A batch is a masking that could be done now.
type batch struct {
	through int64
	// saved is the bytes that every later request would lose, and resent the
	// bytes that the provider would have to cache again.
	saved, resent int
}

// nextBatch returns the masking that is allowed now. It saves nothing when none is.
func (v *view) nextBatch() (b batch) {
	if v.steps < shortSession || v.steps-v.maskedAtStep < maskInterval {
		return b
	}
	results, after := 0, 0
	for _, it := range slices.Backward(v.items) {
		after += it.size()
		if it.message != nil && it.message.Role == model.Tool {
			results++
		}
		if results > recentResults && maskable(it) {
			b.through = max(b.through, it.seq)
			b.saved += it.size() - stub(it).size()
			b.resent = after - b.saved
		}
	}
	return b
}

// pays reports whether the saving until the next batch outweighs the lost cache.
func (b batch) pays() bool {
	return float64(b.saved)*cachedPrice*maskInterval > float64(b.resent)*(rewritePrice-cachedPrice)
}
