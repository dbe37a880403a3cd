package workflow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"belay/internal/event"
	"belay/internal/plainjson"
	"belay/internal/printable"
)

// A step is one unit of a phase: an agent's assignment, a command or an approval.
type step struct {
	event.StepOutline
	scope scope
	// after holds the steps that must end first, and depth the longest chain of them.
	after   []*step
	depth   int
	paths   []string
	casting Casting
	key     string

	done chan struct{} // closed once end and seq are set, or the step will not run
	end  event.StepEnded
	seq  int64
}

func outlinesOf(steps []*step) []event.StepOutline {
	outlines := make([]event.StepOutline, len(steps))
	for i, s := range steps {
		outlines[i] = s.StepOutline
	}
	return outlines
}

// plan lists a phase's steps, in the order of its items.
func (r *run) plan(p *Phase) ([]*step, error) {
	items := []value{{JSON: null}}
	if over, dynamic := p.overSelector(); dynamic {
		items = parseTemplate(over).value(r.scope).items()
	} else if p.fansOut() {
		items = value{JSON: plainjson.Raw(p.Over)}.elements()
	}
	if len(items) > maxItems {
		return nil, fmt.Errorf("it has %d items and the limit is %d; group them", len(items), maxItems)
	}
	summary := parseTemplate(p.summary())
	steps := make([]*step, len(items))
	for i, item := range items {
		s := &step{scope: r.scope, done: make(chan struct{})}
		s.scope.item = item
		if p.fansOut() {
			s.scope.index = i
		}
		s.ID, s.Summary = fmt.Sprintf("%s#%d", p.ID, i), printable.Excerpt(summary.render(s.scope, selection.label), 100)
		steps[i] = s
	}
	if err := link(p, steps); err != nil {
		return nil, err
	}
	return steps, claimPaths(p, steps)
}

func (p *Phase) summary() string {
	if p.Step != nil {
		return cmp.Or(p.Step.Summary, p.Step.Prompt)
	}
	if p.Kind == Gates {
		return "Run the gates"
	}
	return p.Prompt + strings.Join(p.Command, " ")
}

// link resolves dependsOn among the items, and refuses a cycle.
func link(p *Phase, steps []*step) error {
	if p.DependsOn == "" {
		return nil
	}
	byID, dependsOn := map[string]*step{}, parseTemplate(p.DependsOn)
	for _, s := range steps {
		id := s.scope.item.field("id").text()
		if id == "null" || byID[id] != nil {
			return fmt.Errorf(`with dependsOn each item needs an "id" of its own, and that of %s is missing or taken`, s.ID)
		}
		byID[id] = s
	}
	for _, s := range steps {
		for _, id := range dependsOn.value(s.scope).items() {
			if byID[id.text()] == nil {
				return fmt.Errorf("%s depends on %s, which is no item's id", s.ID, id.JSON)
			}
			s.after = append(s.after, byID[id.text()])
		}
	}
	for _, s := range steps {
		if !s.measure() {
			return fmt.Errorf("the dependencies of %s form a cycle", s.ID)
		}
	}
	return nil
}

// measure sets depth, and reports false on a cycle.
func (s *step) measure() bool {
	const measuring = -1
	if s.depth != 0 || len(s.after) == 0 {
		return s.depth != measuring
	}
	s.depth = measuring
	deepest := 0
	for _, before := range s.after {
		if !before.measure() {
			return false
		}
		deepest = max(deepest, before.depth)
	}
	s.depth = deepest + 1
	return true
}

// claimPaths gives each step its declared paths. Two steps may share one only
// if one of them depends on the other, and so they never work at once.
func claimPaths(p *Phase, steps []*step) error {
	if p.WriteIsolation == nil {
		return nil
	}
	owners := map[string][]*step{}
	for _, text := range p.WriteIsolation.Paths {
		declared := parseTemplate(text)
		for _, s := range steps {
			for _, v := range declared.value(s.scope).items() {
				claimed := path.Clean(v.text())
				if v.text() == "" || path.IsAbs(claimed) || claimed == ".." || strings.HasPrefix(claimed, "../") || strings.Contains(claimed, "*") {
					return fmt.Errorf("%s declares %s, and must name a file or folder inside the workspace", s.ID, v.JSON)
				}
				s.paths, owners[claimed] = append(s.paths, claimed), append(owners[claimed], s)
			}
		}
	}
	for _, s := range steps {
		for _, claimed := range s.paths {
			for above, last := claimed, ""; above != last; above, last = path.Dir(above), above {
				if i := slices.IndexFunc(owners[above], s.races); i >= 0 {
					return fmt.Errorf(`%s and %s both write %s; give them separate paths, or use {"worktree": true}`, owners[above][i].ID, s.ID, claimed)
				}
			}
		}
	}
	return nil
}

func (s *step) races(other *step) bool {
	return !s.follows(other, map[*step]bool{}) && !other.follows(s, map[*step]bool{})
}

// follows reports whether s is other, or depends on it through any chain.
func (s *step) follows(other *step, seen map[*step]bool) bool {
	if s == other || seen[s] {
		return s == other
	}
	seen[s] = true
	return slices.ContainsFunc(s.after, func(before *step) bool { return before.follows(other, seen) })
}

// Rehearse finds what would keep a phase from starting with these arguments:
// unknown or circular dependencies, and paths that clash.
func (w *Workflow) Rehearse(args map[string]json.RawMessage) error {
	r := &run{Workflow: w, scope: scope{args: args}}
	for p := range walk(w.Phases, "") {
		if over, _ := p.overSelector(); strings.HasPrefix(over, "{args.") {
			if _, err := r.plan(p.Phase); err != nil {
				return err
			}
		}
	}
	return nil
}
