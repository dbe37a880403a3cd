package tui

import (
	"context"
	"slices"
	"strings"

	"belay/internal/event"
	"belay/internal/tui/styled"
)

// answer puts one of the session's questions to the user. Esc says no, and interrupts.
func (s *screen) answer(q event.Question) {
	ctx, cancel := context.WithCancel(s.ctx)
	s.questions[q.ID] = cancel
	s.spawn(func() {
		answer, err := s.console.ask(ctx, q)
		if ctx.Err() != nil {
			return
		}
		s.inbox.post(func() {
			if err != nil {
				s.interrupt()
			}
			_ = s.console.Agent().Session.Answer(answer) // the asker may have given up meanwhile
		})
	})
}

func (c *Console) ask(ctx context.Context, q event.Question) (answer event.Answer, err error) {
	c.screen.inbox.post(func() { c.screen.transcript.Question(q) })
	answer.ID = q.ID
	if q.Approval != nil {
		answer.Consent, answer.Text, err = c.approve(ctx, q.Approval)
	} else {
		answer.Text, err = c.choose(ctx, q.Choices)
	}
	if err != nil {
		return event.Answer{ID: q.ID, Consent: event.No}, err
	}
	said := strings.Trim(string(answer.Consent)+": "+answer.Text, ": ")
	t := c.screen.transcript
	c.screen.inbox.post(func() {
		t.Print(styled.New(styled.Strong, said).Hang(styled.New(styled.Faint, "answer").Pad(9), t.Width())...)
	})
	return answer, nil
}

func (c *Console) approve(ctx context.Context, approval *event.Approval) (consent event.Consent, reason string, err error) {
	consents := []event.Consent{event.Once, event.Always, event.No}
	choices := []Choice{{Label: "Yes, once"}, {"Yes, always", strings.Join(approval.Rules, ", ")}, {Label: "No, and say why"}}
	if len(approval.Rules) == 0 {
		consents, choices = slices.Delete(consents, 1, 2), slices.Delete(choices, 1, 2)
	}
	i, err := c.Pick(ctx, Picker{Title: "Allow it?", Choices: choices, Unexpected: true})
	if err == nil && consents[i] == event.No {
		reason, err = c.Input(ctx, Field{Title: "What should the model do instead? (optional)"})
	}
	return consents[i], reason, err
}

func (c *Console) choose(ctx context.Context, labels []string) (string, error) {
	if len(labels) > 0 {
		i, err := c.Pick(ctx, Picker{Title: "Your answer", Choices: append(Choices(labels...), Choice{Label: "Something else…"}), Unexpected: true})
		if err != nil || i < len(labels) {
			return labels[min(i, len(labels)-1)], err
		}
	}
	return c.Input(ctx, Field{Title: "Your answer", Unexpected: len(labels) == 0})
}
