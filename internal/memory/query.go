package memory

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"slices"
	"strings"

	"belay/internal/memory/words"
	"belay/internal/store"
)

// What bounds the work for a long query.
const (
	maxQueryBytes = 8000
	maxConcepts   = 32
	maxKin        = 8
)

// A query is a request's text, read against the vocabulary of the index.
type query struct {
	// concepts are in the order of the text. asked counts the terms that are not plain, whether or not a memory holds them.
	concepts []concept
	asked    int
	dates    []words.Date
	// memories is how many the index holds, and length their mean count of terms.
	memories, length float64
}

// A concept is one term of the query, in all the forms that the memories have for it.
type concept []form

// A form is a term of the index.
type form struct {
	term     string
	memories int
	// weight is 1 for the query's own term, and less for one that resembles it.
	weight float64
	// plain is as [words.IsPlain] says.
	plain bool
}

func formColumns(f *form) []any { return []any{&f.term, &f.memories} }

// spread returns about how many memories hold the concept.
func (c concept) spread() (memories int) {
	for _, f := range c {
		memories += f.memories
	}
	return memories
}

// match returns the concept as an FTS5 expression. Terms hold no quotes.
func (c concept) match() string {
	var terms []string
	for _, f := range c {
		terms = append(terms, `"`+f.term+`"`)
	}
	return "(" + strings.Join(terms, " OR ") + ")"
}

// rarity is BM25's inverse frequency of a thing that some of all have.
func rarity(some, all float64) float64 { return math.Log(1 + (max(0, all-some)+0.5)/(some+0.5)) }

func readQuery(ctx context.Context, db *sql.DB, text string) (q query, err error) {
	if len(text) > maxQueryBytes {
		// People ask before or after what they paste.
		text = text[:maxQueryBytes/2] + "\n" + text[len(text)-maxQueryBytes/2:]
	}
	if err := db.QueryRowContext(ctx, "SELECT memories, 1.0 * terms / max(1, memories) FROM totals").Scan(&q.memories, &q.length); err != nil {
		return q, err
	}
	var terms []string
	for _, term := range words.Terms(text) {
		if !slices.Contains(terms, term) {
			terms = append(terms, term)
		}
	}
	known, err := store.Collect(ctx, db, formColumns, "SELECT term, memories FROM vocabulary WHERE term IN (SELECT value FROM json_each(?)) ORDER BY memories LIMIT ?", jsonList(terms), maxConcepts)
	if err != nil {
		return q, err
	}
	q.dates = words.Dates(text)
	for _, term := range terms {
		if !words.IsPlain(term) {
			q.asked++
		}
		own := form{term: term}
		if i := slices.IndexFunc(known, func(f form) bool { return f.term == term }); i >= 0 {
			own = known[i]
		} else if len(terms) > maxConcepts {
			continue
		}
		c, err := widen(ctx, db, own)
		if err != nil {
			return q, err
		}
		if len(c) > 0 {
			q.concepts = append(q.concepts, c)
		}
	}
	return q, nil
}

// widen adds to a word the terms that share its root or, when no memory holds it, that it may be a slip for.
func widen(ctx context.Context, db *sql.DB, own form) (c concept, err error) {
	own.weight, own.plain = 1, words.IsPlain(own.term)
	if own.memories > 0 {
		c = concept{own}
	}
	if own.plain || len(own.term) < 4 || strings.ContainsFunc(own.term, func(r rune) bool { return r <= '9' || r >= 0xe00 }) {
		return c, nil
	}
	slip, start := own.memories == 0 && len(own.term) > 4, own.term[:4]
	if slip {
		start = own.term[:2]
	}
	near, err := store.Collect(ctx, db, formColumns, "SELECT term, memories FROM vocabulary WHERE term >= ? AND term < ? LIMIT 500", start, start+"\xff")
	slices.SortStableFunc(near, func(a, b form) int { return cmp.Compare(b.memories, a.memories) })
	for _, f := range near {
		if len(c) < maxKin && f.term != own.term && (words.Akin(own.term, f.term) || slip && words.Mistyped(own.term, f.term)) {
			f.weight = kinWeight
			c = append(c, f)
		}
	}
	return c, err
}

// matches returns the FTS5 expressions that find candidates: any of the rare
// concepts, and, of those too common to score each match of, the two rarest together.
func (q query) matches() (expressions []string) {
	var rare, common []string
	found := 0
	for _, c := range slices.SortedStableFunc(slices.Values(q.concepts), func(a, b concept) int { return a.spread() - b.spread() }) {
		if found += c.spread(); found <= maxScored {
			rare = append(rare, c.match())
		} else {
			common = append(common, c.match())
		}
	}
	if len(common) > 1 {
		expressions = append(expressions, common[0]+" AND "+common[1])
	}
	if len(rare) == 0 || len(common) == 1 && len(rare) == 1 {
		expressions = append(expressions, common[0])
	}
	if len(rare) > 0 {
		expressions = append(expressions, strings.Join(rare, " OR "))
	}
	return expressions
}
