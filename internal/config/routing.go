package config

// A Tier is a name for a model and how hard it thinks. Each layer may set some fields only.
type Tier struct {
	// Model is PROVIDER/MODEL, or "session" for the session's own.
	Model         string `json:"model,omitempty" null:"session"`
	ThinkingLevel string `json:"thinkingLevel,omitempty" enum:"off,low,medium,high,max"`
	// Instructions tell a model that hands out work when to pick this tier.
	Instructions string `json:"instructions,omitempty"`
}

// Routing says which model gets a task.
type Routing struct {
	Strategy string `json:"strategy,omitempty" default:"balanced" enum:"balanced,cost-optimized,performance-first,adaptive"`
	Roles    Roles  `json:"roles,omitzero"`
	// Models are more for a strategy to choose among, beside the tiers and the roles.
	Models []string `json:"models,omitempty"`
	// Keywords replace, by complexity or type, the words that mark a task as such.
	Keywords         map[string][]string `json:"keywords,omitempty"`
	Rules            []RoutingRule       `json:"rules,omitempty" merge:"append"`
	CostOptimization CostOptimization    `json:"costOptimization,omitzero"`
}

// Roles name a tier or a model for each kind of work.
type Roles struct {
	Planner  string `json:"planner,omitempty"`
	Executor string `json:"executor,omitempty"`
	Reviewer string `json:"reviewer,omitempty"`
	// Fallback takes over from a model that has failed at a task.
	Fallback string `json:"fallback,omitempty"`
}

// A RoutingRule gives a role the tasks that meet all its conditions. The highest priority wins.
type RoutingRule struct {
	Complexity string `json:"complexity,omitempty" enum:"low,medium,high,critical"`
	Type       string `json:"type,omitempty" enum:"planning,review,bug-fix,refactoring,documentation,coding"`
	// Keywords are met by any one of them.
	Keywords []string `json:"keywords,omitempty"`
	Role     string   `json:"role" enum:"planner,executor,reviewer,fallback"`
	Priority int      `json:"priority"`
}

// CostOptimization bounds the trade of quality for cost.
type CostOptimization struct {
	// TargetReduction is the percentage of the planner's cost that is enough to save. Zero saves all it can.
	TargetReduction float64 `json:"targetReduction,omitempty" max:"100"`
	// MaxPerformanceDegradation is how many points a model's pass rate may lie below the best one's.
	MaxPerformanceDegradation float64 `json:"maxPerformanceDegradation" default:"20" max:"100"`
	// FallbackThreshold is the number of failures after which a stronger model takes over.
	FallbackThreshold int `json:"fallbackThreshold,omitempty" default:"2" min:"1"`
}
