package config

// Sandbox adjusts what commands can reach.
type Sandbox struct {
	// Backend is auto, off, or the name of one back end.
	Backend string `json:"backend,omitempty" trust:"required"`
}
