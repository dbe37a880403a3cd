// Package hook speaks Claude Code's hook contract: a command reads an [Input]
// as JSON, and answers with its exit status or an [Output]. The types serve
// both sides of it; a [Set] is the side that calls.
package hook

import "encoding/json"

// An Event is a moment at which hooks run.
type Event string

// The events.
const (
	SessionStart       Event = "SessionStart"
	UserPromptSubmit   Event = "UserPromptSubmit"
	PreToolUse         Event = "PreToolUse"
	PostToolUse        Event = "PostToolUse"
	PostToolUseFailure Event = "PostToolUseFailure"
	PreCompact         Event = "PreCompact"
	Stop               Event = "Stop"
	SubagentStop       Event = "SubagentStop"
	Notification       Event = "Notification"
	SessionEnd         Event = "SessionEnd"
)

// Events lists them all.
func Events() []Event {
	return []Event{SessionStart, UserPromptSubmit, PreToolUse, PostToolUse, PostToolUseFailure, PreCompact, Stop, SubagentStop, Notification, SessionEnd}
}

// BlockStatus is the exit status with which a hook objects. Its standard error says why.
const BlockStatus = 2

// Input is what a hook reads. The fields after the first group belong to some events only.
type Input struct {
	SessionID      string `json:"session_id"`
	TranscriptPath string `json:"transcript_path"`
	Dir            string `json:"cwd"`
	PermissionMode string `json:"permission_mode,omitempty"`
	Event          Event  `json:"hook_event_name"`

	// Source is startup, resume or compact.
	Source string `json:"source,omitempty"`
	Prompt string `json:"prompt,omitempty"`

	ToolName     string          `json:"tool_name,omitempty"`
	ToolInput    json.RawMessage `json:"tool_input,omitempty"`
	ToolUseID    string          `json:"tool_use_id,omitempty"`
	ToolResponse json.RawMessage `json:"tool_response,omitempty"`
	Error        string          `json:"error,omitempty"`

	// Trigger is manual or auto.
	Trigger            string  `json:"trigger,omitempty"`
	CustomInstructions *string `json:"custom_instructions,omitempty"`

	StopHookActive       *bool  `json:"stop_hook_active,omitempty"`
	LastAssistantMessage string `json:"last_assistant_message,omitempty"`
	AgentID              string `json:"agent_id,omitempty"`
	AgentType            string `json:"agent_type,omitempty"`

	Message          string `json:"message,omitempty"`
	NotificationType string `json:"notification_type,omitempty"`
	// Reason says why a session ended.
	Reason string `json:"reason,omitempty"`
}

// Output is what a hook may print when it exits with 0.
type Output struct {
	// Continue, if false, ends the turn with StopReason.
	Continue   *bool  `json:"continue,omitempty"`
	StopReason string `json:"stopReason,omitempty"`
	// SystemMessage is for the user.
	SystemMessage string `json:"systemMessage,omitempty"`
	// Decision is "block", or before a tool also "approve".
	Decision string   `json:"decision,omitempty"`
	Reason   string   `json:"reason,omitempty"`
	Specific Specific `json:"hookSpecificOutput,omitzero"`
}

// Specific is the part of an [Output] that depends on the event.
type Specific struct {
	Event             Event           `json:"hookEventName"`
	AdditionalContext string          `json:"additionalContext,omitempty"`
	Permission        Permission      `json:"permissionDecision,omitempty"`
	PermissionReason  string          `json:"permissionDecisionReason,omitempty"`
	UpdatedInput      json.RawMessage `json:"updatedInput,omitempty"`
	UpdatedToolOutput json.RawMessage `json:"updatedToolOutput,omitempty"`
}

// A Permission is a hook's word on a call.
type Permission string

// The permissions.
const (
	Allow Permission = "allow"
	Ask   Permission = "ask"
	Deny  Permission = "deny"
	// Defer waits for someone else, so belay takes it as Ask.
	Defer Permission = "defer"
)
