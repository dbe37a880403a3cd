package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"

	"belay/internal/tool"
)

type fetchArgs struct {
	URL     string            `json:"url"`
	Method  string            `json:"method,omitempty" jsonschema:"GET (default), HEAD, POST, PUT, PATCH or DELETE"`
	Body    string            `json:"body,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Raw     bool              `json:"raw,omitempty" jsonschema:"keep HTML as it is"`
}

func (o Options) fetch(_ context.Context, args fetchArgs) (tool.Action, error) {
	method := strings.ToUpper(cmp.Or(args.Method, http.MethodGet))
	reads := method == http.MethodGet || method == http.MethodHead
	switch {
	case !reads && !slices.Contains([]string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}, method):
		return tool.Action{}, fmt.Errorf("there is no method %q here; use GET, HEAD, POST, PUT, PATCH or DELETE", args.Method)
	case reads && args.Body != "":
		return tool.Action{}, fmt.Errorf("%s takes no body; set method to POST, PUT, PATCH or DELETE", method)
	}
	e, err := newExchange(fetchName, method, strings.TrimSpace(args.URL), strings.NewReader(args.Body))
	if err != nil {
		return tool.Action{}, err
	}
	if json.Valid([]byte(args.Body)) {
		e.request.Header.Set("Content-Type", "application/json")
	}
	sent := []string{args.URL, args.Body}
	for name, value := range args.Headers {
		e.request.Header.Set(name, value)
		sent = append(sent, name, value)
	}
	return tool.Action{
		Summary: method + " " + e.request.URL.Redacted(),
		Effects: tool.Effects{Hosts: []string{e.host}, Alone: !reads},
		Run: func(ctx context.Context, _ tool.Call) (tool.Result, error) {
			r, err := o.send(ctx, e)
			if err != nil {
				return tool.Result{}, err
			}
			return r.result(ctx, args.Raw)
		},
	}, o.refuseSecrets(sent...)
}

func (r reply) result(ctx context.Context, raw bool) (tool.Result, error) {
	text, err := r.text(ctx, raw)
	if r.cut {
		text += fmt.Sprintf("\n[Only the first %d MB were fetched.]", maxBody>>20)
	}
	heading := strings.TrimSpace(fmt.Sprintf("%s %s %s", r.status, r.url.Redacted(), r.contentType))
	return tool.Result{Text: heading + "\n\n" + text, Failed: r.failed}, err
}

// text returns the body as a model can read it.
func (r reply) text(ctx context.Context, raw bool) (string, error) {
	if len(r.body) == 0 {
		return "", nil
	}
	kind, parameters, _ := mime.ParseMediaType(r.contentType) // an unreadable type is no type
	if kind == "text/html" || kind == "application/xhtml+xml" {
		return r.page(ctx, raw)
	}
	_, known := charset.Lookup(parameters["charset"]) // and an unknown charset, such as "binary", is none
	text, err := readAll(charset.NewReaderLabel(cmp.Or(known, "utf-8"), bytes.NewReader(r.body)))
	if strings.ContainsRune(text, 0) {
		return fmt.Sprintf("[%d bytes of binary data are not shown.]", len(r.body)), nil
	}
	return text, err
}

func (r reply) page(ctx context.Context, raw bool) (string, error) {
	html, err := readAll(charset.NewReader(bytes.NewReader(r.body), r.contentType))
	if err != nil || raw {
		return html, err
	}
	text, err := markdown(ctx, html, r.url)
	if err != nil {
		return "", fmt.Errorf("the page is not readable as HTML (%w); set raw to see it as it is", err)
	}
	return text, nil
}

func readAll(decoded io.Reader, err error) (string, error) {
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(decoded)
	return string(text), err
}
