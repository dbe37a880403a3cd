package workflow

import (
	"encoding/json"
	"errors"
	"maps"

	"belay/internal/event"
	"belay/internal/session"
)

// States returns how the latest runs in a store stand, or with limit 0 all of them, the last used first.
func States(runs session.Store, limit int) (states []*State, err error) {
	recent, err := session.Stores{runs}.Recent()
	for found := range recent {
		state, failure := ReadState(found)
		err = errors.Join(err, failure)
		if failure == nil {
			states = append(states, state)
		}
		if limit > 0 && len(states) == limit {
			break
		}
	}
	return states, err
}

// ReadState returns how a stored run stands.
func ReadState(found session.Summary) (*State, error) {
	busy := found.Store.Busy(found.ID) // before the journal is read, which has its end before it is closed
	journal, err := found.Store.View(found.ID)
	if err != nil {
		return nil, err
	}
	state := stateOf(journal)
	if state.Status == Running && !busy {
		state.End(Interrupted)
	}
	return state, journal.Close()
}

// Unfinished returns a conversation's latest run of this workflow with these
// arguments, unless it reached its end. mask is the one that its journal had.
func (w *Workflow) Unfinished(runs session.Store, conversation string, args map[string]json.RawMessage, mask event.Masker) string {
	recent, _ := session.Stores{runs}.Recent() // creating a journal reports a broken store
	for found := range recent {
		if found.ChildOf != conversation || found.Name != w.Name {
			continue
		}
		state, err := ReadState(found)
		if err != nil || state.Status == Running ||
			!maps.EqualFunc(state.args, args, func(a, b json.RawMessage) bool { return string(a) == mask(string(b)) }) {
			continue
		}
		if reachedEnd(state.Status) {
			break
		}
		return found.ID
	}
	return ""
}
