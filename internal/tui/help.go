package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

const keyHelp = `enter            send; during a turn, steer it
tab              complete; during a turn, queue for after it
ctrl+j           new line (also shift+enter, alt+enter, or \ before enter)
up, down         history; up first takes back what is queued
ctrl+r           search the history
ctrl+g           write in $EDITOR
ctrl+o           expand the last call or reasoning; again for the one before
shift+tab        plan mode on or off
esc              interrupt
ctrl+c           clear the draft, or interrupt; twice to leave
@path            name a file; a picture's path attaches it
!command         run it yourself, and show the model the output`

// Under gives commands their topic.
func Under(topic string, commands ...Command) []Command {
	for i := range commands {
		commands[i].Topic = topic
	}
	return commands
}

// help fits one screen by giving only names, unless a topic or a command is asked for.
func help(_ context.Context, c *Console, asked string) error {
	commands := slices.Concat(c.screen.Commands, c.addedCommands())
	if asked == "" {
		c.Facts(overview(commands)...)
		c.Notef("/help TOPIC explains a row, /help keys the keys, and /help all everything.")
		_, problems := c.Agent().Skills().Commands(c.commandNames())
		for _, problem := range problems {
			c.Notef("Not a command: %s", problem)
		}
		return nil
	}
	var rows [][2]string
	for _, command := range commands {
		if slices.Contains([]string{"all", command.Topic, command.Name, "/" + command.Name}, asked) {
			rows = append(rows, [2]string{command.usage(), command.Help})
		}
	}
	if asked == "keys" || asked == "all" {
		for line := range strings.Lines(keyHelp) {
			keys, meaning, _ := strings.Cut(line, "  ")
			rows = append(rows, [2]string{keys, strings.TrimSpace(meaning)})
		}
	}
	if rows == nil {
		return fmt.Errorf("there is no topic or command %q; /help lists them", asked)
	}
	c.Facts(rows...)
	return nil
}

func overview(commands []Command) (rows [][2]string) {
	for _, command := range commands {
		if i := slices.IndexFunc(rows, func(row [2]string) bool { return row[0] == command.Topic }); i >= 0 {
			rows[i][1] += " /" + command.Name
		} else {
			rows = append(rows, [2]string{command.Topic, "/" + command.Name})
		}
	}
	return append(rows, [2]string{"keys", "esc interrupts, ctrl+j adds a line, @ names a file, ! runs a command"})
}

func helpTopics(c *Console) (topics []string) {
	for _, row := range overview(c.screen.Commands) {
		topics = append(topics, row[0])
	}
	return append(topics, "all")
}
