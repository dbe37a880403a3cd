package cli

import (
	"context"
	"os"
	"slices"
	"strings"
	"unicode"

	"belay/internal/app"
	"belay/internal/tui"
)

// commands lists the slash commands, in the order of /help.
func (ui *interactive) commands() []tui.Command {
	return slices.Concat(
		tui.Under("work", workCommands()...),
		tui.Under("model", ui.modelCommands()...),
		tui.Under("safety", permissionCommands()...),
		tui.Under("safety",
			ui.policySlash(),
			ui.offer("undo", "Take back what the last turn changed"),
			ui.offerAs("redo", "Bring back what /undo took away", "undo", "--redo"),
			tui.Command{Name: "rewind", Help: "Go back to before an earlier message", Run: rewind},
			tui.Command{Name: "trust", Help: "Review what this repository asks for", Run: ui.reviewTrust},
		),
		tui.Under("context", contextCommands()...),
		tui.Under("session", sessionCommands()...),
		tui.Under("session", ui.offer("sessions", "List, search, export or delete sessions")),
		tui.Under("memory", ui.memoryCommands()...),
		tui.Under("memory", ui.offer("trail", "Show or start this branch's effort, or search past decisions")),
		tui.Under("agents", childCommands()...),
		tui.Under("agents", ui.boardSlash(), ui.offer("worktree", "List, create or finish worktrees")),
		tui.Under("workflows", append(ui.workflowCommands(), deliverSlash())...),
		tui.Under("setup",
			ui.offer("skills", "List, show or create skills"),
			ui.offer("tools", "List the tools that the model can call"),
			ui.offer("mcp", "List, add or remove MCP servers"),
			traceCommand(),
			ui.offer("config", "Show or change the settings for later sessions"),
			ui.offer("whoami", "Show which model answers, and with which key"),
			ui.offer("doctor", "Check the model, the sandbox, the settings and what is stored"),
		),
	)
}

// offer makes a subcommand a slash command, with its arguments and flags. It has
// no input, and what it prints goes to the scrollback.
func (ui *interactive) offer(name, help string) tui.Command { return ui.offerAs(name, help, name) }

// offerAs is offer for a command line that begins with other words than the name.
func (ui *interactive) offerAs(name, help string, line ...string) tui.Command {
	return tui.Command{
		Name: name, Args: "[…]", Help: help,
		Complete: func(*tui.Console) (words []string) {
			cmd, _, _ := (&cli{}).root().Find(line)
			for _, sub := range cmd.Commands() {
				words = append(words, sub.Name())
			}
			return words
		},
		Run: func(ctx context.Context, c *tui.Console, args string) error {
			words, err := splitWords(args)
			if err != nil {
				return err
			}
			return ui.subcommand(ctx, c, slices.Concat(line, words))
		},
	}
}

func (ui *interactive) subcommand(ctx context.Context, c *tui.Console, args []string) error {
	nothing, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer nothing.Close()
	sub := &cli{in: nothing, out: c, err: c, rawOut: c, agent: c.Agent()}
	root := sub.root()
	// Declaring the flags has reset the options, so they are set after it.
	ui.mu.Lock()
	sub.host, sub.options = ui.host, ui.options
	ui.mu.Unlock()
	root.SetArgs(args)
	return root.ExecuteContext(ctx)
}

// splitWords splits at spaces outside quotes. Nothing is expanded.
func splitWords(text string) (words []string, err error) {
	var word strings.Builder
	var quote rune
	var begun bool
	for _, r := range text + " " {
		switch {
		case r == quote:
			quote = 0
		case quote == 0 && !begun && (r == '"' || r == '\''):
			quote, begun = r, true
		case quote != 0 || !unicode.IsSpace(r):
			word.WriteRune(r)
			begun = true
		case begun:
			words, begun = append(words, word.String()), false
			word.Reset()
		}
	}
	if quote != 0 {
		return nil, app.Usagef("a quote is not closed")
	}
	return words, nil
}

// names returns a completion that lists fixed words.
func names[T ~string](words ...T) func(*tui.Console) []string {
	return func(*tui.Console) (texts []string) {
		for _, word := range words {
			texts = append(texts, string(word))
		}
		return texts
	}
}

// orPick returns args, or else the word that the user picks.
func orPick[T ~string](ctx context.Context, c *tui.Console, args, title string, words []T, current T) (T, error) {
	if args != "" {
		return T(args), nil
	}
	i, err := c.Pick(ctx, tui.Picker{Title: title, Choices: tui.Choices(names(words...)(c)...), Selected: slices.Index(words, current)})
	return words[i], err
}
