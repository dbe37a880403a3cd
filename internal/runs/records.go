package runs

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"belay/internal/api"
	"belay/internal/event"
	"belay/internal/store"
)

// active picks the runs that have not ended.
const active = "status IN ('queued', 'running')"

// The two ways to read a run: without its texts, and with them.
const (
	runColumns = "SELECT id, title, status, request, attempt, last_event, cancelling, question, base, result, usage, created, started, ended, "
	briefRuns  = runColumns + "'', '' FROM runs WHERE "
	wholeRuns  = runColumns + "prompt, output FROM runs JOIN texts ON run = id WHERE "
)

func (s *Store) runs(ctx context.Context, query string, args ...any) ([]api.Run, error) {
	type row struct {
		api.Run
		prompt, output []byte
	}
	rows, err := store.Collect(ctx, s.reader, func(r *row) []any {
		return into(&r.ID, &r.Title, &r.Status, decoded(&r.Request), &r.Attempt, &r.LastEvent, &r.Cancelling, decoded(&r.Question), &r.Commit,
			decoded(&r.Result), decoded(&r.Usage), millis{&r.Created}, millis{&r.Started}, millis{&r.Ended}, &r.prompt, &r.output)
	}, query, args...)
	runs := make([]api.Run, len(rows))
	for i, r := range rows {
		r.Kind, r.Request.Prompt, r.Output = r.Request.Kind(), string(r.prompt), string(r.output)
		runs[i] = r.Run
	}
	return runs, err
}

func noRun(id string) error  { return api.Errorf(api.RunNotFound, "you have no run %q", id) }
func noChat(id string) error { return api.Errorf(api.ChatNotFound, "you have no chat %q", id) }

// Get returns one of a user's runs. Another's is not found.
func (s *Store) Get(ctx context.Context, user, id string) (api.Run, error) {
	runs, err := s.runs(ctx, wholeRuns+"id = $1 AND user_name = $2", id, user)
	return only(runs, err, noRun(id))
}

// Brief is [Store.Get] without the prompt and the output.
func (s *Store) Brief(ctx context.Context, user, id string) (api.Run, error) {
	runs, err := s.runs(ctx, briefRuns+"id = $1 AND user_name = $2", id, user)
	return only(runs, err, noRun(id))
}

// A Page picks part of a listing.
type Page struct {
	// After is the id of the last item of the page before.
	After string
	Limit int
}

// List returns a page of a user's runs. A status or a chat, if given, narrows it.
func (s *Store) List(ctx context.Context, user string, status api.Status, chat string, page Page) (list api.RunPage, err error) {
	if page.After != "" {
		if _, err := s.Brief(ctx, user, page.After); err != nil {
			return list, err
		}
	}
	list.Runs, err = s.runs(ctx, briefRuns+`user_name = $1 AND $2 IN ('', status) AND $3 IN ('', chat)
		AND number < COALESCE((SELECT number FROM runs WHERE id = $4), 9223372036854775807) ORDER BY number DESC LIMIT $5`,
		user, status, chat, page.After, page.Limit+1)
	if len(list.Runs) > page.Limit {
		list.Runs, list.Next = list.Runs[:page.Limit], list.Runs[page.Limit-1].ID
	}
	return list, err
}

// Patch returns what a run changed, in the form that git apply reads.
func (s *Store) Patch(ctx context.Context, user, id string) (patch []byte, err error) {
	err = s.reader.QueryRowContext(ctx, "SELECT patch FROM texts JOIN runs ON id = run WHERE id = $1 AND user_name = $2", id, user).Scan(&patch)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil, noRun(id)
	case err == nil && len(patch) == 0:
		return nil, api.Errorf(api.PatchNotFound, "run %s has not ended, or it changed nothing", id)
	}
	return patch, err
}

// Cancel stops a run. A running one ends once its worker has stopped its command
// and kept its changes. A run that has ended stays as it is.
func (s *Store) Cancel(ctx context.Context, user, id string) (api.Run, error) {
	if _, err := s.Brief(ctx, user, id); err != nil {
		return api.Run{}, err
	}
	if err := s.cancel(ctx, id); err != nil {
		return api.Run{}, err
	}
	return s.Get(ctx, user, id)
}

