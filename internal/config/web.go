package config

// Web adjusts the tools that reach the internet.
type Web struct {
	// SearchEndpoint answers web_search in place of the default back end.
	SearchEndpoint string `json:"searchEndpoint,omitempty" env:"BELAY_WEB_SEARCH_ENDPOINT" trust:"required"`
	// AllowPrivateHosts counts only in the user's own file.
	AllowPrivateHosts bool `json:"allowPrivateHosts,omitempty" trust:"required"`
}
