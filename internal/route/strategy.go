package route

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
)

// The strategies.
const (
	balanced         = "balanced"
	costOptimized    = "cost-optimized"
	performanceFirst = "performance-first"
	adaptive         = "adaptive"
)

// Strategies lists the ways in which a model is picked for a task.
func Strategies() []string { return []string{balanced, costOptimized, performanceFirst, adaptive} }

// A Candidate is a model as it suits one task.
type Candidate struct {
	Entry
	// Cost is an estimate in US dollars, or nil where the price is unknown.
	Cost *float64 `json:"estimatedCost,omitempty"`
	// Record counts its verified outcomes at tasks of that complexity.
	Record Tally `json:"record"`
}

// A Decision says who gets a task, and why.
type Decision struct {
	Class
	Strategy string    `json:"strategy"`
	Chosen   Candidate `json:"chosen"`
	Reason   string    `json:"reason"`
	// Next takes over once Chosen has failed fallbackThreshold times.
	Next Entry `json:"next"`
	// Baseline is the planner, against which a saving is measured.
	Baseline Candidate `json:"baseline"`
	// Candidates holds each model once, first the one that the rules name.
	Candidates []Candidate `json:"candidates"`
}

// Route picks the model for a task, by a strategy or else that of the settings. It asks no model.
func (t Table) Route(ctx context.Context, task, strategy string) (d Decision, err error) {
	routing := t.router.opts.Settings.Routing
	d = Decision{Class: t.router.Classify(task), Strategy: cmp.Or(strategy, routing.Strategy, balanced)}
	if err := t.gather(ctx, &d); err != nil {
		return d, err
	}
	limits := routing.CostOptimization
	switch d.Strategy {
	case balanced:
		d.Chosen, d.Reason = d.Candidates[0], "the rules give it to the "+d.Role
	case performanceFirst:
		d.Chosen, d.Reason = slices.MaxFunc(append([]Candidate{d.Baseline}, d.Candidates...), byStrength), "it is the strongest"
	case costOptimized:
		d.economize(d.within(limits.MaxPerformanceDegradation, d.capable()), limits.TargetReduction)
	case adaptive:
		d.economize(d.within(limits.MaxPerformanceDegradation, d.Candidates), limits.TargetReduction)
	}
	d.Next, err = t.Describe(ctx, afterFailures(d.Chosen.Name, max(limits.FallbackThreshold, 1)))
	return d, err
}

// gather fills in the candidates. One that cannot be used is left out, unless the rules name it.
func (t Table) gather(ctx context.Context, d *Decision) error {
	records, err := t.router.Records()
	if err != nil {
		return err
	}
	names := slices.Concat([]string{d.Role, Executor, "small"}, t.router.opts.Settings.Routing.Models, []string{"medium", Planner, Reviewer, Fallback, "large", "huge"})
	for i, name := range names {
		entry, err := t.Describe(ctx, name)
		if err != nil && i == 0 {
			return err
		}
		c := Candidate{Entry: entry, Record: records.of(entry.Model, d.Complexity)}
		if price := entry.Price; price != nil {
			input, output := usualTokens(d.Complexity)
			c.Cost = new((input*price.Input + output*price.Output) / 1e6)
		}
		if name == Planner {
			d.Baseline = c
		}
		if err == nil && !slices.ContainsFunc(d.Candidates, func(other Candidate) bool { return other.Model == c.Model }) {
			d.Candidates = append(d.Candidates, c)
		}
	}
	return nil
}

// usualTokens is an assumption, good for comparing models and not for predicting a bill.
func usualTokens(c Complexity) (input, output float64) {
	scale := float64(int(1) << c.rank())
	return 20_000 * scale, 2_000 * scale
}

// capable returns the models that are trusted with the task, or else the one that the rules name.
func (d *Decision) capable() []Candidate {
	able := slices.DeleteFunc(slices.Clone(d.Candidates), func(c Candidate) bool { return d.Complexity.Exceeds(c.Handles) })
	if len(able) == 0 {
		return d.Candidates[:1]
	}
	return able
}

// within returns the candidates whose expected pass rate is at most so many points below the best one's.
func (d *Decision) within(points float64, candidates []Candidate) []Candidate {
	best := 0.0
	for _, c := range candidates {
		best = max(best, d.expectation(c))
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(c Candidate) bool { return best-d.expectation(c) > points })
}

// expectation is a pass rate in percent. It starts from whether the model is trusted
// with the task, which weighs as much as four outcomes, so that one failure condemns none.
func (d *Decision) expectation(c Candidate) float64 {
	const weight = 4
	prior := 80.0
	if d.Complexity.Exceeds(c.Handles) {
		prior = 40
	}
	return (prior*weight + 100*float64(c.Record.Passed)) / float64(weight+c.Record.Tried)
}

// economize takes the cheapest, or the strongest that saves the target percentage of the planner's cost.
func (d *Decision) economize(candidates []Candidate, target float64) {
	enough := slices.DeleteFunc(slices.Clone(candidates), func(c Candidate) bool {
		return c.Cost == nil || d.Baseline.Cost == nil || *c.Cost > *d.Baseline.Cost*(1-target/100)
	})
	if target > 0 && len(enough) > 0 {
		d.Chosen, d.Reason = slices.MaxFunc(enough, byStrength), fmt.Sprintf("it is the strongest that saves %g%% of the planner's cost", target)
		return
	}
	d.Chosen, d.Reason = slices.MinFunc(candidates, byCost), "it is the cheapest that is expected to pass"
}

// byCost takes an unknown price for the highest.
func byCost(a, b Candidate) int {
	unknown := math.Inf(1)
	return cmp.Compare(*cmp.Or(a.Cost, &unknown), *cmp.Or(b.Cost, &unknown))
}

func byStrength(a, b Candidate) int {
	free := 0.0
	return cmp.Or(a.Handles.rank()-b.Handles.rank(), cmp.Compare(*cmp.Or(a.Cost, &free), *cmp.Or(b.Cost, &free)))
}

// NameFor returns name, but for [Auto] the name of the model that is routed the task.
func (t Table) NameFor(ctx context.Context, name, task string) (string, error) {
	plain, failures := cutFailures(name)
	if plain != Auto {
		return name, nil
	}
	d, err := t.Route(ctx, task, "")
	return afterFailures(d.Chosen.Name, failures), err
}
