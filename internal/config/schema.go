package config

import (
	"reflect"
	"strconv"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schema describes a settings file to an editor.
func Schema() *jsonschema.Schema {
	schema := fileRoot().schema()
	schema.Schema, schema.Title = "https://json-schema.org/draft/2020-12/schema", "belay settings"
	return schema
}

func (f field) schema() *jsonschema.Schema {
	if decodesItself(f.typ) {
		return &jsonschema.Schema{}
	}
	switch f.typ.Kind() {
	case reflect.Pointer:
		f.typ = f.typ.Elem()
		return f.schema()
	case reflect.Struct:
		object := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}}}
		for _, member := range f.members() {
			object.Properties[member.name()] = member.schema()
			if text := member.tag.Get("default"); text != "" {
				object.Properties[member.name()].Default = standard(fromText(text, member))
			}
		}
		return object
	case reflect.Map:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: f.element("").schema()}
	case reflect.Slice:
		return &jsonschema.Schema{Type: "array", Items: f.element("").schema()}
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
