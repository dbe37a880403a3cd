package hook

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// A Call is a call of one of belay's tools.
type Call struct {
	Tool      string
	Arguments json.RawMessage
	// Reads and Writes are absolute paths, and Command is shell text.
	Reads, Writes []string
	Command       string
}

// A Use is a call as the contract spells it.
type Use struct {
	Name  string
	Input json.RawMessage
}

// A twin is one of belay's tools that the contract knows by another name.
type twin struct {
	ours, theirs string
	// renamed pairs our arguments with theirs, where only the name differs.
	renamed [][2]string
}

func twins() []twin {
	file := [2]string{"path", "file_path"}
	return []twin{
		{"run_shell", "Bash", [][2]string{{"background", "run_in_background"}}},
		{"read_file", "Read", [][2]string{file, {"start_line", "offset"}}},
		{"write_file", "Write", [][2]string{file}},
		{"replace_in_file", "Edit", [][2]string{file}},
		{"multi_edit", "MultiEdit", [][2]string{file}},
		{"search_files", "Grep", nil},
		{"list_files", "Glob", [][2]string{{"glob", "pattern"}}},
		{"fetch_url", "WebFetch", nil},
		{"web_search", "WebSearch", nil},
		{"find_tools", "ToolSearch", nil},
		{"todo_write", "TodoWrite", nil},
		{"task", "Task", [][2]string{{"role", "subagent_type"}}},
	}
}

func twinOf(name string) (twin, bool) {
	for _, t := range twins() {
		if name == t.ours || name == t.theirs {
			return t, true
		}
	}
	return twin{ours: name, theirs: name}, false
}

// ToolName returns the contract's name for one of belay's tools.
func ToolName(ours string) string {
	t, _ := twinOf(ours)
	return t.theirs
}

// Uses returns the call as hooks see it. A tool that the contract lacks appears
// as a Bash for its command, else as an Edit or a Read for each of its files,
// so that a hook which guards those is not passed by.
func (c Call) Uses() (uses []Use) {
	input := parseObject(c.Arguments)
	if t, known := twinOf(c.Tool); known {
		return []Use{{t.theirs, c.translate(t, input)}}
	}
	each := func(name, key string, values ...string) {
		for _, value := range values {
			uses = append(uses, Use{name, input.with(key, value).encode()})
		}
	}
	switch {
	case c.Command != "":
		each("Bash", "command", c.Command)
	case len(c.Writes) > 0:
		each("Edit", "file_path", c.Writes...)
	case len(c.Reads) > 0:
		each("Read", "file_path", c.Reads...)
	default:
		uses = []Use{{c.Tool, c.Arguments}}
	}
	return uses
}

func (c Call) translate(t twin, input object) json.RawMessage {
	if seconds, ok := input.takeNumber("timeout_s"); ok {
		input.setNumber("timeout", seconds*1000)
	}
	if last, ok := input.takeNumber("end_line"); ok {
		input.setNumber("limit", last-max(input.number("start_line"), 1)+1)
	}
	if paths := slices.Concat(c.Writes, c.Reads); input["path"] != nil && len(paths) > 0 {
		input = input.with("path", paths[0])
	}
	for _, names := range t.renamed {
		input.rename(names[0], names[1])
	}
	return input.encode()
}

// native returns the name and arguments that a use has among belay's tools.
func (u Use) native() (tool string, arguments json.RawMessage) {
	t, known := twinOf(u.Name)
	if !known {
		return u.Name, u.Input
	}
	input := parseObject(u.Input)
	for _, names := range t.renamed {
		input.rename(names[1], names[0])
	}
	if millis, ok := input.takeNumber("timeout"); ok {
		input.setNumber("timeout_s", millis/1000)
	}
	if limit, ok := input.takeNumber("limit"); ok {
		input.setNumber("end_line", max(input.number("start_line"), 1)+limit-1)
	}
	delete(input, "description")
	return t.ours, input.encode()
}

// revised returns the call's arguments with a hook's changes to one of its uses.
func (c Call) revised(u Use, changes json.RawMessage) (json.RawMessage, error) {
	if t, _ := twinOf(u.Name); t.ours != c.Tool {
		return nil, fmt.Errorf("can do that only if you use %s", t.ours)
	}
	input := parseObject(u.Input)
	maps.Copy(input, parseObject(changes))
	_, arguments := Use{u.Name, input.encode()}.native()
	return arguments, nil
}

// Response returns what a use gave, with the fields that scripts read most.
func (u Use) Response(text string) json.RawMessage {
	response := object{"success": json.RawMessage("true")}.with("output", text)
	if path := parseObject(u.Input)["file_path"]; path != nil {
		response["filePath"] = path
	}
	if u.Name == "Bash" {
		response = response.with("stdout", text).with("stderr", "")
		response["interrupted"] = json.RawMessage("false")
	}
	return response.encode()
}
