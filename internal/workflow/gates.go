package workflow

import (
	"context"
	"encoding/json"

	"belay/internal/event"
	"belay/internal/plainjson"
)

// A Hearing is one step of a gates phase.
type Hearing struct {
	ID string
	// With is the phase's own, filled in, as an object.
	With json.RawMessage
	// Earlier is the run's latest verdict, and nil at its first hearing.
	Earlier json.RawMessage
}

// A Judge runs a project's gates. Its result is a verdict: an object that has
// at least ok, and a reason when that is false.
type Judge func(ctx context.Context, h Hearing) Outcome

// gatesJob ends the attempt if there is no verdict, since no later work could be judged either.
func (r *run) gatesJob(p *Phase, s *step) job {
	with := map[string]json.RawMessage{}
	for name, text := range p.With {
		with[name] = parseTemplate(text).value(s.scope).json()
	}
	h := Hearing{ID: s.ID, With: plainjson.Raw(with), Earlier: r.verdict}
	return job{content: string(plainjson.Raw(h)), do: func(ctx context.Context, _ record, started func(string) error) Outcome {
		if err := started(""); err != nil {
			return Unstarted(err)
		}
		outcome := r.Judge(ctx, h)
		if outcome.Code != "" {
			r.stop(halted{event.RunFailed, "blocked: " + outcome.Message})
		}
		return outcome
	}}
}

// objection returns why the latest verdict is against the work, or "".
func (r *run) objection() string {
	verdict := value{JSON: r.verdict}
	if r.verdict == nil || one(verdict.field("ok")).truthy() {
		return ""
	}
	return "blocked: " + verdict.field("reason").text()
}
