package config

// Models chooses who answers.
type Models struct {
	Provider      string `json:"provider,omitempty"`
	Model         string `json:"model,omitempty"`
	BaseURL       string `json:"baseUrl,omitempty" trust:"required"`
	Effort        string `json:"effort,omitempty"`
	ContextTokens int    `json:"contextTokens,omitempty"`
}
