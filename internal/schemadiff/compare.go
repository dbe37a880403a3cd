package schemadiff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// An effect says how the set of valid values changed. Later ones are worse.
type effect int

const (
	extended effect = iota
	widened
	narrowed
	broken
)

func (e effect) severity() Severity { return []Severity{Safe, Caution, Breaking, Breaking}[e] }

// forReaders is the effect on a function's result, where callers lose by more values and not by fewer.
func (e effect) forReaders() effect { return []effect{extended, broken, extended, broken}[e] }

// A difference is a change within a shape, at a path below it.
type difference struct {
	effect effect
	site   site
	path   string
	what   string
}

type differences []difference

func (all *differences) note(e effect, format string, args ...any) {
	*all = append(*all, difference{effect: e, what: fmt.Sprintf(format, args...)})
}

// nest adds the differences that were found one step down.
func (all *differences) nest(step string, at site, inner differences) {
	for _, d := range inner {
		*all = append(*all, difference{d.effect, cmp.Or(d.site, at), step + d.path, d.what})
	}
}

// cost is least for the counterpart that fits best.
func (all differences) cost() (total int) {
	for _, d := range all {
		total += []int{1, 10, 1000, 1000}[d.effect]
	}
	return total
}

type pair struct{ old, now *shape }

// A comparer compares two versions of one definition, within a budget of work.
type comparer struct {
	expansions    map[*shape][]*shape
	intersections map[pair]*shape
	results       map[pair]differences
	// open has the alternatives that are being compared further up.
	open        map[pair]bool
	depth, work int
	exhausted   bool
}

func newComparer() *comparer {
	return &comparer{expansions: map[*shape][]*shape{}, intersections: map[pair]*shape{}, results: map[pair]differences{}, open: map[pair]bool{}}
}

func (c *comparer) spend(work int) bool {
	const budget = 2_000_000
	c.work += work
	c.exhausted = c.exhausted || c.work > budget
	return !c.exhausted
}

func (c *comparer) enter() bool {
	c.exhausted = c.exhausted || c.depth >= 10*deepest
	if c.spend(1) {
		c.depth++
	}
	return !c.exhausted
}

func (c *comparer) leave() { c.depth-- }

func (c *comparer) compare(old, now *shape) differences {
	found, known := c.results[pair{old, now}]
	if known || !c.enter() {
		return found
	}
	defer c.leave()
	c.results[pair{old, now}] = nil // A recursive shape differs only where one round of it does.
	oldParts, newParts, shared := unshared(old, now)
	found = c.compareOptions(c.expandAll(oldParts), c.expandAll(newParts), shared)
	// Many paths can lead to one change, so their number is bounded, and the worst are kept.
	if most := 1000; len(found) > most {
		slices.SortStableFunc(found, func(a, b difference) int { return int(b.effect - a.effect) })
		found = found[:most]
	}
	c.spend(len(found))
	c.results[pair{old, now}] = found
	return found
}

// unshared returns the members of two unions, but for the references that both have to something that is compared on its own.
func unshared(old, now *shape) (oldParts, newParts []*shape, shared bool) {
	oldParts, newParts = members(old), members(now)
	isPlain := func(s *shape) bool { return s.form == reference && len(s.parts) == 0 }
	references, settled := map[string]*shape{}, map[string]bool{}
	for _, s := range oldParts {
		if isPlain(s) {
			references[s.name] = s
		}
	}
	for _, s := range newParts {
		if before := references[s.name]; before != nil && isPlain(s) {
			if was, is := before.definition(), s.definition(); was == nil || is == nil || !was.private && !is.private {
				settled[s.name] = true
			}
		}
	}
	isSettled := func(s *shape) bool { return isPlain(s) && settled[s.name] }
	return slices.DeleteFunc(oldParts, isSettled), slices.DeleteFunc(newParts, isSettled), len(settled) > 0
}

func members(s *shape) (all []*shape) {
	if s == nil {
		return nil
	} else if s.form != union {
		return []*shape{s}
	}
	for _, part := range s.parts {
		all = append(all, members(part)...)
	}
	return all
}

