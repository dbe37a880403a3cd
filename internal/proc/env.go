package proc

import (
	"slices"
	"strings"
)

// Env is an environment as NAME=value entries. A later entry wins.
type Env []string

// Get returns the value of a variable, or "".
func (e Env) Get(name string) string {
	for _, entry := range slices.Backward(e) {
		if key, value, _ := strings.Cut(entry, "="); key == name {
			return value
		}
	}
	return ""
}

// With returns a copy of e with entries laid over it.
func (e Env) With(entries ...string) Env { return slices.Concat(e, entries) }
