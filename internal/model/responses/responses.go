// Package responses speaks OpenAI's Responses protocol, storing nothing on the server.
package responses

import (
	"encoding/json"
	"slices"

	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/model/wire"
)

const (
	// format names the layout of a reply's Replay.
	format = "responses/1"
	// minOutput is the lowest cap that the server accepts.
	minOutput = 16
)

// New returns the model behind an endpoint whose base URL ends before /responses.
func New(endpoint model.Endpoint) model.Model {
	return wire.New(endpoint, protocol{endpoint.Info}, wire.OpenAI(endpoint, "responses"))
}

type protocol struct{ info model.Info }

type request struct {
	Model        string    `json:"model"`
	Stream       bool      `json:"stream"`
	Store        bool      `json:"store"`
	MaxOutput    int       `json:"max_output_tokens,omitempty"`
	CacheKey     string    `json:"prompt_cache_key,omitempty"`
	Reasoning    reasoning `json:"reasoning,omitzero"`
	Include      []string  `json:"include,omitempty"`
	Tools        []tool    `json:"tools,omitempty"`
	Instructions string    `json:"instructions,omitempty"`
	controls
}

type reasoning struct {
	Effort  string `json:"effort,omitempty"`
	Summary string `json:"summary,omitempty"`
}

type tool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	// Strict must be sent as false, or optional arguments become mandatory.
	Strict *bool    `json:"strict,omitempty"`
	Format *grammar `json:"format,omitempty"`
}

func (p protocol) Encode(req model.Request) *wire.Body {
	e := encoder{info: p.info}
	key := wire.Key(format, p.info)
	if p.info.PrefersPatch && slices.ContainsFunc(req.Tools, func(t event.ToolSpec) bool { return t.Name == patchTool }) {
		e.freeform, key = true, key+" freeform"
	}
	body := wire.NewBody(e.head(req), "input", len(req.Messages))
	for _, m := range req.Messages {
		body.Item(m.Encoded(key, e.items))
	}
	return body.End()
}

func (e encoder) head(req model.Request) request {
	head := request{Model: e.info.Model, Stream: true, CacheKey: wire.CacheKey(req), Instructions: req.System, controls: e.controlsFor(req.Controls)}
	if limit := wire.OutputCap(e.info, req, 0); limit > 0 {
		head.MaxOutput = max(limit, minOutput)
	}
	if e.info.Reasoning {
		head.Reasoning = reasoning{wire.OpenAIEffort(e.info.Model, req.Effort), "auto"}
		head.Include = []string{"reasoning.encrypted_content"}
	}
	for _, spec := range req.Tools {
		t := tool{Type: "function", Name: spec.Name, Description: spec.Description, Parameters: wire.Schema(spec), Strict: new(false)}
		if e.isFreeform(spec.Name) {
			t = tool{Type: "custom", Name: spec.Name, Description: spec.Description, Format: &grammar{"grammar", "lark", patchGrammar}}
		}
		head.Tools = append(head.Tools, t)
	}
	return head
}
