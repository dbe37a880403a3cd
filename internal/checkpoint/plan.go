package checkpoint

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"belay/internal/git"
)

// A plan is an undo or a redo, worked out against the disk as it is now.
type plan struct {
	Request
	store *store
	// head is where HEAD is now.
	head git.Head
	// turns are those that it goes through, oldest first.
	turns []*pastTurn
	// steps has one step for each path, each folder before its content.
	steps  []*step
	byPath map[string]*step
}

// A step takes one path from Before, where it is now, to After.
type step struct {
	change
	roots roots
	// changes are the recorded ones to go through, of which it gets through the first passed.
	changes []*pastChange
	passed  int
	// adopted are those that were forced to fit.
	adopted []*pastChange
	// problem is why the step stops short, if it does.
	problem Outcome
	reason  string
}

// ends returns where a change starts and ends in the plan's direction.
func (p *plan) ends(c *pastChange) (from, to *state) {
	if p.Redo {
		return &c.Before, &c.After
	}
	return &c.After, &c.Before
}

func (p *plan) goal(s *step) state {
	_, to := p.ends(s.changes[len(s.changes)-1])
	return *to
}

func (k *Keeper) plan(ctx context.Context, changes []*pastChange, request Request) (*plan, error) {
	p := &plan{Request: request, store: k.store, head: k.head(ctx), byPath: map[string]*step{}}
	var wanted []state
	for _, c := range changes {
		if p.byPath[string(c.Path)] == nil {
			p.byPath[string(c.Path)] = &step{change: change{Path: c.Path}, roots: c.turn.Roots}
		}
		st := p.byPath[string(c.Path)]
		st.changes = append(st.changes, c)
		if !slices.Contains(p.turns, c.turn) {
			p.turns = append(p.turns, c.turn)
		}
		_, to := p.ends(c)
		wanted = append(wanted, *to)
	}
	slices.SortFunc(p.turns, func(a, b *pastTurn) int { return a.number - b.number })
	p.steps = slices.SortedFunc(maps.Values(p.byPath), func(a, b *step) int { return byPath(a.change, b.change) })
	if err := k.store.fetch(ctx, wanted); err != nil {
		return nil, err
	}
	swept := map[string]bool{}
	for _, st := range p.steps {
		if dir := st.roots.abs(path.Dir(string(st.Path))); st.changes[0].turn.interrupted && !swept[dir] {
			swept[dir] = true
			removeUnfinished(dir)
		}
		p.follow(st)
	}
	for _, st := range slices.Backward(p.steps) {
		p.checkContent(st)
	}
	for _, st := range p.steps {
		p.checkParent(st)
	}
	return p, ctx.Err()
}

// follow goes through a path's changes for as long as each starts where the last ended.
func (p *plan) follow(s *step) {
	if s.Path == headPath {
		s.passed = len(s.changes)
		return
	}
	var err error
	if s.Before, err = p.store.look(s.roots, string(s.Path)); err != nil {
		s.stop(Failed, err.Error())
		return
	}
	s.After = s.Before
	if first, _ := p.ends(s.changes[0]); s.Before != *first && s.Before == p.goal(s) {
		s.passed = len(s.changes) // someone got there first
	} else if s.changes[0].turn.interrupted && isBetween(s.Before, *first, p.goal(s)) {
		s.After = *first
	}
	for ; s.passed < len(s.changes); s.passed++ {
		c := s.changes[s.passed]
		from, to := p.ends(c)
		if reason := p.whySkipped(c); reason != "" {
			if s.After != *to && !p.Redo {
				s.problem, s.reason = Skipped, reason
			}
			continue
		}
		if s.After != *to && (s.After != *from || c.Unsure) {
			if s.After.Gap != covered {
				s.problem, s.reason = Clash, fmt.Sprintf("is now %s, so no copy can be kept; move it away first", s.After.Gap)
				return
			}
			if !p.Force {
				s.problem, s.reason = Clash, "was changed outside the turn"
				if s.After == *from {
					s.reason = "was changed by you or by a process in the background"
				}
				return
			}
			*from, c.Unsure, s.adopted = s.After, false, append(s.adopted, c)
		}
		s.After = *to
	}
}

// isBetween reports whether a step that was killed could have left a path so: cleared
// to make way for another kind of thing, or a folder that has yet to get its mode.
func isBetween(now, from, to state) bool {
	return now.Kind == absent && (from.Kind == folder) != (to.Kind == folder) ||
		now.Kind == folder && (from.Kind == folder || to.Kind == folder)
}

// whySkipped says why a change can never be gone through, if it cannot.
func (p *plan) whySkipped(c *pastChange) string {
	from, to := p.ends(c)
	at, stored := p.store.pack.find(to.ID)
	switch {
	case to.Gap != covered:
		return fmt.Sprintf("was %s, so there is no copy", to.Gap)
	case from.Gap != covered && to.Kind == absent:
		return fmt.Sprintf("is %s, so it is left in place", from.Gap)
	case to.hasContent() && !stored:
		return "its content is no longer stored"
	case to.hasContent() && at.size != to.Size:
		return fmt.Sprintf("git converted it; 'git cat-file blob %s' prints git's version", to.ID)
	}
	return ""
}

// stop makes a step leave its path as it is.
func (s *step) stop(problem Outcome, reason string) {
	s.After, s.passed, s.adopted, s.problem, s.reason = s.Before, 0, nil, problem, reason
}

// checkContent keeps a folder in which anything stays.
func (p *plan) checkContent(s *step) {
	if s.Before.Kind != folder || s.After.Kind == folder {
		return
	}
	content, err := names(s.roots.abs(string(s.Path)))
	stays, clashes := false, false
	for _, name := range content {
		child := p.byPath[join(string(s.Path), name)]
		stays = stays || child == nil || child.After.Kind != absent
		clashes = clashes || child != nil && child.passed < len(child.changes)
	}
	switch {
	case err != nil:
		s.stop(Failed, err.Error())
	case stays && s.After.Kind != absent:
		s.stop(Clash, "is a folder that holds other files; move them away first")
	case clashes:
		s.stop("", "") // it goes when the clash in it is settled
	case slices.Contains(content, ".git"):
		s.After, s.problem, s.reason = s.Before, Skipped, "holds a .git, which undo never touches"
	case stays:
		s.After = s.Before
	}
}

// checkParent stops a step whose path would lie under something that is not a folder.
func (p *plan) checkParent(s *step) {
	if s.Before.Kind != absent || s.After.Kind == absent {
		return
	}
	top, rest, _ := s.roots.split(string(s.Path))
	for dir := range ancestors(rest) {
		dir = path.Join(top, dir)
		var parent kind
		if other := p.byPath[dir]; other != nil {
			parent = other.After.Kind
		} else {
			e, _ := s.roots.stat(dir) // writing meets the same error
			parent = e.kind
		}
		if parent == folder {
			return
		} else if parent != absent {
			s.stop(Clash, dir+" is no longer a folder")
			return
		}
	}
}
