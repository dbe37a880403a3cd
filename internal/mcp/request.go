package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// errUnknownOutcome marks a request that was sent and not answered. It is never sent again.
var errUnknownOutcome = errors.New("the outcome is unknown")

// request sends one request, once, over a connection that it makes if there is none.
func request[T any](ctx context.Context, s *Server, send func(context.Context, *sdk.ClientSession) (T, error)) (value T, err error) {
	l, err := s.ready(ctx, true)
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return value, fmt.Errorf("not sent: %w", err)
	}
	defer l.hold()()
	late := reason("it did not answer within " + s.timeout().String())
	ctx, cancel := context.WithTimeoutCause(ctx, s.timeout(), late)
	defer cancel()
	if value, err = within(ctx, func() (T, error) { return send(ctx, l.session) }); err == nil {
		return value, nil
	}
	if login, ok := errors.AsType[*LoginError](err); ok {
		return value, s.unavailable(login)
	}
	if refusal := refusalIn(err); refusal != nil {
		return value, fmt.Errorf("MCP server %s answered with error %d: %s", s.Name, refusal.Code, refusal.Message)
	}
	if errors.Is(err, sdk.ErrSessionMissing) {
		l.end(errLost)
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return value, fmt.Errorf("not sent: %w", s.unavailable(reason(cause(err))))
	}
	why := cause(cmp.Or(context.Cause(ctx), context.Cause(l.life), err))
	if ctx.Err() != nil && l.exited != nil && (!s.KeepOnCancel || errors.Is(context.Cause(ctx), late)) {
		l.abandoned.Store(true)
		why += ", so it is stopped and will start afresh"
	}
	return value, fmt.Errorf("%w: MCP server %s: %s. It may have done what was asked; check before you ask again", errUnknownOutcome, s.Name, why)
}

// Call runs the tool that the server calls name.
func (s *Server) Call(ctx context.Context, name string, arguments json.RawMessage) (Content, error) {
	return request(ctx, s, func(ctx context.Context, session *sdk.ClientSession) (Content, error) {
		result, err := session.CallTool(ctx, &sdk.CallToolParams{Name: name, Arguments: arguments})
		if err != nil {
			return Content{}, err
		}
		return toolContent(result), nil
	})
}

// Resources lists the server's resources and their templates, one a line.
func (s *Server) Resources(ctx context.Context) (Content, error) {
	return request(ctx, s, func(ctx context.Context, session *sdk.ClientSession) (Content, error) {
		resources, err := collect(session.Resources(ctx, nil))
		if err != nil {
			return Content{}, err
		}
		templates, err := collect(session.ResourceTemplates(ctx, nil))
		if err != nil && refusalIn(err) == nil { // not every server has templates
			return Content{}, err
		}
		var c contentBuilder
		for _, r := range resources {
			c.line(r.URI, r.Name, r.Description)
		}
		for _, t := range templates {
			c.line(t.URITemplate, t.Name, t.Description)
		}
		return c.content(), nil
	})
}

// Read returns one resource.
func (s *Server) Read(ctx context.Context, uri string) (Content, error) {
	return request(ctx, s, func(ctx context.Context, session *sdk.ClientSession) (Content, error) {
		result, err := session.ReadResource(ctx, &sdk.ReadResourceParams{URI: uri})
		if err != nil {
			return Content{}, err
		}
		var c contentBuilder
		for _, part := range result.Contents {
			c.resource(part)
		}
		return c.content(), nil
	})
}

// A Prompt is a message that a server writes for the user to send.
type Prompt struct {
	// Command is its slash command, without the slash.
	Command string
	*sdk.Prompt
	server *Server
}

// Prompts returns the prompts in the server's catalog.
func (s *Server) Prompts() (prompts []Prompt) {
	catalog := s.Catalog()
	if catalog == nil {
		return nil
	}
	var names []string
	for _, p := range catalog.Prompts {
		names = append(names, p.Name)
	}
	for i, command := range s.Qualify(names) {
		prompts = append(prompts, Prompt{command, catalog.Prompts[i], s})
	}
	return prompts
}

// Usage shows the prompt's arguments, the optional ones in brackets.
func (p Prompt) Usage() string {
	var words []string
	for _, argument := range p.Arguments {
		if word := strings.ToUpper(argument.Name); argument.Required {
			words = append(words, word)
		} else {
			words = append(words, "["+word+"]")
		}
	}
	return strings.Join(words, " ")
}

// Get has the server write the message. Each word of typed is one argument, in
// order, and the last argument takes all that is left.
func (p Prompt) Get(ctx context.Context, typed string) (Content, error) {
	values := map[string]string{}
	for i, argument := range p.Arguments {
		value := strings.TrimSpace(typed)
		typed = ""
		if i < len(p.Arguments)-1 {
			value, typed, _ = strings.Cut(value, " ")
		}
		if value != "" {
			values[argument.Name] = value
		} else if argument.Required {
			return Content{}, fmt.Errorf("%s is missing; use /%s %s", strings.ToUpper(argument.Name), p.Command, p.Usage())
		}
	}
	return request(ctx, p.server, func(ctx context.Context, session *sdk.ClientSession) (Content, error) {
		result, err := session.GetPrompt(ctx, &sdk.GetPromptParams{Name: p.Name, Arguments: values})
		if err != nil {
			return Content{}, err
		}
		var c contentBuilder
		for _, message := range result.Messages {
			if message != nil {
				c.add(message.Content)
			}
		}
		c.line(strings.TrimSpace(typed))
		return c.content(), nil
	})
}
