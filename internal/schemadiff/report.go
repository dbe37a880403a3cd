package schemadiff

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"belay/internal/printable"
)

// A stray is a definition that has no counterpart in its own unit.
type stray struct {
	*definition
	// key is the same for the definitions that one may have moved between.
	key       string
	forwarded bool
}

// A report gathers the changes of all units.
type report struct {
	changes Changes
	// pairs wait until all is read, since one unit's types may import another's.
	pairs       [][2]*definition
	gone, added []stray
}

func (r *report) add(severity Severity, at site, name, format string, args ...any) {
	r.changes = append(r.changes, Change{severity, at.file, at.line, name, fmt.Sprintf(format, args...)})
}

func compareUnits(units []unit) Changes {
	var r report
	oldExports, newExports := exports{}, exports{}
	for _, u := range units {
		old, oldFile, oldErr := u.read(u.old, oldExports)
		now, newFile, newErr := u.read(u.new, newExports)
		// Most JSON and YAML files are no schemas, and those may be as broken as they like.
		matters := u.language != jsonLanguage || u.named || len(old.definitions)+len(now.definitions) > 0
		switch {
		case !matters:
		case newErr != nil:
			r.add(Breaking, site{file: newFile}, path.Base(newFile), "cannot be read as %s: %v", u.language, newErr)
		case oldErr != nil:
			r.add(Caution, site{file: oldFile}, path.Base(oldFile), "not compared, as the old version cannot be read: %v", oldErr)
		default:
			old.assume(now)
			r.pair(u.language, old, now)
		}
	}
	r.settleStrays()
	for _, pair := range r.pairs {
		r.compare(pair[0], pair[1])
	}
	rank := func(c Change) int { return slices.Index([]Severity{Breaking, Caution, Safe}, c.Severity) }
	slices.SortFunc(r.changes, func(a, b Change) int {
		return cmp.Or(rank(a)-rank(b), strings.Compare(a.File, b.File), a.Line-b.Line, strings.Compare(a.Path, b.Path), strings.Compare(a.What, b.What))
	})
	return slices.Compact(r.changes)
}

// pair finds the counterparts within one unit.
func (r *report) pair(lang language, old, now *schema) {
	renamed, taken := map[string]*definition{}, map[*definition]bool{}
	for _, key := range slices.Sorted(maps.Keys(now.definitions)) {
		if d := now.definitions[key]; d.table != nil && old.definitions[key] == nil {
			for _, former := range d.table.formerly {
				renamed[former] = d
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(old.definitions)) {
		switch was, is := old.definitions[key], cmp.Or(now.definitions[key], renamed[key]); {
		case was.private:
		case is != nil && !is.private:
			r.pairs, taken[is] = append(r.pairs, [2]*definition{was, is}), true
		case is != nil:
			r.add(Breaking, is.site, was.name, "%s no longer exported", was.kind)
		case now.origins[key] != nil:
			r.add(Breaking, now.origins[key].site, was.name, "%s dropped", was.kind)
		case was.table == nil || !was.table.foreign:
			r.gone = append(r.gone, stray{was, string(lang) + key, now.forwards[was.name]})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(now.definitions)) {
		if is := now.definitions[key]; !is.private && !taken[is] {
			r.added = append(r.added, stray{definition: is, key: string(lang) + key})
		}
	}
}

// settleStrays takes a definition that is gone from one file, and new in exactly one other, as moved.
func (r *report) settleStrays() {
	arrivals, moved := map[string][]*definition{}, map[*definition]bool{}
	for _, s := range r.added {
		arrivals[s.key] = append(arrivals[s.key], s.definition)
	}
	for _, was := range r.gone {
		switch found := arrivals[was.key]; {
		case len(found) == 1:
			severity := Caution
			if was.forwarded || was.table != nil {
				severity = Safe
			}
			r.add(severity, found[0].site, was.name, "%s moved from %s", was.kind, was.file)
			r.pairs, moved[found[0]] = append(r.pairs, [2]*definition{was.definition, found[0]}), true
		case was.forwarded:
			r.add(Caution, was.site, was.name, "not compared, as it now comes from another module")
		default:
			r.add(Breaking, was.site, was.name, "%s removed", was.kind)
		}
	}
	for _, is := range r.added {
		if !moved[is.definition] {
			r.add(Safe, is.site, is.name, "%s added", is.kind)
		}
	}
}

func (r *report) compare(was, is *definition) {
	if was.table != nil {
		r.compareTables(was, is)
		return
	}
	if is.arguments > was.arguments {
		r.add(Breaking, is.site, is.name, "needs more type arguments")
	}
	c := newComparer()
	for _, d := range c.compare(was.shape, is.shape) {
		if !c.exhausted {
			r.add(d.effect.severity(), cmp.Or(d.site, is.site), is.name+d.path, "%s", d.what)
		}
	}
	if c.exhausted {
		r.add(Breaking, is.site, is.name, "too large or too deeply nested to compare")
	}
}

// brief keeps a type or rule short enough to read.
func brief(text string) string { return printable.Cut(text, 80) }

// without returns the values that others lacks.
func without(values, others []string) []string {
	known := make(map[string]bool, len(others))
	for _, other := range others {
		known[other] = true
	}
	return slices.DeleteFunc(slices.Clone(values), func(v string) bool { return known[v] })
}
