// Package echo is the offline stand-in for a model, for checking that the rest
// of belay is wired up. It needs no key and no network, and does no work.
package echo

import (
	"context"
	"slices"

	"belay/internal/event"
	"belay/internal/model"
)

const (
	name   = "echo"
	window = 1_000_000
	label  = "[echo: an offline stand-in, not a model. No work was done.]"
)

// New returns a model that repeats the user's last message under a label that
// says what it is. It never calls a tool.
func New() model.Model { return echo{} }

type echo struct{}

func (echo) Info(context.Context) model.Info {
	return model.Info{Provider: name, Model: name, Window: window, Price: &model.Price{}}
}

func (echo) Stream(ctx context.Context, req model.Request, sink event.Sink) (event.Reply, error) {
	if ctx.Err() != nil {
		return event.Reply{}, context.Cause(ctx)
	}
	text := label
	for _, m := range slices.Backward(req.Messages) {
		if m.Role == model.User {
			text += "\n" + m.Text
			break
		}
	}
	sink(event.TextDelta{Text: text})
	return event.Reply{Text: text, Provider: name, Model: name, Stop: event.StopDone}, nil
}
