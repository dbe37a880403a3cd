// Package textcalls gives tools to a model that has no native calls: the prompt
// describes them, and the model writes its calls as text.
package textcalls

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/model/wire"
)

//go:embed prompt.txt
var prompt string

// Wrap returns a model that shows inner the tools and the history as text, and
// reads calls out of its replies. The calls have no IDs.
func Wrap(inner model.Model) model.Model { return textual{inner} }

type textual struct{ model.Model }

func (t textual) Stream(ctx context.Context, req model.Request, sink event.Sink) (event.Reply, error) {
	if req.Controls.MustCall {
		return event.Reply{}, &model.Error{Failure: model.Invalid, Detail: "a model that writes its calls as text cannot be forced to make one"}
	}
	tools, oneCall := req.Tools, req.Controls.OneCall
	req.Controls.OneCall = false
	req.Prefix, req.Messages = event.Prefix{System: describe(req.Prefix)}, render(req.Messages)
	if len(tools) == 0 {
		return t.Model.Stream(ctx, req, sink)
	}
	f := &filter{sink: sink, tools: tools}
	reply, err := t.Model.Stream(ctx, req, f.receive)
	if len(reply.Calls) == 0 {
		reply.Text, reply.Calls = parse(reply.Text, tools, err == nil && reply.Stop == event.StopDone)
	}
	if oneCall && len(reply.Calls) > 1 {
		reply.Calls = reply.Calls[:1]
	}
	if err == nil {
		f.finish(reply)
	}
	return reply, err
}

// Recover turns a reply that is nothing but tool calls written as text into
// those calls, without IDs, and reports whether it did. JSON outside any tag
// counts only if it names one of tools: it could be the answer itself.
func Recover(reply *event.Reply, tools []event.ToolSpec) bool {
	if len(reply.Calls) > 0 || len(tools) == 0 {
		return false
	}
	prose, calls := parse(reply.Text, tools, reply.Stop != event.StopLength)
	if prose != "" || len(calls) == 0 {
		return false
	}
	reply.Text, reply.Calls = "", calls
	return true
}

// Stray reports whether a reply's text holds a call of one of tools, well formed or not. Beside prose,
// such a call may be a quotation, so [Recover] leaves it alone.
func Stray(text string, tools []event.ToolSpec) bool {
	_, calls := parse(text, tools, true)
	return holdsBrokenCall(text, tools) || slices.ContainsFunc(calls, func(call event.Call) bool { return isTool(tools, call.Name) })
}

func describe(prefix event.Prefix) string {
	if len(prefix.Tools) == 0 {
		return prefix.System
	}
	var out strings.Builder
	out.WriteString(strings.TrimLeft(prefix.System+"\n\n", "\n") + prompt)
	for _, tool := range prefix.Tools {
		fmt.Fprintf(&out, "\n## %s\n%s\n%s\n", tool.Name, tool.Description, wire.JSON(wire.Schema(tool)))
	}
	return out.String()
}

// render rewrites calls and their results as what the assistant and the user said.
func render(messages []*model.Message) []*model.Message {
	rendered := make([]*model.Message, len(messages))
	for i, m := range messages {
		switch reply := wire.ReplyOf(m); {
		case m.Role == model.Tool:
			rendered[i] = &model.Message{Role: model.User, Text: renderResult(m), Images: m.Images}
		case len(reply.Calls) > 0:
			reply.Text, reply.Calls = renderCalls(reply), nil
			rendered[i] = &model.Message{Role: model.Assistant, Text: reply.Text, Reply: &reply}
		default:
			rendered[i] = m
		}
	}
	return rendered
}

func renderCalls(reply event.Reply) string {
	var out strings.Builder
	out.WriteString(reply.Text)
	for _, call := range reply.Calls {
		fmt.Fprintf(&out, "\n%s\n{\"name\": %s, \"arguments\": %s}\n%s", openCall, wire.JSON(call.Name), wire.Arguments(call), closeCall)
	}
	return strings.TrimLeft(out.String(), "\n")
}

func renderResult(m *model.Message) string {
	status := ""
	if m.Failed {
		status = ` failed="true"`
	}
	// Output cannot close its own block and go on to speak as the user.
	text := strings.ReplaceAll(m.Text, "</tool_result", `<\/tool_result`)
	return fmt.Sprintf("%s name=%q%s>\n%s\n</tool_result>", openResult, m.ToolName, status, text)
}
