package route

import (
	"context"
	"slices"
)

// A Comparison is what one strategy would do with some tasks.
type Comparison struct {
	Strategy string `json:"strategy"`
	// Models holds the one for each task.
	Models []string `json:"models"`
	// Cost is an estimate, and Saving the percentage by which it lies below
	// the planner's for all the tasks. Each is nil where a price is unknown.
	Cost   *float64 `json:"estimatedCost,omitempty"`
	Saving *float64 `json:"saving,omitempty"`
	// Record adds up the verified outcomes of those models at such tasks.
	Record Tally `json:"record"`
}

// Compare routes tasks by each strategy. Without any, it takes one of each complexity.
func (t Table) Compare(ctx context.Context, tasks []string) (all []Comparison, _ error) {
	if len(tasks) == 0 {
		tasks = []string{"fix a typo", "add an endpoint", "refactor the scheduler", "migrate the production database"}
	}
	for _, strategy := range Strategies() {
		c, baseline := Comparison{Strategy: strategy, Cost: new(0.0)}, new(0.0)
		var counted []Record
		for _, task := range tasks {
			d, err := t.Route(ctx, task, strategy)
			if err != nil {
				return nil, err
			}
			c.Models, c.Cost, baseline = append(c.Models, d.Chosen.Model), sum(c.Cost, d.Chosen.Cost), sum(baseline, d.Baseline.Cost)
			if record := (Record{d.Chosen.Model, d.Complexity, d.Chosen.Record}); !slices.Contains(counted, record) {
				counted, c.Record = append(counted, record), Tally{c.Record.Passed + record.Passed, c.Record.Tried + record.Tried}
			}
		}
		if c.Cost != nil && baseline != nil && *baseline > 0 {
			c.Saving = new(100 * (1 - *c.Cost / *baseline))
		}
		all = append(all, c)
	}
	return all, nil
}

// sum is unknown if either cost is.
func sum(a, b *float64) *float64 {
	if a == nil || b == nil {
		return nil
	}
	return new(*a + *b)
}
