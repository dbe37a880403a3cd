// Package config reads and writes belay's settings: JSON with comments, in
// layers. A flag wins over the environment, then the project, the user and the
// default.
//
// A field tagged trust:"required" can grant or start something, so a project's
// value for it counts only once the user trusts it. A list tagged merge:"append"
// gathers the entries of every layer.
package config

// Settings is the whole configuration.
type Settings struct {
	Models
	Limits
	Mode string `json:"mode,omitempty"`
	// Tools are the names to advertise in place of the core set, or "all".
	Tools       Names       `json:"tools,omitempty"`
	Permissions Permissions `json:"permissions,omitzero"`
	Sandbox     Sandbox     `json:"sandbox,omitzero"`
	Undo        Undo        `json:"undo,omitzero"`
}

// Names is a list that may also be written as one comma-separated string.
type Names []string

// Limits bound one turn. Zero means the default, which for cost and time is no limit.
type Limits struct {
	MaxSteps           int     `json:"maxSteps,omitempty"`
	MaxCallsPerReply   int     `json:"maxCallsPerReply,omitempty"`
	MaxCost            float64 `json:"maxCost,omitempty"`
	TimeoutSeconds     int     `json:"timeoutS,omitempty"`
	MaxToolResultChars int     `json:"maxToolResultChars,omitempty"`
}
