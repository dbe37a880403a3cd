package config

// Children bounds the agents that task and spawn_agent start.
type Children struct {
	MaxSteps       int `json:"maxSteps,omitempty" default:"60" min:"1" trust:"required" tighten:"lower"`
	TimeoutSeconds int `json:"timeoutS,omitempty" default:"1800" min:"1" max:"31536000" trust:"required" tighten:"lower"`
	// MaxRunning is the most that work in the background at once.
	MaxRunning int `json:"maxRunning,omitempty" default:"8" min:"1" max:"256" trust:"required" tighten:"lower"`
}
