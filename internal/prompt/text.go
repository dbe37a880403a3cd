// Package prompt turns a session's log into requests that fit the model's
// window. Between rewrites, each request begins with the one before it, so the
// provider's cache holds.
package prompt

import (
	"embed"
	"strings"

	"belay/internal/event"
)

//go:embed text
var texts embed.FS

// text returns an embedded prompt, or "" when there is none of that name.
func text(name string) string {
	data, _ := texts.ReadFile("text/" + name + ".md")
	return strings.TrimSpace(string(data))
}

// System returns the system prompt. It holds nothing that changes.
func System() string { return text("system") }

// Mode returns what the model is told on entering a mode.
func Mode(name string) event.Context {
	return event.Context{Source: "mode", Text: text("mode-" + name), Pinned: true}
}

// tagged marks a text as belay's own and not the user's. The tag is not the agent's
// name, which small models take for their own voice and wrap their calls in.
func tagged(source, body string) string { return "<harness " + source + ">\n" + body + "\n</harness>" }
