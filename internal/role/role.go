// Package role finds and reads roles: Markdown files that say how a child
// agent works and how much access it may have at most.
package role

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/internal/disk"
	"belay/internal/frontmatter"
	"belay/internal/model"
)

// Default is the role of a child for which none is named.
const Default = "explorer"

// An Access is a ceiling, never a grant. Each includes those before it.
type Access string

// The levels of access.
const (
	Read  Access = "read"
	Write Access = "write"
	Shell Access = "shell"
)

// ParseAccess reads the name of a level, in any letter case.
func ParseAccess(name string) (Access, error) {
	access := Access(strings.ToLower(strings.TrimSpace(name)))
	if !slices.Contains([]Access{Read, Write, Shell}, access) {
		return "", fmt.Errorf("there is no access %.40q; use read, write or shell", name)
	}
	return access, nil
}

// A Header is the front matter of a role's file. All of it is optional.
type Header struct {
	Description frontmatter.Line `yaml:"description"`
	Access      Access           `yaml:"access"`
	// Model is a tier or a model's name. Empty is the parent's.
	Model         string `yaml:"model"`
	ThinkingLevel string `yaml:"thinkingLevel"`
	// Tools are advertised in place of the core tools.
	Tools  frontmatter.List `yaml:"tools"`
	Skills frontmatter.List `yaml:"skills"`
}

// A Role is one file, named by it.
type Role struct {
	Header
	Name string
	// Path is empty for a built-in role.
	Path         string
	Instructions string
}

//go:embed child.md
var childRules string

// Briefing is what a child in this role is told before its assignment.
func (r Role) Briefing() string { return strings.TrimSpace(childRules + "\n" + r.Instructions) }

func parse(file disk.File) (r Role, err error) {
	r.Name, r.Path = file.Name(), file.Path
	if r.Name == "" || len(r.Name) > 40 || strings.Trim(r.Name, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		return r, errors.New("name the file with up to 40 letters, digits, - and _")
	}
	if r.Instructions, err = frontmatter.Parse(file.Text, &r.Header); err != nil && !errors.Is(err, frontmatter.ErrMissing) {
		return r, err
	}
	if r.Instructions = strings.TrimSpace(r.Instructions); r.Instructions == "" {
		return r, errors.New("it has no instructions")
	}
	r.ThinkingLevel = strings.ToLower(r.ThinkingLevel)
	if !model.IsEffort(r.ThinkingLevel) {
		return r, fmt.Errorf("there is no thinkingLevel %.40q; use off, low, medium, high or max", r.ThinkingLevel)
	}
	r.Access, err = ParseAccess(string(cmp.Or(r.Access, Read)))
	return r, err
}
