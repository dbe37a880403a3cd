package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"belay/internal/config"
	"belay/internal/event"
	"belay/internal/mcp"
	"belay/internal/plainjson"
)

// A ServerStatus is an MCP server as a listing shows it.
type ServerStatus struct {
	Name      string        `json:"name"`
	Transport mcp.Transport `json:"transport"`
	// State is ready, failed or off.
	State   string `json:"state"`
	Problem string `json:"problem,omitempty"`
	Tools   int    `json:"tools"`
	Prompts int    `json:"prompts"`
	Stderr  string `json:"stderr,omitempty"`
}

// Row returns the status as the cells of a table.
func (s ServerStatus) Row() []string {
	if s.State == "ready" {
		return []string{s.Name, string(s.Transport), s.State, fmt.Sprintf("%d tools, %d prompts", s.Tools, s.Prompts)}
	}
	return []string{s.Name, string(s.Transport), s.State, s.Problem}
}

// CheckServers connects to each server that is on, again if it had failed, and says how each stands.
func (a *Agent) CheckServers(ctx context.Context) []ServerStatus {
	statuses := make([]ServerStatus, len(a.MCP.Servers))
	var checks sync.WaitGroup
	for i, server := range a.MCP.Servers {
		status := &statuses[i]
		*status = ServerStatus{Name: server.Name, Transport: mcp.TransportOf(server.MCPServer), State: "off"}
		if !slices.Contains(a.servers, server) {
			continue
		}
		checks.Go(func() {
			if err := server.Reconnect(ctx); err != nil {
				status.State, status.Problem = "failed", a.Masker.Mask(cmp.Or(errors.Unwrap(err), err).Error())
			} else {
				status.State, status.Tools, status.Prompts = "ready", len(server.Catalog().Tools), len(server.Catalog().Prompts)
			}
			status.Stderr = server.Stderr()
		})
	}
	checks.Wait()
	return statuses
}

// ServerPrompts returns the prompts of the servers that are ready. It does not wait.
func (a *Agent) ServerPrompts() (prompts []mcp.Prompt) {
	for _, server := range a.servers {
		prompts = append(prompts, server.Prompts()...)
	}
	return prompts
}

// expandServerPrompt turns "/mcp__SERVER__PROMPT ARGUMENTS" into the message
// that the server writes. Any other message comes back as it is.
func (a *Agent) expandServerPrompt(ctx context.Context, message event.UserMessage) (event.UserMessage, error) {
	if !strings.HasPrefix(message.Text, "/"+mcp.Prefix) {
		return message, nil
	}
	command, arguments := FirstWord(message.Text[1:])
	if err := a.Tools.Await(ctx, command); err != nil {
		return message, err
	}
	var known []string
	for _, prompt := range a.ServerPrompts() {
		known = append(known, "/"+prompt.Command)
		if prompt.Command == command {
			content, err := prompt.Get(ctx, arguments)
			return event.UserMessage{Text: content.Text, Images: append(message.Images, content.Images...)}, err
		}
	}
	return message, Usagef("no MCP server has the prompt /%s; those known are %q", command, known)
}

// AddServer writes a server into the project's settings or the user's, in place of any of that name.
func (p *Project) AddServer(name string, server config.MCPServer, inProject bool) error {
	if !mcp.IsPlainName(name) {
		return Usagef("%.40q cannot name a server; use up to 28 letters, digits, - and single _", name)
	}
	if err := mcp.Check(server); err != nil {
		return Usagef("%s: %w", name, err)
	}
	for key, value := range server.Env {
		p.Masker.AddEnv(literal(key, value))
	}
	for key, value := range server.Headers {
		p.Masker.AddEnv(literal(key, value))
	}
	var text strings.Builder
	if err := plainjson.Encoder(&text, "").Encode(server); err != nil {
		return err
	}
	if p.RefuseCredential(name, text.String()) != nil {
		return Usagef("%s: that holds a credential, and settings never do; write '${NAME}' in its place, in single quotes, and set the variable NAME", name)
	}
	return p.SettingsEditor(inProject).Set("mcpServers."+name, text.String())
}

// literal returns a setting as an environment, unless it refers to a variable.
func literal(key, value string) []string {
	if strings.Contains(value, "${") {
		return nil
	}
	return []string{key + "=" + value}
}

// RemoveServer takes a server out of the project's settings or the user's.
func (p *Project) RemoveServer(name string, inProject bool) error {
	editor := p.SettingsEditor(inProject)
	removed, err := editor.Unset("mcpServers." + name)
	if err == nil && !removed {
		return Usagef("%s has no MCP server %q; --project picks the project's settings, and %s is edited by hand", editor.File, name, sharedServerFile)
	}
	return err
}
