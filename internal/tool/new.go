package tool

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// New returns a tool whose schema comes from the struct A. A field is required
// unless its json tag says omitempty, and its jsonschema tag describes it.
func New[A any](name, description string, needs Access, prepare func(context.Context, A) (Action, error)) Tool {
	schema := sync.OnceValue(schemaOf[A])
	encoded := sync.OnceValue(func() json.RawMessage { return must(json.Marshal(schema())) })
	return Tool{
		Name: name, Description: description, Needs: needs, Schema: encoded,
		Prepare: func(ctx context.Context, arguments json.RawMessage) (Action, error) {
			var args A
			if err := decode(arguments, schema(), &args); err != nil {
				return Action{}, ArgumentError{fmt.Errorf("%w. The arguments of %s are %s", err, name, encoded())}
			}
			return prepare(ctx, args)
		},
	}
}

// An ArgumentError is for arguments that do not fit a tool's schema.
type ArgumentError struct{ error }

// Takes reports whether arguments have the names that t needs, and no others.
func (t Tool) Takes(arguments json.RawMessage) bool {
	var schema jsonschema.Schema
	return json.Unmarshal(t.Schema(), &schema) == nil && len(schema.Required) > 0 && decode(arguments, &schema, &struct{}{}) == nil
}

// Count returns how many a model asked for, within most, or usual if it named no positive number.
func Count(asked, usual, most int) int { return min(cmp.Or(max(asked, 0), usual), most) }

// Simple returns a tool that has nothing for the gate to judge but needs.
func Simple[A any](name, description string, needs Access, run func(context.Context, Call, A) (Result, error)) Tool {
	return New(name, description, needs, func(_ context.Context, args A) (Action, error) {
		return Action{Run: func(ctx context.Context, call Call) (Result, error) { return run(ctx, call, args) }}, nil
	})
}

func schemaOf[A any]() *jsonschema.Schema {
	schema := must(jsonschema.For[A](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {Type: "object"},
	}}))
	simplify(schema)
	return schema
}

// simplify drops what costs prompt bytes and what some providers refuse: type
// lists and additionalProperties.
func simplify(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if len(s.Types) > 0 {
		s.Type, s.Types = s.Types[len(s.Types)-1], nil
	}
	s.AdditionalProperties, s.Minimum, s.Maximum = nil, nil, nil
	simplify(s.Items)
	for _, property := range s.Properties {
		simplify(property)
	}
}

// decode reads arguments into target. It forgives what models often get wrong
// where the meaning is certain: null for an omitted field, and a number, list
// or object sent inside a string.
func decode[A any](arguments json.RawMessage, schema *jsonschema.Schema, target *A) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(arguments, &fields); err != nil {
		if errors.Is(json.NewDecoder(bytes.NewReader(arguments)).Decode(&fields), io.ErrUnexpectedEOF) {
			// Not every server says that its output limit ended a call.
			err = errors.New("they end early; if the call was long, send it in smaller pieces")
		}
		return fmt.Errorf("the arguments are not a JSON object (%w)", err)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		property, known := schema.Properties[name]
		var quoted string
		switch {
		case string(fields[name]) == "null":
			delete(fields, name)
		case !known:
			return fmt.Errorf("there is no argument %q", name)
		case property.Type != "string" && json.Unmarshal(fields[name], &quoted) == nil && json.Valid([]byte(quoted)):
			fields[name] = json.RawMessage(quoted)
		}
	}
	missing := slices.DeleteFunc(slices.Clone(schema.Required), func(name string) bool { return fields[name] != nil })
	if len(missing) > 0 {
		return fmt.Errorf("missing %s", strings.Join(missing, ", "))
	}
	if err := json.Unmarshal(must(json.Marshal(fields)), target); err != nil {
		return fmt.Errorf("an argument has the wrong type (%w)", err)
	}
	return nil
}

// must is for failures that only a mistake in a Go type can cause.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
