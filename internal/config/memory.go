package config

// Memory says where memories are kept, and how they are made and found.
type Memory struct {
	// Capture says in which runs a model picks lessons after each turn.
	Capture string `json:"capture,omitempty" env:"BELAY_MEMORY_CAPTURE" default:"interactive" enum:"off,interactive,always" trust:"required" tighten:"off"`
	// Server names the MCP server, a `belay mcp serve`, that holds the memories in place of this machine.
	Server     string     `json:"server,omitempty" trust:"required"`
	Embeddings Embeddings `json:"embeddings,omitzero" trust:"required"`
}

// Embeddings names an OpenAI-compatible endpoint. Without one, search goes by words alone.
type Embeddings struct {
	BaseURL string `json:"baseUrl,omitempty"`
	Model   string `json:"model,omitempty"`
	// APIKeyEnv names the variable that holds the key, if one is needed.
	APIKeyEnv string `json:"apiKeyEnv,omitempty"`
}
