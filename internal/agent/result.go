package agent

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"belay/internal/tool"
)

// SubmitResultName is the name of the tool that [SubmitResult] returns.
const SubmitResultName = "submit_result"

// ErrNoResult ends a turn in which the model, though reminded, submitted no valid result.
var ErrNoResult = errors.New("the model ended without submitting a result that fits the schema")

// SubmitResult returns the tool with which a model ends its turn with a value
// that fits a JSON Schema.
func SubmitResult(schemaJSON json.RawMessage) (tool.Tool, error) {
	resolved, err := resolveSchema(schemaJSON)
	if err != nil {
		return tool.Tool{}, err
	}
	arguments, err := json.Marshal(argumentsSchema(*resolved.Schema()))
	return tool.Tool{
		Name: SubmitResultName, Description: "Finish by giving your result. Call it once, when the work is done.",
		Schema: func() json.RawMessage { return arguments },
		Prepare: func(_ context.Context, arguments json.RawMessage) (tool.Action, error) {
			result, err := validResult(arguments, resolved)
			return tool.Action{Effects: tool.Effects{Alone: true}, Run: func(context.Context, tool.Call) (tool.Result, error) {
				return tool.Result{Text: result, Final: true}, nil
			}}, err
		},
	}, err
}

// Validator returns a function that says why a value does not fit a JSON Schema.
func Validator(schemaJSON json.RawMessage) (func(json.RawMessage) error, error) {
	resolved, err := resolveSchema(schemaJSON)
	return func(value json.RawMessage) error { return validate(value, resolved) }, err
}

func resolveSchema(schemaJSON json.RawMessage) (*jsonschema.Resolved, error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(schemaJSON, &schema); err != nil {
		return nil, fmt.Errorf("not a JSON Schema: %w", err)
	}
	resolved, err := schema.Resolve(nil)
	if err = cmp.Or(err, checkTypes(&schema)); err != nil {
		return nil, fmt.Errorf("not a usable JSON Schema: %w", err)
	}
	return resolved, nil
}

// checkTypes refuses a misspelt type, which the library accepts and no value can fit.
func checkTypes(schemas ...*jsonschema.Schema) (err error) {
	known := []string{"object", "array", "string", "number", "integer", "boolean", "null"}
	for _, s := range schemas {
		if s == nil {
			continue
		}
		for _, name := range slices.Concat(s.Types, []string{s.Type}) {
			if name != "" && !slices.Contains(known, name) {
				return fmt.Errorf("the type %.40q is not one of %s", name, strings.Join(known, ", "))
			}
		}
		parts := slices.Concat(s.AnyOf, s.OneOf, s.AllOf, s.PrefixItems, []*jsonschema.Schema{s.Items, s.AdditionalProperties})
		for _, named := range []map[string]*jsonschema.Schema{s.Properties, s.Defs, s.Definitions} {
			parts = slices.AppendSeq(parts, maps.Values(named))
		}
		err = cmp.Or(err, checkTypes(parts...))
	}
	return err
}

// argumentsSchema nests result in an object. Its definitions move to the top,
// where its references point.
func argumentsSchema(result jsonschema.Schema) *jsonschema.Schema {
	outer := &jsonschema.Schema{Type: "object", Required: []string{"result"}, Defs: maps.Clone(result.Defs), Definitions: maps.Clone(result.Definitions)}
	result.Schema, result.ID, result.Defs, result.Definitions = "", "", nil, nil
	outer.Properties = map[string]*jsonschema.Schema{"result": &result}
	return outer
}

// validResult returns the submitted value as compact JSON. One that was sent
// inside a string is taken out of it, if only that makes it fit.
func validResult(arguments json.RawMessage, schema *jsonschema.Resolved) (string, error) {
	var args struct {
		Result json.RawMessage `json:"result"`
	}
	if err := json.Unmarshal(arguments, &args); err != nil || args.Result == nil {
		return "", errors.New(`the arguments must be {"result": VALUE}`)
	}
	err := validate(args.Result, schema)
	var quoted string
	if err != nil && json.Unmarshal(args.Result, &quoted) == nil && validate([]byte(quoted), schema) == nil {
		args.Result, err = []byte(quoted), nil
	}
	if err != nil {
		return "", fmt.Errorf("the result does not fit the schema (%w); correct it and submit again", err)
	}
	var compact bytes.Buffer
	err = json.Compact(&compact, args.Result)
	return compact.String(), err
}

func validate(data []byte, schema *jsonschema.Resolved) error {
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	return schema.Validate(value)
}
