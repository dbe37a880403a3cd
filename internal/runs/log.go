package runs

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"belay/internal/event"
	"belay/internal/session"
	"belay/internal/store"
)

const (
	// deltaGap is the least time between two writes of deltas alone.
	deltaGap = 50 * time.Millisecond
	// maxLiveOutput is the most that is streamed of what one call prints. Its result has the end.
	maxLiveOutput = 256 << 10
)

// A tableLog is the [session.Log] of a run. Its entries are rows of the run's
// stream, which has the deltas between them too, so that a follower can join at any point.
type tableLog struct {
	attempt *attempt
	// checkout is nil for a run without one.
	checkout *checkout
	headers  []event.Header
	entries  []event.Event

	// writing keeps events in order from the time that they are taken from pending.
	writing sync.Mutex
	mu      sync.Mutex
	pending []event.Event
	printed map[string]int
	due     chan struct{}
}

func (a *attempt) openLog(checkout *checkout) (*tableLog, error) {
	rows, err := store.Collect(context.Background(), a.Store.reader, func(r *row) []any { return into(&r.Seq, &r.Parent, &r.Kind, &r.data, millis{&r.at}) },
		"SELECT entry, parent, name, data, at FROM events WHERE run = $1 AND entry > 0 ORDER BY id", a.run.ID)
	l := &tableLog{attempt: a, checkout: checkout, printed: map[string]int{}, due: make(chan struct{}, 1)}
	for _, r := range rows {
		var e event.Event
		if err := json.Unmarshal(fmt.Appendf(nil, `{"type":%s,"data":%s}`, encoded(r.Kind), r.data), &e); err != nil {
			return nil, err
		}
		e.Header, e.Time, e.Session = r.Header, r.at, a.run.ID
		e = elsewhere(e)
		l.headers, l.entries = append(l.headers, e.Header), append(l.entries, e)
	}
	return l, err
}

func (l *tableLog) Headers() []event.Header { return l.headers }

func (l *tableLog) Read(seq int64) (event.Event, error) {
	if seq < 1 || seq > int64(len(l.entries)) {
		return event.Event{}, fmt.Errorf("run %s has no entry %d", l.attempt.run.ID, seq)
	}
	return l.entries[seq-1], nil
}

// Append commits an entry together with the files as they now are, so no
// worker ever finds a result without its edit.
func (l *tableLog) Append(e event.Event) error {
	var state *snapshot
	if l.checkout != nil && mayFollowChange(e.Body) {
		var err error
		if state, err = l.checkout.snapshot(editedBy(e.Body)); err != nil {
			return err
		}
	}
	run := l.attempt.run.ID
	err := l.flush(func(c *change, id int64) {
		if state != nil {
			c.exec("INSERT INTO changes VALUES ($1, $2, $3, $4)", run, id, state.tree, state.pack)
		}
		if usage := event.UsageOf(e.Body); usage != (event.Usage{}) {
			var total event.Usage
			c.row(into(decoded(&total)), "SELECT usage FROM runs WHERE id = $1", run)
			c.exec("UPDATE runs SET usage = $1 WHERE id = $2", encoded(total.Add(usage)), run)
			c.charge(l.attempt.key.Account, usage)
		}
		switch b := e.Body.(type) {
		case event.Question:
			c.exec("UPDATE runs SET question = $1 WHERE id = $2", encoded(b), run)
		case event.Answer:
			c.exec("UPDATE runs SET question = 'null' WHERE id = $1", run)
		}
	}, e)
	if err != nil {
		return err
	}
	if state != nil {
		l.checkout.tree = state.tree
	}
	l.headers, l.entries = append(l.headers, e.Header), append(l.entries, e)
	return nil
}

// mayFollowChange reports whether an entry vouches for work that could have changed files.
func mayFollowChange(body event.Body) bool {
	switch b := body.(type) {
	case event.ToolResult:
		return len(b.Changed) > 0 || len(b.Reads) == 0 && b.Denial == nil
	case event.ChildEnded, event.StepEnded, event.TurnEnded, event.WorkflowEnded:
		return true
	}
	return false
}

