package memory

import (
	"context"
	"errors"
)

// A Request is one call of a [Store] in another process.
type Request struct {
	Op     string   `json:"op" jsonschema:"search, list, write, forget or cite"`
	Query  string   `json:"query,omitempty"`
	Limit  int      `json:"limit,omitempty"`
	Filter *Filter  `json:"filter,omitempty"`
	Memory *Memory  `json:"memory,omitempty"`
	IDs    []string `json:"ids,omitempty"`
}

// Changes reports whether r would change a memory.
func (r Request) Changes() bool { return r.Op == "write" || r.Op == "forget" }

// A Response answers a [Request].
type Response struct {
	Version  int      `json:"version"`
	Hits     []Hit    `json:"hits,omitempty"`
	Memories []Memory `json:"memories,omitempty"`
	Written  Memory   `json:"written,omitzero"`
	Archive  string   `json:"archive,omitempty"`
	// Invalid is the text of an error that matches [ErrInvalid].
	Invalid string `json:"invalid,omitempty"`
}

// Answer performs a request on s.
func Answer(ctx context.Context, s Store, r Request) (response Response, err error) {
	response.Version = 1
	switch {
	case r.Op == "search":
		response.Hits, err = s.Search(ctx, r.Query, r.Limit)
	case r.Op == "list" && r.Filter != nil:
		response.Memories, err = s.List(ctx, *r.Filter)
	case r.Op == "write" && r.Memory != nil:
		response.Written, err = s.Write(ctx, *r.Memory)
	case r.Op == "forget" && len(r.IDs) == 1:
		response.Archive, err = s.Forget(ctx, r.IDs[0])
	case r.Op == "cite":
		err = s.Cite(ctx, r.IDs)
	default:
		err = invalidf("%q is no operation, or lacks its argument", r.Op)
	}
	if errors.Is(err, ErrInvalid) {
		response.Invalid, err = err.Error(), nil
	}
	return response, err
}

// A Remote is the [Store] that another process answers for.
type Remote struct {
	Send func(context.Context, Request) (Response, error)
	// Mask keeps this machine's secrets from being sent.
	Mask func(string) string
}

func (r Remote) send(ctx context.Context, request Request) (Response, error) {
	response, err := r.Send(ctx, request)
	if err == nil && response.Invalid != "" {
		err = invalidf("%s", response.Invalid)
	}
	return response, err
}

// Search implements [Store].
func (r Remote) Search(ctx context.Context, query string, limit int) ([]Hit, error) {
	response, err := r.send(ctx, Request{Op: "search", Query: r.Mask(query), Limit: limit})
	return response.Hits, err
}

// List implements [Store].
func (r Remote) List(ctx context.Context, filter Filter) ([]Memory, error) {
	response, err := r.send(ctx, Request{Op: "list", Filter: &filter})
	return response.Memories, err
}

// Write implements [Store].
func (r Remote) Write(ctx context.Context, m Memory) (Memory, error) {
	response, err := r.send(ctx, Request{Op: "write", Memory: new(m.masked(r.Mask))})
	return response.Written, err
}

// Forget implements [Store].
func (r Remote) Forget(ctx context.Context, id string) (string, error) {
	response, err := r.send(ctx, Request{Op: "forget", IDs: []string{id}})
	return response.Archive, err
}

// Cite implements [Store].
func (r Remote) Cite(ctx context.Context, ids []string) error {
	_, err := r.send(ctx, Request{Op: "cite", IDs: ids})
	return err
}
