package agent

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"slices"

	"belay/internal/dispatch"
	"belay/internal/event"
	"belay/internal/session"
	"belay/internal/tool"
)

const (
	// A call that gives the same result warnAt times, with nothing changed
	// between, earns a warning, and stopAt times ends the turn.
	warnAt, stopAt = 3, 6
	// memory is how many calls back a repetition counts.
	memory = 100
	// maxCutOffs is how many replies in a row may end inside a call.
	maxCutOffs = 3
)

// progress watches whether a turn is getting anywhere.
type progress struct {
	recent  []uint64
	cutOffs int
	// warned keeps one reply full of repeats from ending the turn unannounced.
	warned bool
	// denial is an obstacle that the model has not found its way around.
	denial *event.Denial
}

func (p *progress) forget() { p.recent, p.warned = p.recent[:0], false }

// note takes in one step. It returns a warning for the model, or the error
// that ends the turn.
func (p *progress) note(outcomes []dispatch.Outcome) (warning string, err error) {
	p.noteDenials(outcomes)
	if !slices.ContainsFunc(outcomes, func(o dispatch.Outcome) bool { return o.Call.CutOff }) {
		p.cutOffs = 0
	} else if p.cutOffs++; p.cutOffs > maxCutOffs {
		return "", limitf("the model's output limit cut a call off %d times in a row", p.cutOffs)
	}
	for _, outcome := range outcomes {
		switch times := p.repeats(outcome); {
		case times >= stopAt && p.warned && p.denial != nil:
			return "", limitf("the model kept repeating a call after %s", p.obstacle())
		case times >= stopAt && p.warned:
			return "", limitf("the model made the same %s call %d times with the same result, and was stopped", outcome.Result.Tool, times)
		case times >= warnAt:
			warning = fmt.Sprintf("You have made this %s call %d times with the same result. Do something different, or say what blocks you. More repeats end the run.", outcome.Result.Tool, times)
		}
	}
	p.warned = p.warned || warning != ""
	return warning, nil
}

// repeats returns how often this call has had this result since anything changed.
func (p *progress) repeats(outcome dispatch.Outcome) (times int) {
	if len(outcome.Result.Changed) > 0 {
		p.forget()
		return 0
	}
	if outcome.Effects.Waits {
		return 0
	}
	hash := fnv.New64a()
	fmt.Fprintf(hash, "%s\x00%s\x00%s", outcome.Result.Tool, canonical(outcome.Call.Arguments), session.WithoutOutputIDs(outcome.Result.Text))
	p.recent = append(p.recent[max(0, len(p.recent)-memory):], hash.Sum64())
	for _, earlier := range p.recent {
		if earlier == hash.Sum64() {
			times++
		}
	}
	return times
}

// canonical makes arguments that differ only in spacing and order equal.
func canonical(arguments string) []byte {
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(arguments), &fields) != nil {
		return []byte(arguments)
	}
	sorted, _ := json.Marshal(fields)
	return sorted
}

// noteDenials keeps a denial open until a later step does what it stood in the
// way of: changes files if it was a write, else succeeds at all.
func (p *progress) noteDenials(outcomes []dispatch.Outcome) {
	succeeded := slices.ContainsFunc(outcomes, func(o dispatch.Outcome) bool { return !o.Result.Failed })
	changed := slices.ContainsFunc(outcomes, func(o dispatch.Outcome) bool {
		return len(o.Result.Changed) > 0 || !o.Result.Failed && o.Effects.Access().Has(tool.Write) // as a commit does
	})
	if p.denial != nil && (changed || succeeded && !p.denial.Write) {
		p.denial = nil
	}
	for _, o := range outcomes {
		oneOfManyReads := succeeded && o.Effects.Access() == 0 && len(o.Effects.Reads) > 0
		if o.Result.Denial.Obstructs() && !oneOfManyReads && (p.denial == nil || !p.denial.Write) {
			p.denial = o.Result.Denial
		}
	}
}

// obstacle names the open denial, and what the run lacked.
func (p *progress) obstacle() string {
	if p.denial.Flag != "" {
		return "a denial; to allow it, add " + p.denial.Flag
	}
	return "a denial: " + p.denial.Obstacle
}
