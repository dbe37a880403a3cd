package schemadiff

import (
	"cmp"
	"slices"
	"strings"
)

func (r *report) compareTables(was, is *definition) {
	if was.name != is.name {
		r.add(Breaking, is.site, was.name, "%s renamed to %s", was.kind, is.name)
	}
	if was.kind != is.kind {
		r.add(Caution, is.site, was.name, "the %s is now a %s, so its columns are not compared", was.kind, is.kind)
		return
	}
	if is.table.rebuilds > was.table.rebuilds {
		r.add(Caution, is.site, was.name, "table dropped and created again; its rows are lost unless they are copied")
	}
	kept := map[*column]bool{}
	for _, old := range was.table.columns {
		now := cmp.Or(is.member(old.name), is.renamed(was, old.name))
		kept[now] = true
		switch drops := is.table.drops[strings.ToLower(old.name)]; {
		case now != nil && is.kind == enumKind && now.name != old.name:
			r.add(Breaking, now.site, was.name, "value %s renamed to %s", old.name, now.name)
		case now != nil:
			r.compareColumns(was, is, old, now)
		case drops != nil:
			r.add(Breaking, drops[len(drops)-1], was.name+"."+old.name, "column dropped")
		case old.assumed:
		case is.kind == enumKind:
			r.add(Breaking, is.site, was.name, "no longer accepts %s", old.name)
		default:
			r.add(Breaking, is.site, was.name+"."+old.name, "column removed")
		}
	}
	var fresh []string
	for _, now := range is.table.columns {
		switch name := is.name + "." + now.name; {
		case kept[now]:
			continue
		case is.kind == enumKind:
			r.add(Caution, now.site, is.name, "also accepts %s", now.name)
		case is.table.refusesNull(now) && now.fallback == "" && !now.computed:
			r.add(Breaking, now.site, name, "new NOT NULL column without a default")
		default:
			r.add(Safe, now.site, name, "column added")
		}
		fresh = append(fresh, strings.ToLower(now.name))
	}
	r.compareConstraints(was, is, fresh)
}

// renamed returns the column that had a name, unless it had lost that name in the old version already.
func (d *definition) renamed(was *definition, name string) *column {
	for _, col := range d.table.columns {
		if slices.Contains(col.formerly, name) && was.member(col.name) == nil {
			return col
		}
	}
	return nil
}

func (t *table) refusesNull(col *column) bool {
	return col.notNull || slices.ContainsFunc(t.constraints, func(k constraint) bool {
		return k.kind == primaryKey && slices.Contains(k.columns, strings.ToLower(col.name))
	})
}

func (r *report) compareColumns(was, is *definition, old, now *column) {
	note := func(applies bool, severity Severity, format string, args ...any) {
		if applies {
			r.add(severity, now.site, was.name+"."+old.name, format, args...)
		}
	}
	key := strings.ToLower(now.name)
	wasStrict, isStrict := was.table.refusesNull(old), is.table.refusesNull(now)
	note(old.name != now.name && !old.assumed || !strings.EqualFold(old.name, now.name), Breaking, "column renamed to %s", now.name)
	note(len(is.table.drops[key]) > len(was.table.drops[key]), Caution, "column dropped and added again; its values are lost unless they are copied")
	note(!wasStrict && isStrict, Breaking, "is now NOT NULL")
	note(wasStrict && !isStrict, Caution, "may now be NULL")
	note(!old.computed && now.computed, Breaking, "is now generated, and cannot be written")
	switch {
	case old.fallback == now.fallback || now.computed:
	case now.fallback == "" && isStrict:
		note(true, Breaking, "lost its default, and is NOT NULL")
	case old.fallback == "":
		note(true, Safe, "now defaults to %s", brief(now.fallback))
	default:
		note(true, Caution, "default changed from %s to %s", brief(old.fallback), brief(cmp.Or(now.fallback, "NULL")))
	}
	switch from, to := old.sqlType, now.sqlType; {
	case from.String() == to.String() || to.name == "" && now.assumed:
	case from.name == "":
		note(true, Breaking, "type set to %s; the old one is not defined here", brief(to.String()))
	case from.name == to.name && (to.name == "enum" || to.name == "set"):
		r.compareValues(now.site, was.name+"."+old.name, from.arguments, to.arguments)
	case !to.holds(from):
		note(true, Breaking, "type changed from %s to %s", brief(from.String()), brief(cmp.Or(to.String(), "none")))
	case from.holds(to):
		note(true, Safe, "type restated from %s to %s", from, to)
	default:
		note(true, Caution, "type widened from %s to %s", brief(from.String()), to)
	}
}

func (r *report) compareValues(at site, name string, old, now []string) {
	if lost := without(old, now); len(lost) > 0 {
		r.add(Breaking, at, name, "no longer accepts %s", brief(strings.Join(lost, ", ")))
	}
	if gained := without(now, old); len(gained) > 0 {
		r.add(Caution, at, name, "also accepts %s", brief(strings.Join(gained, ", ")))
	}
}

// compareConstraints is given the columns that are new, which no old row or statement can offend by.
func (r *report) compareConstraints(was, is *definition, fresh []string) {
	index := func(d *definition) map[string]constraint {
		all := map[string]constraint{}
		for _, k := range d.table.constraints {
			all[k.String()] = k
		}
		return all
	}
	old, now := index(was), index(is)
	for text, k := range now {
		before, existed := old[text]
		implies := func(o constraint) bool {
			return (o.kind == "UNIQUE" || o.kind == primaryKey) && o.detail == "" && len(without(o.columns, k.columns)) == 0
		}
		switch {
		case existed && k.values != nil:
			r.compareValues(k.site, is.name+"."+k.columns[0], before.values, k.values)
		case existed:
		case len(k.columns) > 0 && len(without(k.columns, fresh)) == 0 && !is.table.fillsAlike(k),
			(k.kind == "UNIQUE" || k.kind == primaryKey) && slices.ContainsFunc(was.table.constraints, implies):
			r.add(Safe, k.site, is.name, "new %s", brief(text))
		default:
			r.add(Breaking, k.site, is.name, "new %s, which rows may violate", brief(text))
		}
	}
	for text, k := range old {
		columnGone := slices.ContainsFunc(k.columns, func(name string) bool { return was.table.column(name) != nil && is.table.column(name) == nil })
		if _, remains := now[text]; !remains && !columnGone {
			r.add(Caution, is.site, is.name, "%s no longer holds", brief(text))
		}
	}
}

// fillsAlike reports whether a unique key would get one constant default in every old row.
func (t *table) fillsAlike(k constraint) bool {
	return k.kind == "UNIQUE" && !slices.ContainsFunc(k.columns, func(name string) bool {
		col := t.column(name)
		return col == nil || col.fallback == "" || col.fallback == counter || strings.HasSuffix(col.fallback, ")")
	})
}
