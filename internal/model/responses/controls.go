package responses

import (
	"encoding/json"

	"belay/internal/model"
	"belay/internal/model/wire"
)

type controls struct {
	Temperature *float64        `json:"temperature,omitempty"`
	TopP        *float64        `json:"top_p,omitempty"`
	ToolChoice  json.RawMessage `json:"tool_choice,omitempty"`
	Parallel    *bool           `json:"parallel_tool_calls,omitempty"`
	Text        struct {
		Format textFormat `json:"format"`
	} `json:"text,omitzero"`
}

type textFormat struct {
	Type string `json:"type"`
	model.Format
}

func (protocol) Lacks(asked model.Controls) string {
	if len(asked.Stop) > 0 {
		return "stop sequences"
	}
	return ""
}

func (e encoder) controlsFor(asked model.Controls) (c controls) {
	if !e.info.Reasoning {
		c.Temperature, c.TopP = asked.Sampling.Temperature, asked.Sampling.TopP
	}
	if asked.Tool != "" {
		kind := "function"
		if e.isFreeform(asked.Tool) {
			kind = "custom"
		}
		c.ToolChoice = wire.JSON(map[string]string{"type": kind, "name": asked.Tool})
	} else if asked.MustCall {
		c.ToolChoice = []byte(`"required"`)
	}
	if asked.OneCall {
		c.Parallel = new(false)
	}
	if format := asked.Format; format != nil && format.Schema != nil {
		c.Text.Format = textFormat{"json_schema", *format}
	} else if format != nil {
		c.Text.Format.Type = "json_object"
	}
	return c
}
