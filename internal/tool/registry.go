package tool

import (
	"slices"
	"sync"
)

// A Registry holds the tools that one agent can call. It is safe for concurrent use.
type Registry struct {
	mu      sync.RWMutex
	tools   []Tool
	sources []Source
}

// Add registers tools. One with the name of another replaces it.
func (r *Registry) Add(tools ...Tool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, t := range tools {
		if i := index(r.tools, t.Name); i >= 0 {
			r.tools[i] = t
		} else {
			r.tools = append(r.tools, t)
		}
	}
}

func index(tools []Tool, name string) int {
	return slices.IndexFunc(tools, func(t Tool) bool { return t.Name == name })
}

// Lookup returns the tool of that name.
func (r *Registry) Lookup(name string) (Tool, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if i := index(r.tools, name); i >= 0 {
		return r.tools[i], true
	}
	for _, source := range r.sources {
		tools := source.Tools()
		if i := index(tools, name); i >= 0 {
			return tools[i], true
		}
	}
	return Tool{}, false
}

// All returns the tools in the order in which they were added.
func (r *Registry) All() []Tool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	all := slices.Clone(r.tools)
	for _, source := range r.sources {
		all = append(all, source.Tools()...)
	}
	return all
}
