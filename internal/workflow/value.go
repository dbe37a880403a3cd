package workflow

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"belay/internal/event"
	"belay/internal/plainjson"
	"belay/internal/printable"
)

// A value is JSON, and the step that produced it if one did.
type value struct {
	JSON json.RawMessage
	from *event.StepOutline
}

var null = json.RawMessage("null")

// field is null where there is no such field.
func (v value) field(name string) value {
	var fields map[string]json.RawMessage
	if json.Unmarshal(v.JSON, &fields) != nil || fields[name] == nil {
		return value{null, v.from}
	}
	return value{fields[name], v.from}
}

// elements takes null as an empty list, and anything else that is not a list as a list of one.
func (v value) elements() []value {
	var list []json.RawMessage
	if json.Unmarshal(v.JSON, &list) != nil {
		return []value{v}
	}
	values := make([]value, len(list))
	for i, element := range list {
		values[i] = value{element, v.from}
	}
	return values
}

// text is a string's own text, and the JSON of anything else.
func (v value) text() string {
	var text string
	if v.JSON[0] != '"' || json.Unmarshal(v.JSON, &text) != nil {
		return string(v.JSON)
	}
	return text
}

// A selection is what a selector gives: one value, or a list of them.
type selection struct {
	values []value
	list   bool
}

func one(v value) selection { return selection{values: []value{v}} }

func (s selection) follow(path []string) selection {
	for _, element := range path {
		next := selection{list: s.list || element == flatten}
		for _, v := range s.values {
			if element == flatten {
				next.values = append(next.values, v.elements()...)
			} else {
				next.values = append(next.values, v.field(element))
			}
		}
		s = next
	}
	return s
}

func (s selection) items() []value {
	if s.list {
		return s.values
	}
	return s.values[0].elements()
}

func (s selection) json() json.RawMessage {
	if !s.list {
		return s.values[0].JSON
	}
	list := make([]json.RawMessage, len(s.values))
	for i, v := range s.values {
		list[i] = v.JSON
	}
	return plainjson.Raw(list)
}

func (s selection) text() string { return value{JSON: s.json()}.text() }

// truthy is false for null, false, 0 and anything empty.
func (s selection) truthy() bool {
	compact := string(plainjson.Raw(s.json()))
	if n, err := strconv.ParseFloat(compact, 64); err == nil {
		return n != 0
	}
	return !slices.Contains([]string{"null", "false", `""`, "[]", "{}"}, compact)
}

// quoted marks what other steps produced as theirs, so that an agent can tell
// it from its assignment. Arguments and literal items stand as they are.
func (s selection) quoted() string {
	if len(s.values) == 0 || s.values[0].from == nil {
		return s.text()
	}
	var out strings.Builder
	for _, v := range s.values {
		body := strings.ReplaceAll(v.text(), "</quote", `<\/quote`)
		fmt.Fprintf(&out, "\n<quote from=%q task=%q>\n%s\n</quote>", v.from.ID, v.from.Summary, body)
	}
	return out.String() + "\n"
}

// label is a selection in a few words: an object by its name, a list by its length.
func (s selection) label() string {
	data := s.json()
	switch data[0] {
	case '[':
		return fmt.Sprintf("%d items", len(s.items()))
	case '{':
		for _, name := range []string{"title", "name", "summary", "question", "id", "step"} {
			if field := s.follow([]string{name}); field.truthy() {
				return field.label()
			}
		}
	}
	return printable.Excerpt(s.text(), 60)
}

// A scope is what selectors can see.
type scope struct {
	args   map[string]json.RawMessage
	phases map[string]*phaseOutcome
	item   value
	index  int
}

// A phaseOutcome holds a phase's results and failures, each in the order of its steps.
type phaseOutcome struct{ results, failures []value }

// lookUp takes a selector that has passed validation.
func (s scope) lookUp(sel selector) selection {
	switch sel.root {
	case "args":
		return one(value{JSON: s.args[sel.path[0]]}).follow(sel.path[1:])
	case "item":
		return one(s.item).follow(sel.path)
	case "index":
		return one(value{JSON: plainjson.Raw(s.index)})
	}
	if s.phases == nil { // the run is only being outlined
		return one(value{JSON: plainjson.Raw("…")})
	}
	var outcome phaseOutcome // empty for a phase that was skipped or not yet reached
	if reached := s.phases[sel.root]; reached != nil {
		outcome = *reached
	}
	list, rest := outcome.results, sel.path[1:]
	switch sel.path[0] {
	case "result":
		if len(list) == 0 {
			return one(value{JSON: null}).follow(rest)
		}
		return one(list[0]).follow(rest)
	case "failures":
		list = outcome.failures
	}
	// The list is already spread, which is all that its first [] asks for.
	return selection{list, true}.follow(rest[min(1, len(rest)):])
}
