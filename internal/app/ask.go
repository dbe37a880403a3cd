package app

import (
	"context"
	"errors"
	"fmt"

	"belay/internal/event"
	"belay/internal/model"
)

// Ask puts one prompt to the default model: no tools, no project and no session.
func (p *Project) Ask(ctx context.Context, prompt string, sink event.Sink) (event.Reply, error) {
	m, err := p.Router.Model(ctx, "")
	if err != nil {
		return event.Reply{}, err
	}
	p.maskCredentials()
	message := &model.Message{Role: model.User, Text: p.Masker.Mask(prompt)}
	reply, err := m.Stream(ctx, model.Request{Messages: []*model.Message{message}, Effort: p.Settings.Effort}, sink)
	if refusal, ok := errors.AsType[*model.Error](err); ok && refusal.Failure == model.Overflow {
		err = fmt.Errorf("%w; shorten the prompt, or choose a model with a larger window", err)
	}
	return reply, err
}
