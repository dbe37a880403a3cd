// Package chat speaks Chat Completions, the protocol of most hosted providers
// and of every local server.
package chat

import (
	"encoding/json"

	"belay/internal/model"
	"belay/internal/model/wire"
)

// format names the layout of [replay].
const format = "chat/1"

// New returns the model behind an endpoint whose base URL ends before /chat/completions.
func New(endpoint model.Endpoint) model.Model {
	info := endpoint.Info
	p := &protocol{info: info, dialect: dialectOf(info), key: wire.Key(format, info)}
	return wire.New(endpoint, p, wire.OpenAI(endpoint, "chat/completions"))
}

type protocol struct {
	dialect
	info model.Info
	key  string
}

type request struct {
	Model               string        `json:"model"`
	Stream              bool          `json:"stream"`
	StreamOptions       streamOptions `json:"stream_options,omitzero"`
	MaxTokens           int           `json:"max_tokens,omitempty"`
	MaxCompletionTokens int           `json:"max_completion_tokens,omitempty"`
	CacheKey            string        `json:"prompt_cache_key,omitempty"`
	effort
	controls
	Tools []tool `json:"tools,omitempty"`
}

type streamOptions struct {
	IncludeUsage bool `json:"include_usage"`
}

type tool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

func (p *protocol) Encode(req model.Request) *wire.Body {
	w := writer{protocol: p, body: wire.NewBody(p.head(req), "messages", len(req.Messages))}
	w.system(req.System)
	for _, m := range req.Messages {
		w.message(m)
	}
	w.userTurn()
	if p.cacheMarks {
		w.body.Mark()
	}
	return w.body.End()
}

func (p *protocol) head(req model.Request) request {
	head := request{Model: p.info.Model, Stream: true, effort: effortFor(p.info, req), controls: p.controlsFor(req.Controls)}
	head.StreamOptions.IncludeUsage = !p.usageUnasked
	switch {
	case wire.IsOpenAI(p.info):
		head.MaxCompletionTokens, head.CacheKey = wire.OutputCap(p.info, req, 0), wire.CacheKey(req)
	case p.endless:
		head.MaxTokens = wire.OutputCap(p.info, req, req.Room)
	default:
		head.MaxTokens = wire.OutputCap(p.info, req, 0)
	}
	for _, spec := range req.Tools {
		head.Tools = append(head.Tools, tool{"function", function{spec.Name, spec.Description, wire.Schema(spec)}})
	}
	return head
}
