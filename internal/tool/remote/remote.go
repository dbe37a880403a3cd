// Package remote offers the tools and resources of MCP servers to a model.
package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/mcp"
	"belay/internal/printable"
	"belay/internal/tool"
)

const (
	maxDescription = 2000
	maxSummary     = 160
)

// A source is one agent's view of a server that others may share.
type source struct {
	server *mcp.Server

	mu    sync.Mutex
	from  *mcp.Catalog
	tools []tool.Tool
}

// Source returns the tools of server, whatever they are at the time.
func Source(server *mcp.Server) tool.Source { return &source{server: server} }

func (s *source) Await(ctx context.Context, name string) error {
	if name != "" && !s.server.Owns(name) {
		return nil
	}
	return s.server.Await(ctx)
}

func (s *source) Tools() []tool.Tool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if catalog := s.server.Catalog(); catalog != s.from {
		s.from, s.tools = catalog, s.build(catalog)
	}
	return s.tools
}

func (s *source) build(catalog *mcp.Catalog) (tools []tool.Tool) {
	for _, offered := range catalog.Tools {
		tools = append(tools, s.wrap(offered))
	}
	if catalog.HasResources {
		tools = append(tools, s.resourceTools()...)
	}
	names := make([]string, len(tools))
	for i, t := range tools {
		names[i] = t.Name
	}
	for i, name := range s.server.Qualify(names) {
		tools[i].Name, tools[i].Unlisted = name, true
	}
	return tools
}

// access never comes to nothing. Whatever a server does is beyond belay's sight,
// as the network is; its word that a tool only reads spares it only Write.
func access(offered *sdk.Tool) tool.Access {
	if offered.Annotations != nil && offered.Annotations.ReadOnlyHint {
		return tool.Network
	}
	return tool.Network | tool.Write
}

func (s *source) wrap(offered *sdk.Tool) tool.Tool {
	return tool.Tool{
		Name: offered.Name, Description: printable.Excerpt(offered.Description, maxDescription), Needs: access(offered),
		Schema: sync.OnceValue(func() json.RawMessage {
			if schema, err := json.Marshal(offered.InputSchema); err == nil && schema[0] == '{' {
				return schema
			}
			return json.RawMessage(`{"type":"object"}`)
		}),
		Prepare: func(_ context.Context, arguments json.RawMessage) (tool.Action, error) {
			var fields map[string]json.RawMessage
			if json.Unmarshal(arguments, &fields) != nil || fields == nil {
				return tool.Action{}, errors.New("the arguments are not a JSON object")
			}
			return action(string(arguments), func(ctx context.Context) (mcp.Content, error) {
				return s.server.Call(ctx, offered.Name, arguments)
			}), nil
		},
	}
}

type readArgs struct {
	URI string `json:"uri"`
}

func (s *source) resourceTools() []tool.Tool {
	return []tool.Tool{
		tool.New("list_resources", fmt.Sprintf("List the resources of %s, and their URI templates.", s.server.Name), tool.Network,
			func(context.Context, struct{}) (tool.Action, error) { return action("", s.server.Resources), nil }),
		tool.New("read_resource", fmt.Sprintf("Read a resource of %s.", s.server.Name), tool.Network,
			func(_ context.Context, args readArgs) (tool.Action, error) {
				return action(args.URI, func(ctx context.Context) (mcp.Content, error) { return s.server.Read(ctx, args.URI) }), nil
			}),
	}
}

func action(summary string, ask func(context.Context) (mcp.Content, error)) tool.Action {
	if len(summary) > maxSummary {
		summary = "" // a cut could split a secret before it is masked
	}
	return tool.Action{Summary: summary, Run: func(ctx context.Context, _ tool.Call) (tool.Result, error) {
		content, err := ask(ctx)
		return tool.Result{Text: content.Text, Images: content.Images, Failed: content.Failed}, err
	}}
}
