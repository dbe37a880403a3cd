package workflow

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"belay/internal/event"
)

// perform takes every step of a phase to its end, unless the run halts first.
// Steps start in order, those with fewer dependencies first, and held changes
// are merged in that same order, so the outcome does not depend on who is quicker.
func (r *run) perform(ctx context.Context, p *Phase, steps []*step) {
	width := 1
	if p.Kind == Fanout {
		width = max(r.Concurrency, 1)
	}
	slots := make(chan struct{}, width)
	var running sync.WaitGroup
	defer running.Wait()
	merged := make(chan struct{}) // closed when no earlier step has changes to merge
	close(merged)
	for _, s := range slices.SortedStableFunc(slices.Values(steps), func(a, b *step) int { return cmp.Compare(a.depth, b.depth) }) {
		slots <- struct{}{}
		turn := merged
		if p.WriteIsolation != nil && p.WriteIsolation.Worktree {
			merged = s.done
		}
		running.Go(func() {
			defer close(s.done)
			j, hold := r.attempt(ctx, p, s)
			<-slots
			<-turn
			r.finish(ctx, s, j, hold)
		})
	}
}

// A job is a step with everything filled in.
type job struct {
	// content is all that the step is given.
	content string
	casting Casting
	do      func(ctx context.Context, earlier record, started func(child string) error) Outcome

	attempts int
}

// attempt sets s.end, by reusing an earlier outcome or by doing the step, and
// returns any changes that are still to be merged. It leaves s.end empty for a
// step that was not launched.
func (r *run) attempt(ctx context.Context, p *Phase, s *step) (j job, hold string) {
	for _, before := range s.after {
		<-before.done
	}
	if r.halted() || ctx.Err() != nil {
		return j, ""
	}
	j, err := r.prepare(ctx, p, s)
	s.key = r.key(s, j)
	earlier := r.earlier[s.key]
	j.attempts = earlier.attempts
	var outcome Outcome
	switch blocker := slices.IndexFunc(s.after, func(before *step) bool { return before.end.Result == nil }); {
	case blocker >= 0:
		outcome = Outcome{Code: event.FailedDependency, Message: "it depends on " + s.after[blocker].ID + ", which was dropped"}
	case err != nil:
		outcome = Unstarted(err)
	case earlier.settled():
		s.end, s.seq = *earlier.ended, earlier.seq
		s.end.Reused, s.end.Usage = true, event.Usage{}
		return j, ""
	case earlier.held != nil:
		s.end = earlier.held.StepEnded
		s.end.Usage = event.Usage{}
		return j, earlier.held.Hold
	default:
		j.attempts++
		outcome = r.launch(ctx, s, j, earlier)
	}
	r.note(ctx, s, j, outcome)
	if outcome.Hold != "" && s.end.Failure == nil {
		r.journal.Emit(event.StepHeld{StepEnded: s.end, Hold: outcome.Hold})
		return j, outcome.Hold
	}
	return j, ""
}

func (r *run) launch(ctx context.Context, s *step, j job, earlier record) Outcome {
	outcome, aborted := r.Controls.control(ctx, s.ID, func(ctx context.Context) Outcome {
		return j.do(ctx, earlier, func(child string) error {
			_, err := r.journal.Record(event.StepStarted{ID: s.ID, Key: s.key, Child: child, Model: j.casting.Model})
			return err
		})
	})
	if aborted {
		outcome.Code, outcome.Message = event.FailedAborted, cmp.Or(outcome.Message, "it was aborted before it started")
	}
	return outcome
}

// note turns an outcome into the step's end, and halts the run if it must.
func (r *run) note(ctx context.Context, s *step, j job, outcome Outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.usage, r.changed = r.usage.Add(outcome.Usage), append(r.changed, outcome.Files...)
	s.end = event.StepEnded{ID: s.ID, Key: s.key, Result: outcome.Result, Usage: s.end.Usage.Add(outcome.Usage), Changed: outcome.Changed}
	if outcome.Code == "" {
		return
	}
	if ctx.Err() != nil {
		outcome.Code = event.FailedInterrupted
	}
	if outcome.Denial.Obstructs() {
		r.denial = outcome.Denial
	}
	s.end.Result, s.end.Failure = nil, &event.StepFailure{
		Step: s.ID, Code: outcome.Code, Message: outcome.Message, Retryable: retryable(outcome.Code), Attempts: j.attempts,
		Model: j.casting.Model, ThinkingLevel: j.casting.Effort, Item: s.scope.item.JSON, Usage: s.end.Usage, Tail: outcome.Tail,
	}
	if fatal(outcome.Code) && r.halt == nil {
		r.halt = halted{event.RunFailed, s.ID + ": " + outcome.Message}
	}
}

// finish merges a step's changes and journals its end.
func (r *run) finish(ctx context.Context, s *step, j job, hold string) {
	if hold != "" && ctx.Err() != nil {
		s.end = event.StepEnded{} // the journal holds it for the next attempt
	} else if hold != "" {
		r.note(ctx, s, j, r.merge(ctx, s, hold))
	}
	if s.end.Result == nil && s.end.Failure == nil {
		return
	}
	seq, err := r.journal.Record(s.end)
	if err != nil {
		r.stop(err)
	} else if !s.end.Reused {
		// Later steps are given the outcome as the journal holds it, masked, as on a resume.
		e, _ := r.journal.Read(seq)
		s.end, _ = e.Body.(event.StepEnded)
		s.seq = seq
	}
}

// merge returns what becomes of a step whose changes were held.
func (r *run) merge(ctx context.Context, s *step, hold string) Outcome {
	switch files, err := r.Host.Merge(ctx, hold); {
	case err == nil:
		return Outcome{Result: s.end.Result, Changed: s.end.Changed, Files: files}
	case errors.Is(err, ErrLost):
		return Unstarted(err)
	default:
		return failedBy(event.FailedConflict, err)
	}
}

func (r *run) stop(reason error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.halt = cmp.Or(r.halt, reason)
}

func (r *run) halted() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.halt != nil
}
