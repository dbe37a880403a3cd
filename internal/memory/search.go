package memory

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"belay/internal/store"
)

const (
	// maxScored is how many matches FTS5 scores, and shortlist how many of its best are ranked in full.
	maxScored = 1000
	shortlist = 50
)

// Search implements [Store].
func (l *Library) Search(ctx context.Context, text string, limit int) (hits []Hit, err error) {
	if limit < 1 {
		return nil, invalidf("the limit must be at least 1")
	}
	err = l.withIndex(ctx, func() error {
		q, err := readQuery(ctx, l.db, text)
		if err != nil {
			return err
		}
		ids, err := l.matches(ctx, q, max(limit, shortlist))
		if err != nil {
			return err
		}
		closeness := l.nearest(ctx, text)
		for id := range closeness {
			ids = append(ids, id)
		}
		found, err := store.Collect(ctx, l.db, func(c *candidate) []any { return []any{&c.id, &c.terms, &c.record} },
			"SELECT id, terms, record FROM files WHERE id IN (SELECT value FROM json_each(?)) AND record IS NOT NULL", jsonList(ids))
		cited := l.citations()
		for i := range found {
			found[i].Citations, found[i].closeness = cited[found[i].ID()], closeness[found[i].id]
		}
		hits = q.rank(found, time.Now())
		return err
	})
	slices.SortFunc(hits, func(a, b Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.ID(), b.ID())) })
	hits = hits[:min(len(hits), limit)]
	for i := range hits {
		hits[i].Memory = hits[i].masked(l.options.Mask)
	}
	return hits, err
}

// matches returns the rows that share words with q, and those written on the first date that it names.
func (l *Library) matches(ctx context.Context, q query, limit int) (ids []int64, err error) {
	if len(q.dates) > 0 {
		start, end := q.dates[0].Span(time.Now().Year())
		ids, err = store.Collect(ctx, l.db, store.Column[int64], "SELECT id FROM files WHERE updated BETWEEN ? AND ? LIMIT ?", start.UnixMilli(), end.UnixMilli(), limit)
	}
	if err != nil || len(q.concepts) == 0 {
		return ids, err
	}
	const best = "SELECT id FROM (SELECT rowid AS id, bm25(words) AS score FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT ?) ORDER BY score LIMIT ?"
	for _, expression := range q.matches() {
		more, err := store.Collect(ctx, l.db, store.Column[int64], best, expression, max(limit, maxScored), limit)
		ids = append(ids, more...)
		if err != nil {
			return nil, err
		}
	}
	return ids, nil
}

// jsonList passes many values to SQLite as one.
func jsonList[T string | int64](values []T) string {
	data, _ := json.Marshal(append([]T{}, values...)) // strings and numbers always encode
	return string(data)
}
