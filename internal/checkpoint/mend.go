package checkpoint

import (
	"context"
	"errors"
	"maps"
	"slices"
)

type actionName struct{}

// Naming gives the action that is guarded with ctx a name, by which [Keeper.Mend] finds it.
func Naming(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, actionName{}, name)
}

// An Aftermath is what an action had done when its process was killed.
type Aftermath struct {
	// Changed are the files that it changed, and Unchanged the paths of an edit that it had not reached.
	Changed, Unchanged []string
	// TakenBack is set once the changed files are as they were before it.
	TakenBack bool
}

// Mend finds what a killed action did. With mayWrite it takes back an edit that
// stopped halfway, as a part of this turn, unless one of its files has changed since.
func (k *Keeper) Mend(ctx context.Context, name string, mayWrite bool) (a Aftermath, err error) {
	var net map[string]change
	err = k.withHistory(ctx, func(history []*pastTurn) error {
		for _, t := range slices.Backward(history) {
			records, err := k.store.readJournal(t.number)
			if err != nil {
				return err
			}
			if at := slices.IndexFunc(records, func(r record) bool { return r.Action != nil && *r.Action == name }); at >= 0 {
				net = doneBy(records[at+1:])
				break
			}
		}
		return nil
	})
	for _, path := range slices.Sorted(maps.Keys(net)) {
		switch c := net[path]; {
		case c.Unsure:
			mayWrite = false
		case c.Before == c.After:
			a.Unchanged = append(a.Unchanged, path)
		case !c.isOfFolder():
			a.Changed = append(a.Changed, path)
		}
	}
	if mayWrite && a.Changed != nil && a.Unchanged != nil {
		a.TakenBack, err = k.takeBackWhole(ctx, net)
	}
	return a, err
}

// doneBy reads the records that follow an action's name. For an edit it returns
// the net change, if only of nothing, to each path that it named, and for a command to any.
func doneBy(records []record) map[string]change {
	net := map[string]change{}
	for ; len(records) > 0 && records[0].Intent != nil; records = records[1:] {
		c := *records[0].Intent
		c.After = c.Before
		net[string(c.Path)] = c
	}
	command := len(net) == 0
	for _, r := range records {
		if r.Change == nil {
			continue
		}
		if c, seen := net[string(r.Change.Path)]; seen {
			c.After, c.Unsure = r.Change.After, r.Change.Unsure
			net[string(c.Path)] = c
		} else if command {
			net[string(r.Change.Path)] = *r.Change
		}
	}
	if command {
		maps.DeleteFunc(net, func(_ string, c change) bool { return c.Before == c.After })
	}
	return net
}

// takeBackWhole takes back all of the changes, or none if one of them clashes.
func (k *Keeper) takeBackWhole(ctx context.Context, net map[string]change) (whole bool, err error) {
	maps.DeleteFunc(net, func(_ string, c change) bool { return c.Before == c.After })
	files := slices.DeleteFunc(slices.Collect(maps.Keys(net)), func(path string) bool { return net[path].isOfFolder() })
	done, err := k.Guard(ctx, files, true)
	if err != nil {
		return false, err
	}
	stuck := func(s *step) bool { return s.problem != "" }
	k.mu.Lock()
	p, err := k.plan(ctx, k.asPast(net), Request{})
	if err == nil && !slices.ContainsFunc(p.steps, stuck) {
		err = p.write()
		whole = err == nil && !slices.ContainsFunc(p.steps, stuck)
	}
	k.mu.Unlock()
	_, unrecorded := done()
	return whole, errors.Join(err, unrecorded)
}
