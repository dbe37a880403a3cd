package memory

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"belay/internal/memory/words"
	"belay/internal/store"
)

// batchSize is how many files are indexed under one lock, which other processes wait for.
const batchSize = 2000

// A record is a memory as the index holds it.
type record struct {
	Memory
	// Dates are those that its text names.
	Dates []words.Date `json:"dates,omitempty"`
}

// Scan reads the JSON of a record column.
func (r *record) Scan(column any) error {
	text, _ := column.(string)
	return json.Unmarshal([]byte(text), r)
}

// reconcile brings the index of a folder in line with a scan of it.
func reconcile(ctx context.Context, db *sql.DB, f *folder, found []sighting) error {
	if indexed, err := indexedDigest(ctx, db, f); err != nil || indexed == digest(found) {
		return err
	}
	rows, err := store.Collect(ctx, db, func(s *sighting) []any { return []any{&s.name, &s.stamp} }, "SELECT file, stamp FROM files WHERE scope = ?", f.scope)
	if err != nil {
		return err
	}
	stale := make(map[string]int64, len(found))
	for _, file := range found {
		stale[file.name] = file.stamp
	}
	for _, row := range rows {
		if stamp, exists := stale[row.name]; exists && stamp == row.stamp {
			delete(stale, row.name)
		} else {
			stale[row.name] = row.stamp
		}
	}
	return reindex(ctx, db, f, slices.Collect(maps.Keys(stale)))
}

// indexedDigest returns the [digest] of the files as the index has them.
func indexedDigest(ctx context.Context, db store.Querier, f *folder) (int64, error) {
	sums, err := store.Collect(ctx, db, store.Column[int64], "SELECT digest FROM folders WHERE scope = ?", f.scope)
	return cmp.Or(sums...), err
}

// reindex reads the named files of a folder again, or finds them gone.
func reindex(ctx context.Context, db *sql.DB, f *folder, names []string) error {
	slices.Sort(names)
	for batch := range slices.Chunk(slices.Compact(names), batchSize) {
		err := store.Transact(ctx, db, func(tx *sql.Tx) error {
			u := &update{ctx: ctx, tx: tx, statements: map[string]*sql.Stmt{}, vocabulary: map[string]int{}}
			u.digest, u.err = indexedDigest(ctx, tx, f)
			for _, name := range batch {
				u.remove(f, name)
			}
			for _, name := range batch {
				u.add(f, name)
			}
			u.exec("REPLACE INTO folders VALUES (?, ?)", f.scope, u.digest)
			return u.finish()
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// An update is one transaction on the index. After an error it does nothing more.
type update struct {
	ctx        context.Context
	tx         *sql.Tx
	statements map[string]*sql.Stmt
	err        error
	digest     int64
	// These are by how much the counts have changed.
	vocabulary      map[string]int
	memories, terms int
}

// exec returns the id of the row that it inserted, if it did.
func (u *update) exec(query string, args ...any) (id int64) {
	if u.err == nil && u.statements[query] == nil {
		u.statements[query], u.err = u.tx.PrepareContext(u.ctx, query)
	}
	if u.err != nil {
		return 0
	}
	var result sql.Result
	if result, u.err = u.statements[query].Exec(args...); u.err == nil {
		id, u.err = result.LastInsertId()
	}
	return id
}

func (u *update) remove(f *folder, name string) {
	if u.err != nil {
		return
	}
	type row struct {
		id, stamp int64
		terms     string
	}
	var rows []row
	rows, u.err = store.Collect(u.ctx, u.tx, func(r *row) []any { return []any{&r.id, &r.stamp, &r.terms} }, "SELECT id, stamp, terms FROM files WHERE scope = ? AND file = ?", f.scope, name)
	for _, r := range rows {
		u.digest -= r.stamp
		u.exec("DELETE FROM files WHERE id = ?", r.id)
		if r.terms != "" {
			u.exec("INSERT INTO words (words, rowid, terms) VALUES ('delete', ?, ?)", r.id, r.terms)
			u.count(r.terms, -1)
		}
	}
}

func (u *update) add(f *folder, name string) {
	stamp, exists := f.stamp(name)
	if !exists || u.err != nil || f.reachable() != nil {
		return
	}
	u.digest += stamp
	m, err := f.load(name)
	if err != nil || m.Description == "" {
		problem := sql.NullString{String: fmt.Sprintf("%s is skipped: %v", f.path(name), err), Valid: err != nil}
		u.exec("INSERT INTO files (scope, file, stamp, problem, terms) VALUES (?, ?, ?, ?, '')", f.scope, name, stamp, problem)
		return
	}
	terms := termsOf(m)
	var encoded []byte
	encoded, u.err = json.Marshal(record{m, words.Dates(m.Description + "\n" + m.Body)})
	id := u.exec("INSERT INTO files (scope, file, stamp, name, type, status, updated, terms, record) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
		f.scope, name, stamp, m.Name, m.Type, m.Status, m.Updated.UnixMilli(), terms, string(encoded))
	u.exec("INSERT INTO words (rowid, terms) VALUES (?, ?)", id, terms)
	u.count(terms, +1)
	const mention = "INSERT OR IGNORE INTO mentions VALUES (?, ?, ?)"
	for _, path := range m.paths() {
		u.exec(mention, id, "file", path)
	}
	for _, edge := range m.edges() {
		u.exec(mention, id, "entity", edge.From)
		u.exec(mention, id, "entity", edge.To)
	}
}

func termsOf(m Memory) string {
	heading := strings.Join(slices.Concat([]string{m.Name, m.Description, m.Scene}, m.Files, m.Relations), " ")
	var lines []string
	for line := range strings.SplitSeq(strings.ReplaceAll(heading, "\n", " ")+"\n"+m.Body, "\n") {
		lines = append(lines, strings.Join(words.Terms(line), " "))
	}
	return strings.Join(lines, "\n")
}

func (u *update) count(terms string, sign int) {
	all := strings.Fields(terms)
	u.memories, u.terms = u.memories+sign, u.terms+sign*len(all)
	slices.Sort(all)
	for _, term := range slices.Compact(all) {
		u.vocabulary[term] += sign
	}
}

func (u *update) finish() error {
	for term, change := range u.vocabulary {
		if change != 0 {
			u.exec("INSERT INTO vocabulary VALUES (?, ?) ON CONFLICT DO UPDATE SET memories = memories + excluded.memories", term, change)
		}
		if change < 0 {
			u.exec("DELETE FROM vocabulary WHERE term = ? AND memories <= 0", term)
		}
	}
	u.exec("UPDATE totals SET memories = memories + ?, terms = terms + ?", u.memories, u.terms)
	return u.err
}
