package workflow

import (
	"context"
	"slices"
	"strings"

	"belay/internal/event"
)

// A Router picks the model for a step that leaves it open, and learns how its choices did.
type Router interface {
	// NameFor returns the name that stands in for a step's model, given the step's summary.
	NameFor(ctx context.Context, model, summary string) (string, error)
	// Learn is told once, at the end of a run. An attempt that stops short teaches
	// nothing, so that its finished steps keep their models when it is resumed.
	Learn(trials []Trial)
}

// A Trial is one round of a repeat that a command decides.
type Trial struct {
	// Writers are the round's steps that could change files, without those that were reused.
	Writers []Writer
	Passed  bool
}

// A Writer is a step, and the provider/model that did it.
type Writer struct{ Summary, Model string }

func (r *run) modelFor(ctx context.Context, p *Phase, s *step) (string, error) {
	name := strings.Join(s.fillAll([]string{p.Step.Model}), "")
	if r.Router == nil {
		return name, nil
	}
	return r.Router.NameFor(ctx, name, s.Summary)
}

// noteWriters keeps those of a phase for the end of the round.
func (r *run) noteWriters(steps []*step) {
	for _, s := range steps {
		if len(r.rounds) > 0 && s.casting.Writes != "" && s.end.Result != nil && !s.end.Reused {
			r.writers = append(r.writers, Writer{s.Summary, s.casting.Model})
		}
	}
}

// noteTrial ends a round of the repeat p.
func (r *run) noteTrial(p *Phase, passed bool) {
	decides := func(check Phase) bool {
		outcome := r.scope.phases[check.ID]
		return (check.Kind == Command || check.Kind == Gates) && strings.TrimSpace(p.Until) == "{"+check.ID+".result.ok}" && outcome != nil && len(outcome.results) > 0
	}
	if len(r.writers) > 0 && slices.ContainsFunc(p.Phases, decides) {
		r.trials = append(r.trials, Trial{r.writers, passed})
	}
	r.writers = nil
}

func (r *run) teach(status event.ExecutionStatus) {
	if r.Router != nil && len(r.trials) > 0 && reachedEnd(status) {
		r.Router.Learn(r.trials)
	}
}
