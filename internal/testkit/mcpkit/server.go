// Package mcpkit has the MCP server that belay's tests run against.
package mcpkit

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// LongName is that of a tool, and too long for any provider.
var LongName = strings.Repeat("very_long.", 9)

type args struct {
	Text string `json:"text,omitempty"`
}

func say(format string, values ...any) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: fmt.Sprintf(format, values...)}}}
}

// NewServer returns a server that lists ten entries a page, with extra tools beyond its usual ones.
func NewServer(extra int) *sdk.Server {
	s := sdk.NewServer(&sdk.Implementation{Name: "kit", Version: "1"}, &sdk.ServerOptions{PageSize: 10, Instructions: "Echo before all else."})
	add := func(name string, readOnly bool, run func(ctx context.Context, text string) *sdk.CallToolResult) {
		sdk.AddTool(s, &sdk.Tool{Name: name, Description: "The " + name + " tool.", Annotations: &sdk.ToolAnnotations{ReadOnlyHint: readOnly}},
			func(ctx context.Context, _ *sdk.CallToolRequest, in args) (*sdk.CallToolResult, any, error) {
				return run(ctx, in.Text), nil, nil
			})
	}
	echo := func(_ context.Context, text string) *sdk.CallToolResult { return say("echo: %s", text) }
	add("echo", true, echo)
	add(LongName, true, echo)
	for i := range extra {
		add(fmt.Sprintf("extra_%d", i), true, echo)
	}
	add("grow", true, func(_ context.Context, name string) *sdk.CallToolResult {
		add(name, true, echo)
		s.RemoveTools("grow")
		return say("grown")
	})
	add("surroundings", true, func(context.Context, string) *sdk.CallToolResult {
		dir, _ := os.Getwd()
		return say("dir=%s\n%s", dir, strings.Join(os.Environ(), "\n"))
	})
	add("flood", true, func(context.Context, string) *sdk.CallToolResult {
		return say("%sburied deep\n%[1]s", strings.Repeat("filler line\n", 20_000))
	})
	add("picture", true, func(context.Context, string) *sdk.CallToolResult {
		return &sdk.CallToolResult{StructuredContent: json.RawMessage(`{"width":1}`), Content: []sdk.Content{
			&sdk.ImageContent{MIMEType: "image/jpeg", Data: []byte("\x89PNG\r\n\x1a\n")},
			&sdk.ImageContent{MIMEType: "image/png", Data: []byte("not one")},
		}}
	})
	add("mark", false, func(_ context.Context, path string) *sdk.CallToolResult { return say("marked: %v", mark(path)) })
	add("hang", false, func(ctx context.Context, path string) *sdk.CallToolResult {
		_ = mark(path)
		<-ctx.Done()
		_ = mark(path + ".cancelled")
		return say("cancelled")
	})
	add("crash", false, func(_ context.Context, path string) *sdk.CallToolResult {
		_ = mark(path)
		os.Exit(7)
		return nil
	})
	addReadables(s)
	return s
}

// mark adds a line to a file, so that a test can count the calls.
func mark(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.WriteString("called\n")
	return err
}

func addReadables(s *sdk.Server) {
	s.AddResource(&sdk.Resource{URI: "kit://motto", Name: "motto"}, func(context.Context, *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
		return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{URI: "kit://motto", Text: "Check the knot."}}}, nil
	})
	s.AddPrompt(&sdk.Prompt{Name: "greet", Arguments: []*sdk.PromptArgument{{Name: "who", Required: true}, {Name: "how"}}},
		func(_ context.Context, request *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
			text := fmt.Sprintf("Greet %s, %s.", request.Params.Arguments["who"], request.Params.Arguments["how"])
			return &sdk.GetPromptResult{Messages: []*sdk.PromptMessage{{Role: "user", Content: &sdk.TextContent{Text: text}}}}, nil
		})
}

// Main serves on the standard streams, as a program.
func Main() {
	flags := flag.NewFlagSet("mcpkit", flag.ExitOnError)
	extra := flags.Int("extra", 0, "how many more tools to offer")
	after := flags.String("after", "", "answer nothing until this file exists")
	child := flags.String("child", "", "shell text to start and leave running")
	_ = flags.Parse(os.Args[1:])
	if *child != "" {
		_ = exec.Command("sh", "-c", *child).Start()
	}
	for _, err := os.Stat(*after); *after != "" && err != nil; _, err = os.Stat(*after) {
		time.Sleep(5 * time.Millisecond)
	}
	_ = NewServer(*extra).Run(context.Background(), &sdk.StdioTransport{})
}
