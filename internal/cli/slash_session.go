package cli

import (
	"context"
	"fmt"
	"time"

	"belay/internal/app"
	"belay/internal/printable"
	"belay/internal/session"
	"belay/internal/tui"
)

func sessionCommands() []tui.Command {
	return []tui.Command{
		{Name: "new", Help: "Start a new session", Run: newSession},
		{Name: "clear", Help: "Start a new session on an empty screen", Run: func(ctx context.Context, c *tui.Console, args string) error {
			c.Clear()
			return newSession(ctx, c, args)
		}},
		{Name: "resume", Args: "[ID]", Help: "Go on with an earlier session", Run: resume},
		{Name: "fork", Help: "Go on in a copy of this session", Run: fork},
		{Name: "transcript", Args: "[ID]", Help: "Print the whole conversation", Run: showTranscript},
		{Name: "save", Args: "[FILE]", Help: "Write the conversation as Markdown", Anytime: true, Run: save},
	}
}

func newSession(ctx context.Context, c *tui.Console, _ string) error {
	err := c.Attach(ctx, c.Agent().Project, "")
	if err == nil {
		c.Notef("New session. /resume goes back to an earlier one.")
	}
	return err
}

func resume(ctx context.Context, c *tui.Console, name string) (err error) {
	a := c.Agent()
	if name == "" {
		if name, err = pickSession(ctx, c, a.Project, a.Session.ID); err != nil {
			return err
		}
	}
	if found, err := a.Sessions().Find(name); err == nil && found.ID == a.Session.ID {
		return app.Usagef("you are in session %s already", found.ID)
	}
	return c.Attach(ctx, a.Project, name)
}

func pickSession(ctx context.Context, c *tui.Console, p *app.Project, except string) (string, error) {
	const most = 200
	recent, err := session.Stores{p.Sessions()}.Recent()
	if err != nil {
		return "", err
	}
	var ids []string
	picker := tui.Picker{Title: "Resume", Search: true, Empty: "there is no earlier session here; 'sessions --all' lists those of other projects"}
	for s := range recent {
		if s.ID != except {
			ids = append(ids, s.ID)
			picker.Choices = append(picker.Choices, tui.Choice{Label: printable.Excerpt(s.Title, 48), Detail: s.Updated.Format(time.DateOnly + " 15:04")})
		}
		if len(ids) == most {
			break
		}
	}
	i, err := c.Pick(ctx, picker)
	if err != nil {
		return "", err
	}
	return ids[i], nil
}

func fork(ctx context.Context, c *tui.Console, _ string) error {
	a := c.Agent()
	id, err := a.ForkSession(a.Session.ID)
	if err == nil {
		err = c.Attach(ctx, a.Project, id)
	}
	if err == nil {
		c.Agent().Succeed(a)
		c.Notef("This is session %s, a copy of %s.", id, a.Session.ID)
	}
	return err
}

func showTranscript(_ context.Context, c *tui.Console, name string) error {
	if name == "" || name == "main" {
		name = c.Agent().Session.ID
	}
	s, err := c.Agent().ViewSession(name)
	if err != nil {
		return err
	}
	c.Replay(s, 0)
	return s.Close()
}

func save(_ context.Context, c *tui.Console, path string) error {
	path, err := c.Agent().SaveTranscript(path)
	if err == nil {
		fmt.Fprintln(c, "Saved in", path)
	}
	return err
}
