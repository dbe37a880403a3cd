package mcp

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"belay/internal/event"
	"belay/internal/proc"
	"belay/internal/secret"
)

// Options are what the servers of a [Pool] have in common.
type Options struct {
	// Version is belay's, as servers are told it.
	Version string
	// Roots are the absolute folders of the workspace, its root first.
	Roots []string
	// Logins is the folder that holds OAuth tokens.
	Logins string
	// Masker learns every credential that a server is given.
	Masker *secret.Masker
	// Notify is told of a server that fails to start.
	Notify event.Sink
	// Ask puts a server's question to the user. Nil tells servers that nobody can answer.
	Ask func(context.Context, event.Question) (event.Answer, error)
	// Environ is what a server's runner would hand it.
	Environ proc.Env
	// Transport returns a new way to a server that has a URL, and to its authorization server.
	Transport func() (*http.Transport, error)
}

// A Pool holds the servers of one session. It is safe for concurrent use.
type Pool struct{ Servers []*Server }

// NewPool returns servers that have not been started.
func NewPool(options Options, definitions []Definition) *Pool {
	definitions = slices.SortedFunc(slices.Values(definitions), func(a, b Definition) int { return strings.Compare(a.Name, b.Name) })
	names := make([]string, len(definitions))
	for i, d := range definitions {
		names[i] = d.Name
	}
	p := &Pool{}
	for i, name := range fitNames(names, maxServerName, cleanServerName) {
		p.Servers = append(p.Servers, &Server{Definition: definitions[i], options: &options, prefix: Prefix + name + "__"})
	}
	return p
}

// Server returns the server of that name, whether it is on or off.
func (p *Pool) Server(name string) (*Server, error) {
	if i := slices.IndexFunc(p.Servers, func(s *Server) bool { return s.Name == name }); i >= 0 {
		return p.Servers[i], nil
	}
	return nil, fmt.Errorf("there is no MCP server %q (see 'belay mcp list')", name)
}

// Select returns the servers that are on by default, and those that are named.
func (p *Pool) Select(named ...string) ([]*Server, error) {
	for _, name := range named {
		if _, err := p.Server(name); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(slices.Clone(p.Servers), func(s *Server) bool { return s.Disabled && !slices.Contains(named, s.Name) }), nil
}

// Close ends every connection, and returns when the servers' processes have ended.
func (p *Pool) Close() error {
	var closing sync.WaitGroup
	for _, s := range p.Servers {
		closing.Go(s.close)
	}
	closing.Wait()
	return nil
}