// compareOptions looks for a counterpart to each old alternative. kept says that others were kept already.
func (c *comparer) compareOptions(olds, news []*shape, kept bool) (found differences) {
	if len(olds) == 1 && len(news) == 1 && olds[0].form == news[0].form && olds[0].name == news[0].name {
		return c.compareAlike(olds[0], news[0])
	}
	alike, existed, matched := map[string][]*shape{}, map[string]bool{}, map[*shape]bool{}
	for _, now := range news {
		alike[c.identity(now)] = append(alike[c.identity(now)], now)
	}
	for _, old := range olds {
		existed[c.identity(old)] = true
	}
	isLiteral := func(s *shape) bool { return s.form == literal }
	oldKinds, newKinds := slices.DeleteFunc(slices.Clone(olds), isLiteral), slices.DeleteFunc(slices.Clone(news), isLiteral)
	var lost []*shape
	for _, old := range olds {
		candidates := alike[c.identity(old)]
		if candidates == nil && c.spend(len(newKinds)) {
			candidates = slices.DeleteFunc(slices.Clone(newKinds), func(now *shape) bool {
				return !now.covers(old) && (old.form != object || now.form != object || existed[c.identity(now)] || c.areVariants(old, now))
			})
		}
		best, changes := c.closest(old, candidates)
		if best == nil {
			lost = append(lost, old)
			continue
		}
		found, kept = append(found, changes...), true
		if best.form == old.form && best.name == old.name {
			matched[best] = true
		}
	}
	gained := slices.DeleteFunc(slices.Clone(news), func(now *shape) bool {
		wasCovered := c.spend(len(oldKinds)) && slices.ContainsFunc(oldKinds, func(old *shape) bool { return old.covers(now) })
		isTwin := func(old *shape) bool { return c.identity(old) == c.identity(now) && len(c.compareAlike(old, now)) == 0 }
		return matched[now] || wasCovered || now.form != literal && !c.exhausted && slices.ContainsFunc(oldKinds, isTwin) || now.form == literal && existed[c.identity(now)]
	})
	from, to := joined(union, olds...).describe(2), joined(union, news...).describe(2)
	switch {
	case lost != nil && !kept && len(gained) == 0:
		found.note(narrowed, "type narrowed from %s to %s", from, to)
	case lost != nil && !kept:
		found.note(broken, "type changed from %s to %s", from, to)
	default:
		if lost != nil {
			found.note(narrowed, "no longer accepts %s", describeAll(lost, ", ", 1))
		}
		if len(gained) > 0 {
			found.note(widened, "also accepts %s", describeAll(gained, ", ", 1))
		}
	}
	return found
}

func (c *comparer) closest(old *shape, candidates []*shape) (best *shape, least differences) {
	for _, now := range candidates {
		if !c.spend(1) || best != nil && len(least) == 0 {
			break
		}
		if changes := c.compareAlike(old, now); best == nil || changes.cost() < least.cost() {
			best, least = now, changes
		}
	}
	return best, least
}

// tags returns the fields that have one possible value, by which a union tells its objects apart.
func (c *comparer) tags(s *shape) map[string]string {
	tags := map[string]string{}
	c.spend(len(s.fields))
	for _, f := range s.fields {
		if options := c.expand(f.shape); s.form == object && len(options) == 1 {
			if only := options[0]; only.form == literal || only.form == reference && strings.Contains(only.name, ".") {
				tags[f.name] = only.name
			}
		}
	}
	return tags
}

func (c *comparer) identity(s *shape) string {
	if s.form == object {
		return fmt.Sprint(c.tags(s)) // It prints in the order of the keys.
	}
	return fmt.Sprint(s.form, " ", s.name)
}

func (c *comparer) areVariants(a, b *shape) bool {
	others := c.tags(b)
	for name, value := range c.tags(a) {
		if other, tagged := others[name]; tagged && other != value {
			return true
		}
	}
	return false
}

