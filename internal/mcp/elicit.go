package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/event"
)

// The choices beside a form's own.
const (
	accept  = "Go on"
	decline = "Decline"
	skip    = "Leave it as it is"
)

// elicit puts a server's form to the user, one field at a time. The SDK checks
// the answers against the form, and fills in its defaults.
func (s *Server) elicit(ctx context.Context, request *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
	declined := &sdk.ElicitResult{Action: "decline"}
	var form jsonschema.Schema
	if encoded, _ := json.Marshal(request.Params.RequestedSchema); request.Params.URL != "" || json.Unmarshal(encoded, &form) != nil {
		return declined, nil
	}
	intro := fmt.Sprintf("MCP server %s asks: %s", s.Name, request.Params.Message)
	if answer, err := s.options.Ask(ctx, event.Question{Text: intro, Choices: []string{accept, decline}}); err != nil || answer.Text != accept {
		return declined, nil
	}
	values := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(form.Properties)) {
		field := form.Properties[name]
		answer, err := s.options.Ask(ctx, fieldQuestion(s.Name, name, field, slices.Contains(form.Required, name)))
		switch {
		case err != nil || answer.Text == decline || answer.Consent == event.No:
			return declined, nil
		case answer.Text == skip || answer.Text == "":
			continue
		}
		var value any = answer.Text
		if field.Type != "string" {
			_ = json.Unmarshal([]byte(answer.Text), &value) // what is not JSON stays text, and fails the check
		}
		values[name] = value
	}
	return &sdk.ElicitResult{Action: "accept", Content: values}, nil
}

func fieldQuestion(server, name string, field *jsonschema.Schema, required bool) event.Question {
	q := event.Question{Text: strings.TrimSpace(fmt.Sprintf("For %s: %s (%s). %s", server, cmp.Or(field.Title, name), field.Type, field.Description))}
	if field.Default != nil {
		q.Text += " Default: " + string(field.Default)
	}
	for _, choice := range field.Enum {
		q.Choices = append(q.Choices, fmt.Sprint(choice))
	}
	if field.Type == "boolean" {
		q.Choices = []string{"true", "false"}
	}
	if !required {
		q.Choices = append(q.Choices, skip)
	}
	q.Choices = append(q.Choices, decline)
	return q
}
