package textcalls

import (
	"cmp"
	"encoding/json"
	"iter"
	"strings"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"belay/internal/event"
	"belay/internal/model/wire"
)

// unnamed stands for a name that could not be read, so that the model is
// answered with an error and the reply does not pass for a final one.
const unnamed = "unreadable_call"

// untaggedOpenings are how a reply begins when it may be nothing but JSON calls.
func untaggedOpenings() []string { return []string{"{", "[", fence, "<"} }

// parseUntagged reads a reply that is wholly JSON calls of known tools: bare, fenced,
// in an array, in tags of the model's invention, or after Mistral's or Llama's marker.
// Else it returns nil.
func parseUntagged(text string, tools []event.ToolSpec) (calls []event.Call) {
	text = strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(text), "[TOOL_CALLS]"), "<|python_tag|>")
	for text != "" {
		if next := strings.TrimLeft(skipTag(skipFence(text)), "[],;"); next != text {
			text = next
			continue
		}
		object, rest := cutObject(text)
		found, explicit := decodeCalls(object)
		if !explicit {
			return nil
		}
		calls, text = append(calls, found...), rest
	}
	for _, call := range calls {
		if !isTool(tools, call.Name) {
			return nil
		}
	}
	return calls
}

// skipTag drops a leading tag such as <tools> or </function_call>, unless it opens a made-up result.
func skipTag(text string) string {
	inside, opened := strings.CutPrefix(text, "<")
	if rest, closed := strings.CutPrefix(strings.TrimLeft(inside, "/_"+lowercase), ">"); opened && closed && !strings.HasPrefix(text, openResult) {
		return rest
	}
	return text
}

// parseAmidProse finds the first JSON call of a known tool that has lines of its
// own, bare or fenced. Small models write their calls so, whatever they are told.
func parseAmidProse(text string, tools []event.ToolSpec) (prose string, calls []event.Call) {
	for i, block := range objectBlocks(text) {
		object, rest := cutObject(block)
		beside, _, _ := strings.Cut(rest, "\n")
		if calls := parseUntagged(object, tools); calls != nil && strings.Trim(beside, space+"`") == "" {
			return strings.TrimRight(text[:i], space), calls
		}
	}
	return text, nil
}

// holdsBrokenCall reports whether a line of text begins like a call of a known tool, but is no JSON.
func holdsBrokenCall(text string, tools []event.ToolSpec) bool {
	for _, block := range objectBlocks(text) {
		head, _, hasArguments := strings.Cut(block, `"arguments"`)
		if object, _ := cutObject(block); object == "" && hasArguments && isTool(tools, gjson.Get(head, "name").Str) {
			return true
		}
	}
	return false
}

// objectBlocks yields where each bare or fenced object opens a line, and the text from its brace on.
func objectBlocks(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i, found := 0, 0; i < len(text) && found < maxCalls; i++ {
			if !opensBlock(text, i) || !strings.HasPrefix(skipFence(text[i:]), "{") {
				continue
			}
			if found++; !yield(i, skipFence(text[i:])) {
				return
			}
		}
	}
}

// opensBlock reports whether a brace or a backtick at i is the first thing on its line.
func opensBlock(text string, i int) bool {
	if text[i] != '{' && text[i] != '`' {
		return false
	}
	before := strings.TrimRight(text[:i], " \t")
	return before == "" || before[len(before)-1] == '\n'
}

// cutObject returns the object that text starts with as valid JSON, or "" if
// it has none. It forgives raw line breaks in strings, comments and trailing commas.
func cutObject(text string) (object, rest string) {
	if !strings.HasPrefix(text, "{") {
		return "", text
	}
	var scanner wire.ObjectScanner
	var repaired []byte
	for i := range len(text) {
		if text[i] < ' ' && scanner.InString() {
			repaired = append(repaired, wire.Escape(text[i:i+1])...)
		} else {
			repaired = append(repaired, text[i])
		}
		if scanner.Scan(text[i:i+1]) < 0 {
			continue
		}
		if standard, err := hujson.Standardize(repaired); err == nil && json.Valid(standard) {
			return string(standard), text[i+1:]
		}
		break
	}
	return "", text
}

// decodeCalls reads the calls in an object, under any of the usual field names.
// They are explicit if each has a field for its arguments.
func decodeCalls(object string) (calls []event.Call, explicit bool) {
	entries := []gjson.Result{gjson.Parse(object)}
	if list := entries[0].Get("tool_calls"); list.IsArray() {
		entries = list.Array()
	}
	explicit = len(entries) > 0
	for _, entry := range entries {
		if function := entry.Get("function"); function.IsObject() {
			entry = function
		}
		name, arguments := firstOf(entry, "name", "tool", "function").Str, firstOf(entry, "arguments", "parameters", "args", "input")
		if name == "" {
			return nil, false
		}
		// A tool's definition has a name and parameters too.
		explicit = explicit && arguments.Exists() && !entry.Get("description").Exists()
		calls = append(calls, event.Call{Name: name, Arguments: cmp.Or(arguments.String(), "{}")})
	}
	return calls, explicit
}

func firstOf(object gjson.Result, fields ...string) gjson.Result {
	for _, field := range fields {
		if value := object.Get(field); value.Exists() {
			return value
		}
	}
	return gjson.Result{}
}

// salvage makes a call of broken JSON, so that the model hears what is wrong with it.
func salvage(text string) event.Call {
	arguments := text
	if _, after, ok := strings.Cut(text, `"arguments"`); ok {
		arguments = strings.TrimLeft(after, ":"+space)
	}
	return event.Call{Name: cmp.Or(gjson.Get(text, "name").Str, unnamed), Arguments: strings.TrimSpace(arguments)}
}
