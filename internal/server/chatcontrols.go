package server

import (
	"cmp"
	"encoding/json"
	"slices"

	"belay/internal/event"
	"belay/internal/model"
)

// chatControls are the fields of a [CompletionRequest] that shape the reply.
type chatControls struct {
	model.Sampling
	MaxTokens           int             `json:"max_tokens,omitempty"`
	MaxCompletionTokens int             `json:"max_completion_tokens,omitempty"`
	Stop                json.RawMessage `json:"stop,omitempty" jsonschema:"A text, or a list of them."`
	ToolChoice          json.RawMessage `json:"tool_choice,omitempty" jsonschema:"auto, none, required, or an object that names a function."`
	ParallelCalls       *bool           `json:"parallel_tool_calls,omitempty"`
	ResponseFormat      struct {
		Type   string       `json:"type,omitempty" jsonschema:"text, json_object or json_schema."`
		Schema model.Format `json:"json_schema,omitzero"`
	} `json:"response_format,omitzero"`
}

// control sets the controls of a request that has its tools.
func (c chatControls) control(request *model.Request) error {
	controls := &request.Controls
	controls.Sampling, controls.MaxOutput = c.Sampling, cmp.Or(c.MaxCompletionTokens, c.MaxTokens)
	if controls.MaxOutput < 0 {
		return invalid("max_tokens cannot be negative")
	}
	if stop := ""; json.Unmarshal(c.Stop, &stop) == nil && stop != "" {
		controls.Stop = []string{stop}
	} else if c.Stop != nil && string(c.Stop) != `""` && json.Unmarshal(c.Stop, &controls.Stop) != nil {
		return invalid("stop must be a text, or a list of them")
	}
	switch format := c.ResponseFormat; {
	case format.Type == "json_object":
		controls.Format = &model.Format{}
	case format.Type == "json_schema" && format.Schema.Schema != nil:
		controls.Format = &format.Schema
	case format.Type != "" && format.Type != "text":
		return invalid("response_format must be text, json_object, or json_schema with a schema")
	}
	err := c.chooseTool(request)
	controls.OneCall = c.ParallelCalls != nil && !*c.ParallelCalls && len(request.Tools) > 0
	return err
}

func (c chatControls) chooseTool(request *model.Request) error {
	var named chatTool
	_ = json.Unmarshal(c.ToolChoice, &named) // a word names none
	switch word := string(c.ToolChoice); {
	case word == "" || word == "null" || word == `"auto"`:
	case word == `"none"`:
		request.Tools = nil
	case slices.ContainsFunc(request.Tools, func(t event.ToolSpec) bool { return word == `"required"` || t.Name == named.Function.Name }):
		request.Controls.MustCall, request.Controls.Tool = true, named.Function.Name
	default:
		return invalid("tool_choice must be auto or none, or else required or one of the request's tools")
	}
	return nil
}
