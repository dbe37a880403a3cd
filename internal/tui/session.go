package tui

import (
	"context"
	"errors"
	"slices"
	"strings"

	"belay/internal/app"
	"belay/internal/event"
	"belay/internal/session"
	"belay/internal/tui/styled"
)

// replayed is how many entries of a resumed session are shown.
const replayed = 40

// Attach closes the current session and opens another of p: a new one for "".
// Within a project, the user's choices carry over.
func (c *Console) Attach(ctx context.Context, p *app.Project, name string) error {
	err := c.attach(ctx, p, name)
	if err == nil {
		c.Replay(c.Agent().Session, replayed)
	}
	return err
}

func (c *Console) attach(ctx context.Context, p *app.Project, name string) error {
	previous := c.Agent()
	stays := previous != nil && previous.Project == p
	if !stays {
		if err := c.banner(ctx, p); err != nil {
			return err
		}
	}
	a, err := p.Start(app.Start{Continue: name, Receive: c.Receive})
	if err != nil {
		return err
	}
	if stays {
		err = a.Inherit(ctx, previous)
	}
	c.agent.Store(a)
	if previous != nil {
		err = errors.Join(err, previous.Close())
		a.CarrySpend(previous)
	}
	earlier := a.Session.Usage()
	c.screen.inbox.post(func() { c.screen.status.earlier, c.screen.history.Path = earlier, historyPath(p.Dir) })
	return err
}

// Move goes on with the conversation in a project that was opened again, as after a login.
func (c *Console) Move(ctx context.Context, p *app.Project) error {
	previous := c.Agent()
	err := c.attach(ctx, p, "")
	if err == nil && previous.Session.Spoken() {
		err = c.attach(ctx, p, previous.Session.ID) // only now is it free to be opened again
	}
	c.Agent().Succeed(previous)
	return err
}

func (c *Console) banner(ctx context.Context, p *app.Project) error {
	m, err := p.Router.Model(ctx, "")
	if err != nil {
		return err
	}
	place := p.Root()
	if rest, ok := strings.CutPrefix(place, p.Host.UserHome()+"/"); ok && p.Host.UserHome() != "" {
		place = "~/" + rest
	}
	line := styled.New(styled.Accent|styled.Strong, "belay").Add(styled.Faint, " · ").Add(styled.Plain, m.Info(ctx).Name())
	c.Print(line.Add(styled.Faint, " · "+place))
	return nil
}

// Replay prints the last entries of a conversation, or all of it for 0.
func (c *Console) Replay(from *session.Session, last int) {
	shown := []event.Kind{
		event.UserMessage{}.Kind(), event.Reply{}.Kind(), event.ToolStarted{}.Kind(), event.ToolResult{}.Kind(), event.TurnEnded{}.Kind(),
	}
	headers := slices.DeleteFunc(slices.Clone(from.Branch()), func(h event.Header) bool { return !slices.Contains(shown, h.Kind) })
	if last > 0 && len(headers) > last {
		c.Print(styled.New(styled.Faint, "… /transcript shows the earlier part"))
		headers = headers[len(headers)-last:]
	}
	t := c.screen.transcript
	for _, header := range headers {
		e, _ := from.Read(header.Seq) // a damaged entry has no body, and shows nothing
		c.screen.inbox.post(func() {
			if message, ok := e.Body.(event.UserMessage); ok {
				t.Said(message.Text)
			} else {
				t.Add(e.Body)
			}
		})
	}
	// A session that was killed has calls that never ended.
	c.screen.inbox.post(func() { t.Add(event.TurnEnded{Outcome: event.Done}) })
}

// Turn has the agent work on a message, and returns when it is done. In plan
// mode that includes asking whether to carry the plan out.
func (c *Console) Turn(ctx context.Context, text string) error {
	a, s := c.Agent(), c.screen
	message, err := a.Host.Message(text)
	if err != nil {
		c.SetDraft(text)
		return err
	}
	if n := len(message.Images); n > 0 {
		c.Receive(event.Event{Body: event.Notef("Pictures attached: %d", n)})
	}
	turning := func(on bool) { s.inbox.post(func() { s.work.turning = on }) }
	turning(true)
	defer turning(false)
	_, err = a.Converse(ctx, message, func() (bool, error) {
		turning(false)
		choice, err := c.Pick(ctx, Picker{Title: "Carry out this plan?", Choices: Choices("Yes, start now", "No, keep planning"), Unexpected: true})
		if err != nil || choice != 0 {
			return false, err
		}
		c.Notef("Plan approved.")
		turning(true)
		return true, nil
	})
	return err
}
