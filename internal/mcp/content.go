package mcp

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/event"
)

// maxImages is the most pictures of one answer that a model is shown.
const maxImages = 8

// Content is a server's answer, as a model can take it.
type Content struct {
	Text   string
	Images []event.Image
	// Failed is set when a tool ran and reports an error.
	Failed bool
}

type contentBuilder struct {
	lines  []string
	images []event.Image
}

func (c *contentBuilder) content() Content {
	return Content{Text: strings.Join(c.lines, "\n"), Images: c.images}
}

// toolContent keeps structured content too, unless a text already holds it.
func toolContent(result *sdk.CallToolResult) Content {
	var c contentBuilder
	for _, part := range result.Content {
		c.add(part)
	}
	if structured := result.StructuredContent; structured != nil && !slices.ContainsFunc(c.lines, func(text string) bool { return repeats(structured, text) }) {
		encoded, _ := json.Marshal(structured) // it came from JSON
		c.line(string(encoded))
	}
	content := c.content()
	content.Failed = result.IsError
	return content
}

// repeats reports whether structured is text as JSON, or an object around it alone.
func repeats(structured any, text string) bool {
	var decoded any
	if json.Unmarshal([]byte(text), &decoded) == nil && reflect.DeepEqual(decoded, structured) {
		return true
	}
	object, _ := structured.(map[string]any)
	for _, value := range object {
		return len(object) == 1 && (value == text || decoded != nil && reflect.DeepEqual(value, decoded))
	}
	return false
}

func (c *contentBuilder) add(part sdk.Content) {
	switch part := part.(type) {
	case *sdk.TextContent:
		c.line(part.Text)
	case *sdk.ImageContent:
		c.binary(part.MIMEType, part.Data)
	case *sdk.AudioContent:
		c.binary(part.MIMEType, part.Data)
	case *sdk.ResourceLink:
		c.line("resource "+part.URI, part.Name, part.Description)
	case *sdk.EmbeddedResource:
		c.resource(part.Resource)
	}
}

func (c *contentBuilder) line(parts ...string) {
	if parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" }); len(parts) > 0 {
		c.lines = append(c.lines, strings.Join(parts, " - "))
	}
}

func (c *contentBuilder) resource(r *sdk.ResourceContents) {
	switch {
	case r == nil:
	case r.Blob == nil:
		c.line(r.Text)
	case strings.HasPrefix(r.MIMEType, "text/"):
		c.line(strings.ToValidUTF8(string(r.Blob), "\uFFFD"))
	default:
		c.binary(r.MIMEType, r.Blob)
	}
}

// binary goes by the bytes: a picture that a provider refuses would fail every later request.
func (c *contentBuilder) binary(claimedType string, data []byte) {
	if mediaType, ok := event.ImageType(data); ok && len(data) <= event.MaxImageBytes && len(c.images) < maxImages {
		c.images = append(c.images, event.Image{MediaType: mediaType, Data: data})
		c.line(fmt.Sprintf("[image %d]", len(c.images)))
	} else {
		c.line(fmt.Sprintf("[%d bytes of %q, which cannot be shown]", len(data), claimedType))
	}
}
