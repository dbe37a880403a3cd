package anthropic

import (
	"encoding/json"

	"belay/internal/model"
)

type controls struct {
	Temperature *float64   `json:"temperature,omitempty"`
	TopP        *float64   `json:"top_p,omitempty"`
	Stop        []string   `json:"stop_sequences,omitempty"`
	ToolChoice  toolChoice `json:"tool_choice,omitzero"`
}

type toolChoice struct {
	Type    string `json:"type"`
	Name    string `json:"name,omitempty"`
	OneCall bool   `json:"disable_parallel_tool_use,omitempty"`
}

type outputFormat struct {
	Type   string          `json:"type"`
	Schema json.RawMessage `json:"schema"`
}

func (*protocol) Lacks(asked model.Controls) string {
	if asked.Format != nil && asked.Format.Schema == nil {
		return "JSON replies without a schema"
	}
	return ""
}

// control adds what was asked to a request whose thinking is settled.
func (p *protocol) control(head *request, asked model.Controls) {
	head.Stop = asked.Stop
	switch sampling := asked.Sampling; {
	case p.family.fixedSampling || head.Thinking.Type != "" && head.Thinking.Type != "disabled":
	case sampling.Temperature != nil: // it ends at 1 here, and is refused beside top_p
		head.Temperature = new(min(*sampling.Temperature, 1))
	default:
		head.TopP = sampling.TopP
	}
	switch {
	case asked.Tool != "":
		head.ToolChoice = toolChoice{"tool", asked.Tool, asked.OneCall}
	case asked.MustCall:
		head.ToolChoice = toolChoice{Type: "any", OneCall: asked.OneCall}
	case asked.OneCall:
		head.ToolChoice = toolChoice{Type: "auto", OneCall: true}
	}
	if asked.Format != nil {
		head.Output.Format = outputFormat{"json_schema", asked.Format.Schema}
	}
}