// Answer replies to the question that a run waits on. The first answer counts.
func (s *Store) Answer(ctx context.Context, user, id string, answer event.Answer) (api.Run, error) {
	err := s.change(ctx, func(c *change) error {
		var open *event.Question
		switch {
		case !c.row(into(decoded(&open)), "UPDATE runs SET answer = $1 WHERE id = $2 AND user_name = $3 RETURNING question", encoded(answer), id, user):
			return noRun(id)
		case open == nil || open.ID != answer.ID:
			return api.Errorf(api.QuestionNotOpen, "run %s does not wait on question %.40q; it may have been answered", id, answer.ID)
		case !slices.Contains([]event.Consent{event.Once, event.Always, event.No}, answer.Consent) && (open.Approval != nil || answer.Consent != ""):
			return api.Errorf(api.InvalidRequest, "consent must be once, always or no")
		}
		c.exec("UPDATE runs SET question = 'null' WHERE id = $1", id)
		return nil
	})
	if err != nil {
		return api.Run{}, err
	}
	return s.Get(ctx, user, id)
}

// Delete removes a run that has ended, with its events and its patch. What it spent stays counted.
func (s *Store) Delete(ctx context.Context, user, id string) (api.Run, error) {
	run, err := s.Brief(ctx, user, id)
	if err == nil && !run.Status.Ended() {
		err = api.Errorf(api.RunActive, "run %s has not ended; cancel it first", id)
	}
	if err == nil {
		_, err = s.writer.ExecContext(ctx, "DELETE FROM runs WHERE id = $1", id)
	}
	return run, err
}

func (s *Store) chats(ctx context.Context, where string, args ...any) ([]api.Chat, error) {
	return store.Collect(ctx, s.reader, func(c *api.Chat) []any { return into(&c.ID, &c.Title, millis{&c.Created}, millis{&c.Updated}) },
		"SELECT id, title, created, updated FROM chats WHERE "+where, args...)
}

// CreateChat opens an empty chat.
func (s *Store) CreateChat(ctx context.Context, user string, request api.ChatRequest) (api.Chat, error) {
	id := newID("chat")
	if _, err := s.writer.ExecContext(ctx, "INSERT INTO chats VALUES ($1, $2, $3, $4, $4)", id, user, title(request.Title), time.Now().UnixMilli()); err != nil {
		return api.Chat{}, err
	}
	return s.Chat(ctx, user, id)
}

// Chat returns one of a user's chats with its latest runs.
func (s *Store) Chat(ctx context.Context, user, id string) (api.Chat, error) {
	chats, err := s.chats(ctx, "id = $1 AND user_name = $2", id, user)
	chat, err := only(chats, err, noChat(id))
	if err == nil {
		chat.Runs, err = s.runs(ctx, wholeRuns+"chat = $1 ORDER BY number DESC LIMIT 100", id)
		slices.Reverse(chat.Runs)
	}
	return chat, err
}

// Chats returns a page of a user's chats.
func (s *Store) Chats(ctx context.Context, user string, page Page) (list api.ChatPage, err error) {
	chats, err := s.chats(ctx, `user_name = $1 AND ($2 = '' OR (updated, id) < (SELECT updated, id FROM chats WHERE id = $2 AND user_name = $1))
		ORDER BY updated DESC, id DESC LIMIT $3`, user, page.After, page.Limit+1)
	if len(chats) > page.Limit {
		chats, list.Next = chats[:page.Limit], chats[page.Limit-1].ID
	}
	list.Chats = append([]api.Chat{}, chats...)
	return list, err
}

// Totals are the figures of the whole database.
type Totals struct {
	Runs map[api.Status]int64
	// Losses counts the times that a run lost its worker.
	Losses int64
	// Waited is the age of the oldest queued run.
	Waited        time.Duration
	Input, Output int64
	Cost          float64
}

// Totals counts the runs and what was spent.
func (s *Store) Totals(ctx context.Context) (Totals, error) {
	type group struct {
		status        api.Status
		count, losses int64
		oldest        time.Time
	}
	groups, err := store.Collect(ctx, s.reader, func(g *group) []any { return into(&g.status, &g.count, &g.losses, millis{&g.oldest}) },
		"SELECT status, COUNT(*), SUM(losses), MIN(created) FROM runs GROUP BY status")
	if err != nil {
		return Totals{}, err
	}
	totals := Totals{Runs: map[api.Status]int64{}}
	for _, g := range groups {
		totals.Runs[g.status], totals.Losses = g.count, totals.Losses+g.losses
		if g.status == api.Queued {
			totals.Waited = time.Since(g.oldest)
		}
	}
	err = s.reader.QueryRowContext(ctx, `SELECT CAST(COALESCE(SUM(input), 0) AS BIGINT), CAST(COALESCE(SUM(output), 0) AS BIGINT),
		COALESCE(SUM(cost), 0) FROM spending`).Scan(&totals.Input, &totals.Output, &totals.Cost)
	return totals, err
}
