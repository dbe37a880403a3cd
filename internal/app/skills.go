package app

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"belay/internal/agent"
	"belay/internal/event"
	"belay/internal/skill"
	"belay/internal/tool/skills"
	"belay/internal/trust"
)

func (a *Agent) wireSkills() error {
	if a.child != nil && a.child.noSkills {
		return nil
	}
	a.Tools.Add(skills.Tools(a.Skills)...)
	a.on(agent.Hooks{Before: func(context.Context, event.UserMessage) error {
		a.Tell(event.Context{Source: "skills", Text: a.skillIndex(), Pinned: true})
		return nil
	}})
	return nil
}

func (a *Agent) skillIndex() string {
	if a.child != nil {
		return a.child.skillIndex
	}
	return a.Skills().ForModel().Index()
}

// Skills reads the skills as they are now, so an edit needs no restart. Its
// Commands method gives the slash commands and their clashes.
func (p *Project) Skills() *skill.Catalog {
	return skill.Load(p.skillPlaces(), func(file skill.File) bool { return p.Trust.Admit(skillItem(file)) })
}

// ExpandSkill turns "/skill NAME ARGUMENTS", or a skill's own slash command,
// into the message that starts the turn. Any other line comes back as it is,
// with ok false. reserved names the client's own commands, which win.
func (p *Project) ExpandSkill(line string, reserved []string) (message string, ok bool, err error) {
	if !strings.HasPrefix(line, "/") {
		return line, false, nil
	}
	catalog := p.Skills()
	command, arguments := FirstWord(line[1:])
	if command == "skill" {
		name, arguments := FirstWord(arguments)
		s, err := catalog.Get(name)
		if err != nil {
			return "", false, UsageError{err}
		}
		return s.Prompt(arguments), true, nil
	}
	commands, _ := catalog.Commands(reserved)
	if i := slices.IndexFunc(commands, func(s skill.Skill) bool { return s.Command == command }); i >= 0 {
		return commands[i].Prompt(arguments), true, nil
	}
	return line, false, nil
}

// FirstWord splits a command from its arguments.
func FirstWord(text string) (word, rest string) {
	if i := strings.IndexFunc(text, unicode.IsSpace); i >= 0 {
		return text[:i], strings.TrimSpace(text[i:])
	}
	return text, ""
}

// CreateSkill writes a new skill and returns its path.
func (p *Project) CreateSkill(scope skill.Scope, header skill.Header) (string, error) {
	return skill.Create(p.skillPlaces(), scope, header)
}

func (p *Project) skillPlaces() skill.Places {
	return skill.Places{Home: p.Home, UserHome: p.Host.UserHome(), Workspace: p.Root()}
}

func (p *Project) skillItems() (items []trust.Item, _ error) {
	for _, file := range skill.ProjectFiles(p.skillPlaces()) {
		items = append(items, skillItem(file))
	}
	return items, nil
}

func skillItem(file skill.File) trust.Item {
	return trust.Item{Name: file.Path, Content: file.Text, Files: file.Bundled}
}
