package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Permissions says what the agent may do without asking.
type Permissions struct {
	// Profile is readonly, workspace or full. Empty picks by how belay was started.
	Profile string `json:"profile,omitempty" enum:"readonly,workspace,full" trust:"required" tighten:"readonly,unset,workspace"`
	Allow   []Rule `json:"allow,omitempty" trust:"required" merge:"append"`
	Ask     []Rule `json:"ask,omitempty" merge:"append"`
	Deny    []Rule `json:"deny,omitempty" merge:"append"`
}

// A Rule names some calls: write, shell or network for all that need that
// access, or read(PATH), write(PATH), shell(WORDS), host(NAME) or tool(NAME).
type Rule string

// UnmarshalJSON refuses a malformed rule, so that the error names its line.
func (r *Rule) UnmarshalJSON(data []byte) error {
	if data[0] != '"' || json.Unmarshal(data, (*string)(r)) != nil {
		return errors.New("must be a string, in quotes")
	}
	_, _, err := r.Parse()
	return err
}

// Parse returns a rule's kind and its patterns: none for a whole access, one for
// each word of a command, and otherwise one. They use the syntax of [path.Match].
func (r Rule) Parse() (kind string, patterns []string, err error) {
	kind, rest, open := strings.Cut(strings.TrimSpace(string(r)), "(")
	kind = strings.ToLower(strings.TrimSpace(kind))
	body, closed := strings.CutSuffix(rest, ")")
	body = strings.TrimSpace(body)
	switch {
	case !open && slices.Contains([]string{"write", "shell", "network"}, kind):
		return kind, nil, nil
	case !open || !slices.Contains([]string{"read", "write", "shell", "host", "tool"}, kind):
		err = errors.New("write it as shell(git push), read(PATH), write(PATH), host(NAME) or tool(NAME), or as write, shell or network alone")
	case !closed:
		err = errors.New("it must end with )")
	case body == "":
		err = errors.New("it needs a pattern between the brackets")
	case kind == "shell":
		patterns, err = commandPatterns(body)
	case kind == "host" && strings.ContainsAny(body, "/ "), kind == "tool" && strings.Contains(body, " "):
		err = errors.New("it takes one bare name, such as example.com or mcp__docs__*")
	case !doublestar.ValidatePattern(body):
		err = errors.New("its pattern has a [ or { that is not closed")
	default:
		patterns = []string{body}
	}
	if err != nil {
		return "", nil, fmt.Errorf("%.80q is not a rule: %w", string(r), err)
	}
	return kind, patterns, nil
}

// commandPatterns splits a command into words. A quoted word stands for itself alone.
func commandPatterns(body string) (patterns []string, err error) {
	for ; body != ""; body = strings.TrimSpace(body) {
		word := strings.Fields(body)[0]
		if quote := body[:1]; quote == `"` || quote == "'" {
			var closed bool
			if word, body, closed = strings.Cut(body[1:], quote); !closed {
				return nil, errors.New("a quote is not closed")
			}
			patterns = append(patterns, EscapePattern(word))
			continue
		}
		if _, err := path.Match(word, ""); err != nil || strings.ContainsAny(word, ";|&<>()`$") || strings.HasSuffix(word, ":*") {
			return nil, fmt.Errorf("give the first words of one command, and quote %s if it is one of them", word)
		}
		patterns, body = append(patterns, word), body[len(word):]
	}
	for len(patterns) > 1 && patterns[len(patterns)-1] == "*" {
		patterns = patterns[:len(patterns)-1] // further words match anyway
	}
	return patterns, nil
}

// EscapePattern returns the pattern that matches text alone.
func EscapePattern(text string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`, "}", `\}`).Replace(text)
}
