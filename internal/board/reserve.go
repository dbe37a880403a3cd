package board

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/internal/disk"
	"belay/internal/store"
	"belay/internal/worktree"
)

// How long a reservation lasts unless it is renewed.
const (
	UsualTerm   = 30 * time.Minute
	longestTerm = 24 * time.Hour
)

const mostPaths = 1000

// A Reservation tells others to keep off a file or folder, in every worktree.
type Reservation struct {
	// Path is from the top of the work tree.
	Path   string `json:"path"`
	Holder Holder `json:"holder"`
	// Shared reservations may overlap each other.
	Shared bool `json:"shared,omitempty"`
	// Task, if set, ends the reservation when it is closed or released.
	Task    int       `json:"task,omitempty"`
	Reason  string    `json:"reason,omitempty"`
	Expires time.Time `json:"expires"`
}

// unixTime scans seconds, which the database can compare, into a time.
type unixTime struct{ *time.Time }

func (u unixTime) Scan(column any) error {
	seconds, _ := column.(int64)
	*u.Time = time.Unix(seconds, 0).UTC()
	return nil
}

func (r *Reservation) columns() []any {
	return []any{&r.Path, &r.Holder.Name, &r.Holder.Worktree, &r.Shared, &r.Task, &r.Reason, unixTime{&r.Expires}}
}

const (
	inForce = `SELECT path, holder, worktree, shared, task, reason, expires FROM reservations WHERE expires > ?1`
	// In the order of keys, all that lies below "/a/" comes before "/a0".
	overlapping = inForce + ` AND key IN (SELECT value FROM json_each(?2)) UNION ALL ` + inForce + ` AND key > ?3 || '/' AND key < ?3 || '0'`
)

// keyOf ignores letter case, as some file systems do.
func keyOf(name string) string {
	return strings.TrimSuffix(strings.ToLower(path.Join("/", name)), "/") + "/"
}

// overlapArguments are those of the query overlapping: the keys at and above a path, and the stem of those below.
func overlapArguments(now time.Time, name string) []any {
	key := keyOf(name)
	var above []string
	for i, c := range key {
		if c == '/' {
			above = append(above, key[:i+1])
		}
	}
	encoded, _ := json.Marshal(above) // strings always encode
	return []any{now.Unix(), string(encoded), strings.TrimSuffix(key, "/")}
}

// fromTop turns a path that is absolute or relative to the workspace into the name that it has in every worktree.
func (b *Board) fromTop(name string) (_ string, inside bool) {
	if !filepath.IsAbs(name) {
		name = filepath.Join(b.workspace, name)
	}
	name, inside = disk.Within(b.place().top, name)
	if !inside {
		return "", false
	}
	if parts := strings.Split(name, "/"); parts[0] == worktree.Folder && len(parts) > 1 {
		return cmp.Or(path.Join(parts[2:]...), "."), true
	}
	return name, true
}