// compareAlike compares two alternatives of one form, or an old one with a new one that covers it.
func (c *comparer) compareAlike(old, now *shape) (found differences) {
	found = compareLimits(old, now)
	if old.form != now.form || c.open[pair{old, now}] {
		return found
	}
	c.open[pair{old, now}] = true
	defer delete(c.open, pair{old, now})
	c.compareBases(&found, old, now)
	switch old.form {
	case reference:
		if len(old.parts) != len(now.parts) {
			found.note(broken, "type changed from %s to %s", old.describe(2), now.describe(2))
			break
		}
		for i, argument := range old.parts {
			found.nest("", site{}, c.compare(argument, now.parts[i]))
		}
		if was, is := old.definition(), now.definition(); was != nil && is != nil && was.private {
			found.nest("", site{}, c.compare(was.shape, is.shape))
		}
	case function:
		for _, d := range c.compare(old.result, now.result) {
			found.nest("()", site{}, differences{{d.effect.forReaders(), d.site, d.path, strings.Replace(d.what, "accepts", "returns", 1)}})
		}
		fallthrough
	case object, list:
		c.compareFields(&found, old, now)
	}
	return found
}

func (c *comparer) compareBases(found *differences, old, now *shape) {
	if len(old.bases)+len(now.bases) == 0 || !c.spend(len(old.bases)*len(now.bases)) {
		return
	}
	find := func(among []*shape, s *shape) int {
		return slices.IndexFunc(among, func(other *shape) bool { return other.form == s.form && other.name == s.name })
	}
	left := slices.Clone(now.bases)
	for _, base := range old.bases {
		if i := find(left, base); i >= 0 {
			found.nest("", site{}, c.compare(base, left[i]))
			left = slices.Delete(left, i, i+1)
		} else {
			found.note(broken, "no longer includes %s", base.describe(1))
		}
	}
	for _, base := range left {
		found.note(narrowed, "now includes %s, which may have required fields", base.describe(1))
	}
}

func (c *comparer) compareFields(found *differences, old, now *shape) {
	noun, step, others := "field", ".%s", ".*"
	switch old.form {
	case list:
		noun, step, others = "item", "[%s]", "[]"
	case function:
		noun, step, others = "parameter", "(%s)", "(…)"
	}
	c.spend(len(old.fields) + len(now.fields))
	oldPlaces, newPlaces := old.fieldsByName(), now.fieldsByName()
	for _, was := range old.fields {
		was = old.fields[oldPlaces[was.name]] // Of two with one name, the last counts.
		var inner differences
		var at site
		if i, remains := newPlaces[was.name]; remains {
			is := now.fields[i]
			at, inner = is.site, slices.Clone(c.compare(was.shape, is.shape))
			if is.required && !was.required {
				inner.note(narrowed, "is now required")
			} else if was.required && !is.required {
				inner.note(widened, "is now optional")
			}
		} else if old.form != object && !now.rest.isNever() {
			inner = c.compare(was.shape, now.rest)
		} else {
			inner.note(broken, "%s removed", noun)
		}
		found.nest(fmt.Sprintf(step, was.name), at, inner)
	}
	for _, is := range now.fields {
		var inner differences
		if _, existed := oldPlaces[is.name]; !existed && is.required {
			inner.note(narrowed, "new required %s", noun)
		} else if !existed {
			inner.note(extended, "optional %s added", noun)
		}
		found.nest(fmt.Sprintf(step, is.name), is.site, inner)
	}
	switch wasClosed, isClosed := old.rest.isNever(), now.rest.isNever(); {
	case wasClosed && !isClosed:
		found.note(widened, "now accepts other %ss", noun)
	case isClosed && !wasClosed:
		found.note(narrowed, "no longer accepts other %ss", noun)
	case !isClosed:
		found.nest(others, site{}, c.compare(old.rest, now.rest))
	}
}

func compareLimits(old, now *shape) (found differences) {
	var names []string
	for _, b := range slices.Concat(old.bounds, now.bounds) {
		if !slices.Contains(names, b.name) {
			names = append(names, b.name)
		}
	}
	for _, name := range names {
		was, had := old.tightest(name)
		switch is, has := now.tightest(name); {
		case !had:
			found.note(narrowed, "new %s of %s", name, is)
		case !has:
			found.note(widened, "no longer has a %s of %s", name, was)
		case is.tighterThan(was):
			found.note(narrowed, "%s tightened from %s to %s", name, was, is)
		case was.tighterThan(is):
			found.note(widened, "%s loosened from %s to %s", name, was, is)
		}
	}
	for _, rule := range without(now.rules, old.rules) {
		found.note(narrowed, "new rule %s", brief(rule))
	}
	for _, rule := range without(old.rules, now.rules) {
		found.note(widened, "no longer has the rule %s", brief(rule))
	}
	return found
}
