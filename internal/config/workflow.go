package config

// Workflow adjusts how workflows run.
type Workflow struct {
	Enabled bool `json:"enabled,omitempty" default:"true" trust:"required"`
	// AutoEnable offers run_workflow to the model from the start of each session.
	AutoEnable  bool `json:"autoEnable,omitempty" trust:"required"`
	Concurrency int  `json:"concurrency,omitempty" default:"5" min:"1" max:"256" trust:"required" tighten:"lower"`
	// MaxRetries is how often a model is reminded to submit its result.
	MaxRetries int `json:"maxRetries,omitempty" default:"2" max:"20" trust:"required"`
	// FanoutToolAllowlist names tools that a fan-out may use without writeIsolation, although they could write.
	FanoutToolAllowlist []string `json:"fanoutToolAllowlist,omitempty" trust:"required"`
	SubagentSkills      string   `json:"subagentSkills,omitempty" default:"all" enum:"all,none" trust:"required"`
	// SubagentExtensions is "all", "none", or the MCP servers that steps are given. Unset is all.
	SubagentExtensions       Names  `json:"subagentExtensions,omitempty" trust:"required"`
	SubagentSessionRetention string `json:"subagentSessionRetention,omitempty" default:"all" enum:"all,none" trust:"required"`
	// ActionSummarizerModel captions what steps are doing. Unset, belay words it alone.
	ActionSummarizerModel string `json:"actionSummarizerModel,omitempty" trust:"required"`
}