// editedBy returns the files that a tool edited by name. They count even if git ignores them.
func editedBy(body event.Body) []string {
	if result, ok := body.(event.ToolResult); ok && result.Diff != "" {
		return result.Changed
	}
	return nil
}

func (l *tableLog) Sync() error  { return nil }
func (l *tableLog) Close() error { return nil }

// show takes the deltas of a session, and joins neighbours of one kind.
func (l *tableLog) show(e event.Event) {
	if _, partial := e.Body.(event.CallDelta); partial || event.Durable(e.Body) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if output, ok := e.Body.(event.ToolOutput); ok {
		if l.printed[output.CallID] += len(output.Text); l.printed[output.CallID] > maxLiveOutput {
			return
		}
	}
	if n := len(l.pending); n == 0 || !join(&l.pending[n-1].Body, e.Body) {
		l.pending = append(l.pending, e)
	}
	select {
	case l.due <- struct{}{}:
	default:
	}
}

func join(earlier *event.Body, later event.Body) bool {
	switch b := later.(type) {
	case event.TextDelta:
		if a, ok := (*earlier).(event.TextDelta); ok {
			*earlier = event.TextDelta{Text: a.Text + b.Text}
			return true
		}
	case event.ReasoningDelta:
		if a, ok := (*earlier).(event.ReasoningDelta); ok {
			*earlier = event.ReasoningDelta{Text: a.Text + b.Text}
			return true
		}
	case event.ToolOutput:
		if a, ok := (*earlier).(event.ToolOutput); ok && a.CallID == b.CallID {
			*earlier = event.ToolOutput{CallID: a.CallID, Text: a.Text + b.Text}
			return true
		}
	}
	return false
}

// flush stores the pending deltas and then entries. with adds to that change, given the last event's id.
func (l *tableLog) flush(with func(c *change, id int64), entries ...event.Event) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	l.mu.Lock()
	events := l.pending
	l.pending = nil
	l.mu.Unlock()
	var rows []row
	for _, e := range append(events, entries...) {
		data, err := json.Marshal(e.Body)
		if err != nil {
			return err
		}
		rows = append(rows, row{e.Header, data, e.Time})
	}
	if rows == nil {
		return nil
	}
	return l.attempt.write(func(c *change) { with(c, c.append(l.attempt.run.ID, rows...)) })
}

// stream stores deltas as they come, until ctx ends.
func (l *tableLog) stream(ctx context.Context) {
	for open := true; open; {
		select {
		case <-l.due:
		case <-ctx.Done():
			open = false
		}
		_ = l.flush(func(*change, int64) {}) // a failure has stopped the attempt
		pause(ctx, deltaGap)
	}
}

// recorded has work done on the run's session, with its events stored and its questions passed on.
func (a *attempt) recorded(ctx context.Context, checkout *checkout, work func(context.Context, *session.Session) ending) ending {
	log, err := a.openLog(checkout)
	if err != nil {
		a.abandon(err)
		return ending{}
	}
	outputs := &session.Outputs{}
	if checkout != nil {
		outputs.Dir = checkout.outputs()
	}
	s := session.New(a.run.ID, log, outputs)
	open, finish := context.WithCancel(context.WithoutCancel(ctx))
	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer finish()
	helpers.Go(func() { log.stream(open) })
	s.Subscribe(log.show)
	s.Subscribe(func(e event.Event) {
		if question, ok := e.Body.(event.Question); ok {
			helpers.Go(func() {
				if answer, came := a.awaitAnswer(open, question.ID); came {
					_ = s.Answer(answer) // the question may have been withdrawn
				}
			})
		}
	})
	if len(log.headers) == 0 {
		s.Emit(event.SessionStarted{Format: session.Format, Workspace: a.run.Request.Repository})
	}
	if start, _ := session.Latest[event.SessionStarted](s); start.Format > session.Format {
		a.abandon(store.ErrNewer)
		return ending{}
	}
	return work(ctx, s)
}
