package mcp

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

const (
	// Prefix begins the name of every server's tool and prompt.
	Prefix = "mcp__"
	// maxName is the longest tool name that every provider takes.
	maxName       = 64
	maxServerName = 28
)

// fitNames returns, for each name, a different one of at most limit characters
// that providers take. A name that is fit already keeps its place.
func fitNames(names []string, limit int, clean func(string) string) []string {
	fitted, taken := make([]string, len(names)), map[string]bool{"": true}
	claim := func(i int, name string) {
		if fitted[i] == "" && len(name) <= limit && !taken[name] {
			fitted[i], taken[name] = name, true
		}
	}
	for i, name := range names {
		if clean(name) == name {
			claim(i, name)
		}
	}
	for i, name := range names {
		plain := clean(name)
		claim(i, plain)
		for salt := 0; fitted[i] == ""; salt++ {
			sum := sha256.Sum256(fmt.Append(nil, name, min(salt, 1)*i, salt))
			claim(i, fmt.Sprintf("%s-%x", plain[:min(len(plain), limit-7)], sum[:3]))
		}
	}
	return fitted
}

func cleanName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
}

// cleanServerName also keeps the separator out, so that a rule for one server's tools covers no other's.
func cleanServerName(name string) string {
	return strings.Join(strings.FieldsFunc(cleanName(name), func(r rune) bool { return r == '_' }), "_")
}

// IsPlainName reports whether a server's name appears as it is in those of its tools.
func IsPlainName(name string) bool {
	return name != "" && len(name) <= maxServerName && cleanServerName(name) == name
}

// Qualify returns the names by which a model or a user calls the server's own.
func (s *Server) Qualify(names []string) []string {
	qualified := fitNames(names, maxName-len(s.prefix), cleanName)
	for i, name := range qualified {
		qualified[i] = s.prefix + name
	}
	return qualified
}

// Owns reports whether text holds a name that [Server.Qualify] could have given.
func (s *Server) Owns(text string) bool { return strings.Contains(text, s.prefix) }
