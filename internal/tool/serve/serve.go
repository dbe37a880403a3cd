// Package serve offers belay's tools to other agents, as a Model Context Protocol server.
package serve

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/tool"
)

// resultLimit is what a tool that pages its output is given.
const resultLimit = 24_000

// An Offer is what one client is given.
type Offer struct {
	Version string
	Tools   []tool.Tool
	// Admit returns why a call may not run, if it may not.
	Admit func(ctx context.Context, name string, arguments json.RawMessage, effects tool.Effects) error
	Mask  func(string) string
}

// Stdio serves one client until its input ends.
func Stdio(ctx context.Context, offer Offer, in io.ReadCloser, out io.Writer) error {
	err := offer.server().Run(ctx, &mcp.IOTransport{Reader: in, Writer: unclosed{out}})
	if ctx.Err() != nil || errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

func (o Offer) server() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "belay", Version: o.Version}, nil)
	for _, t := range o.Tools {
		server.AddTool(&mcp.Tool{Name: t.Name, Description: t.Description, InputSchema: t.Schema()},
			func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				result, err := o.call(ctx, t, request.Params.Arguments)
				if err != nil {
					result = tool.Result{Text: err.Error(), Failed: true}
				}
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: o.Mask(result.Text)}}, IsError: result.Failed}, nil
			})
	}
	return server
}

func (o Offer) call(ctx context.Context, t tool.Tool, arguments json.RawMessage) (tool.Result, error) {
	if len(arguments) == 0 {
		arguments = json.RawMessage("{}")
	}
	action, err := t.Prepare(ctx, arguments)
	if err != nil {
		return tool.Result{}, err
	}
	action.Effects.Needs |= t.Needs
	if err := o.Admit(ctx, t.Name, arguments, action.Effects); err != nil {
		return tool.Result{}, err
	}
	return action.Run(ctx, tool.Call{Limit: resultLimit, Live: io.Discard})
}
