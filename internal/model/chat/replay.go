package chat

import (
	"encoding/json"

	"belay/internal/model"
	"belay/internal/model/wire"
)

// The fields in which reasoning arrives.
const (
	inReasoning        = "reasoning"
	inReasoningContent = "reasoning_content"
	inContent          = "content"
)

// unsigned is what Gemini accepts on a call that it did not sign.
const unsigned = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

// replay is what must go back with a reply, besides its text and calls.
type replay struct {
	// Field is where the reasoning arrived, and so where it is returned.
	Field   string   `json:"field,omitempty"`
	Details []detail `json:"details,omitempty"`
	// Extra holds the extra_content of calls, by their position.
	Extra map[int]json.RawMessage `json:"extra,omitempty"`
}

// A detail is one of OpenRouter's blocks of reasoning, or a fragment of one.
type detail struct {
	Type      string  `json:"type"`
	Index     int     `json:"index"`
	ID        string  `json:"id,omitempty"`
	Format    string  `json:"format,omitempty"`
	Text      *string `json:"text,omitempty"`
	Summary   string  `json:"summary,omitempty"`
	Data      string  `json:"data,omitempty"`
	Signature string  `json:"signature,omitempty"`
}

type assistantMessage struct {
	Role             string          `json:"role"`
	Content          json.RawMessage `json:"content"`
	Reasoning        string          `json:"reasoning,omitempty"`
	ReasoningContent *string         `json:"reasoning_content,omitempty"`
	Details          []detail        `json:"reasoning_details,omitempty"`
	Calls            []sentCall      `json:"tool_calls,omitempty"`
}

type sentCall struct {
	ID       string          `json:"id"`
	Type     string          `json:"type"`
	Function sentFunction    `json:"function"`
	Extra    json.RawMessage `json:"extra_content,omitempty"`
}

type sentFunction struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// A part is an element of Mistral's content.
type part struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	Thinking []part `json:"thinking,omitempty"`
}

func (p *protocol) encodeReply(m *model.Message) []byte {
	reply := wire.ReplyOf(m)
	saved := wire.Load[replay](format, reply, p.info)
	out := assistantMessage{Role: "assistant", Content: wire.JSON(reply.Text), Details: saved.Details}
	for i, call := range reply.Calls {
		extra := saved.Extra[i]
		if i == 0 && extra == nil && p.info.Provider == "gemini" {
			extra = json.RawMessage(unsigned)
		}
		out.Calls = append(out.Calls, sentCall{p.ids.Fit(call.ID), "function", sentFunction{call.Name, wire.Arguments(call)}, extra})
	}

	switch {
	case p.info.Provider == "groq" || len(saved.Details) > 0:
	case saved.Field == inContent:
		parts := []part{{Type: "thinking", Thinking: []part{{Type: "text", Text: reply.Reasoning}}}}
		if reply.Text != "" {
			parts = append(parts, part{Type: "text", Text: reply.Text})
		}
		out.Content = wire.JSON(parts)
	case saved.Field == inReasoning:
		out.Reasoning = reply.Reasoning
	case saved.Field == inReasoningContent:
		out.ReasoningContent = &reply.Reasoning
	case p.info.Provider == "deepseek" && len(reply.Calls) > 0:
		out.ReasoningContent = new("") // it demands the field on every turn with calls
	}
	return wire.JSON(out)
}
