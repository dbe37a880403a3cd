package runs

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/riverqueue/river"

	"belay/internal/api"
	"belay/internal/event"
	"belay/internal/store"
)

// maxLosses is how many workers a run may lose. One that takes down each worker must not go round for ever.
const maxLosses = 10

// A job is the right to make one attempt at a run. Only the run's newest job can claim it.
type job struct {
	Run string `json:"run"`
}

func (job) Kind() string { return "belay_run" }

// queueConfig leaves time limits and second attempts to the lease, since River
// judges a job by its age and a run may rightly take hours.
func (s *Store) queueConfig() *river.Config {
	return &river.Config{
		Logger: slog.New(warnings{s.log.Handler()}), JobTimeout: -1, MaxAttempts: 1,
		FetchCooldown: time.Millisecond, FetchPollInterval: 500 * time.Millisecond,
	}
}

// warnings passes on only what went wrong.
type warnings struct{ slog.Handler }

func (warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

// A row is an event on its way into the table.
type row struct {
	event.Header
	data []byte
	at   time.Time
}

// append numbers events and stores them. The run's row stays locked until the
// commit, so events become visible in the order of their ids.
func (c *change) append(run string, rows ...row) (last int64) {
	c.row(into(&last), "UPDATE runs SET last_event = last_event + $1 WHERE id = $2 RETURNING last_event", len(rows), run)
	for i, r := range rows {
		c.exec("INSERT INTO events VALUES ($1, $2, $3, $4, $5, $6, $7)", run, last-int64(len(rows)-1-i), r.Kind, r.data, r.Seq, r.Parent, r.at.UnixMilli())
	}
	if c.announce != "" {
		c.exec(c.announce, run)
	}
	c.then = append(c.then, func() { c.feeds.wake(run) })
	return last
}

func (c *change) progress(run string, p api.Progress) {
	name := api.StatusEvent
	switch p.Status {
	case api.Done:
		name = api.DoneEvent
	case api.Failed:
		name = api.ErrorEvent
	}
	c.append(run, row{event.Header{Kind: event.Kind(name)}, []byte(encoded(p)), time.Now()})
}

// enqueue gives a run a new job, and so fences off whoever had it.
func (c *change) enqueue(run string, lease time.Duration) {
	if c.err != nil {
		return
	}
	inserted, err := c.queue.InsertTx(c.ctx, c.tx, job{run}, nil)
	if c.err = err; err != nil {
		return
	}
	p := api.Progress{Status: api.Queued}
	c.row(into(&p.Attempt), `UPDATE runs SET status = 'queued', job = $1, lease = `+c.now+` + $2, question = 'null', answer = 'null'
		WHERE id = $3 RETURNING attempt`, inserted.Job.ID, lease.Milliseconds(), run)
	c.progress(run, p)
	c.then = append(c.then, c.queued)
}

// withdraw takes a job off the queue, or cancels the context of the worker that has it.
func (c *change) withdraw(job int64) {
	if c.err != nil {
		return
	}
	if _, err := c.queue.JobCancelTx(c.ctx, c.tx, job); !errors.Is(err, river.ErrNotFound) {
		c.err = err
	}
	c.then = append(c.then, c.queued)
}

// An ending is how a run ended, and all that it returns.
type ending struct {
	status api.Status
	api.Result
	patch []byte
}

func failure(code api.Code, format string, args ...any) ending {
	return ending{status: api.Failed, Result: api.Result{Error: api.Errorf(code, format, args...)}}
}

// end gives a run its one end. The caller has locked the run and found it active.
func (c *change) end(run string, e ending) {
	var output string
	output, e.Truncated = cut(e.Output, api.MaxOutput)
	e.Output, e.PatchBytes = "", len(e.patch)
	p := api.Progress{Status: e.status, Result: e.Result}
	p.Output, p.Truncated = cut(output, api.MaxEventOutput)
	c.row(into(&p.Attempt, decoded(&p.Usage)), `UPDATE runs SET status = $1, result = $2, ended = $3, cancelling = FALSE, question = 'null'
		WHERE id = $4 RETURNING attempt, usage`, e.status, encoded(e.Result), time.Now().UnixMilli(), run)
	c.exec("UPDATE texts SET output = $1, patch = $2 WHERE run = $3", []byte(output), e.patch, run)
	if len(e.patch) > 0 {
		c.exec("DELETE FROM changes WHERE run = $1", run)
	}
	c.progress(run, p)
}

func (s *Store) cancel(ctx context.Context, run string) error {
	return s.change(ctx, func(c *change) error {
		var status api.Status
		var job int64
		if !c.row(into(&status, &job), "UPDATE runs SET cancelling = TRUE WHERE id = $1 AND "+active+" RETURNING status, job", run) {
			return nil
		}
		switch {
		case status == api.Running:
			c.withdraw(job)
		case c.row(into(new(int64)), "SELECT event FROM changes WHERE run = $1 LIMIT 1", run):
			// It stays queued, for a worker to make a patch of what an earlier one did.
		default:
			c.withdraw(job)
			c.end(run, ending{status: api.Cancelled})
		}
		return nil
	})
}

// Reclaim queues again each run whose worker has gone silent, until ctx ends.
// Every server and worker does so.
func (s *Store) Reclaim(ctx context.Context, lease time.Duration) {
	for pause(ctx, lease/5) {
		if err := s.reclaimLapsed(ctx, lease); err != nil && ctx.Err() == nil {
			s.log.Warn("cannot look for runs that lost their worker", "error", err)
		}
	}
}

func (s *Store) reclaimLapsed(ctx context.Context, lease time.Duration) error {
	// A queued run lapses only if a worker took its job and died before claiming it.
	lapsed := active + " AND lease < " + s.now + " AND NOT EXISTS (SELECT 1 FROM river_job j WHERE j.id = runs.job AND j.state = 'available')"
	runs, err := store.Collect(ctx, s.reader, store.Column[string], "SELECT id FROM runs WHERE "+lapsed)
	for _, run := range runs {
		err = errors.Join(err, s.change(ctx, func(c *change) error {
			var job int64
			var losses int
			if !c.row(into(&job, &losses), `UPDATE runs SET losses = losses + CASE status WHEN 'running' THEN 1 ELSE 0 END
				WHERE id = $1 AND `+lapsed+" RETURNING job, losses", run) {
				return nil
			}
			s.log.Warn("reclaiming a run whose worker went silent", "run", run)
			c.withdraw(job)
			if losses > maxLosses {
				c.end(run, tooManyLosses())
			} else {
				c.enqueue(run, lease)
			}
			return nil
		}))
	}
	return err
}

func tooManyLosses() ending {
	return failure(api.WorkerLost, "the run lost its worker %d times; see the workers' logs", maxLosses)
}
