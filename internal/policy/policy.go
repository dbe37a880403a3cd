// Package policy holds an agent to rules that are written as Markdown files.
//
// A [Set] keeps the files current. A [Guard] turns each call into operations,
// with Claude Code's names, and puts them to the policies' checks, which draw
// on lazy facts: the session's history, the diff, the board.
package policy

import (
	"fmt"
	"strings"
	"time"

	"belay/internal/policy/expr"
	"belay/internal/printable"
)

// A Level says what an objection does. Only [Required] blocks.
type Level string

// The levels.
const (
	Required    Level = "REQUIRED"
	Recommended Level = "RECOMMENDED"
	Optional    Level = "OPTIONAL"
)

// Levels lists them all.
func Levels() []Level { return []Level{Required, Recommended, Optional} }

// A Stage says when a policy is checked.
type Stage string

// The stages. Review comes before a call that completes work.
const (
	PreExec  Stage = "pre-exec"
	PostExec Stage = "post-exec"
	Review   Stage = "review"
	Always   Stage = "always"
)

// Stages lists them all.
func Stages() []Stage { return []Stage{PreExec, PostExec, Review, Always} }

// Pick returns the level or stage that text spells, in any letter case.
func Pick[T Level | Stage](text string, choices []T) (T, error) {
	var names []string
	for _, choice := range choices {
		if Slug(text) == Slug(string(choice)) {
			return choice, nil
		}
		names = append(names, string(choice))
	}
	return "", fmt.Errorf("%.40q is not one of %s", text, strings.Join(names, ", "))
}

// A Scope says whose a policy is.
type Scope string

// The scopes. A built-in policy binds nobody until it is installed in one of the others.
const (
	Personal Scope = "personal"
	Project  Scope = "project"
	BuiltIn  Scope = "built-in"
)

// A Policy is one file, parsed.
type Policy struct {
	// Slug comes from the file's name, and Name from its first heading.
	Slug     string   `json:"slug"`
	Name     string   `json:"name"`
	Scope    Scope    `json:"scope"`
	Path     string   `json:"path"`
	Enabled  bool     `json:"enabled"`
	Level    Level    `json:"level"`
	Stage    Stage    `json:"stage"`
	Category string   `json:"category"`
	Tags     []string `json:"tags"`
	Version  string   `json:"version"`
	// Summary is the first paragraph.
	Summary string `json:"summary"`
	// Protects has the patterns of paths that may not change.
	Protects []string `json:"protects,omitempty"`
	// Program is the absolute path of its executable, if it has one.
	Program string `json:"program,omitempty"`
	// Text is the whole file.
	Text string `json:"-"`

	// prose is the text without its heading, labels and the fences that belay reads.
	prose    string
	enforcer string
	timeout  time.Duration
	checks   []check
	rules    []rule
	examples []example
}

// A check objects to an operation for which its condition holds.
type check struct {
	condition expr.Expr[*operation]
	say       func(*operation) string
}

// A rule objects to an operation whose text holds both a keyword and an anti-pattern.
type rule struct {
	Title        string
	Keywords     []string
	AntiPatterns []string
}

// Means names the ways in which the policy checks. One with none is only advice.
func (p *Policy) Means() (means []string) {
	add := func(name string, has bool) {
		if has {
			means = append(means, name)
		}
	}
	add("paths", p.Protects != nil)
	add("expression", p.checks != nil)
	add("rules", p.rules != nil)
	add("program", p.Program != "")
	return means
}

// Slug returns the name under which a policy is known: lower case, with _ between words.
func Slug(name string) string {
	return strings.Join(printable.Words(name, func(r rune) bool { return isWordRune(r) && r != '_' }), "_")
}

func isWordRune(r rune) bool {
	return r == '_' || r > 127 || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z'
}

// An InputError is a mistake in a policy's file, or in a request about one.
type InputError struct{ error }

func mistakef(format string, args ...any) error { return InputError{fmt.Errorf(format, args...)} }
