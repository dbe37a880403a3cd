package config

import "encoding/json"

// Models chooses who answers.
type Models struct {
	Provider      string `json:"provider,omitempty" env:"BELAY_PROVIDER" trust:"required"`
	Model         string `json:"model,omitempty" env:"BELAY_MODEL" trust:"required"`
	BaseURL       string `json:"baseUrl,omitempty" env:"BELAY_BASE_URL" trust:"required"`
	Effort        string `json:"effort,omitempty" env:"BELAY_EFFORT" enum:"off,low,medium,high,max" trust:"required"`
	ContextTokens int    `json:"contextTokens,omitempty" env:"BELAY_CONTEXT_TOKENS" trust:"required"`
	// GGUF is a model file for llama-server. It is the default model, unless one is named.
	GGUF  string          `json:"gguf,omitempty" trust:"required"`
	Tiers map[string]Tier `json:"tiers,omitempty" trust:"required" merge:"fields"`
	// ProviderTiers are laid over Tiers while the session's model is that provider's.
	ProviderTiers map[string]map[string]Tier `json:"providerTiers,omitempty" trust:"required" merge:"fields"`
	Routing       Routing                    `json:"routing,omitzero" trust:"required"`
	// Providers adds providers, or changes ready ones, by name.
	Providers map[string]Provider `json:"providers,omitempty" trust:"required"`
	// PerModel is keyed by MODEL or PROVIDER/MODEL. A price can defeat a cost
	// limit, so it needs trust.
	PerModel map[string]ModelSettings `json:"models,omitempty" trust:"required"`
	Fallback Fallback                 `json:"fallback,omitzero" trust:"required"`
	// CAFiles hold PEM certificates that are trusted beside the system's.
	CAFiles []string `json:"caFiles,omitempty" trust:"required" merge:"append"`
}

// A Provider is a server that answers for models.
type Provider struct {
	Wire    string `json:"wire,omitempty" enum:"chat,responses,anthropic"`
	BaseURL string `json:"baseUrl,omitempty"`
	// APIKeyEnv names the variable that holds the key. Settings never hold one.
	APIKeyEnv string `json:"apiKeyEnv,omitempty"`
	// Headers go with every request. A value may refer to $VARIABLE.
	Headers map[string]string `json:"headers,omitempty" secret:"true"`
	// Model answers when none is named.
	Model       string `json:"model,omitempty"`
	MaxInFlight int    `json:"maxInFlight,omitempty"`
}

// ModelSettings override what the catalogue or the server says of one model.
type ModelSettings struct {
	ContextTokens   int    `json:"contextTokens,omitempty"`
	MaxOutputTokens int    `json:"maxOutputTokens,omitempty"`
	Price           *Price `json:"price,omitempty"`
	Images          *bool  `json:"images,omitempty"`
	Reasoning       *bool  `json:"reasoning,omitempty"`
	ApplyPatch      *bool  `json:"applyPatch,omitempty"`
	// TextTools describes tools in the prompt and reads calls from the text.
	TextTools bool `json:"textTools,omitempty"`
	// EarlyHandoff ends a reply at its first complete call.
	EarlyHandoff bool `json:"earlyHandoff,omitempty"`

	// Handles is the greatest complexity that routing trusts the model with.
	Handles string `json:"handles,omitempty" enum:"low,medium,high,critical"`
	// ThinkingLevel counts when neither the user, a step nor a tier has set one.
	ThinkingLevel     string   `json:"thinkingLevel,omitempty" enum:"off,low,medium,high,max"`
	Temperature       *float64 `json:"temperature,omitempty" max:"2"`
	TopP              *float64 `json:"topP,omitempty" max:"1"`
	RequestsPerMinute int      `json:"requestsPerMinute,omitempty"`
	// Request holds more fields for every request, as the provider spells them.
	Request map[string]json.RawMessage `json:"request,omitempty"`
	// Launch is the program, with its arguments, that serves the model. belay starts it at first use.
	Launch []string `json:"launch,omitempty"`
}

// Price is in US dollars for a million tokens. A cache price that is left out
// is the input price.
type Price struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cacheRead,omitempty"`
	CacheWrite float64 `json:"cacheWrite,omitempty"`
}

// Fallback says how long to keep trying a model, and who takes over. A zero
// means the default.
type Fallback struct {
	Chain               []Link `json:"chain,omitempty"`
	AttemptsPerProvider int    `json:"attemptsPerProvider,omitempty"`
	BaseDelayMillis     int    `json:"baseDelayMs,omitempty" max:"30000"`
	// RequestTimeoutMillis bounds the wait for a reply's first token, and
	// IdleTimeoutMillis each wait after it. An explicit 0 lifts the bound.
	RequestTimeoutMillis *int `json:"requestTimeoutMs,omitempty" env:"BELAY_REQUEST_TIMEOUT_MS" max:"86400000"`
	IdleTimeoutMillis    *int `json:"idleTimeoutMs,omitempty" max:"86400000"`
}

// A Link is one entry of a fallback chain. Either field may be left out.
type Link struct {
	Provider string `json:"provider,omitempty"`
	Model    string `json:"model,omitempty"`
}
