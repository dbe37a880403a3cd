package acp

import (
	"context"
	"errors"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"belay/internal/app"
	"belay/internal/checkpoint"
	"belay/internal/event"
	"belay/internal/session"
)

// A command is a slash command that needs no terminal.
type command struct {
	name, hint, help string
	// run returns what to show the user. Without it, the command is the request of its name.
	run func(ctx context.Context, a *app.Agent, args string) (string, error)
}

func commands() []command {
	return []command{
		{"undo", "", "Take back what the last turn changed", undoing(false)},
		{"redo", "", "Bring back what /undo took away", undoing(true)},
		{"compact", "what to keep", "Replace the steps so far with a summary", func(ctx context.Context, a *app.Agent, focus string) (string, error) {
			return a.Compact(ctx, focus)
		}},
		{"test", "instructions", "Have the model run the tests", nil},
		{"init", "instructions", "Have the model write an AGENTS.md", nil},
	}
}

func commandNames() (names []string) {
	for _, c := range commands() {
		names = append(names, c.name)
	}
	return names
}

func undoing(redo bool) func(context.Context, *app.Agent, string) (string, error) {
	return func(ctx context.Context, a *app.Agent, args string) (string, error) {
		if args != "" {
			return "", app.Usagef("this takes no arguments here; 'belay undo --help' in a terminal shows the other ways")
		}
		report, err := a.Undo(ctx, app.UndoRequest{Request: checkpoint.Request{Redo: redo}})
		if errors.Is(err, checkpoint.ErrNothing) {
			return err.Error(), nil
		} else if len(report.Turns) == 0 {
			return "", err
		}
		return session.Fence(report.Text()), err
	}
}

func (t *thread) commandList() sdk.SessionUpdate {
	var list []sdk.AvailableCommand
	add := func(name, hint, help string) {
		list = append(list, sdk.AvailableCommand{Name: name, Description: help})
		if hint != "" {
			list[len(list)-1].Input = &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: hint}}
		}
	}
	for _, c := range commands() {
		add(c.name, c.hint, c.help)
	}
	skills, _ := t.agent.Skills().Commands(commandNames()) // 'belay skills' reports the clashes
	for _, s := range skills {
		add(s.Command, string(s.ArgumentHint), string(s.Description))
	}
	return sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: list}}
}

// command either carries a slash command out, or leaves in message what the model is to be sent.
func (t *thread) command(ctx context.Context, message *event.UserMessage) (done bool, err error) {
	word, args := app.FirstWord(message.Text)
	for _, c := range commands() {
		switch {
		case !strings.EqualFold(word, "/"+c.name):
		case c.run == nil:
			message.Text = app.Request(c.name, args)
			return false, nil
		default:
			shown, err := c.run(ctx, t.agent, args)
			if shown != "" {
				t.feed.send(sdk.UpdateAgentMessageText(shown))
			}
			return true, err
		}
	}
	message.Text, _, err = t.agent.ExpandSkill(message.Text, commandNames())
	return false, err
}
