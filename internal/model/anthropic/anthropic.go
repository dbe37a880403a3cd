// Package anthropic speaks Anthropic's Messages protocol.
package anthropic

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"belay/internal/model"
	"belay/internal/model/wire"
)

const (
	// format names the layout of a reply's Replay.
	format = "anthropic/1"
	// version is pinned, since the bodies are belay's and the SDK's default moves.
	version     = "2023-06-01"
	bindingBeta = "thinking-binding-controls-2026-08-01"
	// assumedOutput is asked of a model whose limit is unknown: the field is required.
	assumedOutput = 32000
)

// New returns the model behind an endpoint, whose base URL may end in /v1.
func New(endpoint model.Endpoint) model.Model {
	family := familyOf(endpoint.Info.Model)
	endpoint.Info.BindsPrefix = endpoint.Info.BindsPrefix || family.bindsPrefix
	p := &protocol{info: endpoint.Info, family: family, key: wire.Key(format, endpoint.Info)}
	return wire.New(endpoint, p, post(endpoint))
}

func post(endpoint model.Endpoint) wire.Post {
	base, _, _ := strings.Cut(endpoint.BaseURL, "?")
	// The SDK's constructor would read keys from the environment and link every service.
	client := sdk.Client{Options: []option.RequestOption{
		option.WithBaseURL(strings.TrimSuffix(strings.TrimRight(base, "/"), "/v1")),
		option.WithHTTPClient(wire.Client(endpoint)),
		option.WithMaxRetries(0),
		option.WithoutOpenTelemetry(),
		option.WithHeader("Anthropic-Version", version),
	}}
	if endpoint.APIKey != "" {
		client.Options = append(client.Options, option.WithHeader("X-Api-Key", endpoint.APIKey))
	}
	if endpoint.Info.BindsPrefix {
		client.Options = append(client.Options, option.WithHeader("Anthropic-Beta", bindingBeta))
	}
	return func(ctx context.Context, middleware wire.Middleware) (res *http.Response, err error) {
		err = client.Post(ctx, "v1/messages", nil, &res, option.WithMiddleware(middleware))
		return res, err
	}
}

type protocol struct {
	info   model.Info
	family family
	key    string
}

type request struct {
	Model     string `json:"model"`
	Stream    bool   `json:"stream"`
	MaxTokens int    `json:"max_tokens"`
	effort
	controls
	Tools  []tool          `json:"tools,omitempty"`
	System json.RawMessage `json:"system,omitempty"`
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"input_schema"`
	// Without Eager, long arguments are held back and the stream seems to stall.
	Eager bool `json:"eager_input_streaming,omitempty"`
}

func (p *protocol) head(req model.Request) request {
	head := request{Model: p.info.Model, Stream: true, MaxTokens: wire.OutputCap(p.info, req, assumedOutput)}
	if req.Controls.MustCall {
		req.Effort = "off" // thinking is refused beside a forced call
	}
	head.effort = p.effortFor(req, head.MaxTokens)
	p.control(&head, req.Controls)
	for _, spec := range req.Tools {
		head.Tools = append(head.Tools, tool{spec.Name, spec.Description, wire.Schema(spec), p.family.claude})
	}
	if strings.TrimSpace(req.System) != "" { // its mark covers the tools too
		head.System = json.RawMessage(`[{"type":"text","text":` + string(wire.JSON(req.System)) + wire.CacheMark + `}]`)
	}
	return head
}
