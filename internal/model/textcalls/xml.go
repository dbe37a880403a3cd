package textcalls

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"belay/internal/event"
	"belay/internal/model/wire"
)

const (
	openFunction   = "<function="
	closeFunction  = "</function>"
	openParameter  = "<parameter="
	closeParameter = "</parameter>"
)

// parseXML reads Qwen's form, <function=NAME><parameter=KEY>VALUE</parameter></function>,
// and Llama's, which has a JSON object in place of the parameters.
func parseXML(text string, tools []event.ToolSpec) (call event.Call, rest string, closed bool) {
	name, rest := cutTag(text, openFunction)
	call.Name = cmp.Or(name, unnamed)
	if object, after := cutObject(strings.TrimLeft(rest, space)); object != "" {
		call.Arguments = object
		return call, after, true
	}
	tool, _ := findTool(tools, name)
	var fields []string
	for {
		rest = strings.TrimLeft(rest, space)
		if !strings.HasPrefix(rest, openParameter) {
			break
		}
		key, after := cutTag(rest, openParameter)
		value, after, ended := strings.Cut(after, closeParameter)
		if !ended {
			break
		}
		fields, rest = append(fields, string(wire.JSON(key))+":"+typed(value, tool, key)), after
	}
	unread, rest, closed := strings.Cut(rest, closeFunction)
	call.Arguments = "{" + strings.Join(fields, ",")
	if unread == "" || strings.HasPrefix(unread, closeCall) { // else it stays broken: a parameter is missing
		call.Arguments += "}"
	}
	return call, rest, closed
}

func cutTag(text, opening string) (name, rest string) {
	name, rest, _ = strings.Cut(strings.TrimPrefix(text, opening), ">")
	return strings.Trim(name, `"' `), rest
}

// typed returns a parameter as JSON. The form has no types, so the schema decides.
func typed(value string, tool event.ToolSpec, key string) string {
	value = strings.TrimSuffix(strings.TrimPrefix(value, "\n"), "\n")
	kind := gjson.GetBytes(tool.Schema, "properties."+gjson.Escape(key)+".type").Raw
	literal := strings.TrimSpace(value)
	if literal == "True" || literal == "False" {
		literal = strings.ToLower(literal)
	}
	if !strings.Contains(kind, `"string"`) && json.Valid([]byte(literal)) {
		return literal
	}
	return string(wire.JSON(value))
}
