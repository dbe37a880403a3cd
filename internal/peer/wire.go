package peer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"belay/internal/hook"
	"belay/internal/plainjson"
	"belay/internal/printable"
)

// contextLimit is the most bytes of context that every agent takes whole from a
// hook. Past 10,000 characters Claude Code gives its model a preview instead,
// and so does Codex past 2,500 tokens, which it counts at four bytes each.
const contextLimit = 10_000

// ParseInput reads what the agent sent to a hook, in Claude Code's terms.
// Copilot names no event. Codex's edits stay calls of apply_patch, with the
// patch as their command.
func (n Name) ParseInput(data []byte) (hook.Input, error) {
	var in struct {
		hook.Input
		Session    string          `json:"sessionId"`
		Transcript string          `json:"transcriptPath"`
		Tool       string          `json:"toolName"`
		Arguments  json.RawMessage `json:"toolArgs"`
	}
	if err := json.Unmarshal(data, &in); err != nil {
		return hook.Input{}, fmt.Errorf("the hook's input is not the JSON that %s sends: %w", n, err)
	}
	in.SessionID, in.TranscriptPath = cmp.Or(in.SessionID, in.Session), cmp.Or(in.TranscriptPath, in.Transcript)
	if in.Tool != "" {
		in.ToolName, in.ToolInput = copilotCall(in.Tool, in.Arguments)
	}
	return in.Input, nil
}

// copilotCall renames a call of one of Copilot's own tools. Its arguments may come as a string of JSON.
func copilotCall(tool string, arguments json.RawMessage) (string, json.RawMessage) {
	if quoted := ""; json.Unmarshal(arguments, &quoted) == nil && json.Valid([]byte(quoted)) {
		arguments = json.RawMessage(quoted)
	}
	name, known := map[string]string{"bash": "Bash", "view": "Read", "create": "Write", "edit": "Edit"}[tool]
	var members map[string]json.RawMessage
	if !known || json.Unmarshal(arguments, &members) != nil {
		return cmp.Or(name, tool), arguments
	}
	for from, to := range map[string]string{"path": "file_path", "file_text": "content", "old_str": "old_string", "new_str": "new_string"} {
		if value, ok := members[from]; ok {
			delete(members, from)
			members[to] = value
		}
	}
	return name, plainjson.Text(members, "")
}

// Reply returns what a hook prints for the agent to act on answer, which may be
// nothing. Context past the limit is an error, since it would be cut.
func (n Name) Reply(answer hook.Specific) ([]byte, error) {
	if len(answer.AdditionalContext) > contextLimit {
		return nil, fmt.Errorf("%d bytes of context are more than %s takes from a hook (%d)", len(answer.AdditionalContext), n, contextLimit)
	}
	if n == Codex && answer.Permission == hook.Ask {
		answer.Permission = hook.Deny // Codex cannot ask, and would run the call.
	}
	if n == Codex && answer.Permission == hook.Allow {
		answer.Permission, answer.PermissionReason = "", "" // It takes "allow" only with new input.
	}
	switch {
	case answer.AdditionalContext == "" && answer.Permission == "":
		return nil, nil
	case n == Copilot:
		return plainjson.Text(struct {
			Context    string          `json:"additionalContext,omitempty"`
			Permission hook.Permission `json:"permissionDecision,omitempty"`
			Reason     string          `json:"permissionDecisionReason,omitempty"`
		}{answer.AdditionalContext, answer.Permission, answer.PermissionReason}, ""), nil
	}
	return plainjson.Text(hook.Output{Specific: answer}, ""), nil
}

// Object returns what a hook prints to block what the agent is doing at an
// event, for a reason, or with no reason to pass on advice. It may be nothing.
func (n Name) Object(e hook.Event, reason, advice string) []byte {
	answer := hook.Specific{Event: e}
	switch {
	case reason == "" && advice == "":
		return nil
	case reason != "" && e == hook.Stop:
		return plainjson.Text(hook.Output{Decision: "block", Reason: reason}, "")
	case reason != "" && e == hook.PreToolUse:
		answer.Permission, answer.PermissionReason = hook.Deny, reason
	case e == hook.PostToolUse || e == hook.PreToolUse && n == Claude:
		answer.AdditionalContext = printable.Head(strings.TrimSpace(reason+"\n"+advice), contextLimit)
	case n != Copilot:
		return plainjson.Text(hook.Output{SystemMessage: advice}, "")
	}
	reply, _ := n.Reply(answer) // the context is within the limit
	return reply
}
