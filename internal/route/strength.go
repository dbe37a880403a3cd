package route

import (
	"context"
	"slices"

	"belay/internal/model"
)

// An Entry is what a name leads to.
type Entry struct {
	Name string `json:"name"`
	// Model has the form provider/model. It is empty if there is a Problem.
	Model         string `json:"model,omitempty"`
	ThinkingLevel string `json:"thinkingLevel,omitempty"`
	// Handles is the greatest complexity that the model is trusted with.
	Handles Complexity `json:"handles,omitempty"`
	// Window is 0 and Price nil where they are unknown.
	Window  int          `json:"window,omitempty"`
	Price   *model.Price `json:"price,omitempty"`
	Problem string       `json:"problem,omitempty"`
}

// Describe says what a name leads to. It sends no request to a model.
func (t Table) Describe(ctx context.Context, name string) (Entry, error) {
	found, err := t.resolve(ctx, name)
	var m target
	if err == nil {
		m, err = t.router.complete(ctx, found.target)
	}
	if err != nil {
		return Entry{Name: name, Problem: err.Error()}, err
	}
	info, _ := t.router.describe(m)
	return Entry{
		Name: name, Model: m.String(), ThinkingLevel: found.effort, Handles: t.strength(ctx, found.target),
		Window: positiveOr(t.router.givenWindow(m), info.Window), Price: info.Price,
	}, nil
}

// Entries describes the roles, the tiers and the other models that a strategy may pick.
func (t Table) Entries(ctx context.Context) (entries []Entry, _ error) {
	if err := t.router.valid(); err != nil {
		return nil, err
	}
	for _, name := range slices.Concat(Roles(), t.router.tierNames(), t.router.opts.Settings.Routing.Models) {
		entry, _ := t.Describe(ctx, name)
		entries = append(entries, entry)
	}
	return entries, nil
}

// strength is what the model's settings say, or else the most that its places
// in the user's table, and among its provider's models, suggest.
func (t Table) strength(ctx context.Context, of target) Complexity {
	r := t.router
	if set := r.settingsFor(of).Handles; set != "" {
		return Complexity(set)
	}
	holds := func(name string) bool {
		if r.assigned(name) == "" && t.tier(ctx, name).Model == "" {
			return false
		}
		found, err := t.resolve(ctx, name)
		return err == nil && found.target == of
	}
	ready, _ := findPreset(of.provider.name)
	is := func(model string) bool { return model != "" && model == of.model }
	switch {
	case is(ready.large) || slices.ContainsFunc([]string{Planner, Reviewer, "large", "huge"}, holds):
		return Critical
	case is(ready.medium) || holds("medium"):
		return High
	case holds(Executor):
		return Medium
	case is(ready.small) || holds("small") || holds("tiny"):
		return Low
	case holds(Fallback):
		return Critical
	}
	return Medium
}

// escalate climbs one rung for each fallbackThreshold failures, and stays on the last.
// A rung is a model that is no weaker and was not tried, or the same one thinking harder.
func (t Table) escalate(ctx context.Context, name string, failures int) (seat, error) {
	current, err := t.resolve(ctx, name)
	if err != nil {
		return current, err
	}
	ladder := []string{"medium", Planner, "huge"}
	if t.router.assigned(Fallback) != "" {
		ladder = slices.Insert(ladder, 0, Fallback)
	}
	rungs, tried := failures/max(t.router.opts.Settings.Routing.CostOptimization.FallbackThreshold, 1), []target{current.target}
	for _, rung := range ladder {
		if rungs == 0 {
			break
		}
		next, err := t.resolve(ctx, rung)
		if err != nil {
			return next, err
		}
		harder := next.target == current.target && effortRank(next.effort) > effortRank(current.effort)
		gain := t.strength(ctx, next.target).rank() - t.strength(ctx, current.target).rank()
		if harder || !slices.Contains(tried, next.target) && (gain > 0 || gain == 0 && rung != "medium") {
			current, tried, rungs = next, append(tried, next.target), rungs-1
		}
	}
	return current, nil
}

// effortRank takes an effort that was left open for medium.
func effortRank(effort string) int {
	return map[string]int{"off": -2, "low": -1, "high": 1, "max": 2}[effort]
}
