package chat

import (
	"bytes"
	"cmp"
	"encoding/json"

	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/model/wire"
)

type chunk struct {
	Choices []choice         `json:"choices"`
	Usage   *usage           `json:"usage"`
	Error   *json.RawMessage `json:"error"`
	Object  string           `json:"object"`
}

type choice struct {
	Delta delta `json:"delta"`
	// Message replaces Delta when the server does not stream.
	Message *delta           `json:"message"`
	Finish  string           `json:"finish_reason"`
	Error   *json.RawMessage `json:"error"`
}

type delta struct {
	Content          content     `json:"content"`
	Refusal          string      `json:"refusal"`
	Reasoning        string      `json:"reasoning"`
	ReasoningContent string      `json:"reasoning_content"`
	Details          []detail    `json:"reasoning_details"`
	Calls            []callDelta `json:"tool_calls"`
}

// content is a string or, from Mistral, an array of parts.
type content struct{ text, thinking string }

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return wire.Unmarshal(data, &c.text)
	}
	var parts []part
	err := wire.Unmarshal(data, &parts)
	for _, p := range parts {
		c.text += p.Text
		for _, thought := range p.Thinking {
			c.thinking += thought.Text
		}
	}
	return err
}

type decoder struct {
	draft   *wire.Draft
	calls   assembler
	field   string
	details []detail
	refused bool
}

func (p *protocol) Decoder(draft *wire.Draft) wire.Decoder {
	return &decoder{draft: draft, calls: assembler{draft: draft}}
}

func (d *decoder) Event(data []byte) (last bool, err error) {
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("[DONE]")) {
		d.draft.Stop = cmp.Or(d.draft.Stop, event.StopDone)
		return true, nil
	}
	var c chunk
	if err := wire.Unmarshal(data, &c); err != nil {
		return false, err
	}
	if c.Usage != nil {
		d.draft.Usage = c.Usage.total() // some servers repeat it, so it is never added up
	}
	switch {
	case c.Error != nil || c.Object == "error":
		return false, wire.StreamError(data)
	case len(c.Choices) == 0:
		return false, nil
	case c.Choices[0].Error != nil:
		return false, wire.StreamError(*c.Choices[0].Error)
	}
	first := &c.Choices[0]
	d.add(cmp.Or(first.Message, &first.Delta))
	return false, d.finish(first.Finish)
}

func (d *decoder) add(next *delta) {
	switch { // a server that fills two of these fills them alike
	case next.ReasoningContent != "":
		d.field = inReasoningContent
	case next.Reasoning != "":
		d.field = inReasoning
	case next.Content.thinking != "":
		d.field = inContent
	}
	d.draft.Think(cmp.Or(next.ReasoningContent, next.Reasoning, next.Content.thinking))
	d.details = append(d.details, next.Details...)
	d.draft.Say(next.Content.text + next.Refusal)
	d.refused = d.refused || next.Refusal != ""
	for _, call := range next.Calls {
		d.calls.add(call)
	}
}

func (d *decoder) finish(reason string) error {
	switch {
	case reason == "":
	case reason == "error" || reason == "insufficient_system_resource" || reason == "abort":
		return &model.Error{Failure: model.Transient, Detail: "the server gave up on the reply: " + reason}
	case reason == "length" || reason == "model_length" || reason == "max_tokens":
		d.draft.Stop = event.StopLength
	case reason == "content_filter" || d.refused:
		d.draft.Stop = event.StopRefused
	default:
		d.draft.Stop = cmp.Or(d.draft.Stop, event.StopDone)
	}
	return nil
}

func (d *decoder) Replay() json.RawMessage {
	if d.field == "" && d.details == nil && d.calls.extra == nil {
		return nil
	}
	return wire.Save(format, replay{d.field, joinDetails(d.details), d.calls.extra})
}

// joinDetails makes blocks of fragments. A block's signature comes after its text.
func joinDetails(fragments []detail) (blocks []detail) {
	for len(fragments) > 0 {
		block := detail{Type: fragments[0].Type, Index: fragments[0].Index}
		var text, summary []byte
		for len(fragments) > 0 && fragments[0].Type == block.Type && fragments[0].Index == block.Index &&
			block.Data == "" && block.Signature == "" {
			next := fragments[0]
			fragments = fragments[1:]
			block.ID, block.Format = cmp.Or(block.ID, next.ID), cmp.Or(block.Format, next.Format)
			block.Data, block.Signature = next.Data, next.Signature
			summary = append(summary, next.Summary...)
			if next.Text != nil {
				text = append(text, *next.Text...)
			}
		}
		block.Summary = string(summary)
		if block.Type == "reasoning.text" {
			block.Text = new(string(text))
		}
		blocks = append(blocks, block)
	}
	return blocks
}
