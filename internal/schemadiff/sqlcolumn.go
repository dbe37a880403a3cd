package schemadiff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	primaryKey = "PRIMARY KEY"
	// counter is the default of a column that numbers its rows.
	counter = "a counter"
	// mostColumns is far above what any database allows.
	mostColumns = 10_000
)

type column struct {
	site
	name     string
	formerly []string
	sqlType  sqlType
	notNull  bool
	// fallback is the default, or "" for none.
	fallback string
	// computed is set for a column that cannot be written.
	computed bool
	// assumed is set for one whose definition is elsewhere.
	assumed bool
}

func (col *column) setDefault(value cursor) {
	for value.at("(") && len(value.peekStep()) == len(value) {
		value = value.group("(")
	}
	// A dump adds a cast to what people write without one.
	if value.peek(0).kind == stringToken && value[1:].at(":", ":") {
		value = value[:1]
	}
	col.fallback = value.String()
	switch {
	case value.at("null"):
		col.fallback = ""
	case value.at("nextval"):
		col.fallback = counter
	}
}

func (c cursor) peekStep() cursor { return c.step() }

// A constraint is known by what it says. Its name serves only to drop it.
type constraint struct {
	site
	name, kind string
	// columns are in lower case. Those of a check are the ones that it mentions.
	columns []string
	detail  string
	// values is set, in place of detail, for a check that a column is one of them.
	values []string
}

func (k constraint) String() string {
	switch {
	case k.values != nil:
		return fmt.Sprintf("CHECK (%s IN (…))", k.columns[0])
	case k.kind == "CHECK" || k.kind == "EXCLUDE":
		return fmt.Sprintf("%s (%s)", k.kind, k.detail)
	}
	return fmt.Sprintf("%s (%s)%s", k.kind, strings.Join(k.columns, ", "), k.detail)
}

func (t *table) dropConstraint(name string) {
	t.constraints = slices.DeleteFunc(t.constraints, func(k constraint) bool { return sameName(k.name, name) })
}

func (t *table) renameConstraint(from, to string) {
	for i, k := range t.constraints {
		if sameName(k.name, from) {
			t.constraints[i].name = to
		}
	}
}

func unqualified(name string) string { return name[strings.LastIndex(name, ".")+1:] }

func sameName(a, b string) bool { return strings.EqualFold(unqualified(a), unqualified(b)) }

// addElement takes one item of a CREATE TABLE: a column, a constraint or an index.
func (db *database) addElement(tableName string, t *table, c cursor) {
	db.here.line = cmp.Or(c.peek(0).line, db.here.line)
	switch {
	case len(c) == 0, isIndex(c):
	case c.take("like"):
		if model := db.definitions[keyOf(tableKind, c.name())]; model != nil {
			for _, col := range model.table.columns {
				if len(t.columns) <= mostColumns {
					t.columns = append(t.columns, new(*col))
				}
			}
		}
	case c.peek(0).is("constraint", "primary", "unique", "foreign", "check"), c.at("exclude", "using"), c.at("exclude", "("):
		name := ""
		if c.take("constraint") && !c.peek(0).is("primary", "unique", "foreign", "check") {
			name = c.name()
		}
		db.addConstraint(tableName, t, name, nil, &c)
	default:
		db.addColumn(tableName, t, c)
	}
}

// isIndex tells MySQL's KEY name (a, b) from a column that is called key.
func isIndex(c cursor) bool {
	if !c.takeAny("key", "index", "fulltext", "spatial") {
		return false
	}
	c.until("(", "default", "check", "references", "as")
	first := c.group("(").peek(0)
	return first.kind == nameToken || first.kind == wordToken && !first.is("max") || first.is("(")
}

func (db *database) addColumn(tableName string, t *table, c cursor) {
	if len(t.columns) > mostColumns {
		return
	}
	name := c.next().text
	t.columns = slices.DeleteFunc(t.columns, func(old *column) bool { return strings.EqualFold(old.name, name) })
	col := &column{site: db.here, name: name}
	t.columns = append(t.columns, col)
	db.readColumn(tableName, t, col, c)
}

func (db *database) checkSize() error {
	for _, d := range db.definitions {
		if len(d.table.columns) > mostColumns {
			return fmt.Errorf("%s has over %d columns", d.name, mostColumns)
		}
	}
	return nil
}

