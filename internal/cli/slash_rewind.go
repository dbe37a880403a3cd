package cli

import (
	"context"
	"slices"

	"belay/internal/app"
	"belay/internal/checkpoint"
	"belay/internal/event"
	"belay/internal/printable"
	"belay/internal/tui"
)

// The reaches of a rewind, in the order in which they are offered.
const (
	rewindBoth = iota
	rewindConversation
	rewindFiles
)

func rewind(ctx context.Context, c *tui.Console, _ string) error {
	a := c.Agent()
	point, err := pickMessage(ctx, c)
	if err != nil {
		return err
	}
	reach, err := c.Pick(ctx, tui.Picker{Title: "What goes back?", Choices: tui.Choices("The files and the conversation", "Only the conversation", "Only the files")})
	if err != nil {
		return err
	}
	if reach == rewindConversation {
		err = a.Session.Rewind(point.Seq)
	} else {
		request := app.UndoRequest{Request: checkpoint.Request{Since: point.Seq}, Conversation: reach == rewindBoth}
		err = (&cli{out: c, agent: a}).undo(ctx, a.Project, request, false)
	}
	if err == nil && reach != rewindFiles {
		c.Notef("The conversation is back to before that message, which is now your draft.")
		c.SetDraft(point.Body.(event.UserMessage).Text)
	}
	return err
}

// pickMessage offers the messages that opened a turn, the newest first.
func pickMessage(ctx context.Context, c *tui.Console) (event.Event, error) {
	var points []event.Event
	picker := tui.Picker{Title: "Go back to before", Search: true, Empty: "there is no message to go back to"}
	for _, e := range slices.Backward(slices.Collect(c.Agent().Session.Events(event.UserMessage{}.Kind()))) {
		if message, ok := e.Body.(event.UserMessage); ok && !message.Steering {
			points = append(points, e)
			picker.Choices = append(picker.Choices, tui.Choice{Label: printable.Excerpt(message.Text, 48), Detail: e.Time.Local().Format("15:04")})
		}
	}
	i, err := c.Pick(ctx, picker)
	if err != nil {
		return event.Event{}, err
	}
	return points[i], nil
}
