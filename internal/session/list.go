package session

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/internal/event"
	"belay/internal/printable"
)

// A Summary is a session as a listing shows it.
type Summary struct {
	ID        string    `json:"id"`
	Updated   time.Time `json:"updated"`
	Workspace string    `json:"workspace"`
	ForkOf    string    `json:"forkOf,omitempty"`
	ChildOf   string    `json:"childOf,omitempty"`
	Name      string    `json:"name,omitempty"`
	// Title is the start of the first message.
	Title string `json:"title"`
	Bytes int64  `json:"bytes"`
	Store Store  `json:"-"`
	// Unreadable is set when the log cannot be opened. Title then says why.
	Unreadable bool `json:"-"`
}

// Stores are searched in order: the current project's comes first.
type Stores []Store

// Recent yields the sessions in which somebody spoke, the last used first. It
// reads only the opening of each, and only as far as the caller goes.
func (stores Stores) Recent() (iter.Seq[Summary], error) {
	found, err := stores.byRecency()
	return func(yield func(Summary) bool) {
		for _, summary := range found {
			if summary.describe() && !yield(summary) {
				return
			}
		}
	}, err
}

// Page returns up to size of [Stores.Recent] from a place, which is 0 at first.
// next is the place of the following page, or 0 if there is none.
func (stores Stores) Page(place, size int) (page []Summary, next int, err error) {
	found, err := stores.byRecency()
	for ; place < len(found); place++ {
		if !found[place].describe() {
			continue
		} else if len(page) == size {
			return page, place, err
		}
		page = append(page, found[place])
	}
	return page, 0, err
}

// byRecency lists every log without reading any.
func (stores Stores) byRecency() ([]Summary, error) {
	found, err := stores.scan(func(string) bool { return true })
	slices.SortFunc(found, func(a, b Summary) int { return b.Updated.Compare(a.Updated) })
	return found, err
}

func (stores Stores) scan(wanted func(id string) bool) ([]Summary, error) {
	var found []Summary
	for _, st := range stores {
		entries, err := os.ReadDir(st.Dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			if !wanted(entry.Name()) {
				continue
			}
			if info, err := os.Stat(filepath.Join(st.Dir, entry.Name(), logName)); err == nil {
				found = append(found, Summary{ID: entry.Name(), Updated: info.ModTime(), Bytes: info.Size(), Store: st})
			}
		}
	}
	return found, nil
}

// describe fills in what the log says, and reports whether there is a session to show.
func (summary *Summary) describe() bool {
	s, _, err := summary.Store.load(summary.ID, os.O_RDONLY, isUserMessage)
	if err != nil {
		summary.Title, summary.Unreadable = err.Error(), true
		return true
	}
	defer s.Close()
	start, _ := Latest[event.SessionStarted](s)
	first, seq := Latest[event.UserMessage](s)
	summary.Workspace, summary.ForkOf, summary.Title = start.Workspace, start.ForkOf, printable.Excerpt(first.Text, 80)
	summary.ChildOf, summary.Name = start.ChildOf, start.Name
	return seq != 0
}

// Find returns the session that name means: its id, the end or start of only
// its id, or "last" for the first store's most recent.
func (stores Stores) Find(name string) (Summary, error) {
	if name == "last" {
		recent, err := stores[:1].Recent()
		for summary := range recent {
			return summary, err
		}
		return Summary{}, errors.Join(err, fmt.Errorf("%w: this project has none yet ('belay sessions list --all' shows other projects')", ErrNotFound))
	}
	found, err := stores.scan(func(id string) bool {
		return name != "" && (strings.HasPrefix(id, name) || strings.HasSuffix(id, name))
	})
	switch {
	case err != nil:
		return Summary{}, err
	case len(found) == 0:
		return Summary{}, fmt.Errorf("%w: %q (see 'belay sessions list')", ErrNotFound, name)
	case len(found) > 1:
		return Summary{}, fmt.Errorf("%w: %q fits %d sessions; give more of the id", ErrNotFound, name, len(found))
	}
	found[0].describe()
	return found[0], nil
}

// Find is [Stores.Find] within one project.
func (st Store) Find(name string) (Summary, error) { return Stores{st}.Find(name) }
