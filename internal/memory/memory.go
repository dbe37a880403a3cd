// Package memory keeps facts across sessions, one Markdown file each, and finds
// the ones that bear on a request. The files are the truth; the index can be
// deleted at any time.
package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"belay/internal/printable"
)

// A Scope says whose a memory is.
type Scope string

// The scopes, in the order in which a bare name is looked up.
const (
	// Personal memories hold in every project.
	Personal Scope = "personal"
	// Project memories are in the repository, and shared through it.
	Project Scope = "project"
	// Private memories hold in one project for one user: candidates and task state.
	Private Scope = "private"
)

func scopes() []Scope { return []Scope{Personal, Project, Private} }

// ParseScope reads a scope's name. The empty one stays empty.
func ParseScope(name string) (Scope, error) {
	scope := Scope(strings.ToLower(name))
	if scope == "global" {
		return Personal, nil
	}
	if scope != "" && !slices.Contains(scopes(), scope) {
		return "", invalidf("there is no scope %q; use personal, project or private", name)
	}
	return scope, nil
}

// A Type says what kind of fact a memory is, and so how fast it ages.
type Type string

// The types of memory.
const (
	User      Type = "user"
	Feedback  Type = "feedback"
	Fact      Type = "project"
	Reference Type = "reference"
	Task      Type = "task"
	Handover  Type = "handover"
)

// A Memory is one fact.
type Memory struct {
	Name        string `json:"name"`
	Scope       Scope  `json:"scope"`
	Type        Type   `json:"type"`
	Description string `json:"description"`
	Body        string `json:"body,omitempty"`
	// Scene is the strand of work that it belongs to.
	Scene string   `json:"scene,omitempty"`
	Files []string `json:"files,omitempty"`
	// Relations have the form "subject -> verb -> object".
	Relations []string `json:"relations,omitempty"`
	// Status is a task's: open, blocked or done.
	Status string `json:"status,omitempty"`
	// Proposed is the scope that a candidate is meant for, and Contradicts the memory that it would replace.
	Proposed    Scope     `json:"proposed,omitempty"`
	Contradicts string    `json:"contradicts,omitempty"`
	Updated     time.Time `json:"updated,omitzero"`
	Path        string    `json:"path,omitempty"`
	// Citations counts the answers that drew on it.
	Citations int `json:"citations,omitempty"`
}

// ID names m apart from its namesakes in other scopes.
func (m Memory) ID() string { return string(m.Scope) + "/" + m.Name }

// IsCandidate reports whether m awaits the user's review.
func (m Memory) IsCandidate() bool { return m.Scope == Private && m.Type != Task && m.Type != Handover }

// A Hit is a memory that a search found.
type Hit struct {
	Memory
	Score float64 `json:"score"`
	// Relevant is set when the match is good enough to offer unasked.
	Relevant bool `json:"relevant"`
	// Line is where the best passage starts in Body, from 0.
	Line int `json:"line"`
}

// A Filter chooses memories. Fields that are left out choose all.
type Filter struct {
	Name  string `json:"name,omitempty"`
	Scope Scope  `json:"scope,omitempty"`
	Type  Type   `json:"type,omitempty"`
	// File is part of a path that the memory names.
	File string `json:"file,omitempty"`
	// Entity is an end of one of the memory's [Edge]s.
	Entity string `json:"entity,omitempty"`
	// Open leaves out finished tasks, and Reviewed all that is private.
	Open     bool `json:"open,omitempty"`
	Reviewed bool `json:"reviewed,omitempty"`
	Limit    int  `json:"limit,omitempty"`
}

// A Store holds memories: a [Library] of files, or a [Remote] one. Every other
// operation of this package is a function over it. What it returns is masked.
type Store interface {
	// Search returns the best matches first, and List the newest.
	Search(ctx context.Context, query string, limit int) ([]Hit, error)
	List(ctx context.Context, filter Filter) ([]Memory, error)
	// Write saves m, and archives the memory of that name and scope that it replaces.
	Write(ctx context.Context, m Memory) (Memory, error)
	// Forget archives a memory, and returns the path of the copy.
	Forget(ctx context.Context, id string) (string, error)
	// Cite counts one more citation for each [Memory.ID].
	Cite(ctx context.Context, ids []string) error
}

// ErrInvalid is matched by the errors that another name or value would avoid.
var ErrInvalid = errors.New("invalid")

type invalidError struct{ error }

func (invalidError) Is(target error) bool { return target == ErrInvalid }

func invalidf(format string, args ...any) error { return invalidError{fmt.Errorf(format, args...)} }

// Get returns the memory that NAME or SCOPE/NAME stands for.
func Get(ctx context.Context, s Store, id string) (Memory, error) {
	filter := Filter{Name: id}
	if scope, name, ok := strings.Cut(id, "/"); ok {
		filter.Scope, _ = ParseScope(scope)
		if filter.Scope != "" {
			filter.Name = name
		}
	}
	var found []Memory
	var err error
	if filter.Name != "" {
		found, err = s.List(ctx, filter)
	}
	if err != nil {
		return Memory{}, err
	}
	if len(found) == 0 {
		return Memory{}, invalidf("there is no memory %q; search or list to find its name", id)
	}
	return slices.MinFunc(found, func(a, b Memory) int {
		return slices.Index(scopes(), a.Scope) - slices.Index(scopes(), b.Scope)
	}), nil
}

const maxName = 100

// Checked returns m with its defaults filled in, or says why it cannot be saved.
func (m Memory) Checked() (Memory, error) {
	m.Type = cmp.Or(Type(strings.ToLower(string(m.Type))), Fact)
	m.Body = strings.TrimSpace(m.Body)
	m.Description = cmp.Or(printable.OneLine(m.Description), summary(m.Body))
	switch {
	case m.Name == "" || len(m.Name) > maxName || Slug(m.Name) != strings.ToLower(m.Name):
		return m, invalidf("%q cannot name a memory; use up to %d bytes of letters, digits, dots and dashes, as in %q", m.Name, maxName, cmp.Or(Slug(m.Name), "test-setup"))
	case strings.EqualFold(m.Name+extension, ContentsFile):
		return m, invalidf("%s is the list of the memories; choose another name", ContentsFile)
	case !slices.Contains(scopes(), m.Scope):
		return m, invalidf("there is no scope %q; use personal, project or private", m.Scope)
	case halfLife(m.Type) == 0:
		return m, invalidf("there is no type %q; use user, feedback, project or reference", m.Type)
	case m.Description == "":
		return m, invalidf("the memory %s is empty; give it a description or a body", m.Name)
	}
	return m, nil
}

// Slug makes a name for a memory out of any text.
func Slug(text string) string {
	parts := printable.Words(text, unicode.IsLetter, unicode.IsDigit, unicode.IsMark, func(r rune) bool { return strings.ContainsRune("-_.", r) })
	return strings.Trim(printable.Head(strings.Join(parts, "-"), maxName), "-.")
}

// summary stands in for a missing description.
func summary(body string) string {
	first, _, _ := strings.Cut(body, "\n")
	return printable.Excerpt(strings.TrimLeft(first, "# "), 120)
}
