package config

import (
	"reflect"
	"strconv"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schema describes a settings file to an editor.
func Schema() *jsonschema.Schema { return fileRoot().document("belay settings") }

// Choices returns the key of every setting, with the words that it takes if it takes no others.
func Choices() map[string][]string {
	choices := map[string][]string{}
	for _, f := range root().leaves() {
		choices[f.key()] = f.list("enum")
	}
	return choices
}

// SchemaOf describes a file that [Decode] reads into a T. A jsonschema tag describes its field.
func SchemaOf[T any](title string) *jsonschema.Schema {
	return field{typ: reflect.TypeFor[T](), foreign: true}.document(title)
}

func (f field) document(title string) *jsonschema.Schema {
	schema := f.schema(map[reflect.Type]*jsonschema.Schema{})
	schema.Schema, schema.Title = "https://json-schema.org/draft/2020-12/schema", title
	return schema
}

// schema takes the structs that enclose f, to which one that recurs refers.
func (f field) schema(open map[reflect.Type]*jsonschema.Schema) *jsonschema.Schema {
	if decodesItself(f.typ) {
		return &jsonschema.Schema{}
	}
	switch f.typ.Kind() {
	case reflect.Pointer:
		f.typ = f.typ.Elem()
		return f.schema(open)
	case reflect.Struct:
		if outer := open[f.typ]; outer != nil && f.foreign {
			outer.Anchor = f.typ.Name()
			return &jsonschema.Schema{Ref: "#" + outer.Anchor}
		}
		object := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}}}
		open[f.typ] = object
		defer delete(open, f.typ)
		for _, member := range f.members() {
			object.Properties[member.name()] = member.schema(open)
			object.Properties[member.name()].Description = member.tag.Get("jsonschema")
			if text := member.tag.Get("default"); text != "" {
				object.Properties[member.name()].Default = standard(fromText(text, member))
			}
		}
		return object
	case reflect.Map:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: f.element("").schema(open)}
	case reflect.Slice:
		return &jsonschema.Schema{Type: "array", Items: f.element("").schema(open)}
	case reflect.String:
		text := &jsonschema.Schema{Type: "string"}
		for _, word := range f.list("enum") {
			text.Enum = append(text.Enum, word)
		}
		return text
	case reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	case reflect.Float32, reflect.Float64:
		return f.bounded("number")
	}
	return f.bounded("integer")
}

func (f field) bounded(kind string) *jsonschema.Schema {
	least, _ := strconv.ParseFloat(f.tag.Get("min"), 64)
	number := &jsonschema.Schema{Type: kind, Minimum: &least}
	if most, err := strconv.ParseFloat(f.tag.Get("max"), 64); err == nil {
		number.Maximum = &most
	}
	return number
}
