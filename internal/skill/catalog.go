package skill

import (
	"embed"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed builtin/*.md
var builtin embed.FS

// A Catalog is the skills that are available.
type Catalog struct {
	// Skills is in order of precedence, and has each name once.
	Skills   []Skill
	Problems []Problem
}

// Load finds every skill. A project's file is not even parsed unless admit
// accepts it. A broken skill becomes a Problem and stops no other.
func Load(places Places, admit func(File) bool) *Catalog {
	c := &Catalog{}
	project, personal := places.project(), places.personal()
	for _, file := range project.files {
		if admit(file) {
			c.add(Project, filepath.Base(file.dir), file)
		} else {
			c.Problems = append(c.Problems, Problem{file.Path, "withheld until 'belay trust'"})
		}
	}
	for _, file := range personal.files {
		c.add(Personal, filepath.Base(file.dir), file)
	}
	entries, _ := builtin.ReadDir("builtin") // embedded files cannot fail to read
	for _, entry := range entries {
		text, _ := builtin.ReadFile(path.Join("builtin", entry.Name()))
		if s := parseBuiltIn(string(text)); c.index(s.Name) < 0 {
			c.Skills = append(c.Skills, s)
		}
	}
	c.Problems = slices.Concat(c.Problems, project.problems, personal.problems)
	return c
}

func (c *Catalog) add(scope Scope, folder string, file File) {
	s, err := parse(folder, file.Text)
	if err != nil {
		c.Problems = append(c.Problems, Problem{file.Path, err.Error()})
		return
	}
	s.Scope, s.Path, s.dir = scope, file.Path, file.dir
	i := c.index(s.Name)
	if i < 0 {
		c.Skills = append(c.Skills, s)
	} else if winner := c.Skills[i]; winner.Scope == scope && winner.Body != s.Body {
		c.Problems = append(c.Problems, Problem{file.Path, "hidden by " + winner.Path + ", which has the same name"})
	}
}

func (c *Catalog) index(name string) int {
	return slices.IndexFunc(c.Skills, func(s Skill) bool { return strings.EqualFold(s.Name, name) })
}

// Get returns a skill by name. Its error says what there is, or what is wrong
// with the one that was meant.
func (c *Catalog) Get(name string) (Skill, error) {
	if i := c.index(name); i >= 0 {
		return c.Skills[i], nil
	}
	for _, problem := range c.Problems {
		if strings.EqualFold(path.Base(path.Dir(problem.Path)), name) || strings.EqualFold(path.Base(problem.Path), name) {
			return Skill{}, fmt.Errorf("the skill %s is not available: %s", name, problem)
		}
	}
	names := make([]string, len(c.Skills))
	for i, s := range c.Skills {
		names[i] = s.Name
	}
	return Skill{}, fmt.Errorf("no skill is named %q; there are %s", name, strings.Join(names, ", "))
}

// ForModel returns the part of the catalog that a model may see and load.
func (c *Catalog) ForModel() *Catalog {
	return &Catalog{Skills: slices.DeleteFunc(slices.Clone(c.Skills), func(s Skill) bool { return s.UserOnly }), Problems: c.Problems}
}

// Commands returns the skills that are slash commands, and the declarations
// that are malformed or that lost a clash. The reserved names always win.
func (c *Catalog) Commands(reserved []string) (commands []Skill, problems []Problem) {
	for _, s := range c.Skills {
		taken := slices.IndexFunc(commands, func(other Skill) bool { return other.Command == s.Command })
		switch {
		case s.Command == "":
		case !validName(s.Command):
			problems = append(problems, Problem{s.Path, fmt.Sprintf("the command %.70q must be %s", s.Command, nameRule)})
		case s.Command == "skill" || slices.Contains(reserved, s.Command):
			problems = append(problems, Problem{s.Path, fmt.Sprintf("/%s is built in; use /skill %s", s.Command, s.Name)})
		case taken >= 0:
			problems = append(problems, Problem{s.Path, fmt.Sprintf("/%s is taken by %s; use /skill %s", s.Command, commands[taken].Path, s.Name)})
		default:
			commands = append(commands, s)
		}
	}
	return commands, problems
}
