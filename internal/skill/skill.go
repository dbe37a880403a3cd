// Package skill finds and reads skills: folders with a SKILL.md in the open
// Agent Skills format. A skill is instructions only, and grants nothing.
package skill

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"belay/internal/frontmatter"
)

const (
	fileName     = "SKILL.md"
	maxFileBytes = 64 << 10
	nameRule     = "up to 64 lower-case letters, digits and single hyphens"
)

// A Scope says whose skill it is.
type Scope string

// The scopes. Of two skills with one name, the earlier scope's wins.
const (
	Project  Scope = "project"
	Personal Scope = "personal"
	BuiltIn  Scope = "built-in"
)

// A Header is the front matter of a SKILL.md. Other agents' keys are skipped.
type Header struct {
	Name        string           `yaml:"name" json:"name"`
	Description frontmatter.Line `yaml:"description" json:"description"`
	When        frontmatter.Line `yaml:"when-to-use,omitempty" json:"whenToUse,omitempty"`
	// Permissions tells the reader what the steps will need.
	Permissions frontmatter.List `yaml:"permissions,omitempty,flow" json:"permissions,omitempty"`
	// Command makes the skill a slash command.
	Command      string           `yaml:"command,omitempty" json:"command,omitempty"`
	ArgumentHint frontmatter.Line `yaml:"argument-hint,omitempty" json:"argumentHint,omitempty"`
	// UserOnly keeps the model from seeing or loading the skill by itself.
	UserOnly bool `yaml:"disable-model-invocation,omitempty" json:"userOnly,omitempty"`
	// Unlisted keeps the skill out of the first request: something else leads the model to it.
	Unlisted bool `yaml:"unlisted,omitempty" json:"unlisted,omitempty"`
}

// A Skill is a SKILL.md as it was when the catalog was made.
type Skill struct {
	Header
	Scope Scope `json:"scope"`
	// Path is that of the SKILL.md: relative to the workspace for a project's
	// skill, and empty for a built-in one.
	Path string `json:"path,omitempty"`
	// Text is the whole file, and Body what follows its front matter.
	Text string `json:"-"`
	Body string `json:"-"`
	// dir is the absolute folder of the bundled files.
	dir string
}

// parse takes the folder's name for a skill whose own is missing or is a title.
func parse(folder, text string) (Skill, error) {
	s := Skill{Text: text}
	var err error
	if s.Body, err = frontmatter.Parse(text, &s.Header); err != nil {
		return s, err
	}
	if s.Name = strings.ToLower(s.Name); !validName(s.Name) {
		s.Name = strings.ToLower(folder)
	}
	s.Command = strings.ToLower(strings.TrimPrefix(s.Command, "/"))
	return s, s.check()
}

// parseBuiltIn is parse for belay's own files, whose keys come in a fixed order.
// Every start reads them all, and YAML would take many times as long.
func parseBuiltIn(text string) Skill {
	header, body, _ := strings.Cut(text, "\n---\n")
	header, unlisted := strings.CutSuffix(header, "\nunlisted: true")
	name, description, _ := strings.Cut(strings.TrimPrefix(header, "---\nname: "), "\ndescription: ")
	return Skill{Header: Header{Name: name, Description: frontmatter.Line(description), Unlisted: unlisted}, Scope: BuiltIn, Text: text, Body: strings.TrimSpace(body)}
}

func (h Header) check() error {
	switch {
	case !validName(h.Name):
		return fmt.Errorf("the name %.70q must be %s", h.Name, nameRule)
	case h.Description == "":
		return errors.New("it needs a description, by which the model decides to load it")
	}
	return nil
}

func validName(name string) bool {
	return name != "" && len(name) <= 64 && !strings.Contains("-"+name+"-", "--") &&
		strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

// Instructions is what a model is given when the skill is loaded.
func (s Skill) Instructions() string {
	text := fmt.Sprintf("<skill name=%q>\n%s\n</skill>", s.Name, s.Body)
	if files := s.Files(); len(files) > 0 {
		text += fmt.Sprintf("\nIts folder, %s, also holds these, which the skill tool reads by its file argument: %s",
			path.Dir(s.Path), strings.Join(files, ", "))
	}
	return text
}

// Prompt is the message that starts a turn when the user invokes the skill.
// The arguments go in verbatim, at $ARGUMENTS if the skill has that.
func (s Skill) Prompt(arguments string) string {
	request := cmp.Or(arguments, "Follow this skill.")
	if strings.Contains(s.Body, "$ARGUMENTS") {
		s.Body, request = strings.ReplaceAll(s.Body, "$ARGUMENTS", arguments), "Follow this skill."
	}
	return s.Instructions() + "\n\n" + request
}

// Usage shows how the skill's slash command is typed.
func (s Skill) Usage() string {
	return strings.TrimSpace("/" + s.Command + " " + string(s.ArgumentHint))
}

// Summary is the description, with when to use the skill if it says.
func (s Skill) Summary() string {
	if s.When == "" {
		return string(s.Description)
	}
	return fmt.Sprintf("%s (When: %s)", s.Description, s.When)
}

func isLink(entry fs.DirEntry) bool { return entry.Type()&fs.ModeSymlink != 0 }
