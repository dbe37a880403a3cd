package runs

import (
	"context"
	"errors"
	"path/filepath"
	"sync/atomic"
	"time"

	"belay/internal/api"
	"belay/internal/disk"
	"belay/internal/event"
)

// errFenced is the error of every write by a worker that no longer holds the run.
var errFenced = errors.New("the run now belongs to another worker")

// A halt is a cause that stops a run and says how it ends.
type halt struct{ ending }

func (h halt) Error() string {
	if h.Result.Error != nil {
		return h.Result.Error.Message
	}
	return "the run was cancelled"
}

// Unwrap has the agent take a cancel for one.
func (h halt) Unwrap() error {
	if h.status == api.Cancelled {
		return context.Canceled
	}
	return nil
}

// An attempt is one worker's hold on one run.
type attempt struct {
	*Worker
	// run is the record as it was claimed. Its Attempt is the fencing number.
	run    api.Run
	key    api.Key
	source string
	log    *tableLog
	stop   context.CancelCauseFunc
	// makeWay gives the run's place on the worker to the next in the queue.
	makeWay func()
	// lost is set once a write has failed. Nothing more is written.
	lost atomic.Bool
}

func (a *attempt) claim(id string, job int64) (claimed bool, err error) {
	ctx := context.Background()
	var user, key string
	var number, losses int
	err = a.Store.change(ctx, func(c *change) error {
		claimed = c.row(into(&user, &key, &a.source, &number, &losses), `UPDATE runs SET status = 'running', attempt = attempt + 1,
			lease = `+c.now+` + $1, started = CASE started WHEN 0 THEN $2 ELSE started END
			WHERE id = $3 AND job = $4 AND status = 'queued' RETURNING user_name, key_id, source, attempt, losses`,
			a.Lease.Milliseconds(), time.Now().UnixMilli(), id, job)
		if claimed {
			c.progress(id, api.Progress{Status: api.Running, Attempt: number})
		}
		return nil
	})
	if err != nil || !claimed {
		return false, err
	}
	if a.run, err = a.Store.Get(ctx, user, id); err != nil {
		return false, err
	}
	a.run.Attempt = number // the record may already be a later worker's
	if a.key, err = a.Store.key(ctx, Operator(), key); err != nil {
		return false, err
	}
	if a.run.Cancelling {
		a.stop(halt{ending{status: api.Cancelled}})
	} else if losses >= maxLosses {
		a.stop(halt{tooManyLosses()})
	}
	return true, nil
}

