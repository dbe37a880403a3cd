package config

import (
	"encoding/json"
	"reflect"

	"github.com/tailscale/hujson"
)

// An MCPServer says how to reach one Model Context Protocol server: by a
// Command or at a URL. Any of its texts may refer to ${NAME} or ${NAME:-default}.
type MCPServer struct {
	// Type follows from Command or URL, except for sse.
	Type    string            `json:"type,omitempty" enum:"stdio,http,streamable-http,sse"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	// EnvPassthrough, if set, names all that the server inherits beyond the basics.
	EnvPassthrough []string `json:"envPassthrough,omitempty"`
	// Dir is absolute, or relative to the workspace.
	Dir string `json:"cwd,omitempty"`
	// Sandbox is true for a project's server and in a guest's run, and otherwise false, unless it is set.
	Sandbox *bool `json:"sandbox,omitempty"`
	// Guests lends it, with its credentials, to the runs of other users on a worker.
	Guests bool `json:"guests,omitempty"`

	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty" secret:"true"`
	OAuth   MCPOAuth          `json:"oauth,omitzero"`

	// Disabled keeps the server off until a run or a workflow step names it.
	Disabled       bool `json:"disabled,omitempty"`
	TimeoutSeconds int  `json:"timeoutS,omitempty" max:"86400"`
	// KeepOnCancel trusts a local server to stop a call when told, so that a cancel leaves it running.
	KeepOnCancel bool `json:"keepOnCancel,omitempty"`
}

// MCPOAuth is for an authorization server that does not register clients by itself.
type MCPOAuth struct {
	ClientID     string `json:"clientId,omitempty"`
	ClientSecret string `json:"clientSecret,omitempty" secret:"true"`
	// ClientCredentials signs in as the client itself, with no user and no browser.
	ClientCredentials bool `json:"clientCredentials,omitempty"`
	// ClientMetadataURL is the address of a client ID metadata document.
	ClientMetadataURL string `json:"clientMetadataUrl,omitempty"`
	CallbackPort      int    `json:"callbackPort,omitempty" max:"65535"`
	// Scopes, with spaces between, replace those that the server suggests.
	Scopes string `json:"scopes,omitempty"`
}

// RedactedServer returns a server's JSON from another program's file, with any credential in it hidden.
func RedactedServer(value json.RawMessage) json.RawMessage {
	node, err := hujson.Parse(value)
	if err != nil {
		return nil
	}
	return redacted(node, field{typ: reflect.TypeFor[MCPServer](), foreign: true})
}
