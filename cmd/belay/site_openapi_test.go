//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

const openAPIFile = "../../docs/openapi.json"

type openAPI struct {
	Paths map[string]map[string]struct {
		OperationID string
		Parameters  []struct{ Name string }
		RequestBody openAPIBody
		Responses   map[string]openAPIBody
	}
	Components struct{ Schemas json.RawMessage }
	resolved   sync.Map
}

type openAPIBody struct {
	Content map[string]struct{ Schema jsonschema.Schema }
}

var apiDocument = sync.OnceValue(func() (document *openAPI) {
	data, _ := os.ReadFile(openAPIFile)
	_ = json.Unmarshal(bytes.ReplaceAll(data, []byte("#/components/schemas/"), []byte("#/$defs/")), &document)
	return document
})

func (d *openAPI) validate(ref string, data []byte) error {
	resolved, known := d.resolved.Load(ref)
	if !known {
		root := &jsonschema.Schema{Ref: ref}
		err := json.Unmarshal(d.Components.Schemas, &root.Defs)
		if err == nil {
			resolved, err = root.Resolve(nil)
		}
		if err != nil {
			return err
		}
		d.resolved.Store(ref, resolved)
	}
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	return resolved.(*jsonschema.Resolved).Validate(value)
}

// conform checks a reply's status, media type and body, and the request that earned a success.
func (c caller) conform(line string, response *http.Response, body []byte) {
	c.t.Helper()
	document, request := apiDocument(), response.Request
	path := regexp.MustCompile(`^(/v1/(?:runs|chats|keys))/[^/]+`).ReplaceAllString(request.URL.Path, "$1/{id}")
	operation := document.Paths[path][strings.ToLower(request.Method)]
	media, _, _ := strings.Cut(response.Header.Get("Content-Type"), ";")
	content, listed := operation.Responses[fmt.Sprint(response.StatusCode)].Content[media]
	var err error
	switch _, statusListed := operation.Responses[fmt.Sprint(response.StatusCode)]; {
	case response.StatusCode >= 400:
		must(c.t, document.validate("#/$defs/Refusal", body))
		return
	case !statusListed || !listed && len(body) > 0:
		err = fmt.Errorf("it lacks %d %s", response.StatusCode, media)
	case content.Schema.Ref != "":
		err = document.validate(content.Schema.Ref, body)
	}
	if sent := strings.SplitN(line, " ", 3); err == nil && len(sent) == 3 {
		err = document.validate(operation.RequestBody.Content["application/json"].Schema.Ref, []byte(sent[2]))
	}
	for name := range request.URL.Query() {
		if !strings.Contains(fmt.Sprint(operation.Parameters), "{"+name+"}") {
			err = fmt.Errorf("it lacks the parameter %s", name)
		}
	}
	if c.used.Store(operation.OperationID, true); err != nil {
		c.t.Errorf("%.100s does not fit the OpenAPI document: %v", line, err)
	}
}
