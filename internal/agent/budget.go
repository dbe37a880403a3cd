package agent

import (
	"context"
	"errors"
	"sync"

	"belay/internal/event"
	"belay/internal/model"
)

// A Budget adds up what requests consume and stops them at a cost. Budgets
// nest: what a child spends, its parent has spent. It is safe for concurrent use.
type Budget struct {
	// MaxCost is in US dollars. Zero is no limit.
	MaxCost float64
	Parent  *Budget

	mu    sync.Mutex
	spent event.Usage
}

// Spent returns all that was charged to b and to its children.
func (b *Budget) Spent() event.Usage {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.spent
}

// Charge adds usage to b and to those above it.
func (b *Budget) Charge(usage event.Usage) {
	for ; b != nil; b = b.Parent {
		b.mu.Lock()
		b.spent = b.spent.Add(usage)
		b.mu.Unlock()
	}
}

// check says why no request may be made of the model that info describes.
func (b *Budget) check(info model.Info) error {
	for ; b != nil; b = b.Parent {
		switch spent := b.Spent(); {
		case b.MaxCost == 0:
		case info.Price == nil || spent.Unpriced:
			return overBudget{limitf("--max-cost cannot hold, because the price of %s is unknown; set its price under \"models\" in the config, or leave the limit out", info.Name())}
		case spent.Cost >= b.MaxCost:
			return overBudget{limitf("the cost limit of $%g was reached: $%.4f is spent (--max-cost)", b.MaxCost, spent.Cost)}
		}
	}
	return nil
}

type overBudget struct{ error }

func (e overBudget) Unwrap() error { return e.error }

// OverBudget reports whether err is a budget's refusal.
func OverBudget(err error) bool {
	_, is := errors.AsType[overBudget](err)
	return is
}

type budgetKey struct{}

// WithBudget makes b the budget of all that is started under the context.
func WithBudget(ctx context.Context, b *Budget) context.Context {
	return context.WithValue(ctx, budgetKey{}, b)
}

// BudgetOf returns the budget of the turn that ctx belongs to, or nil outside a turn.
func BudgetOf(ctx context.Context) *Budget {
	b, _ := ctx.Value(budgetKey{}).(*Budget)
	return b
}

// Meter returns m with every request checked against b first, and then charged to it.
func (b *Budget) Meter(m model.Model) model.Model { return metered{m, b} }

type metered struct {
	model.Model
	budget *Budget
}

func (m metered) Stream(ctx context.Context, req model.Request, sink event.Sink) (event.Reply, error) {
	if err := m.budget.check(m.Info(ctx)); err != nil {
		return event.Reply{}, err
	}
	reply, err := m.Model.Stream(ctx, req, func(body event.Body) {
		if failed, ok := body.(event.Spent); ok {
			m.budget.Charge(failed.Usage)
		}
		sink(body)
	})
	m.budget.Charge(reply.Usage)
	return reply, err
}
