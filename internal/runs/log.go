package runs

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"belay/internal/api"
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

// stored is the reading half of a [session.Log] whose entries are committed as they come.
type stored struct {
	headers []event.Header
	entries []event.Event
}

func (s *stored) add(e event.Event) {
	s.headers, s.entries = append(s.headers, e.Header), append(s.entries, e)
}

func (s *stored) Headers() []event.Header { return s.headers }
func (s *stored) Sync() error             { return nil }
func (s *stored) Close() error            { return nil }

func (s *stored) Read(seq int64) (event.Event, error) {
	if seq < 1 || seq > int64(len(s.entries)) {
		return event.Event{}, fmt.Errorf("the log has no entry %d", seq)
	}
	return s.entries[seq-1], nil
}

// A tableLog is the [session.Log] of a run. Its entries are rows of the run's
// stream, which has the deltas between them too, so that a follower can join at any point.
type tableLog struct {
	attempt *attempt
	// checkout is nil for a run without one.
	checkout *checkout
	stored

	// recording is held from a snapshot until it is stored, since children make them too.
	recording sync.Mutex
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
	var entries []event.Event
	for _, r := range rows {
		e, err := api.Event{Name: string(r.Kind), Data: r.data}.Decode()
		if err != nil {
			return nil, err
		}
		e.Header, e.Time, e.Session = r.Header, r.at, a.run.ID
		entries = append(entries, e)
	}
	if checkout != nil {
		entries = checkout.withoutUnstored(entries)
	}
	for _, e := range entries {
		l.add(e)
	}
	return l, err
}

// Append stores an entry, and what it says of the run's spending and questions.
func (l *tableLog) Append(e event.Event) error {
	entry, err := rowOf(e)
	if err != nil {
		return err
	}
	run := l.attempt.run.ID
	err = l.commit(entry, e.Body, "", func(c *change) {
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
	})
	if err == nil {
		l.add(e)
	}
	return err
}

// commit stores the row of an entry together with the files as they now are, so
// no worker ever finds a result without its edit. worktree is as for
// [checkout.snapshot], and with adds to the change.
func (l *tableLog) commit(entry row, body event.Body, worktree string, with func(*change)) (err error) {
	var state *snapshot
	if _, starts := body.(event.SessionStarted); l.checkout != nil && (mayFollowChange(body) || starts && worktree != "") {
		l.recording.Lock()
		defer l.recording.Unlock()
		if state, err = l.checkout.snapshot(worktree, body); err != nil {
			return err
		}
	}
	err = l.flush(func(c *change, id int64) {
		if state != nil {
			c.exec("INSERT INTO changes VALUES ($1, $2, $3, $4, $5)", l.attempt.run.ID, id, state.tree, state.pack, encoded(state.worktrees))
		}
		with(c)
	}, entry)
	if err == nil && state != nil {
		l.checkout.state = state.state
	}
	return err
}

func rowOf(e event.Event) (row, error) {
	data, err := json.Marshal(e.Body)
	return row{e.Header, data, e.Time}, err
}

// mayFollowChange reports whether an entry vouches for work that could have changed files.
func mayFollowChange(body event.Body) bool {
	switch b := body.(type) {
	case event.ToolResult:
		return len(b.Changed) > 0 || len(b.Reads) == 0 && b.Denial == nil
	case event.Notice: // such as that changes were set aside
		return b.Warning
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
func (l *tableLog) flush(with func(c *change, id int64), entries ...row) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	l.mu.Lock()
	events := l.pending
	l.pending = nil
	l.mu.Unlock()
	var rows []row
	for _, e := range events {
		delta, err := rowOf(e)
		if err != nil {
			return err
		}
		rows = append(rows, delta)
	}
	if rows = append(rows, entries...); rows == nil {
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
	a.log = log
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
