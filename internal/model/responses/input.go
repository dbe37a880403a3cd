package responses

import (
	"bytes"
	"encoding/json"

	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/model/wire"
)

// An inputItem has no ID: the server would look for it among what it stored.
type inputItem struct {
	Type      string          `json:"type"`
	Role      string          `json:"role,omitempty"`
	Phase     string          `json:"phase,omitempty"`
	Content   json.RawMessage `json:"content,omitempty"`
	CallID    string          `json:"call_id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments string          `json:"arguments,omitempty"`
	Input     *string         `json:"input,omitempty"`
	Output    json.RawMessage `json:"output,omitempty"`
}

type inputPart struct {
	Type  string `json:"type"`
	Text  string `json:"text,omitempty"`
	Image string `json:"image_url,omitempty"`
}

type encoder struct {
	info     model.Info
	freeform bool
}

func (e encoder) isFreeform(name string) bool { return e.freeform && name == patchTool }

func (e encoder) items(m *model.Message) []byte {
	switch m.Role {
	case model.Assistant:
		return e.reply(m)
	case model.Tool:
		item := inputItem{Type: "function_call_output", CallID: wire.PlainIDs.Fit(m.CallID), Output: e.content(m)}
		if e.isFreeform(m.ToolName) {
			item.Type = "custom_tool_call_output"
		}
		return wire.JSON(item)
	}
	return wire.JSON(inputItem{Type: "message", Role: "user", Content: e.content(m)})
}

func (e encoder) content(m *model.Message) json.RawMessage {
	text, images := wire.Content(m, e.info)
	if len(images) == 0 {
		return wire.JSON(text)
	}
	parts := []inputPart{{Type: "input_text", Text: text}}
	for _, image := range images {
		parts = append(parts, inputPart{Type: "input_image", Image: wire.DataURL(image)})
	}
	return wire.JSON(parts)
}

func (e encoder) reply(m *model.Message) []byte {
	var items [][]byte
	for _, b := range wire.Blocks(format, m, e.info) {
		switch {
		case b.Reasoning != nil:
			items = append(items, b.Reasoning)
		case b.Call != nil:
			items = append(items, wire.JSON(e.call(*b.Call)))
		default:
			content := wire.JSON([]inputPart{{Type: "output_text", Text: b.Text}})
			items = append(items, wire.JSON(inputItem{Type: "message", Role: "assistant", Phase: b.Phase, Content: content}))
		}
	}
	return bytes.Join(items, []byte(","))
}

func (e encoder) call(call event.Call) inputItem {
	id := wire.PlainIDs.Fit(call.ID)
	if e.isFreeform(call.Name) {
		return inputItem{Type: "custom_tool_call", CallID: id, Name: call.Name, Input: new(patchOf(call))}
	}
	return inputItem{Type: "function_call", CallID: id, Name: call.Name, Arguments: wire.Arguments(call)}
}
