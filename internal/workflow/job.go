package workflow

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"time"

	"belay/internal/agent"
	"belay/internal/event"
	"belay/internal/plainjson"
	"belay/internal/session"
)

//go:embed envelope.md
var envelope string

// key identifies a step by all that could change its outcome.
func (r *run) key(s *step, j job) string {
	epoch := r.epoch
	for _, before := range s.after {
		if before.end.Changed {
			epoch = max(epoch, before.seq)
		}
	}
	return session.Fingerprint(fmt.Sprintln(s.ID, r.rounds, epoch, j.casting, j.content))[:32]
}

func (r *run) prepare(ctx context.Context, p *Phase, s *step) (job, error) {
	switch p.Kind {
	case Gates:
		return r.gatesJob(p, s), nil
	case Command:
		return r.commandJob(p, s), nil
	case Approval:
		return r.approvalJob(p, s), nil
	case Value:
		return valueJob(p, s), nil
	}
	return r.agentJob(ctx, p, s)
}

func (s *step) fill(text string) string { return parseTemplate(text).render(s.scope, selection.text) }

// fillAll fills a list of templates. One that is a sole selector of a list gives a word for each element.
func (s *step) fillAll(texts []string) (words []string) {
	for _, text := range texts {
		for _, v := range parseTemplate(text).value(s.scope).items() {
			words = append(words, v.text())
		}
	}
	return words
}

func (r *run) agentJob(ctx context.Context, p *Phase, s *step) (job, error) {
	a := Assignment{StepOutline: s.StepOutline, Step: *p.Step, Images: r.Images, Paths: s.paths, Verdict: r.verdict}
	if isolation := p.WriteIsolation; isolation != nil {
		a.Worktree = isolation.Worktree
		a.ReadOnly = !isolation.Worktree && len(s.paths) == 0
	} else {
		a.ReadOnly = p.Kind == Fanout
	}
	a.Step.Summary, a.Step.Schema, a.Step.DynamicExtensions = "", r.schemaOf(p.Step), s.fillAll(p.Step.DynamicExtensions)
	var err error
	a.Step.Prompt = r.envelope(p, s, a)
	if a.Step.Model, err = r.modelFor(ctx, p, s); err == nil {
		s.casting, err = r.Host.Cast(ctx, a.Step)
	}
	return job{
		content: fmt.Sprint(string(plainjson.Raw(a.Step)), a.Worktree, a.ReadOnly) + r.pictures, casting: s.casting,
		do: func(ctx context.Context, earlier record, started func(string) error) Outcome {
			a.Continue, a.Key, a.Receive = earlier.child, s.key, r.follow(s.ID)
			a.Started = func(child string, steer func(string)) error {
				r.Controls.listen(s.ID, steer)
				return started(child)
			}
			return r.Host.Work(ctx, a)
		},
	}, err
}

// follow returns the subscriber for a step's session.
func (r *run) follow(step string) func(event.Event) {
	narrate := r.narrator.follow(step)
	return func(e event.Event) {
		narrate(e)
		if r.Watch != nil {
			r.Watch(step, e)
		}
	}
}

// envelope wraps a step's prompt in who it is, what it may touch and how it ends.
func (r *run) envelope(p *Phase, s *step, a Assignment) string {
	rules := "Your last message is your result, and other steps will read it."
	if a.Step.Schema != nil {
		rules = "End by calling " + agent.SubmitResultName + "."
	}
	if len(a.Paths) > 0 {
		rules += " You may change only: " + strings.Join(a.Paths, ", ") + "."
	}
	prompt := parseTemplate(p.Step.Prompt).render(s.scope, selection.quoted)
	var results []value
	for _, before := range s.after {
		if before.end.Result != nil {
			results = append(results, value{before.end.Result, &before.StepOutline})
		}
	}
	if len(results) > 0 {
		prompt += "\n\nThe steps that yours depends on gave:" + selection{results, true}.quoted()
	}
	return strings.TrimSpace(fmt.Sprintf(envelope, s.ID, r.Name, rules, prompt))
}

func (r *run) commandJob(p *Phase, s *step) job {
	c := Invocation{ID: s.ID, Argv: s.fillAll(p.Command), Env: map[string]string{}, Timeout: time.Duration(p.TimeoutS) * time.Second}
	for name, text := range p.Env {
		c.Env[name] = s.fill(text)
	}
	return job{content: string(plainjson.Raw(c)), do: func(ctx context.Context, _ record, started func(string) error) Outcome {
		err := started("")
		if err = cmp.Or(err, s.checkWords(p.Command, c.Argv)); err != nil {
			return Unstarted(err)
		}
		return r.Host.Run(ctx, c)
	}}
}

// checkWords refuses a command that has lost a word, since the rest could mean something else without it.
func (s *step) checkWords(templates, words []string) error {
	for _, text := range templates {
		if bytes.Equal(parseTemplate(text).value(s.scope).json(), null) {
			return fmt.Errorf(`the command's word %s is null; give the phase a "when", or the word a value`, text)
		}
	}
	if len(words) == 0 {
		return errors.New("the command is empty")
	}
	return nil
}

// approvalJob ends the attempt unless a person says yes. Either way the question
// stays open, and a resume asks it again.
func (r *run) approvalJob(p *Phase, s *step) job {
	prompt := s.fill(p.Prompt)
	return job{content: prompt, do: func(ctx context.Context, _ record, started func(string) error) Outcome {
		var answer event.Answer
		err := started("")
		if err == nil {
			answer, err = r.Host.Approve(ctx, prompt)
		}
		switch {
		case err != nil && !errors.Is(err, ErrUnattended):
			r.stop(err)
		case !answer.Allows():
			r.stop(halted{event.RunWaiting, prompt})
		default:
			return Outcome{Result: plainjson.Raw(approvalResult{true, answer.Text})}
		}
		return Outcome{}
	}}
}
