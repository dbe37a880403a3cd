package anthropic

import (
	"bytes"
	"encoding/json"

	"belay/internal/model"
	"belay/internal/model/wire"
)

// The fixed pieces of a body.
var (
	openUser      = []byte(`{"role":"user","content":[`)
	openAssistant = []byte(`{"role":"assistant","content":[`)
	closeMessage  = []byte(`]}`)
)

// Encode makes one message of each run of the assistant's, and one of all that
// lies between two such runs: first the results, then what the user said.
func (p *protocol) Encode(req model.Request) *wire.Body {
	body := wire.NewBody(p.head(req), "messages", len(req.Messages))
	fromModel := func(i int) bool { return req.Messages[i].Role == model.Assistant }
	for i, m := range req.Messages {
		opens := i == 0 || fromModel(i-1) != fromModel(i)
		closes := i == len(req.Messages)-1 || fromModel(i+1) != fromModel(i)
		switch {
		case opens && fromModel(i):
			body.Answered()
			body.Item(openAssistant)
		case opens:
			body.Item(openUser)
		}
		blocks := m.Encoded(p.key, p.encodeBlocks)
		if brace := len(blocks) - 1; closes && !fromModel(i) {
			body.Item(blocks[:brace])
			body.Spot()
			body.Add(blocks[brace:])
		} else {
			body.Item(blocks)
		}
		if closes {
			body.Add(closeMessage)
		}
	}
	body.Mark()
	return body.End()
}

type block struct {
	Type    string          `json:"type"`
	Text    string          `json:"text,omitempty"`
	Source  *imageSource    `json:"source,omitempty"`
	ID      string          `json:"id,omitempty"`
	Name    string          `json:"name,omitempty"`
	Input   json.RawMessage `json:"input,omitempty"`
	CallID  string          `json:"tool_use_id,omitempty"`
	Failed  bool            `json:"is_error,omitempty"`
	Content []block         `json:"content,omitempty"`
}

type imageSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

func (p *protocol) encodeBlocks(m *model.Message) []byte {
	if m.Role == model.Assistant {
		return p.encodeReply(m)
	}
	text, images := wire.Content(m, p.info)
	blocks := []block{{Type: "text", Text: text}}
	for _, image := range images {
		blocks = append(blocks, block{Type: "image", Source: &imageSource{"base64", image.MediaType, image.Data}})
	}
	if m.Role == model.Tool {
		return wire.JSON(block{Type: "tool_result", CallID: wire.PlainIDs.Fit(m.CallID), Failed: m.Failed, Content: blocks})
	}
	return wire.Elements(blocks)
}

func (p *protocol) encodeReply(m *model.Message) []byte {
	var blocks [][]byte
	for _, b := range wire.Blocks(format, m, p.info) {
		switch {
		case b.Reasoning != nil:
			blocks = append(blocks, b.Reasoning)
		case b.Call != nil:
			input := json.RawMessage(wire.Arguments(*b.Call))
			blocks = append(blocks, wire.JSON(block{Type: "tool_use", ID: wire.PlainIDs.Fit(b.Call.ID), Name: b.Call.Name, Input: input}))
		default:
			blocks = append(blocks, wire.JSON(block{Type: "text", Text: b.Text}))
		}
	}
	return bytes.Join(blocks, []byte(","))
}
