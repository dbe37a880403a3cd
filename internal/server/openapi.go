package server

import (
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"belay/internal/api"
	"belay/internal/event"
)

// The parts of an OpenAPI 3.1 document that this API needs.
type (
	document struct {
		OpenAPI    string                          `json:"openapi"`
		Info       map[string]string               `json:"info"`
		Paths      map[string]map[string]operation `json:"paths"`
		Components components                      `json:"components"`
	}
	components struct {
		Schemas         map[string]*jsonschema.Schema `json:"schemas"`
		SecuritySchemes map[string]map[string]string  `json:"securitySchemes"`
	}
	operation struct {
		ID          string                `json:"operationId"`
		Summary     string                `json:"summary"`
		Security    []map[string][]string `json:"security"`
		Parameters  []parameterObject     `json:"parameters,omitempty"`
		RequestBody *payload              `json:"requestBody,omitempty"`
		Responses   map[string]payload    `json:"responses"`
	}
	parameterObject struct {
		Name        string             `json:"name"`
		In          string             `json:"in"`
		Description string             `json:"description,omitempty"`
		Required    bool               `json:"required,omitempty"`
		Schema      *jsonschema.Schema `json:"schema"`
	}
	payload struct {
		Description string             `json:"description"`
		Content     map[string]content `json:"content,omitempty"`
	}
	content struct {
		Schema *jsonschema.Schema `json:"schema,omitempty"`
	}
)

// describe derives the document from the endpoints and their Go types, so that it cannot drift from them.
func (s *Server) describe(c *call) error {
	d := describer{document: document{
		OpenAPI: "3.1.0", Paths: map[string]map[string]operation{},
		Info: map[string]string{"title": "belay", "version": "1", "description": "Background runs, and a gateway to models. A reply may gain fields."},
		Components: components{
			Schemas:         map[string]*jsonschema.Schema{},
			SecuritySchemes: map[string]map[string]string{"key": {"type": "http", "scheme": "bearer"}},
		},
	}}
	for _, e := range s.endpoints() {
		method, path, _ := strings.Cut(e.pattern, " ")
		if d.Paths[path] == nil {
			d.Paths[path] = map[string]operation{}
		}
		d.Paths[path][strings.ToLower(method)] = d.operation(e)
	}
	d.json(reflect.TypeFor[api.Progress]())
	d.json(reflect.TypeFor[CompletionChunk]())
	text, err := json.MarshalIndent(d.document, "", "  ")
	if err = errors.Join(d.err, err); err != nil {
		return err
	}
	return c.send("application/json", append(text, '\n'))
}

type describer struct {
	document
	err error
}

func (d *describer) operation(e endpoint) operation {
	op := operation{ID: e.id, Summary: e.summary, Security: []map[string][]string{}}
	if !e.open {
		op.Security = append(op.Security, map[string][]string{"key": {}})
	}
	if strings.Contains(e.pattern, "{id}") {
		op.Parameters = append(op.Parameters, parameterObject{Name: "id", In: "path", Required: true, Schema: &jsonschema.Schema{Type: "string"}})
	}
	for _, p := range e.parameters {
		op.Parameters = append(op.Parameters, parameterObject{Name: p.name, In: p.in, Description: p.description, Schema: &jsonschema.Schema{Type: p.kind}})
	}
	if e.request != nil {
		op.RequestBody = &payload{e.request.Name(), d.json(e.request)}
	}
	bodies := d.json(e.response)
	if e.media != "" {
		bodies[e.media] = content{}
	}
	op.Responses = map[string]payload{
		strconv.Itoa(e.status): {http.StatusText(e.status), bodies},
		"default":              {"An error with a stable code.", d.json(reflect.TypeFor[api.Refusal]())},
	}
	for status, description := range e.also {
		other := payload{description, bodies}
		if status == http.StatusNoContent {
			other.Content = nil
		}
		op.Responses[strconv.Itoa(status)] = other
	}
	return op
}

// json adds a type to the components, and returns the content that refers to it.
func (d *describer) json(t reflect.Type) map[string]content {
	if t == nil {
		return map[string]content{}
	}
	known := map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {},
		reflect.TypeFor[api.Status]():      words(statuses()...),
		reflect.TypeFor[api.Permission]():  words(api.Permissions()...),
		reflect.TypeFor[api.Kind]():        words(api.PromptRun, api.AgentRun, api.WorkflowRun),
		reflect.TypeFor[api.Delivery]():    words(api.AsPatch, api.AsBranch),
		reflect.TypeFor[event.Consent]():   words(event.Once, event.Always, event.No),
	}
	for _, shared := range []reflect.Type{reflect.TypeFor[api.Run](), reflect.TypeFor[api.RunRequest](), reflect.TypeFor[api.Chat](), reflect.TypeFor[api.Key]()} {
		if shared != t {
			known[shared] = reference(shared)
		}
	}
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: known})
	if d.err = errors.Join(d.err, err); err == nil && t == reflect.TypeFor[CompletionRequest]() {
		schema.AdditionalProperties = nil // the gateway ignores the settings that it does not know
	}
	d.Components.Schemas[t.Name()] = schema
	return map[string]content{"application/json": {reference(t)}}
}

func reference(t reflect.Type) *jsonschema.Schema {
	return &jsonschema.Schema{Ref: "#/components/schemas/" + t.Name()}
}

func words[W ~string](all ...W) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, word := range all {
		schema.Enum = append(schema.Enum, string(word))
	}
	return schema
}
