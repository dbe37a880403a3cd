package trust

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"belay/internal/plainjson"
)

// JSONItem returns the item for a value in a settings file. Every object in it
// that has a "command", with any "args" and "cwd", is a command that it runs.
// Layout and the order of keys do not count as changes.
func JSONItem(name string, value, shown json.RawMessage) Item {
	tree, content := normal(value)
	_, text := normal(shown)
	return Item{Name: name, Content: content, Shown: text, Commands: commandsIn(tree)}
}

func normal(data json.RawMessage) (tree any, text string) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if decoder.Decode(&tree) != nil {
		return nil, string(data)
	}
	return tree, string(plainjson.Text(tree, "  "))
}

func commandsIn(tree any) (commands []string) {
	switch node := tree.(type) {
	case []any:
		for _, element := range node {
			commands = append(commands, commandsIn(element)...)
		}
	case map[string]any:
		parts := map[string][]string{}
		for _, key := range slices.Sorted(maps.Keys(node)) {
			parts[strings.ToLower(key)] = stringsIn(node[key])
			commands = append(commands, commandsIn(node[key])...)
		}
		if words := slices.Concat(parts["command"], parts["args"]); parts["command"] != nil {
			if parts["cwd"] != nil {
				words = slices.Concat([]string{"cd"}, parts["cwd"], []string{"&&"}, words)
			}
			commands = append(commands, `"`+strings.Join(words, `" "`)+`"`)
		}
	}
	return commands
}

func stringsIn(tree any) (words []string) {
	switch node := tree.(type) {
	case string:
		return []string{node}
	case []any:
		for _, element := range node {
			words = append(words, stringsIn(element)...)
		}
	}
	return words
}
