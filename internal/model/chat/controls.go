package chat

import (
	"encoding/json"

	"belay/internal/model"
	"belay/internal/model/wire"
)

type controls struct {
	model.Sampling
	Stop       []string        `json:"stop,omitempty"`
	ToolChoice json.RawMessage `json:"tool_choice,omitempty"`
	Parallel   *bool           `json:"parallel_tool_calls,omitempty"`
	Format     struct {
		Type   string        `json:"type"`
		Schema *model.Format `json:"json_schema,omitempty"`
	} `json:"response_format,omitzero"`
}

func (*protocol) Lacks(model.Controls) string { return "" }

func (p *protocol) controlsFor(asked model.Controls) (c controls) {
	c.Stop = asked.Stop
	if !wire.IsOpenAI(p.info) || !p.info.Reasoning {
		c.Sampling = asked.Sampling
	}
	if asked.Tool != "" {
		c.ToolChoice = []byte(`{"type":"function","function":{"name":` + string(wire.JSON(asked.Tool)) + `}}`)
	} else if asked.MustCall {
		c.ToolChoice = []byte(`"required"`)
	}
	if asked.OneCall {
		c.Parallel = new(false)
	}
	if format := asked.Format; format != nil && format.Schema != nil {
		c.Format.Type, c.Format.Schema = "json_schema", format
	} else if format != nil {
		c.Format.Type = "json_object"
	}
	return c
}
