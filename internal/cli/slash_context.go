package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"belay/internal/event"
	"belay/internal/printable"
	"belay/internal/session"
	"belay/internal/tui"
	"belay/internal/tui/styled"
)

func contextCommands() []tui.Command {
	return []tui.Command{
		{Name: "context", Help: "Show what fills the model's window", Run: showContext},
		{Name: "compact", Args: "[FOCUS]", Help: "Replace the steps so far with a summary that you can edit", Run: compact},
		{Name: "usage", Help: "Show the session's steps, tokens and cost", Anytime: true, Run: showUsage},
		{Name: "status", Help: "Show the session, the model and the permissions", Anytime: true, Run: showStatus},
		{Name: "workspace", Help: "Show the folders in use", Anytime: true, Run: showWorkspace},
	}
}

func showContext(ctx context.Context, c *tui.Console, _ string) error {
	a := c.Agent()
	plan, err := a.ContextPlan(ctx)
	if err != nil {
		return err
	}
	const cells = 30
	size := plan.Size
	filled := min((cells*size.Tokens()+size.Window-1)/size.Window, cells)
	c.Print(styled.New(styled.Accent, strings.Repeat("█", filled)).Add(styled.Faint, strings.Repeat("░", cells-filled)))
	c.Facts(
		[2]string{"in use", fmt.Sprintf("about %d of %d tokens", size.Tokens(), size.Window)},
		[2]string{"system", fmt.Sprint(size.System)},
		[2]string{"tools", fmt.Sprintf("%d, for %s", size.Tools, printable.Count(len(plan.Request.Tools), "tool"))},
		[2]string{"history", fmt.Sprintf("%d, in %d messages (%d pinned, %d shortened)", size.History, len(plan.Request.Messages), plan.Pinned, plan.Stubs)},
		[2]string{"left out", printable.Count(stepsThrough(a.Session, plan.Summarized), "step") + ", by compaction"},
		[2]string{"reserved", fmt.Sprintf("%d for the reply", size.Reserve)},
		[2]string{"free", fmt.Sprint(max(size.Window-size.Reserve-size.Tokens(), 0))},
		[2]string{"results", fmt.Sprintf("cut at %d bytes each", a.Dispatcher.ResultLimit(ctx))},
	)
	return nil
}

// stepsThrough counts the model's replies up to the entry numbered last.
func stepsThrough(s *session.Session, last int64) (steps int) {
	for _, header := range s.Branch() {
		if header.Seq <= last && header.Kind == (event.Reply{}).Kind() {
			steps++
		}
	}
	return steps
}

func compact(ctx context.Context, c *tui.Console, focus string) error {
	a := c.Agent()
	summary, err := a.Compact(ctx, focus)
	if err != nil {
		return err
	}
	c.Markdown(summary)
	i, err := c.Pick(ctx, tui.Picker{Title: "The model goes on from this summary.", Choices: tui.Choices("Keep it", "Edit it"), Unexpected: true})
	if err != nil || i == 0 {
		return err
	}
	if summary, err = c.Edit(ctx, summary); err == nil {
		err = a.Planner.EditSummary(summary)
	}
	if err == nil {
		c.Notef("The summary is replaced with yours.")
	}
	return err
}

func showUsage(_ context.Context, c *tui.Console, _ string) error {
	s := c.Agent().Session
	usage := s.Usage()
	c.Facts(
		[2]string{"steps", fmt.Sprint(stepsThrough(s, math.MaxInt64), ", without children and summaries")},
		[2]string{"input", fmt.Sprintf("%d tokens, %d%% from the cache", usage.Input, usage.CacheRate())},
		[2]string{"output", fmt.Sprintf("%d tokens, %d of them reasoning", usage.Output, usage.Reasoning)},
		[2]string{"cost", usage.Dollars()},
	)
	return nil
}

func showStatus(ctx context.Context, c *tui.Console, _ string) error {
	a := c.Agent()
	info, err := a.ModelInfo(ctx)
	if err != nil {
		return err
	}
	c.Facts(
		[2]string{"belay", Version()},
		[2]string{"session", a.Session.ID},
		[2]string{"workspace", a.Root()},
		[2]string{"model", fmt.Sprintf("%s, %s effort, at most %d steps", info.Name(), cmp.Or(a.Effort(), "default"), a.MaxSteps())},
		[2]string{"usage", a.Session.Usage().String()},
	)
	c.Notef("\n%s", a.Gate.Describe())
	return nil
}

func showWorkspace(_ context.Context, c *tui.Console, _ string) error {
	a := c.Agent()
	c.Facts(
		[2]string{"root", a.Root()},
		[2]string{"added", cmp.Or(strings.Join(a.Workspace.Added(), ", "), "none")},
		[2]string{"started in", a.Host.Dir},
		[2]string{"trusted", map[bool]string{true: "yes", false: "no; see /trust"}[a.Trusted()]},
		[2]string{"session", a.Session.ID},
		[2]string{"stored in", a.Dir},
		[2]string{"log", a.Lifecycle.Path()},
	)
	return nil
}
