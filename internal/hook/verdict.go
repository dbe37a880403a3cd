package hook

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
)

const noReason = "A hook objects, and gives no reason."

// A Verdict is what the hooks of one event said. The texts are sentences.
type Verdict struct {
	// Halts are reasons to end the turn. They win over all else.
	Halts []string
	// Blocks are objections. What they stop depends on the event.
	Blocks []string
	// Doubts are reasons to ask the user before a call.
	Doubts []string
	// Allowed is set when a hook vouches for a call.
	Allowed bool
	// Context is for the model.
	Context []string
	// Arguments replace a call's, and Output its result. The last hook to set one wins.
	Arguments json.RawMessage
	Output    *string
}

func (v *Verdict) add(other Verdict) {
	v.Halts, v.Blocks = append(v.Halts, other.Halts...), append(v.Blocks, other.Blocks...)
	v.Doubts, v.Context = append(v.Doubts, other.Doubts...), append(v.Context, other.Context...)
	v.Allowed, v.Output = v.Allowed || other.Allowed, cmp.Or(other.Output, v.Output)
	if other.Arguments != nil {
		v.Arguments = other.Arguments
	}
}

func (o Output) verdict(e Event, bound func(string) string) (v Verdict, err error) {
	v.Context = nonEmpty(bound(o.Specific.AdditionalContext))
	if o.Continue != nil && !*o.Continue {
		v.Halts = []string{cmp.Or(bound(o.StopReason), "no reason was given")}
	}
	reason := bound(cmp.Or(o.Specific.PermissionReason, o.Reason))
	switch word := strings.ToLower(cmp.Or(string(o.Specific.Permission), o.Decision)); {
	case Permission(word) == Deny || strings.EqualFold(o.Decision, "block"):
		v.Blocks = []string{cmp.Or(reason, noReason)}
	case Permission(word) == Ask || Permission(word) == Defer:
		v.Doubts = []string{cmp.Or(reason, "A hook wants this approved.")}
	case Permission(word) == Allow || word == "approve":
		v.Allowed = true
	case word != "":
		return v, fmt.Errorf("%.40q is not a decision", word)
	}
	if e == PreToolUse && len(parseObject(o.Specific.UpdatedInput)) > 0 {
		v.Arguments = o.Specific.UpdatedInput
	}
	if replaced := o.Specific.UpdatedToolOutput; replaced != nil && string(replaced) != "null" {
		v.Output = new(resultText(replaced))
	}
	return v, nil
}

// resultText reads a text, or a changed [Use.Response].
func resultText(replaced json.RawMessage) (text string) {
	if json.Unmarshal(replaced, &text) == nil {
		return text
	}
	switch response := parseObject(replaced); {
	case response["stdout"] != nil:
		return response.text("stdout") + response.text("stderr")
	case response["output"] != nil:
		return response.text("output")
	}
	return string(replaced)
}

func nonEmpty(text string) []string {
	if text == "" {
		return nil
	}
	return []string{text}
}
