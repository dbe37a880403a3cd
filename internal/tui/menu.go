package tui

import (
	"slices"
	"strings"
)

// A menu completes the word before the caret: a command, its argument or a file.
type menu struct {
	list
	// topic is what is completed: "/", "@", or a command's name.
	topic string
	// typed is the part of the word that a choice replaces.
	typed   string
	choices []Choice
	// usage is the hint for the command that is being typed.
	usage string
}

func (m *menu) close() { *m = menu{} }

// complete follows a change of the draft. Whatever reads files is loaded in the
// background, once for each time that the menu opens.
func (s *screen) complete() {
	m, before := &s.menu, s.draft.Before()
	word := before[strings.LastIndexAny(before, " \t\n")+1:]
	command, args, registered := s.command(before)
	name, _ := slashName(before)
	switch {
	case s.console.Agent() == nil:
		m.close()
	case strings.HasPrefix(word, "@"):
		s.offer("@", word[1:], nil, func() []Choice { return Choices(s.console.Agent().Paths(s.ctx)...) })
	case word == s.draft.Text() && word == "/"+name:
		s.offer("/", name, describe(s.Commands), func() []Choice { return describe(s.console.addedCommands()) })
	case registered && command.Complete != nil && args == word:
		s.offer(name, word, nil, func() []Choice { return Choices(command.Complete(s.console)...) })
	default:
		m.close()
	}
	if registered {
		m.usage = command.usage() + " · " + command.Help
	}
}

func (s *screen) offer(topic, typed string, ready []Choice, load func() []Choice) {
	m := &s.menu
	if m.topic != topic {
		*m = menu{topic: topic, choices: ready}
		s.spawn(func() {
			loaded := load()
			s.inbox.post(func() {
				if m.topic == topic {
					m.choices = slices.Concat(ready, loaded)
					m.show(m.choices, m.typed)
				}
			})
		})
	}
	m.typed = typed
	m.show(m.choices, typed)
}

func describe(commands []Command) (choices []Choice) {
	for _, c := range commands {
		choices = append(choices, Choice{"/" + c.Name, strings.TrimPrefix(c.Args+" · "+c.Help, " · ")})
	}
	return choices
}

func (s *screen) menuKey(name string) bool {
	m := &s.menu
	switch {
	case len(m.items) == 0 || s.dialog() != nil:
		return false
	case name == "esc":
		m.close()
	case name == "tab", name == "enter" && m.topic == "@":
		s.accept()
	case name == "enter" && m.topic == "/" && (m.items[m.selected].rank <= startOfName || m.selected > 0):
		// Enter runs only a command that was begun or selected, never a loose match.
		s.accept()
		command, _, _ := s.command(s.draft.Text())
		return command.Args != "" && !strings.HasPrefix(command.Args, "[")
	case name == "enter" && m.selected > 0:
		s.accept()
		return false
	default:
		return m.move(name)
	}
	return true
}

func (s *screen) accept() {
	word := s.menu.items[s.menu.selected].Label
	if s.menu.topic == "/" {
		word = word[1:]
	}
	if s.menu.topic == "@" && strings.Contains(word, " ") {
		word = `"` + word + `"`
	}
	if !strings.HasSuffix(word, "/") {
		word += " "
	}
	s.draft.Complete(len(s.menu.typed), word)
	s.complete()
}
