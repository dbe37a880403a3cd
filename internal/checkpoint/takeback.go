package checkpoint

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"belay/internal/disk"
)

// A Moment is a point in the running turn.
type Moment struct {
	turn *openTurn
	at   int
}

// Now returns the present moment.
func (k *Keeper) Now() Moment {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.open == nil {
		return Moment{}
	}
	return Moment{k.open, len(k.open.made)}
}

// byCommands returns the net change to each path since a moment. It leaves out
// what an edit has named meanwhile, which is another agent's.
func (k *Keeper) byCommands(since Moment) map[string]change {
	k.mu.Lock()
	defer k.mu.Unlock()
	net := map[string]change{}
	if k.open == nil {
		return net
	} else if since.turn != k.open {
		since.at = 0
	}
	for _, c := range k.open.made[since.at:] {
		path := string(c.Path)
		if first, seen := net[path]; seen {
			c.Before = first.Before
		}
		if k.open.edited[path] <= since.at {
			net[path] = c
		}
	}
	return net
}

// Written returns the files that commands have changed since a moment, and for each whether it is new.
func (k *Keeper) Written(since Moment) map[string]bool {
	files := map[string]bool{}
	for path, c := range k.byCommands(since) {
		if c.Before != c.After && !c.isOfFolder() {
			files[path] = c.Before.Kind == absent
		}
	}
	return files
}

// TakeBack makes some of the [Keeper.Written] files what they were at a moment,
// as a part of the turn. What they hold now may be the user's, so it is first
// copied below aside. It returns the files that had to stay as they are.
func (k *Keeper) TakeBack(ctx context.Context, since Moment, files []string, aside string) (stuck []File, err error) {
	net, wanted := k.byCommands(since), map[string]bool{}
	for _, path := range files {
		wanted[path] = true
		for dir := range ancestors(path) {
			wanted[dir] = true
		}
	}
	maps.DeleteFunc(net, func(path string, _ change) bool { return !wanted[path] })
	changes := k.asPast(net)
	done, err := k.Guard(ctx, nil, true)
	if err != nil {
		return nil, err
	}
	k.mu.Lock()
	p, err := k.plan(ctx, changes, Request{Force: true})
	if err == nil {
		err = p.setAside(aside)
	}
	if err == nil {
		err = p.write()
		for _, s := range p.steps {
			if s.problem != "" {
				stuck = append(stuck, File{Path: string(s.Path), Outcome: s.problem, Reason: s.reason})
			}
		}
	}
	k.mu.Unlock()
	_, unrecorded := done()
	return stuck, errors.Join(err, unrecorded)
}

// asPast gives changes the form from which a plan is made.
func (k *Keeper) asPast(net map[string]change) (changes []*pastChange) {
	turn := &pastTurn{}
	turn.Roots = k.opts.Roots
	for _, c := range net {
		changes = append(changes, &pastChange{change: c, turn: turn})
	}
	return changes
}

// setAside copies below dir each file that the plan would replace.
func (p *plan) setAside(dir string) error {
	for _, s := range p.steps {
		if s.Before == s.After || !s.Before.hasContent() {
			continue
		}
		path := filepath.Join(dir, strings.ReplaceAll(string(s.Path), ":", ""))
		if err := os.MkdirAll(filepath.Dir(path), disk.DirMode); err != nil {
			return err
		}
		kept, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, disk.FileMode)
		if err != nil {
			return err
		}
		if err := errors.Join(p.store.pack.writeTo(kept, s.Before.ID), kept.Sync(), kept.Close()); err != nil {
			return err
		}
	}
	return nil
}
