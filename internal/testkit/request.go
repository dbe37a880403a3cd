package testkit

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Request is a Chat Completions request as the model received it.
type Request struct {
	Body     []byte            `json:"-"`
	Model    string            `json:"model"`
	Tools    []json.RawMessage `json:"tools"`
	Messages []Message         `json:"messages"`
}

// A Message is one message of a [Request].
type Message struct {
	Role    string          `json:"role"`
	Content json.RawMessage `json:"content"`
	CallID  string          `json:"tool_call_id"`
	Calls   []wireCall      `json:"tool_calls"`
}

type wireCall struct {
	Index    int    `json:"index"`
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

// Text returns the content, or its JSON when it has parts.
func (m Message) Text() (text string) {
	if json.Unmarshal(m.Content, &text) != nil {
		return string(m.Content)
	}
	return text
}

func parseRequest(body []byte) (Request, error) {
	r := Request{Body: body}
	if !utf8.Valid(body) {
		return r, errors.New("the body is not UTF-8")
	}
	if err := json.Unmarshal(body, &r); err != nil {
		return r, err
	}
	return r, r.validate()
}

// validate applies the rules of the strictest providers.
func (r Request) validate() error {
	seen := map[string]bool{}
	var open []string
	for i, m := range r.Messages {
		switch {
		case m.Role == "system" && i > 0:
			return fmt.Errorf("message %d: a system message must come first", i)
		case m.Role == "tool" && (len(open) == 0 || open[0] != m.CallID):
			return fmt.Errorf("message %d: the result for %q follows no such call", i, m.CallID)
		case m.Role == "tool":
			open = open[1:]
		case len(open) > 0:
			return fmt.Errorf("message %d: call %q has no result", i, open[0])
		}
		for _, c := range m.Calls {
			if c.ID == "" || seen[c.ID] || !json.Valid([]byte(c.Function.Arguments)) {
				return fmt.Errorf("message %d: call %q has a reused id or arguments that are not JSON", i, c.ID)
			}
			seen[c.ID], open = true, append(open, c.ID)
		}
	}
	if len(open) > 0 || len(r.Messages) == 0 || r.Messages[len(r.Messages)-1].Role == "assistant" {
		return errors.New("the request does not end with something to answer")
	}
	return nil
}

func (r Request) holds(text string) bool {
	return slices.ContainsFunc(r.Messages, func(m Message) bool {
		return (m.Role == "system" || m.Role == "user") && strings.Contains(m.Text(), text)
	})
}

func (r Request) replies() (n int) {
	for _, m := range r.Messages {
		if m.Role == "assistant" {
			n++
		}
	}
	return n
}

// Transcript returns the messages as plain text, for tests to search.
func (r Request) Transcript() string {
	var text strings.Builder
	for _, m := range r.Messages {
		fmt.Fprintf(&text, "%s: %s\n", m.Role, m.Text())
		for _, c := range m.Calls {
			fmt.Fprintf(&text, "call: %s %s\n", c.Function.Name, c.Function.Arguments)
		}
	}
	return text.String()
}
