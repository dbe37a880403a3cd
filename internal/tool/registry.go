package tool

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode"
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

// Search returns the tools that fit a query, best first. A query that names
// tools exactly gets only those.
func (r *Registry) Search(query string) []Tool {
	names := namesIn(query)
	if named := slices.DeleteFunc(r.All(), func(t Tool) bool { return !slices.Contains(names, t.Name) }); len(named) == len(names) {
		return named
	}
	wanted, scores := stems(query), map[string]int{}
	found := slices.DeleteFunc(r.All(), func(t Tool) bool {
		name, description := stems(t.Name), stems(t.Description)
		for _, stem := range wanted {
			if slices.Contains(name, stem) {
				scores[t.Name] += 3
			} else if slices.Contains(description, stem) {
				scores[t.Name]++
			}
		}
		return scores[t.Name] == 0
	})
	slices.SortStableFunc(found, func(a, b Tool) int { return cmp.Compare(scores[b.Name], scores[a.Name]) })
	return found
}

func namesIn(query string) []string {
	return strings.FieldsFunc(query, func(c rune) bool { return c == ',' || unicode.IsSpace(c) })
}

// stems returns the words of text, cut so that "tests" meets "test" and
// "committing" meets "commit".
func stems(text string) []string {
	words := strings.FieldsFunc(strings.ToLower(text), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
	for i, word := range words {
		word = strings.TrimSuffix(word, "s")
		words[i] = word[:min(len(word), 6)]
	}
	return slices.DeleteFunc(words, func(word string) bool { return len(word) < 3 || word == "the" || word == "and" })
}
