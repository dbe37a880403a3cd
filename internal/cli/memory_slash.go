package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"belay/internal/app"
	"belay/internal/memory"
	"belay/internal/tool/recall"
	"belay/internal/tui"
)

func (ui *interactive) memoryCommands() []tui.Command {
	return []tui.Command{
		ui.memorySlash(),
		{Name: "recall", Args: "QUERY", Help: "Show the briefing that a request would get", Anytime: true, Run: showRecall},
		{Name: "briefing", Help: "Show what the model was last told from memory", Anytime: true, Run: showBriefing},
		{Name: "scenes", Help: "List the strands of work in memory", Anytime: true, Run: showScenes},
		{Name: "working", Help: "Show the working context and the open tasks", Anytime: true, Run: showWorking},
		{Name: "forget", Args: "NAME", Help: "Archive a memory", Run: func(ctx context.Context, c *tui.Console, name string) error {
			if name == "" {
				return app.Usagef("name the memory to forget; /memory lists them")
			}
			return ui.subcommand(ctx, c, []string{"memory", "remove", "--", name})
		}},
	}
}

// memorySlash is the subcommand, and searches for any other words.
func (ui *interactive) memorySlash() tui.Command {
	command := ui.offer("memory", "List or search the memories; also add, review, remove")
	subcommand := command.Run
	command.Args = "[QUERY]"
	command.Run = func(ctx context.Context, c *tui.Console, args string) error {
		if first, _, _ := strings.Cut(args, " "); first == "" || slices.Contains(command.Complete(c), first) {
			return subcommand(ctx, c, args)
		}
		return ui.subcommand(ctx, c, []string{"memory", "search", "--", args})
	}
	return command
}

func showRecall(ctx context.Context, c *tui.Console, query string) error {
	if query == "" {
		return app.Usagef("say what to recall: /recall QUERY")
	}
	briefing, err := memory.Brief(ctx, c.Agent().Memory, query, "", "")
	if err == nil {
		c.Notef("%s", cmp.Or(briefing.Text, "Nothing in memory is relevant to that."))
	}
	return err
}

func showBriefing(_ context.Context, c *tui.Console, _ string) error {
	if told := c.Agent().Briefings(); len(told) > 0 {
		c.Notef("%s", told[len(told)-1])
	} else {
		c.Notef("The model has had no briefing.")
	}
	return nil
}

func showScenes(ctx context.Context, c *tui.Console, _ string) error {
	scenes, err := memory.Scenes(ctx, c.Agent().Memory)
	if err == nil && len(scenes) == 0 {
		c.Notef("No memory names a scene.")
	}
	for _, scene := range scenes {
		c.Notef("%s", scene)
	}
	return err
}

func showWorking(ctx context.Context, c *tui.Console, _ string) error {
	c.Notef("%s", cmp.Or(recall.Canvas(c.Agent().Session), "Nothing has been put aside in this session."))
	work, err := memory.OpenWork(ctx, c.Agent().Memory)
	for _, m := range work {
		c.Notef("%s", m)
	}
	return err
}
