package config

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// These edits follow the layout around them and keep every comment beside what
// it describes. The syntax library's own formatter would rewrite the whole file.

// appendMember adds a null member to an object, and returns its index.
func appendMember(object *hujson.Object, name string, depth int) int {
	member := hujson.ObjectMember{
		Name:  hujson.Value{Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: hujson.Literal("null")},
	}
	if n := len(object.Members); n > 0 {
		last := object.Members[n-1]
		member.Name.BeforeExtra = makeRoom(&object.AfterExtra, last.Name.BeforeExtra)
		member.Value.AfterExtra = trailingComma(last.Value)
	} else {
		indent := "\n" + strings.Repeat("  ", depth)
		member.Name.BeforeExtra = append(comments(object.AfterExtra), indent+"  "...)
		object.AfterExtra = hujson.Extra(indent)
	}
	object.Members = append(object.Members, member)
	return len(object.Members) - 1
}

func appendElement(array *hujson.Array, value hujson.ValueTrimmed) {
	element := hujson.Value{Value: value}
	if n := len(array.Elements); n > 0 {
		element.BeforeExtra = makeRoom(&array.AfterExtra, array.Elements[n-1].BeforeExtra)
		element.AfterExtra = trailingComma(array.Elements[n-1])
	}
	array.Elements = append(array.Elements, element)
}

// makeRoom returns what goes before a new last item: the comments that came
// before the closing bracket, then the indentation of the item's sibling.
func makeRoom(closing *hujson.Extra, sibling hujson.Extra) hujson.Extra {
	kept := comments(*closing)
	*closing = (*closing)[len(kept):]
	indent := " "
	if i := bytes.LastIndexByte(sibling, '\n'); i >= 0 {
		line := sibling[i+1:]
		indent = "\n" + string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
	}
	return join(kept, hujson.Extra(indent))
}

func removeMember(object *hujson.Object, i int) {
	gone := object.Members[i]
	object.Members = slices.Delete(object.Members, i, i+1)
	next := &object.AfterExtra
	if i < len(object.Members) {
		next = &object.Members[i].Name.BeforeExtra
	} else if i > 0 && object.Members[i-1].Value.AfterExtra == nil {
		object.Members[i-1].Value.AfterExtra = trailingComma(gone.Value)
	}
	*next = join(comments(slices.Concat(gone.Name.BeforeExtra, gone.Name.AfterExtra, gone.Value.BeforeExtra, gone.Value.AfterExtra)), *next)
}

// trailingComma is what gives a last item a comma if sibling had one.
func trailingComma(sibling hujson.Value) hujson.Extra {
	if sibling.AfterExtra == nil {
		return nil
	}
	return hujson.Extra{}
}

func comments(extra hujson.Extra) hujson.Extra { return slices.Clip(bytes.TrimRight(extra, " \t\n")) }

// join keeps a line comment from swallowing what follows it.
func join(comment, next hujson.Extra) hujson.Extra {
	if len(comment) > 0 && !bytes.HasPrefix(next, []byte("\n")) {
		return slices.Concat(comment, hujson.Extra("\n"), next)
	}
	return slices.Concat(comment, next)
}
