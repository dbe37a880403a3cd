package runs

import (
	"context"
	"sync"
	"time"

	"belay/internal/api"
	"belay/internal/store"
)

// eventPage is the most events that one query reads.
const eventPage = 200

// feeds holds a feed for each run that someone in this process follows.
type feeds struct {
	mu    sync.Mutex
	byRun map[string]*feed
}

// A feed lets all the followers of a run share one query for each piece of news.
type feed struct {
	// These are guarded by the mutex of feeds. news is closed and replaced when
	// there may be events that nobody has read; polled is the last that a poll saw.
	followers int
	news      chan struct{}
	polled    int64

	reading sync.Mutex
	// page holds the events after from, as of the time when readAt was the channel for news.
	page   []api.Event
	from   int64
	readAt chan struct{}
}

// A Follower reads one run's events in order.
type Follower struct {
	store *Store
	run   string
	feed  *feed
	after int64
}

// Follow returns a follower of the events after the given id. The caller closes it.
func (s *Store) Follow(run string, after int64) *Follower {
	s.feeds.mu.Lock()
	defer s.feeds.mu.Unlock()
	if s.feeds.byRun == nil {
		s.feeds.byRun = map[string]*feed{}
	}
	f := s.feeds.byRun[run]
	if f == nil {
		f = &feed{news: make(chan struct{})}
		s.feeds.byRun[run] = f
	}
	f.followers++
	return &Follower{s, run, f, after}
}

// Close ends the following.
func (f *Follower) Close() {
	f.store.feeds.mu.Lock()
	defer f.store.feeds.mu.Unlock()
	if f.feed.followers--; f.feed.followers == 0 {
		delete(f.store.feeds.byRun, f.run)
	}
}

// Next returns the next events, which the caller must not change. When there
// are none, news is closed once there may be.
func (f *Follower) Next(ctx context.Context) (events []api.Event, news <-chan struct{}, err error) {
	feed := f.feed
	feed.reading.Lock()
	defer feed.reading.Unlock()
	f.store.feeds.mu.Lock()
	current := feed.news
	f.store.feeds.mu.Unlock()

	end := feed.from + int64(len(feed.page))
	caughtUp := f.after == end && feed.readAt == current && len(feed.page) < eventPage
	if !caughtUp && (f.after < feed.from || f.after >= end) {
		page, err := store.Collect(ctx, f.store.reader, func(e *api.Event) []any { return into(&e.ID, &e.Name, (*[]byte)(&e.Data)) },
			"SELECT id, name, data FROM events WHERE run = $1 AND id > $2 ORDER BY id LIMIT $3", f.run, f.after, eventPage)
		if err != nil {
			return nil, nil, err
		}
		if len(page) == 0 && f.after == end && len(feed.page) < eventPage {
			feed.readAt = current // slower followers still need the page
			return nil, current, nil
		}
		feed.page, feed.from, feed.readAt = page, f.after, current
	}
	events = feed.page[f.after-feed.from:]
	f.after += int64(len(events))
	return events, current, nil
}

func (f *feed) wake() {
	close(f.news)
	f.news = make(chan struct{})
}

func (f *feeds) wake(run string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if feed := f.byRun[run]; feed != nil {
		feed.wake()
	}
}

func (f *feeds) idle() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.byRun) == 0
}

// pollForNews finds what other processes wrote without a word, with one query however many follow.
func (s *Store) pollForNews(ctx context.Context) {
	type tip struct {
		run  string
		last int64
	}
	for pause(ctx, s.poll) {
		if s.feeds.idle() {
			continue
		}
		tips, err := store.Collect(ctx, s.reader, func(t *tip) []any { return into(&t.run, &t.last) }, "SELECT id, last_event FROM runs WHERE "+active)
		if err != nil {
			continue
		}
		last := map[string]int64{}
		for _, t := range tips {
			last[t.run] = t.last
		}
		s.feeds.mu.Lock()
		for run, feed := range s.feeds.byRun {
			if n, unfinished := last[run]; !unfinished || n != feed.polled {
				feed.polled = n
				feed.wake()
			}
		}
		s.feeds.mu.Unlock()
	}
}

func (s *Store) listenForNews(ctx context.Context) {
	for ok := true; ok; ok = pause(ctx, time.Second) {
		if err := s.listen(ctx, s.feeds.wake); ctx.Err() == nil {
			s.log.Warn("lost the database's notifications; polling until they are back", "error", err)
		}
	}
}

// pause waits, and reports whether ctx still holds.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
