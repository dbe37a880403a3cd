package app

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"belay/internal/disk"
	"belay/internal/event"
	"belay/internal/session"
)

// Sessions returns the store of this project's sessions.
func (p *Project) Sessions() session.Store {
	return session.Store{Dir: filepath.Join(p.Dir, "sessions")}
}

// AllSessions returns every project's store, this one's first.
func (p *Project) AllSessions() session.Stores {
	stores := session.Stores{p.Sessions()}
	projects, _ := os.ReadDir(filepath.Dir(p.Dir)) // there are none before the first session
	for _, project := range projects {
		if project.IsDir() && project.Name() != filepath.Base(p.Dir) {
			stores = append(stores, session.Store{Dir: filepath.Join(filepath.Dir(p.Dir), project.Name(), "sessions")})
		}
	}
	return stores
}

// findSession looks in every project, and then among this one's children and workflow runs.
func (p *Project) findSession(name string) (session.Summary, error) {
	found, err := p.AllSessions().Find(name)
	if errors.Is(err, session.ErrNotFound) && name != "last" {
		if child, childErr := (session.Stores{p.ChildSessions(), p.WorkflowRuns()}).Find(name); childErr == nil {
			return child, nil
		}
	}
	return found, err
}

// ViewSession opens a session of any project for reading. name is as for [session.Stores.Find].
func (p *Project) ViewSession(name string) (*session.Session, error) {
	found, err := p.findSession(name)
	if err != nil {
		return nil, err
	}
	return found.Store.View(found.ID)
}

// ForkSession copies a session into this project and returns the copy's id.
func (p *Project) ForkSession(name string) (string, error) {
	from, err := p.ViewSession(name)
	if err != nil {
		return "", err
	}
	defer from.Close()
	fork, err := p.Sessions().Fork(from, p.Root())
	if err != nil {
		return "", err
	}
	return fork.ID, fork.Close()
}

// DeleteSession removes a session, its workflow runs and their children for good, and returns its id.
func (p *Project) DeleteSession(name string) (string, error) {
	found, err := p.findSession(name)
	if err != nil {
		return "", err
	}
	if err := found.Store.Delete(found.ID); err != nil {
		return "", err
	}
	project, deleted := filepath.Dir(found.Store.Dir), map[string]bool{found.ID: true}
	for _, store := range []session.Store{runStore(project), childStore(project)} {
		all, failure := session.Stores{store}.Recent()
		for each := range all {
			if deleted[each.ChildOf] {
				deleted[each.ID], failure = true, errors.Join(failure, store.Delete(each.ID))
			}
		}
		err = errors.Join(err, failure)
	}
	return found.ID, err
}

// openSession starts a session, or resumes the one of that name. One from
// another workspace, as after a rename, goes on here in a copy.
func (p *Project) openSession(start Start) (s *session.Session, notices []event.Notice, err error) {
	if start.Session != nil {
		return start.Session, nil, os.MkdirAll(filepath.Dir(start.Session.Outputs.Dir), disk.DirMode)
	}
	name := start.Continue
	if name == "" {
		s, err = p.Sessions().Create(event.SessionStarted{Workspace: p.Root()})
		return s, nil, err
	}
	found, err := p.Sessions().Find(name)
	if errors.Is(err, session.ErrNotFound) && name != "last" {
		if found, err = p.findSession(name); err == nil {
			notices = append(notices, event.Notef("session %s belongs to %s; going on here in a copy", found.ID, cmp.Or(found.ChildOf, found.Workspace)))
			found.ID, err = p.ForkSession(found.ID)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	s, damaged, err := p.Sessions().Resume(found.ID)
	if damaged > 0 {
		notices = append(notices, event.Warnf("%d damaged line(s) of the session's log were left out; the rest is intact", damaged))
	}
	return s, notices, err
}
