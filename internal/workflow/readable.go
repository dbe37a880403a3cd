package workflow

import (
	"encoding/json"
	"strings"

	"github.com/tailscale/hujson"
)

// Readable returns JSON for people: a text as it is, and anything else as
// labelled fields and nested Markdown lists, in the order in which it was written.
func Readable(data json.RawMessage) string {
	tree, err := hujson.Parse(data)
	if err != nil {
		return string(data)
	}
	return readable(tree.Value)
}

func (s selection) readable() string { return Readable(s.json()) }

func readable(node hujson.ValueTrimmed) string {
	var lines []string
	add := func(text string) { lines = append(lines, "- "+strings.ReplaceAll(text, "\n", "\n  ")) }
	switch n := node.(type) {
	case hujson.Literal:
		if n.Kind() != 'n' {
			return value{JSON: json.RawMessage(n)}.text()
		}
	case *hujson.Array:
		for _, element := range n.Elements {
			text := readable(element.Value)
			if element.Value.Kind() == '{' {
				text = strings.TrimPrefix(text, "- ") // its first field heads the entry
			}
			add(text)
		}
	case *hujson.Object:
		for _, member := range n.Members {
			text, gap := readable(member.Value.Value), " "
			if _, plain := member.Value.Value.(hujson.Literal); !plain && text != "none" {
				gap = "\n"
			}
			add(readable(member.Name.Value) + ":" + gap + text)
		}
	}
	if len(lines) == 0 {
		return "none"
	}
	return strings.Join(lines, "\n")
}
