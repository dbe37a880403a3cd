// Package model is what the agent knows of a language model. Each wire
// protocol implements [Model] in a subpackage; retries and fallback wrap it.
package model

import (
	"context"
	"slices"
	"sync"

	"belay/internal/event"
)

// A Model answers requests. It is safe for concurrent use.
type Model interface {
	// Info describes the model that the next request would go to. The first
	// call may ask a local server.
	Info(ctx context.Context) Info
	// Stream sends deltas to sink and returns the whole reply. A failure is an
	// [*Error], or the context's cause; the reply then holds what had arrived.
	Stream(ctx context.Context, req Request, sink event.Sink) (event.Reply, error)
}

// Info is what is known of a model.
type Info struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
	// Window is the most tokens that a request and its reply hold together.
	Window int `json:"window"`
	// MaxOutput is the most tokens of a reply, or 0 when unknown.
	MaxOutput int `json:"maxOutput,omitempty"`
	// Price is nil when unknown.
	Price     *Price `json:"price,omitempty"`
	Images    bool   `json:"images"`
	Reasoning bool   `json:"reasoning"`
	// PrefersPatch is set for a model trained to edit with apply_patch.
	PrefersPatch bool `json:"prefersPatch,omitempty"`
	// BindsPrefix is set when rewriting a message voids all later signed reasoning.
	BindsPrefix bool `json:"bindsPrefix,omitempty"`
}

// Name returns provider/model.
func (i Info) Name() string { return i.Provider + "/" + i.Model }

// Price is in US dollars for a million tokens.
type Price struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cacheRead"`
	CacheWrite float64 `json:"cacheWrite"`
}

// A Request is all that a model is given. Nothing in it may be changed by the callee.
type Request struct {
	event.Prefix
	// Messages answer every call with exactly one result, in order, directly
	// after its reply. Call IDs are unique across them.
	Messages []*Message
	// Effort is off, low, medium, high or max; empty leaves it to the provider.
	Effort string
	// Room is the most output tokens that fit in the window beside this
	// request, or 0 when it was not measured.
	Room int
	// CacheKey is the same for all requests of one conversation.
	CacheKey string
	Controls Controls
}

// A Role says who a message is from.
type Role string

// The authors of messages.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// A Message is one entry of a request. It never changes once it is sent, so a
// wire encodes it only once.
type Message struct {
	Role   Role
	Text   string
	Images []event.Image
	// Reply is set for [Assistant]; its Text is the message's.
	Reply *event.Reply
	// CallID, ToolName and Failed are set for [Tool].
	CallID   string
	ToolName string
	Failed   bool

	mu      sync.Mutex
	key     string
	encoded []byte
}

// Encoded returns encode(m), remembered for as long as key stays the same.
func (m *Message) Encoded(key string, encode func(*Message) []byte) []byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.key != key {
		m.key, m.encoded = key, encode(m)
	}
	return m.encoded
}

// Efforts lists how hard a model can be asked to think, from the least.
func Efforts() []string { return []string{"off", "low", "medium", "high", "max"} }

// IsEffort reports whether a [Request] can have this effort.
func IsEffort(effort string) bool { return effort == "" || slices.Contains(Efforts(), effort) }
