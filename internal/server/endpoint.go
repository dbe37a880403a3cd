package server

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"time"

	"belay/internal/api"
)

const (
	// maxBody leaves room for the longest prompt, escaped.
	maxBody = 4 << 20
	// transferTimeout bounds the reading of one body and each write of a reply.
	transferTimeout = time.Minute
)

// An endpoint is one operation: how it is served, and all that the OpenAPI document says of it.
type endpoint struct {
	// pattern is a method and a path, as [http.ServeMux] reads them.
	pattern, id, summary string
	parameters           []parameter
	// request and response are the types of JSON bodies, if there are any.
	request, response reflect.Type
	// media is the type of a reply that is not JSON.
	media  string
	status int
	// also describes any other status of success.
	also map[int]string
	// open endpoints need no key.
	open   bool
	handle func(*call) error
}

// A parameter is in the "query" or a "header".
type parameter struct{ in, name, kind, description string }

func (e endpoint) with(parameters ...parameter) endpoint {
	e.parameters = parameters
	return e
}

func (e endpoint) or(status int, description string) endpoint {
	e.also = map[int]string{status: description}
	return e
}

func (e endpoint) creating() endpoint {
	e.status = http.StatusCreated
	return e
}

func (e endpoint) withoutKey() endpoint {
	e.open = true
	return e
}

// giving makes an endpoint that answers with JSON.
func giving[Out any](pattern, id, summary string, do func(*call) (Out, error)) endpoint {
	return endpoint{pattern: pattern, id: id, summary: summary, response: reflect.TypeFor[Out](), status: http.StatusOK, handle: func(c *call) error {
		out, err := do(c)
		if err == nil {
			reply(c.w, c.status, out)
		}
		return err
	}}
}

// taking makes an endpoint that reads JSON, with no field that In lacks, and answers with JSON.
func taking[In, Out any](pattern, id, summary string, do func(*call, In) (Out, error)) endpoint {
	e := giving(pattern, id, summary, func(c *call) (out Out, err error) {
		body, err := c.body(maxBody)
		if err != nil {
			return out, err
		}
		var in In
		decoder := json.NewDecoder(bytes.NewReader(body))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&in); err != nil {
			return out, badJSON(err)
		}
		return do(c, in)
	})
	e.request = reflect.TypeFor[In]()
	return e
}

// writing makes an endpoint that writes its own reply.
func writing(pattern, id, summary, media string, do func(*call) error) endpoint {
	return endpoint{pattern: pattern, id: id, summary: summary, media: media, status: http.StatusOK, handle: do}
}

// body returns a request's JSON. No body stands for an empty object.
func (c *call) body(limit int64) ([]byte, error) {
	tooLarge := api.Errorf(api.BodyTooLarge, "the body may have up to %d MB", limit>>20)
	if c.ContentLength > limit {
		return nil, tooLarge
	}
	control := http.NewResponseController(c.w)
	_ = control.SetReadDeadline(time.Now().Add(transferTimeout))
	body, err := io.ReadAll(http.MaxBytesReader(c.w, c.Body, limit))
	_ = control.SetReadDeadline(time.Time{})
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, tooLarge
	} else if err != nil {
		return nil, api.Errorf(api.InvalidRequest, "the body did not arrive whole")
	}
	// The sender decides when a body ends. By then the key may be revoked, or its cap spent.
	if c.authenticate != nil {
		if err := c.authenticate(); err != nil {
			return nil, err
		}
	}
	if body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF"))); len(body) == 0 {
		return []byte("{}"), nil
	}
	return body, badJSON(json.Unmarshal(body, new(json.RawMessage)))
}

func badJSON(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return api.Errorf(api.InvalidRequest, "%s cannot be a JSON %s; see /v1/openapi.json", cmp.Or(wrong.Field, "the body"), wrong.Value)
	} else if err != nil {
		return api.Errorf(api.InvalidRequest, "the body cannot be read: %.200s; see /v1/openapi.json", err)
	}
	return nil
}

// number reads a whole number between least and most. An empty text is usual.
func number(name, text string, usual, least, most int64) (int64, error) {
	if text == "" {
		return usual, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < least || n > most {
		return 0, api.Errorf(api.InvalidRequest, "%s must be a number from %d to %d", name, least, most)
	}
	return n, nil
}

func (c *call) id() string               { return c.PathValue("id") }
func (c *call) query(name string) string { return c.URL.Query().Get(name) }

// send writes a whole reply that is not JSON.
func (c *call) send(media string, body []byte) error {
	c.w.Header().Set("Content-Type", media)
	_ = http.NewResponseController(c.w).SetWriteDeadline(time.Now().Add(transferTimeout))
	_, _ = c.w.Write(body) // the caller has gone
	return nil
}