// named is fromTop for the paths of a request, where dir/** means dir.
func (b *Board) named(paths []string) (names []string, err error) {
	if len(paths) > mostPaths {
		return nil, badInput("give at most %d paths; a folder stands for all in it", mostPaths)
	}
	for _, given := range paths {
		name, inside := b.fromTop(strings.TrimSuffix(given, "/**"))
		switch {
		case !inside:
			return nil, badInput("%s is outside %s", given, b.place().top)
		case given == "" || len(name) > 1024 || strings.ContainsAny(name, "*\x00\t\r\n"):
			return nil, badInput("%.200q is not a path; name a file or a folder, without a pattern", given)
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// Reservations returns all that are in force, by path.
func (b *Board) Reservations(ctx context.Context) ([]Reservation, error) {
	return read(ctx, b, (*Reservation).columns, inForce+` ORDER BY key`, b.now().Unix())
}

// Overlapping returns the reservations of others than name at, above or below any of the paths,
// which are absolute or relative to the workspace. It is cheap enough to ask before every call.
func (b *Board) Overlapping(ctx context.Context, name string, paths ...string) (others []Reservation, err error) {
	for _, given := range paths {
		top, inside := b.fromTop(given)
		if !inside {
			continue
		}
		found, err := read(ctx, b, (*Reservation).columns, overlapping, overlapArguments(b.now(), top)...)
		if err != nil {
			return nil, err
		}
		others = append(others, slices.DeleteFunc(found, func(r Reservation) bool {
			return r.Holder.includes(b.holder(name)) || slices.Contains(others, r)
		})...)
	}
	return others, nil
}

// A Request asks for paths, which are absolute or relative to the workspace.
type Request struct {
	Paths []string
	// Term is [UsualTerm] if it is zero.
	Term   time.Duration
	Shared bool
	Task   int
	Reason string
}

// Reserve takes all the paths or none. Reserving a path again renews it.
func (b *Board) Reserve(ctx context.Context, name string, ask Request) (made []Reservation, err error) {
	names, errPaths := b.named(ask.Paths)
	reason, errReason := line("reason", ask.Reason)
	switch ask.Term = cmp.Or(ask.Term, UsualTerm); {
	case errPaths != nil || errReason != nil:
		return nil, cmp.Or(errPaths, errReason)
	case names == nil:
		return nil, badInput("name at least one path")
	case ask.Term < time.Second || ask.Term > longestTerm:
		return nil, badInput("a reservation lasts from a second to %.0f hours; reserve again to renew it", longestTerm.Hours())
	}
	err = b.write(ctx, name, func(w writer) error {
		if ask.Task != 0 {
			if _, err := w.task(ctx, ask.Task); err != nil {
				return err
			}
		}
		for _, name := range names {
			made = append(made, Reservation{name, w.who, ask.Shared, ask.Task, reason, w.now.Add(ask.Term)})
			if err := w.reserve(ctx, made[len(made)-1]); err != nil {
				return err
			}
		}
		return w.exec(ctx, `DELETE FROM reservations WHERE expires <= ?`, w.now.Unix())
	})
	return made, err
}

func (w writer) reserve(ctx context.Context, r Reservation) error {
	near, err := store.Collect(ctx, w, (*Reservation).columns, overlapping, overlapArguments(w.now, r.Path)...)
	if err != nil {
		return err
	}
	for _, other := range near {
		if !other.Holder.includes(w.who) && (!r.Shared || !other.Shared) {
			return fmt.Errorf("nothing was reserved: %s is %w by %s, %s", other.Path, ErrHeld, other.Holder, other.terms(w.now))
		}
	}
	return w.exec(ctx, `INSERT OR REPLACE INTO reservations VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
		keyOf(r.Path), r.Path, r.Holder.Name, r.Holder.Worktree, r.Shared, r.Task, r.Reason, r.Expires.Unix())
}

// Unreserve ends, and returns, the reservations that name and its children have at or below
// the paths, or anywhere if there are none. With force it ends everyone's.
func (b *Board) Unreserve(ctx context.Context, name string, paths []string, force bool) (ended []Reservation, err error) {
	names, err := b.named(paths)
	if err != nil {
		return nil, err
	}
	err = b.write(ctx, name, func(w writer) error {
		all, err := store.Collect(ctx, w, (*Reservation).columns, inForce, w.now.Unix())
		for _, r := range all {
			meant := names == nil || slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(keyOf(r.Path), keyOf(name)) })
			own := r.Holder == w.who || name != "" && w.who.includes(r.Holder)
			if err == nil && meant && (own || force) {
				ended = append(ended, r)
				err = w.exec(ctx, `DELETE FROM reservations WHERE key = ? AND holder = ? AND worktree = ?`, keyOf(r.Path), r.Holder.Name, r.Holder.Worktree)
			}
		}
		return err
	})
	return ended, err
}

// Leave ends the reservations of an agent that has ended. It writes nothing if there are none.
func (b *Board) Leave(ctx context.Context, name string) error {
	own, err := read(ctx, b, (*Reservation).columns, inForce+` AND holder = ?2 LIMIT 1`, b.now().Unix(), name)
	if own != nil {
		_, err = b.Unreserve(ctx, name, nil, false)
	}
	return err
}
