package frontmatter

import (
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"belay/internal/printable"
)

// respell gives each key the spelling of T's tag for it, so that Name, name,
// argument_hint and argument-hint all arrive.
func respell[T any](mapping *yaml.Node) {
	fold := func(key string) string { return strings.ReplaceAll(strings.ToLower(key), "_", "-") }
	if reflect.TypeFor[T]().Kind() != reflect.Struct {
		return
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		name, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		for i := 0; i < len(mapping.Content); i += 2 {
			if key := mapping.Content[i]; fold(key.Value) == fold(name) {
				key.Value = name
			}
		}
	}
}

// A List may be written as a YAML list or as one comma-separated string.
type List []string

// UnmarshalYAML reads either form.
func (l *List) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode {
		return node.Decode((*[]string)(l))
	}
	for item := range strings.SplitSeq(node.Value, ",") {
		if item = strings.TrimSpace(item); item != "" {
			*l = append(*l, item)
		}
	}
	return nil
}

// A Line is text for people, on one line. "[file]" stays as written, though
// YAML would make a list of it.
type Line string

// UnmarshalYAML reads a scalar, or a list of them.
func (l *Line) UnmarshalYAML(node *yaml.Node) error {
	var text string
	var items []string
	if node.Kind == yaml.SequenceNode && node.Decode(&items) == nil {
		text = "[" + strings.Join(items, ", ") + "]"
	} else if err := node.Decode(&text); err != nil {
		return err
	}
	*l = Line(printable.OneLine(text))
	return nil
}
