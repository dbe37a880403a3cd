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
	request := model.Request{Messages: []*model.Message{message}, Effort: p.Settings.Effort}
	reply, err := m.Stream(ctx, request, func(b event.Body) {
		switch b.(type) {
		case event.Retrying, event.ModelSwitched: // a provider's error may quote the key
			b = event.Mask(b, p.Masker.Mask)
		}
		sink(b)
	})
	if model.FailedWith(err, model.Overflow) {
		err = fmt.Errorf("%w; shorten the prompt, or choose a model with a larger window", err)
	}
	if err != nil {
		err = errors.New(p.Masker.Mask(err.Error()))
	}
	return reply, err
}
