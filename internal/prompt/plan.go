package prompt

import (
	"fmt"

	"belay/internal/event"
	"belay/internal/model"
)

// A Plan is the next request, measured.
type Plan struct {
	Model   string
	Request model.Request
	Size    Size
	// Pinned and Stubs count messages. Summarized is the last entry that was compacted away.
	Pinned, Stubs int
	Summarized    int64
	// Results are the tool results that the request holds whole.
	Results []event.ToolResult
	Omitted Omitted
}

// Size is a request's estimated tokens, and the room for them.
type Size struct {
	System  int `json:"system"`
	Tools   int `json:"tools"`
	History int `json:"history"`
	Window  int `json:"window"`
	// Reserve is kept free for the reply.
	Reserve int `json:"reserve"`

	bytesPerToken float64
}

// Tokens returns the size of the whole request.
func (s Size) Tokens() int { return s.System + s.Tools + s.History }

// usable returns the most tokens that a request may have.
func (s Size) usable() int { return s.Window - s.Reserve }

func (s Size) fits() bool { return s.Tokens() <= s.usable() }

// crowded leaves a margin for the error of the estimate.
func (s Size) crowded() bool { return s.Tokens() > s.usable()*9/10 }

func (s Size) bytes(tokens int) int { return int(float64(tokens) * s.bytesPerToken) }

func (s Size) tokens(bytes int) int { return int(float64(bytes) / s.bytesPerToken) }

// notesBytes is the most that a summary may take.
func (s Size) notesBytes() int { return s.bytes(min(s.usable()/8, 4000)) }

func (s Size) String() string {
	return fmt.Sprintf("about %d tokens: system %d, tools %d, history %d; window %d, of which %d are kept for the reply",
		s.Tokens(), s.System, s.Tools, s.History, s.Window, s.Reserve)
}

// Plan returns the request that the conversation makes as it stands, without
// masking or compacting anything.
func (p *Planner) Plan(info model.Info) (Plan, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.catchUp(); err != nil {
		return Plan{}, err
	}
	v := p.view
	plan := Plan{Model: info.Name(), Size: p.measure(info)}
	plan.Request = model.Request{Prefix: v.prefix, Messages: v.messages(), CacheKey: p.Session.ID, Room: plan.Size.Reserve}
	if !p.modest[plan.Model] {
		plan.Request.Room = max(plan.Size.Reserve, plan.Size.Window-plan.Size.Tokens()*11/10)
	}
	if p.Observe != nil {
		plan.Omitted = v.compactedAway(p.Session)
	}
	for _, it := range v.items {
		if pinKey(it) != "" {
			plan.Pinned++
		}
		switch b := it.body.(type) {
		case event.Compacted:
			plan.Summarized = b.Through
		case event.ToolResult:
			if it.stubbed {
				plan.Stubs++
				plan.Omitted.Reads += len(b.Reads)
			} else if p.Observe != nil {
				plan.Results = append(plan.Results, b)
			}
		}
	}
	return plan, nil
}

// measure estimates tokens from bytes, at the rate that the provider last
// reported. The bounds keep a server that miscounts, or that silently cuts its
// input, from hiding an overflow.
func (p *Planner) measure(info model.Info) Size {
	size := Size{Window: info.Window, bytesPerToken: 3.5}
	if p.view.tokens > 0 {
		size.bytesPerToken = min(max(float64(p.view.measured)/float64(p.view.tokens), 1.5), 4.5)
	}
	if learned, ok := p.learned[info.Name()]; ok {
		size.Window = min(size.Window, learned)
	}
	size.Reserve = min(size.Window/5, 32_000)
	if info.MaxOutput > 0 {
		size.Reserve = min(size.Reserve, info.MaxOutput)
	}
	system, tools := p.view.prefixBytes()
	size.System, size.Tools, size.History = size.tokens(system), size.tokens(tools), size.tokens(p.view.bytes)
	return size
}
