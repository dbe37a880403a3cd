package runs

import (
	"context"
	"encoding/json"
	"path/filepath"

	"belay/internal/api"
	"belay/internal/event"
	"belay/internal/session"
	"belay/internal/store"
)

// A childLog is the [session.Log] of a run's child, or of a workflow's step. Its
// entries are events of the run's stream, so a later worker goes on from them.
type childLog struct {
	run  *tableLog
	name string
	// worktree is the name of the folder of the one that the child works in, if any.
	worktree string
	stored
}

func (l *childLog) Append(e event.Event) error {
	data, err := json.Marshal(api.ChildEntry{Name: l.name, Entry: e})
	if err != nil {
		return err
	}
	if err = l.run.commit(row{event.Header{Kind: api.ChildEvent}, data, e.Time}, e.Body, l.worktree, func(*change) {}); err == nil {
		l.add(e)
	}
	return err
}

// openChild is the OpenChild of [app.Start].
func (l *tableLog) openChild(id string, start event.SessionStarted, dir string) (*session.Session, error) {
	log := &childLog{run: l, name: start.Name}
	if dir != "" {
		log.worktree = filepath.Base(dir)
	}
	if id != "" {
		if err := log.load(id); err != nil {
			l.attempt.abandon(err)
			return nil, err
		}
	}
	fresh := len(log.entries) == 0
	if fresh {
		id = newID("child")
	}
	s := session.New(id, log, &session.Outputs{Dir: filepath.Join(l.checkout.dir, "children", id, "outputs")})
	start.Format = session.Format
	if fresh {
		s.Emit(start)
	}
	return s, nil
}

func (l *childLog) load(id string) error {
	a := l.run.attempt
	rows, err := store.Collect(context.Background(), a.Store.reader, store.Column[[]byte],
		"SELECT data FROM events WHERE run = $1 AND name = $2 ORDER BY id", a.run.ID, api.ChildEvent)
	for _, data := range rows {
		var child api.ChildEntry
		if err := json.Unmarshal(data, &child); err != nil {
			return err
		}
		if child.Entry.Session == id {
			l.add(child.Entry)
		}
	}
	return err
}
