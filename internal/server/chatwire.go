package server

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"belay/internal/event"
	"belay/internal/model"
)

// A CompletionRequest is the part of a Chat Completions request that the gateway passes on.
type CompletionRequest struct {
	Model         string        `json:"model,omitempty" jsonschema:"default, a tier, MODEL or PROVIDER/MODEL."`
	Messages      []chatMessage `json:"messages"`
	Tools         []chatTool    `json:"tools,omitempty"`
	Stream        bool          `json:"stream,omitempty" jsonschema:"Answer with server-sent events, each a CompletionChunk."`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage,omitempty"`
	} `json:"stream_options,omitzero"`
	Effort   string `json:"reasoning_effort,omitempty"`
	CacheKey string `json:"prompt_cache_key,omitempty"`
	N        int    `json:"n,omitempty" jsonschema:"Only 1."`
	chatControls
}

type chatMessage struct {
	Role    string          `json:"role"`
	Content json.RawMessage `json:"content,omitempty" jsonschema:"Text, or a list of text and image_url parts. An image is a data URL."`
	Calls   []chatCall      `json:"tool_calls,omitempty"`
	CallID  string          `json:"tool_call_id,omitempty"`
}

type chatCall struct {
	Index    int    `json:"index"`
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

type chatTool struct {
	Type     string `json:"type"`
	Function struct {
		Name        string          `json:"name"`
		Description string          `json:"description,omitempty"`
		Parameters  json.RawMessage `json:"parameters,omitempty"`
	} `json:"function"`
}

// translate returns the request as the router takes it.
func (r CompletionRequest) translate() (request model.Request, err error) {
	request.Effort = cmp.Or(map[string]string{"none": "off", "minimal": "low", "xhigh": "max"}[r.Effort], r.Effort)
	request.CacheKey = r.CacheKey
	switch {
	case r.N > 1:
		return request, invalid("the gateway gives one choice; send n 1")
	case !model.IsEffort(request.Effort):
		return request, invalid("reasoning_effort must be none, minimal, low, medium, high or xhigh")
	}
	for _, t := range r.Tools {
		if t.Type != "function" || t.Function.Name == "" {
			return request, invalid("every tool must be a function with a name")
		}
		if t.Function.Parameters == nil {
			t.Function.Parameters = json.RawMessage(`{"type":"object","properties":{}}`)
		}
		request.Tools = append(request.Tools, event.ToolSpec{Name: t.Function.Name, Description: t.Function.Description, Schema: t.Function.Parameters})
	}
	if err := r.control(&request); err != nil {
		return request, err
	}
	h := history{Request: &request}
	for i, m := range r.Messages {
		if err := h.add(m); err != nil {
			return request, invalid("messages[%d]: %v", i, err)
		}
	}
	if len(h.open) > 0 || len(request.Messages) == 0 {
		return request, invalid("messages must hold something to answer, and a result for every tool call")
	}
	return request, nil
}

// A history puts messages in the order that [model.Request] promises.
type history struct {
	*model.Request
	// open holds the places of the results that are still due, by the ids of their calls.
	open map[string]*model.Message
}

func (h *history) add(m chatMessage) error {
	text, images, err := readContent(m.Content)
	switch {
	case err != nil:
		return err
	case m.Role == "tool":
		result := h.open[m.CallID]
		if result == nil {
			return fmt.Errorf("no call %.80q waits for a result", m.CallID)
		}
		result.Text, result.Images = text, images
		delete(h.open, m.CallID)
	case len(h.open) > 0:
		return errors.New("a tool call before it has no result")
	case m.Role == "system" || m.Role == "developer":
		h.System = strings.TrimSpace(h.System + "\n\n" + text)
	case m.Role == "user":
		h.Messages = append(h.Messages, &model.Message{Role: model.User, Text: text, Images: images})
	case m.Role == "assistant":
		reply := &event.Reply{Text: text}
		h.Messages, h.open = append(h.Messages, &model.Message{Role: model.Assistant, Text: text, Reply: reply}), map[string]*model.Message{}
		for _, c := range m.Calls {
			reply.Calls = append(reply.Calls, event.Call{ID: c.ID, Name: c.Function.Name, Arguments: c.Function.Arguments})
			h.open[c.ID] = &model.Message{Role: model.Tool, CallID: c.ID, ToolName: c.Function.Name}
			h.Messages = append(h.Messages, h.open[c.ID])
		}
	default:
		return fmt.Errorf("%.40q is not a role", m.Role)
	}
	return nil
}

func readContent(raw json.RawMessage) (text string, images []event.Image, err error) {
	if raw == nil || json.Unmarshal(raw, &text) == nil {
		return text, nil, nil
	}
	var parts []struct {
		Type, Text string
		Image      struct{ URL string } `json:"image_url"`
	}
	if json.Unmarshal(raw, &parts) != nil {
		return "", nil, errors.New("content must be text or a list of parts")
	}
	var texts []string
	for _, part := range parts {
		if part.Type == "text" {
			texts = append(texts, part.Text)
			continue
		}
		mediaType, encoded, _ := strings.Cut(part.Image.URL, ";base64,")
		data, err := base64.StdEncoding.DecodeString(encoded)
		if !strings.HasPrefix(mediaType, "data:image/") || err != nil || len(data) == 0 {
			return "", nil, errors.New("a part must be text, or an image in a base64 data URL; the gateway fetches nothing")
		}
		images = append(images, event.Image{MediaType: strings.TrimPrefix(mediaType, "data:"), Data: data})
	}
	return strings.Join(texts, "\n"), images, nil
}

// completionHead opens a completion and each of its chunks.
type completionHead struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"`
	Model   string `json:"model"`
}

// A Completion is a whole answer.
type Completion struct {
	completionHead
	Choices []choice  `json:"choices"`
	Usage   chatUsage `json:"usage"`
}

type choice struct {
	Index   int    `json:"index"`
	Message answer `json:"message"`
	Finish  string `json:"finish_reason"`
}

// A CompletionChunk is one event of a streamed answer.
type CompletionChunk struct {
	completionHead
	Choices []chunkChoice `json:"choices"`
	Usage   *chatUsage    `json:"usage,omitempty"`
}

type chunkChoice struct {
	Index  int     `json:"index"`
	Delta  answer  `json:"delta"`
	Finish *string `json:"finish_reason"`
}

type answer struct {
	Role      string     `json:"role,omitempty"`
	Content   string     `json:"content"`
	Reasoning string     `json:"reasoning_content,omitempty"`
	Calls     []chatCall `json:"tool_calls,omitempty"`
}

type chatUsage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
	Details    struct {
		Cached int `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
}

func usageOf(u event.Usage) chatUsage {
	usage := chatUsage{Prompt: u.Input, Completion: u.Output, Total: u.Input + u.Output}
	usage.Details.Cached = u.CacheRead
	return usage
}

func choiceOf(reply event.Reply) choice {
	c := choice{Message: answer{Role: "assistant", Content: reply.Text, Reasoning: reply.Reasoning}, Finish: "stop"}
	for i, call := range reply.Calls {
		sent := chatCall{Index: i, ID: call.ID, Type: "function"}
		sent.Function.Name, sent.Function.Arguments = call.Name, call.Arguments
		c.Message.Calls, c.Finish = append(c.Message.Calls, sent), "tool_calls"
	}
	switch reply.Stop {
	case event.StopLength:
		c.Finish = "length"
	case event.StopRefused:
		c.Finish = "content_filter"
	}
	return c
}
