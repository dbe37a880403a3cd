package route

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"belay/internal/event"
	"belay/internal/model"
)

// backupSpell is how long a backup keeps the work before the head of the chain
// is tried again. Going back at every step would pay for the retries each time.
const backupSpell = 10 * time.Minute

// A chain is a model and those that take over when it cannot be reached.
type chain struct {
	table Table
	// effort is for a request that has none.
	effort  string
	policy  policy
	targets []target
	head    *member

	mu sync.Mutex
	// current was the last to be announced. A backup goes first up to until.
	current *member
	until   time.Time
}

// Info implements [model.Model].
func (c *chain) Info(ctx context.Context) model.Info { return c.first().describe(ctx) }

func (c *chain) first() *member {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Now().Before(c.until) {
		return c.current
	}
	return c.head
}

// Stream implements [model.Model]. The reply's usage is that of the last
// attempt. What earlier ones consumed goes to sink as [event.Spent].
func (c *chain) Stream(ctx context.Context, req model.Request, sink event.Sink) (event.Reply, error) {
	x := &exchange{policy: c.policy, sink: sink}
	req.Effort = cmp.Or(req.Effort, c.effort)
	first := c.first()
	if first.provider.discovered && !first.introduced.Swap(true) {
		sink(event.Notef("using %s, found running at %s", first, first.provider.where()))
	}
	c.announce(first, "trying the first choice again", sink)
	reply, err := x.ask(ctx, first, req)
	last := first
	for _, t := range c.targets {
		// A refused key or request is for the user to mend, and is not papered over.
		if !model.FailedWith(err, model.Transient, model.Quota) {
			break
		}
		next, unusable := c.table.router.member(ctx, t)
		if unusable != nil {
			sink(event.Warnf("skipping %s in the fallback chain: %v", t, unusable))
			continue
		}
		if next != first {
			c.announce(next, err.Error(), sink)
			last = next
			reply, err = x.askBackup(ctx, next, req)
		}
	}
	if last != first && (err == nil || model.FailedWith(err, model.Overflow)) {
		reply.Placeholder = last.provider.name == Echo
		c.settle(last) // after an overflow too, so that the caller fits the request to this window
	}
	reply.Usage = x.spent
	return reply, c.finalError(ctx, last, err)
}

// announce makes m the current member, with an event if it was not.
func (c *chain) announce(m *member, reason string, sink event.Sink) {
	c.mu.Lock()
	from := c.current
	if from != m {
		c.current, c.until = m, time.Time{}
	}
	c.mu.Unlock()
	if from != m {
		sink(event.ModelSwitched{From: from.String(), To: m.String(), Reason: reason})
	}
}

// settle lets a backup that answered keep the work. The stand-in never does.
func (c *chain) settle(m *member) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current == m && m.provider.name != Echo {
		c.until = time.Now().Add(backupSpell)
	}
}

// finalError names the model that failed and the remedy. An overflow is left
// as it is: the caller can make the request smaller.
func (c *chain) finalError(ctx context.Context, m *member, err error) error {
	failure, ok := errors.AsType[*model.Error](err)
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case !ok || failure.Failure == model.Overflow:
		return err
	}
	return fmt.Errorf("%s: %w\n%s", m, err, m.remedy(failure))
}
