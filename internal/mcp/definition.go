// Package mcp is the client of Model Context Protocol servers. A [Pool] holds
// the connections, which any number of agents share; it knows nothing of them.
package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"belay/internal/config"
	"belay/internal/proc"
)

// A Transport is a way of reaching a server.
type Transport string

// The transports.
const (
	Stdio Transport = "stdio"
	HTTP  Transport = "http"
	SSE   Transport = "sse"
)

const usualTimeout = 2 * time.Minute

// A Definition is one configured server, and what it is given.
type Definition struct {
	config.MCPServer
	Name string
	// Variables are what its references may read.
	Variables proc.Env
	// Runner starts its command in Dir, with a PATH that avoids Untrusted.
	Runner    proc.Runner
	Untrusted []string
	// Admit is asked before every start, and its error prevents it. It may be nil.
	Admit func() error

	transport *http.Transport // set by prepare
}

// TransportOf returns the way in which settings reach their server.
func TransportOf(settings config.MCPServer) Transport {
	switch {
	case strings.EqualFold(settings.Type, string(SSE)):
		return SSE
	case settings.URL != "":
		return HTTP
	}
	return Stdio
}

// Check says what is wrong with a server's settings, short of their references.
func Check(settings config.MCPServer) error {
	kind, remote := strings.ToLower(settings.Type), settings.URL != ""
	switch {
	case remote == (settings.Command != ""):
		return errors.New(`it needs either "command" or "url"`)
	case remote && !slices.Contains([]string{"", "http", "streamable-http", "sse"}, kind), !remote && kind != "" && kind != "stdio":
		return fmt.Errorf(`its "type" is %.40q; use stdio with "command", and http or sse with "url"`, settings.Type)
	case !remote || strings.Contains(settings.URL, "${"):
		return nil
	}
	if u, err := url.Parse(settings.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New(`its "url" must begin with https:// or http://`)
	}
	return nil
}

func (d Definition) timeout() time.Duration {
	return cmp.Or(time.Duration(max(d.TimeoutSeconds, 0))*time.Second, usualTimeout)
}

// resolved returns d with its references replaced.
func (d Definition) resolved() (Definition, error) {
	e := expander{variables: d.Variables}
	d.Args = slices.Clone(d.Args)
	for i, arg := range d.Args {
		d.Args[i] = e.text(arg)
	}
	for _, text := range []*string{&d.Command, &d.Dir, &d.URL, &d.OAuth.ClientID, &d.OAuth.ClientSecret} {
		*text = e.text(*text)
	}
	d.Env, d.Headers = e.values(d.Env), e.values(d.Headers)
	if len(e.unset) > 0 {
		return d, fmt.Errorf("its settings refer to %s, which is not set for it", slices.Min(e.unset))
	}
	return d, Check(d.MCPServer)
}

// An expander replaces ${NAME} and ${NAME:-default}. Any other $ is plain text,
// as it is for the other programs that read .mcp.json.
type expander struct {
	variables proc.Env
	unset     []string
}

func (e *expander) text(template string) string {
	var text strings.Builder
	for {
		before, rest, _ := strings.Cut(template, "${")
		reference, after, closed := strings.Cut(rest, "}")
		if !closed {
			return text.String() + template
		}
		name, fallback, optional := strings.Cut(reference, ":-")
		value := e.variables.Get(name)
		if value == "" && !optional {
			e.unset = append(e.unset, "${"+name+"}")
		}
		text.WriteString(before + cmp.Or(value, fallback))
		template = after
	}
}

func (e *expander) values(templates map[string]string) map[string]string {
	values := make(map[string]string, len(templates))
	for name, template := range templates {
		values[name] = e.text(template)
	}
	return values
}

// entries returns a map as NAME=value entries.
func entries(values map[string]string) (env proc.Env) {
	for name, value := range values {
		env = append(env, name+"="+value)
	}
	return env
}