// write makes a change if this attempt still holds the run, and renews its
// lease. After any failure the attempt stops, and leaves the run to the next.
func (a *attempt) write(do func(*change)) error {
	if a.lost.Load() {
		return errFenced
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	err := a.Store.change(ctx, func(c *change) error {
		var cancelling bool
		if !c.row(into(&cancelling), "UPDATE runs SET lease = "+c.now+` + $1
			WHERE id = $2 AND attempt = $3 AND status = 'running' RETURNING cancelling`, a.Lease.Milliseconds(), a.run.ID, a.run.Attempt) {
			return errFenced
		}
		if cancelling {
			a.stop(halt{ending{status: api.Cancelled}})
		}
		do(c)
		return nil
	})
	if err != nil {
		a.abandon(err)
	}
	return err
}

func (a *attempt) abandon(err error) {
	if !a.lost.Swap(true) {
		a.Store.log.Warn("leaving a run to the next worker", "run", a.run.ID, "attempt", a.run.Attempt, "error", err)
	}
	a.stop(errFenced)
}

// complete works on the run and stores its end. Work stops when ctx ends; the
// checkout and the patch, which save what was done, stop only if the run is lost.
func (a *attempt) complete(ctx context.Context) {
	held, release := context.WithCancel(context.WithoutCancel(ctx))
	defer release()
	a.attempts.Go(func() {
		a.hold(held)
		release()
	})
	dir := filepath.Join(a.dir, newID("r")[:10])
	var end ending
	if a.run.Kind == api.PromptRun {
		end = a.recorded(ctx, nil, a.answer)
	} else {
		end = a.inCheckout(ctx, held, dir)
	}
	err := a.write(func(c *change) {
		c.end(a.run.ID, end)
		a.lost.Store(true) // there is no more to write, and so nothing to report
	})
	if err == nil {
		a.Store.log.Info("run ended", "run", a.run.ID, "user", a.key.User, "status", end.status)
	}
	if err := disk.RemoveTree(dir); err != nil {
		a.Store.log.Warn("cannot remove a checkout", "error", err)
	}
}

// hold renews the lease until ctx ends or the run is lost. It stops a run whose
// key has spent its cap, perhaps elsewhere, and hands the run over at shutdown.
func (a *attempt) hold(ctx context.Context) {
	beat := time.NewTicker(a.Lease / 5)
	defer beat.Stop()
	for !a.lost.Load() {
		select {
		case <-ctx.Done():
			return
		case <-a.leaving.Done():
			// The run is given up before it is stopped, so that the log never says it was cancelled.
			_ = a.write(func(c *change) { c.enqueue(a.run.ID, a.Lease) })
			a.abandon(errors.New("this worker is shutting down"))
		case <-beat.C:
			_ = a.write(func(*change) {})
			key, _ := a.Store.key(ctx, Operator(), a.key.ID) // the zero key has no cap
			if _, spent := Allowance(key); spent != nil {
				a.stop(halt{failure(api.SpendingLimit, "%v", spent)})
			}
		}
	}
}

// stopped returns how a run ends whose context has.
func stopped(ctx context.Context) ending {
	if h, ok := errors.AsType[halt](context.Cause(ctx)); ok {
		return h.ending
	}
	return ending{status: api.Cancelled}
}

// limits returns ctx with the run's time limit, and the dollars that this
// attempt may spend, where 0 is no limit. What earlier attempts used counts.
func (a *attempt) limits(ctx context.Context, own float64) (_ context.Context, _ context.CancelFunc, maxCost float64) {
	maxCost, err := Allowance(a.key)
	if err != nil {
		a.stop(halt{failure(api.SpendingLimit, "%v", err)})
	}
	for _, limit := range []float64{a.run.Request.MaxCost, own} {
		left := limit - a.run.Usage.Cost
		if limit > 0 && left <= 0 {
			a.stop(halt{failure(api.LimitReached, "the cost limit of $%g was reached", limit)})
		} else if limit > 0 && (maxCost == 0 || left < maxCost) {
			maxCost = left
		}
	}
	timeout := time.Duration(a.run.Request.TimeoutSeconds) * time.Second
	if timeout == 0 {
		return ctx, func() {}, maxCost
	}
	ctx, cancel := context.WithDeadlineCause(ctx, a.run.Started.Add(timeout), halt{failure(api.LimitReached, "the time limit of %s was reached", timeout)})
	return ctx, cancel, maxCost
}

// userPoll is how often a run that has asked a question looks for what its user has done.
const userPoll = 200 * time.Millisecond

// awaitCancel stands in for the job, through which a cancel no longer comes.
func (a *attempt) awaitCancel(ctx context.Context) {
	for pause(ctx, userPoll) {
		if run, _ := a.Store.Brief(ctx, a.key.User, a.run.ID); run.Cancelling { // the next poll tries again
			a.stop(halt{ending{status: api.Cancelled}})
		}
	}
}

// awaitAnswer polls for the answer to a question until it comes or ctx ends.
func (a *attempt) awaitAnswer(ctx context.Context, question string) (event.Answer, bool) {
	a.makeWay()
	for pause(ctx, userPoll) {
		var answer event.Answer
		_ = a.Store.reader.QueryRowContext(ctx, "SELECT answer FROM runs WHERE id = $1", a.run.ID).Scan(decoded(&answer)) // the next poll tries again
		if answer.ID == question {
			return answer, true
		}
	}
	return event.Answer{}, false
}
