package textcalls

import (
	"slices"
	"strings"

	"belay/internal/event"
)

const (
	openCall   = "<tool_call>"
	closeCall  = "</tool_call>"
	openResult = "<tool_result"
	fence      = "```"
	space      = " \t\r\n"
	lowercase  = "abcdefghijklmnopqrstuvwxyz"
	// maxCalls ends the reading of a reply that runs away, far above what a step may run.
	maxCalls = 256
)

// callOpenings are what follows [openCall] when it is a call and not a mention.
func callOpenings() []string { return []string{"{", fence, openFunction} }

// parse splits a reply into its calls and the prose before them. Prose after a
// call was written without its result, and is dropped; so is all that follows a
// result that the model made up. Unless the reply is whole, a call that is still
// open at its end is cut off.
func parse(text string, tools []event.ToolSpec, whole bool) (prose string, calls []event.Call) {
	if calls := parseUntagged(text, tools); calls != nil {
		return "", calls
	}
	start := indexCall(text)
	if start < 0 {
		return parseAmidProse(text, tools)
	}
	for rest := text[start:]; len(calls) < maxCalls; {
		call, after, closed := parseTagged(rest, tools)
		call.CutOff = !closed && !whole
		calls = append(calls, call)
		next := indexCall(after)
		if next < 0 || strings.Contains(after[:next], openResult) {
			break
		}
		rest = after[next:]
	}
	return trimOpenFence(text[:start]), calls
}

// indexCall returns where the first tagged call begins, or -1.
func indexCall(text string) int {
	for i := range len(text) {
		if text[i] == '<' && startsCall(text[i:]) {
			return i
		}
	}
	return -1
}

func startsCall(text string) bool {
	if inside, ok := strings.CutPrefix(text, openCall); ok {
		return hasAnyPrefix(strings.TrimLeft(inside, space), callOpenings())
	}
	return strings.HasPrefix(text, openFunction)
}

// mayStartCall reports whether more text could make [startsCall] true.
func mayStartCall(text string) bool {
	if inside, ok := strings.CutPrefix(text, openCall); ok {
		return beginsAny(strings.TrimLeft(inside, space), callOpenings())
	}
	return beginsAny(text, []string{openCall, openFunction})
}

// parseTagged reads the call that text starts with, and returns what follows it.
func parseTagged(text string, tools []event.ToolSpec) (call event.Call, rest string, closed bool) {
	text = skipFence(strings.TrimPrefix(text, openCall))
	if strings.HasPrefix(text, openFunction) {
		return parseXML(text, tools)
	}
	if object, rest := cutObject(text); object != "" {
		if calls, _ := decodeCalls(object); len(calls) == 1 {
			return calls[0], rest, true
		}
	}
	inside, rest, closed := strings.Cut(text, closeCall)
	return salvage(inside), rest, closed
}

// skipFence drops leading space and the marker of a code fence, with its language.
func skipFence(text string) string {
	text = strings.TrimLeft(text, space)
	if rest, ok := strings.CutPrefix(text, fence); ok {
		return strings.TrimLeft(strings.TrimLeft(rest, lowercase+"_JSON"), space)
	}
	return text
}

// trimOpenFence drops trailing space, and a fence that was opened for the calls.
func trimOpenFence(prose string) string {
	if last := strings.LastIndex(prose, fence); strings.Count(prose, fence)%2 == 1 && skipFence(prose[last:]) == "" {
		prose = prose[:last]
	}
	return strings.TrimRight(prose, space)
}

func hasAnyPrefix(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// beginsAny reports whether text is the beginning of one of wholes.
func beginsAny(text string, wholes []string) bool {
	return slices.ContainsFunc(wholes, func(whole string) bool { return strings.HasPrefix(whole, text) })
}

func findTool(tools []event.ToolSpec, name string) (event.ToolSpec, bool) {
	for _, tool := range tools {
		if tool.Name == name {
			return tool, true
		}
	}
	return event.ToolSpec{}, false
}

func isTool(tools []event.ToolSpec, name string) bool {
	_, known := findTool(tools, name)
	return known
}
