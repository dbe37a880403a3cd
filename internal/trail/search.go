package trail

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"belay/internal/disk"
)

// ErrInvalid marks a question or an entry that is wrongly put.
var ErrInvalid = errors.New("invalid input")

// UsualLimit is how many entries a search returns unless it is told otherwise.
const UsualLimit = 20

// A Query selects the entries that fit every field that is set.
type Query struct {
	Path   string `json:"path,omitempty" jsonschema:"a changed file, or a folder with one"`
	Grep   string `json:"grep,omitempty" jsonschema:"text, in any letter case"`
	Type   string `json:"type,omitempty" jsonschema:"decision, dead-end, progress, note or closed"`
	Branch string `json:"branch,omitempty"`
	Since  string `json:"since,omitempty" jsonschema:"YYYY-MM-DD"`
	Limit  int    `json:"limit,omitempty"`
}

// Search returns entries of the log, the newest first. A relative path starts from the working folder.
func (t *Trail) Search(ctx context.Context, q Query) (found []Entry, err error) {
	if q, err = t.settle(q); err != nil {
		return nil, err
	}
	months := slices.DeleteFunc(t.months(ctx), func(path string) bool { return filepath.Base(path) < fmt.Sprintf("%.7s", q.Since) })
	fits := q.filter()
	for r, err := range newestFirst(months) {
		if err != nil {
			return nil, err
		}
		if fits(r) {
			if found = append(found, r.entry()); len(found) == q.Limit {
				break
			}
		}
	}
	return found, nil
}

// settle checks a query and puts it in the log's own terms.
func (t *Trail) settle(q Query) (Query, error) {
	if err := t.ready(); err != nil {
		return q, err
	}
	if _, err := time.Parse(time.DateOnly, q.Since); q.Since != "" && err != nil {
		return q, fmt.Errorf("%w: give the date %q as YYYY-MM-DD", ErrInvalid, q.Since)
	}
	if q.Limit < 0 {
		return q, fmt.Errorf("%w: the limit must be 1 or more", ErrInvalid)
	}
	if q.Type != "" {
		kind, err := parseType(q.Type)
		if err != nil {
			return q, err
		}
		q.Type = string(kind)
	}
	if q.Path != "" {
		path := q.Path
		if !filepath.IsAbs(path) {
			path = filepath.Join(t.options.Dir, path)
		} else if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		path, inside := disk.Within(t.repo.Root, path)
		if !inside {
			return q, fmt.Errorf("%w: %s is outside the repository", ErrInvalid, q.Path)
		}
		q.Path = path
	}
	q.Grep, q.Limit = strings.ToLower(q.Grep), cmp.Or(q.Limit, UsualLimit)
	return q, nil
}

// filter returns the test of a row against a settled query.
func (q Query) filter() func(*row) bool {
	path, grep := []byte(q.Path), []byte(q.Grep)
	var lower []byte
	has := func(text []byte) bool {
		lower = appendLower(lower[:0], text)
		return bytes.Contains(lower, grep)
	}
	return func(r *row) bool {
		return string(r.time) >= q.Since && (q.Type == "" || q.Type == string(r.kind)) && (q.Branch == "" || q.Branch == string(r.branch)) &&
			(q.Path == "" || q.Path == "." || lists(r.paths, path)) && (q.Grep == "" || has(r.text))
	}
}

// appendLower is [bytes.ToLower] without the garbage, which would take most of a search's time.
func appendLower(to, text []byte) []byte {
	for i, b := range text {
		if b >= utf8.RuneSelf {
			return append(to, bytes.ToLower(text[i:])...)
		}
		if b-'A' <= 'Z'-'A' {
			b += 'a' - 'A'
		}
		to = append(to, b)
	}
	return to
}

// lists reports whether paths has path, or a file below it.
func lists(paths, path []byte) bool {
	for from := 0; ; from++ {
		i := bytes.Index(paths[from:], path)
		if i < 0 {
			return false
		}
		from += i
		if end := from + len(path); (from == 0 || paths[from-1] == ',') && (end == len(paths) || paths[end] == ',' || paths[end] == '/') {
			return true
		}
	}
}

// Entry returns the newest entry with that id, or else the only one whose id begins so.
func (t *Trail) Entry(ctx context.Context, id string) (Entry, error) {
	if err := t.ready(); err != nil {
		return Entry{}, err
	}
	var first Entry
	var ids []string
	wanted := []byte(strings.ToLower(id))
	for r, err := range newestFirst(t.months(ctx)) {
		switch {
		case err != nil:
			return Entry{}, err
		case bytes.Equal(r.id, wanted):
			return r.entry(), nil
		case bytes.HasPrefix(r.id, wanted):
			first, ids = cmp.Or(first, r.entry()), append(ids, string(r.id))
		}
	}
	switch len(ids) {
	case 0:
		return Entry{}, fmt.Errorf("no entry of the log has the id %q", id)
	case 1:
		return first, nil
	}
	return Entry{}, fmt.Errorf("%d ids begin with %q, such as %s and %s; give more of it", len(ids), id, ids[0], ids[1])
}
