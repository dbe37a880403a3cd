// Package config reads and writes belay's settings: JSON with comments, in
// layers. A flag wins over the environment, then a named profile, the project,
// the user and the default.
//
// [Settings] and its tags are the whole schema:
//
//	trust:"required"  can grant or start something, so a project's value counts only once trusted
//	tighten:"lower"   but a number that lowers the limit in force needs no trust
//	tighten:"a,b"     nor does a word before the one in force; unlisted words come last
//	merge:"append"    a list gathers the entries of every layer
//	merge:"fields"    a map's entry changes only the fields that it sets
//	null:"x"          what a null means, where that is not "unset"
//	env:"NAME"        the variable that sets it
//	default:"x"       its value when nothing sets it
//	enum:"a,b"        the words it takes
//	min:"1" max:"9"   the numbers it takes; none may be negative without a min
//	secret:"true"     never shown
//
// Maps merge by key: an entry replaces the one below it whole, and is trusted on its own.
package config

import (
	"time"
)

// Settings is the whole configuration.
type Settings struct {
	Models
	Limits
	// Profile picks a named set of settings.
	Profile string `json:"profile,omitempty" env:"BELAY_PROFILE" trust:"required"`
	Mode    string `json:"mode,omitempty" default:"default" enum:"default,coding,plan,review,security" trust:"required" tighten:"plan,review"`
	// Tools are the names to advertise in place of the core set, or "all".
	Tools       Names                `json:"tools,omitempty" trust:"required"`
	Permissions Permissions          `json:"permissions,omitzero"`
	Sandbox     Sandbox              `json:"sandbox,omitzero"`
	Update      Update               `json:"update,omitzero" trust:"required"`
	Undo        Undo                 `json:"undo,omitzero"`
	Children    Children             `json:"children,omitzero"`
	Workflow    Workflow             `json:"workflow,omitzero"`
	Memory      Memory               `json:"memory,omitzero"`
	Web         Web                  `json:"web,omitzero"`
	Worktree    Worktree             `json:"worktree,omitzero"`
	MCPServers  map[string]MCPServer `json:"mcpServers,omitempty" trust:"required"`
	Hooks       Hooks                `json:"hooks,omitempty" trust:"required" merge:"append"`
	Trace       bool                 `json:"trace,omitempty" env:"BELAY_TRACE" trust:"required"`
}

// Limits bound one turn. Zero cost or time is no limit.
type Limits struct {
	MaxSteps           int     `json:"maxSteps,omitempty" env:"BELAY_MAX_STEPS" default:"200" min:"1" trust:"required" tighten:"lower"`
	MaxCallsPerReply   int     `json:"maxCallsPerReply,omitempty" default:"30" min:"1" trust:"required" tighten:"lower"`
	MaxCost            float64 `json:"maxCost,omitempty" trust:"required" tighten:"lower"`
	TimeoutSeconds     int     `json:"timeoutS,omitempty" max:"31536000" trust:"required" tighten:"lower"`
	MaxToolResultChars int     `json:"maxToolResultChars,omitempty" env:"BELAY_MAX_TOOL_RESULT_CHARS" trust:"required"`
	AutoCompactTokens  int     `json:"autoCompactTokens,omitempty" env:"BELAY_AUTO_COMPACT_TOKENS" trust:"required"`
}

// Timeout returns TimeoutSeconds as a duration.
func (l Limits) Timeout() time.Duration { return time.Duration(l.TimeoutSeconds) * time.Second }
