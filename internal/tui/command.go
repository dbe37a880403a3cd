package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"belay/internal/app"
	"belay/internal/mcp"
	"belay/internal/tui/transcript"
)

// A Command is a slash command.
type Command struct {
	// Name has no slash. Args shows what follows it, in brackets if it is optional.
	Name, Args, Help string
	// Topic is its row in /help; see [Under].
	Topic string
	// Anytime lets it run during a turn. Any other command waits for its turn,
	// and has the agent to itself.
	Anytime bool
	// Complete lists the words that may follow the name. It may be nil.
	Complete func(*Console) []string
	// Run's error is shown, unless it is [context.Canceled].
	Run func(ctx context.Context, c *Console, args string) error
}

func (c Command) usage() string { return strings.TrimSpace("/" + c.Name + " " + c.Args) }

// command returns what to run for a line. For anything but a registered slash
// command, that is [converse] with the whole line.
func (s *screen) command(line string) (command Command, args string, registered bool) {
	name, args := slashName(line)
	if i := slices.IndexFunc(s.Commands, func(c Command) bool { return c.Name == name }); i >= 0 {
		return s.Commands[i], args, true
	}
	return Command{Run: converse}, line, false
}

// slashName returns the name in "/name args". A path has none.
func slashName(line string) (name, args string) {
	word, args := app.FirstWord(line)
	if name, slashed := strings.CutPrefix(word, "/"); slashed && !strings.ContainsAny(name, "/.") {
		return name, args
	}
	return "", ""
}

// converse handles a message, a skill's command or a !command.
func converse(ctx context.Context, c *Console, line string) error {
	a := c.Agent()
	if script, ok := strings.CutPrefix(line, "!"); ok {
		return a.RunForUser(ctx, script, c)
	}
	text, isSkill, err := a.ExpandSkill(line, c.commandNames())
	if err != nil {
		return err
	}
	if name, _ := slashName(line); name != "" && !isSkill && !strings.HasPrefix(name, mcp.Prefix) {
		return fmt.Errorf("there is no command /%s; /help lists them, and a space before the slash sends it as a message", name)
	}
	return c.Turn(ctx, text)
}

func (c *Console) commandNames() (names []string) {
	for _, command := range c.screen.Commands {
		names = append(names, command.Name)
	}
	return names
}

// addedCommands describes the skills' own commands and the MCP servers' prompts. It reads files.
func (c *Console) addedCommands() (commands []Command) {
	skills, _ := c.Agent().Skills().Commands(c.commandNames()) // /help reports the clashes
	for _, s := range skills {
		commands = append(commands, Command{Name: s.Command, Args: string(s.ArgumentHint), Help: string(s.Description)})
	}
	for _, p := range c.Agent().ServerPrompts() {
		commands = append(commands, Command{Name: p.Command, Args: p.Usage(), Help: p.Description})
	}
	return Under("yours", commands...)
}

// ownCommands are those that are about the interface itself.
func (s *screen) ownCommands() []Command {
	return Under("screen", []Command{
		{Name: "expand", Help: "Show the whole of an earlier call or reasoning", Anytime: true, Run: expand},
		{Name: "help", Args: "[TOPIC]", Help: "List the commands, or explain a topic", Anytime: true, Complete: helpTopics, Run: help},
		{Name: "exit", Help: "Leave; belay --continue comes back", Anytime: true, Run: func(context.Context, *Console, string) error {
			s.inbox.post(func() { s.leaving = true })
			return nil
		}},
	}...)
}

func expand(ctx context.Context, c *Console, _ string) error {
	t := c.screen.transcript
	folds, err := await(ctx, c, func(done func([]transcript.Fold)) { done(t.Folds()) })
	if err != nil {
		return err
	}
	picker := Picker{Title: "Expand", Search: true, Empty: "Nothing is folded yet."}
	for _, f := range folds {
		picker.Choices = append(picker.Choices, Choice{f.Title, f.Subject})
	}
	i, err := c.Pick(ctx, picker)
	if err == nil {
		c.screen.inbox.post(func() { t.Expand(folds[i]) })
	}
	return err
}
