package schemadiff

import (
	"slices"
	"strings"
)

func (db *database) alter(kind string, c cursor) {
	c.take("if", "exists")
	c.take("only")
	name := c.name()
	c.take("*")
	if kind == enumKind && db.definitions[keyOf(kind, name)] == nil && !c.peek(1).is("value") {
		return // It is some other kind of type.
	}
	d := db.existing(kind, name)
	_ = c.take("with", "check") || c.take("with", "nocheck")
	for _, clause := range c.items() {
		db.here.line = clause[0].line
		switch verb := clause.peek(0); {
		case clause.take("add"):
			db.add(d, clause)
		case clause.take("drop"):
			db.dropPart(d, clause)
		case clause.take("rename"):
			db.renamePart(d, clause)
		case clause.take("set", "schema"):
			db.rename(d, strings.TrimPrefix(clause.name()+"."+unqualified(d.name), "public."))
		case clause.takeAny("alter", "modify", "change"):
			db.alterColumn(d, verb.text, clause)
		// SQL Server says ADD or DROP COLUMN once for many columns.
		case c.at("add") && len(clause) > 1 && clause[1].kind != symbolToken &&
			!verb.is("set", "reset", "owner", "enable", "disable", "force", "no", "replica", "validate", "convert", "default", "comment", "character", "engine", "algorithm", "lock"):
			db.add(d, clause)
		case c.at("drop", "column") && len(clause) == 1:
			db.dropPart(d, clause)
		}
	}
}

func (db *database) add(d *definition, c cursor) {
	t := d.table
	if d.kind == enumKind {
		c.take("value")
		c.take("if", "not", "exists")
		if value := c.step().String(); t.value(value) == nil {
			t.columns = append(t.columns, &column{site: db.here, name: value})
		}
		return
	}
	explicit := c.take("column")
	switch unlessExists := c.take("if", "not", "exists"); {
	case unlessExists && t.column(c.peek(0).text) != nil, !explicit && c.at("partition"):
	case c.at("("):
		for _, element := range c.group("(").items() {
			db.addElement(d.name, t, element)
		}
	case explicit:
		db.addColumn(d.name, t, c)
	default:
		db.addElement(d.name, t, c)
	}
}

// value is [table.column] for an enum, in which letter case counts.
func (t *table) value(quoted string) *column {
	if i := slices.IndexFunc(t.columns, func(c *column) bool { return c.name == quoted }); i >= 0 {
		return t.columns[i]
	}
	return nil
}

// touch returns a column that the statement changes, which must be there even if none so far added it.
func (db *database) touch(d *definition, name string) *column {
	t, col := d.table, d.member(name)
	if col == nil {
		col = &column{name: name, assumed: true}
		t.columns, t.assumed = append(t.columns, col), append(t.assumed, name)
	}
	col.site = db.here
	return col
}

// member returns the column or value of a name, or nil.
func (d *definition) member(name string) *column {
	if d.kind == enumKind {
		return d.table.value(name)
	}
	return d.table.column(name)
}

func (db *database) dropPart(d *definition, c cursor) {
	t := d.table
	switch {
	case c.take("primary", "key"):
		t.constraints = slices.DeleteFunc(t.constraints, func(k constraint) bool { return k.kind == primaryKey })
	case c.at("partition") && len(c) > 1:
	case c.take("foreign", "key"), len(c) > 1 && !c[1].is("cascade", "restrict") && c.takeAny("constraint", "index", "key", "check"):
		c.take("if", "exists")
		t.dropConstraint(c.name())
	default:
		c.take("column")
		ifExists := c.take("if", "exists")
		name := c.next().text
		if ifExists && !t.foreign && t.column(name) == nil {
			return
		}
		col, key := db.touch(d, name), strings.ToLower(name)
		t.columns = slices.DeleteFunc(t.columns, func(other *column) bool { return other == col })
		t.constraints = slices.DeleteFunc(t.constraints, func(k constraint) bool { return slices.Contains(k.columns, key) })
		t.drops[key] = append(t.drops[key], db.here)
	}
}

func (db *database) renamePart(d *definition, c cursor) {
	switch {
	case c.takeAny("to", "as"), len(c) == 1:
		name := c.name()
		if !strings.Contains(name, ".") {
			name = d.name[:strings.LastIndex(d.name, ".")+1] + name
		}
		db.rename(d, name)
	case !c.peek(1).is("to") && c.takeAny("constraint", "index", "key"):
		from := c.name()
		c.take("to")
		d.table.renameConstraint(from, c.name())
	case d.kind == enumKind && c.take("value"):
		col := db.touch(d, c.step().String())
		c.take("to")
		d.table.renameColumn(col, c.step().String())
	default:
		c.take("column")
		if col := db.touch(d, c.next().text); c.take("to") {
			d.table.renameColumn(col, c.next().text)
		}
	}
}

func (t *table) renameColumn(col *column, name string) {
	for _, k := range t.constraints {
		if i := slices.Index(k.columns, strings.ToLower(col.name)); i >= 0 {
			k.columns[i] = strings.ToLower(name)
		}
	}
	if col.name != name {
		t.columns = slices.DeleteFunc(t.columns, func(other *column) bool { return other != col && other.name == name })
		col.name, col.formerly = name, append(col.formerly, col.name)
	}
}

// alterColumn takes PostgreSQL's ALTER, which changes one thing, and the forms that state the column anew.
func (db *database) alterColumn(d *definition, verb string, c cursor) {
	if !c.take("column") && verb == "alter" && c.peek(0).is("constraint", "index", "check") {
		return
	}
	if c.at("(") {
		c = c.group("(")
	}
	col := db.touch(d, c.next().text)
	switch {
	case verb == "change":
		d.table.renameColumn(col, c.next().text)
		db.restate(d, col, c)
	case verb == "modify":
		db.restate(d, col, c)
	case c.take("type"), c.take("set", "data", "type"):
		col.sqlType = readType(&c)
	case c.take("set", "not", "null"):
		col.notNull = true
	case c.take("drop", "not", "null"):
		col.notNull = false
	case c.take("set", "default"):
		col.setDefault(c)
	case c.take("drop", "default"), c.take("drop", "identity"):
		col.fallback = ""
	case c.take("drop", "expression"):
		col.computed = false
	case c.take("add", "generated"):
		col.fallback = counter
	case !c.peek(0).is("set", "reset", "drop", "restart", "options"):
		db.restate(d, col, c)
	}
}

func (db *database) restate(d *definition, col *column, c cursor) {
	*col = column{site: col.site, name: col.name, formerly: col.formerly, assumed: col.assumed}
	db.readColumn(d.name, d.table, col, c)
}
