package config

// Permissions says what the agent may do without asking.
type Permissions struct {
	// Profile is readonly, workspace or full. Empty picks by how belay was started.
	Profile string   `json:"profile,omitempty" enum:"readonly,workspace,full" trust:"required" tighten:"readonly,unset,workspace"`
	Allow   []string `json:"allow,omitempty" trust:"required" merge:"append"`
	Ask     []string `json:"ask,omitempty" merge:"append"`
	Deny    []string `json:"deny,omitempty" merge:"append"`
}