// columnWords lists the words that end a type or a default.
func columnWords() []string {
	return []string{"not", "null", "default", "primary", "unique", "references", "check", "constraint", "collate", "generated", "as",
		"auto_increment", "autoincrement", "identity", "comment", "on", "using", "first", "after", "charset", "storage", "compression"}
}

// readColumn takes what follows a column's name.
func (db *database) readColumn(tableName string, t *table, col *column, c cursor) {
	if c.peek(0).is("serial", "smallserial", "bigserial", "serial2", "serial4", "serial8") {
		col.fallback, col.notNull = counter, true
	}
	col.sqlType = readType(&c)
	for name := ""; len(c) > 0; {
		switch {
		case c.take("constraint"):
			name = c.name()
		case c.take("not", "null"):
			col.notNull = true
		case c.take("set", "default"), c.take("by", "default"):
		case c.take("default"):
			start := c
			c.step()
			c.until(columnWords()...)
			col.setDefault(start[:len(start)-len(c)])
		case c.takeAny("auto_increment", "autoincrement", "identity"):
			col.fallback, col.notNull = counter, true
		case c.at("as", "("):
			c.next()
			col.computed = true
		case c.peek(0).is("primary", "unique", "references", "check"):
			db.addConstraint(tableName, t, name, []string{strings.ToLower(col.name)}, &c)
			name = ""
		default:
			c.step()
		}
	}
}

// addConstraint reads one from its first word on. A column's own has columns already.
func (db *database) addConstraint(tableName string, t *table, name string, columns []string, c *cursor) {
	k := constraint{site: db.here, columns: columns}
	list := func() {
		if columns == nil {
			c.takeAny("key", "index")
			if before := c.until("("); len(before) == 1 {
				name = cmp.Or(name, before[0].text)
			}
			k.columns = columnList(c.group("("))
		}
	}
	suffix := ""
	switch {
	case c.take("primary"):
		list()
		k.kind, name = primaryKey, cmp.Or(name, unqualified(tableName)+"_pkey")
	case c.take("unique"):
		list()
		k.kind, suffix = "UNIQUE", "key"
	case c.take("foreign"), c.at("references"):
		list()
		c.take("references")
		k.kind, k.detail, suffix = "FOREIGN KEY", " REFERENCES "+strings.ToLower(c.name()), "fkey"
	case c.take("check"):
		k.kind, suffix = "CHECK", "check"
		k.readCheck(t, c.group("("))
	case c.take("exclude"):
		c.until("(")
		k.kind, k.detail, suffix = "EXCLUDE", c.group("(").String(), "excl"
	case c.take("default"): // SQL Server has it as a constraint.
		if value := c.until("for"); c.take("for") && t.column(c.peek(0).text) != nil {
			t.column(c.peek(0).text).setDefault(value)
		}
		return
	default:
		return
	}
	// PostgreSQL names a constraint so, and later migrations drop it by that name.
	k.name = cmp.Or(name, strings.Join(slices.Concat([]string{unqualified(tableName)}, k.columns, []string{suffix}), "_"))
	t.constraints = append(t.constraints, k)
}

func (k *constraint) readCheck(t *table, c cursor) {
	for c.at("(") && len(c.peekStep()) == len(c) {
		c = c.group("(")
	}
	if rest := c[min(2, len(c)):]; c.peek(1).is("in") && len(rest.peekStep()) == len(rest) {
		k.columns, k.values = []string{strings.ToLower(c[0].text)}, valueList(rest.group("("))
		return
	}
	k.columns, k.detail = nil, c.String()
	for _, word := range c {
		if name := strings.ToLower(word.text); (word.kind == wordToken || word.kind == nameToken) && !slices.Contains(k.columns, name) && t.column(name) != nil {
			k.columns = append(k.columns, name)
		}
	}
}

// columnList returns the columns of a key. An expression stands as its text.
func columnList(c cursor) (columns []string) {
	for _, item := range c.items() {
		columns = append(columns, strings.ToLower(item.until("asc", "desc", "nulls").String()))
	}
	return columns
}

func valueList(c cursor) (values []string) {
	for _, item := range c.items() {
		values = append(values, item.String())
	}
	return values
}
