package schemadiff

import (
	"cmp"
	"slices"
	"strings"
)

// The kinds of SQL definition. An enum is kept as a table whose columns are its values.
const (
	tableKind = "table"
	viewKind  = "view"
	enumKind  = "enum"
)

type table struct {
	columns     []*column
	constraints []constraint
	// formerly has the keys that it had before it was renamed.
	formerly []string
	// foreign is set when the statements alter or drop it without having created it.
	foreign bool
	// assumed has the columns that they alter or drop without having added them.
	assumed []string
	// drops has the places where each column was dropped, and rebuilds counts the drops of the table's name.
	drops    map[string][]site
	rebuilds int
}

func (t *table) column(name string) *column {
	if i := slices.IndexFunc(t.columns, func(c *column) bool { return strings.EqualFold(c.name, name) }); i >= 0 {
		return t.columns[i]
	}
	return nil
}

// A database is the state that a series of statements leads to.
type database struct {
	*schema
	// here is where the statement or clause being replayed stands.
	here      site
	temporary map[string]bool
	drops     map[string]int
}

func newDatabase(s *schema) *database {
	return &database{schema: s, temporary: map[string]bool{}, drops: map[string]int{}}
}

func keyOf(kind, name string) string {
	if kind == enumKind {
		return "enum " + strings.ToLower(name)
	}
	return strings.ToLower(name)
}

// assume gives an old schema the tables and columns that the new one's statements show to have existed.
func (s *schema) assume(now *schema) {
	for key, is := range now.origins {
		was := cmp.Or(s.origins[key], s.definitions[key])
		if was == nil && is.table.foreign {
			was = &definition{site: is.site, kind: is.kind, name: is.name, table: &table{foreign: true}}
			if len(is.table.formerly) > 0 {
				was.name = strings.TrimPrefix(key, "enum ")
			}
			s.definitions[key] = was
		}
		if was == nil {
			continue
		}
		for _, name := range without(is.table.assumed, was.table.assumed) {
			if was.table.column(name) == nil {
				was.table.columns = append(was.table.columns, &column{name: name, assumed: true})
			}
		}
	}
}

func (db *database) replay(src source) error {
	db.here.file = src.name
	statements, err := sqlStatements(src.text, 1)
	for _, statement := range statements {
		if !statement.at("do") {
			db.run(statement)
			continue
		}
		// What a DO block changes is taken to happen, whatever its conditions.
		for _, body := range statement {
			if body.kind == rawToken {
				inner, errBody := sqlStatements(body.text, body.line)
				for _, statement := range inner {
					db.run(statement)
				}
				err = cmp.Or(err, errBody)
			}
		}
	}
	return cmp.Or(err, db.checkSize())
}

// run ignores a statement that changes no table, view or enum.
func (db *database) run(c cursor) {
	if c.peek(0).is("begin", "if", "else", "elsif", "declare") {
		c.until("create", "alter", "drop")
	}
	db.here.line = c.peek(0).line
	switch {
	case c.take("create"):
		db.create(c)
	case c.take("alter", "table"), c.take("alter", "foreign", "table"):
		db.alter(tableKind, c)
	case c.take("alter", "view"), c.take("alter", "materialized", "view"):
		db.alter(viewKind, c)
	case c.take("alter", "type"):
		db.alter(enumKind, c)
	case c.take("alter", "index"):
		c.take("if", "exists")
		if from := c.name(); c.take("rename", "to") {
			to := c.name()
			for _, d := range db.definitions {
				d.table.renameConstraint(from, to)
			}
		}
	case c.take("rename", "table"):
		for _, item := range c.items() {
			if d := db.existing(tableKind, item.name()); item.take("to") {
				db.rename(d, item.name())
			}
		}
	case c.take("drop"):
		db.drop(c)
	}
}

// name passes a name that may be qualified, and leaves out the default schema.
func (c *cursor) name() string {
	parts := []string{c.next().text}
	for c.take(".") {
		parts = append(parts, c.next().text)
	}
	if len(parts) > 1 && slices.Contains([]string{"public", "main", "dbo"}, parts[0]) {
		parts = parts[1:]
	}
	return strings.Join(parts, ".")
}

func (db *database) define(kind, name string) *definition {
	key := keyOf(kind, name)
	d := &definition{site: db.here, kind: kind, name: name, table: &table{drops: map[string][]site{}, rebuilds: db.drops[key]}}
	if !db.temporary[key] {
		db.definitions[key], db.origins[key] = d, d
	}
	return d
}

// existing returns a definition, which must be there even if no statement so far created it.
func (db *database) existing(kind, name string) *definition {
	d := db.definitions[keyOf(kind, name)]
	if d == nil {
		d = db.define(kind, name)
		d.table.foreign = true
	}
	return d
}

func (db *database) create(c cursor) {
	modifiers := c.until("table", "view", "type", "index", "function", "procedure", "trigger", "policy", "publication", "rule", "schema", "event")
	has := func(words ...string) bool {
		return slices.ContainsFunc(modifiers, func(t token) bool { return t.is(words...) })
	}
	kind := c.next().text
	c.take("concurrently")
	unlessExists := c.take("if", "not", "exists")
	if kind == "index" {
		if has("unique") {
			db.createUniqueIndex(c)
		}
		return
	}
	name := c.name()
	if kind == "type" && c.take("as", "enum") {
		kind = enumKind
	}
	key := keyOf(kind, name)
	if kind != tableKind && kind != viewKind && kind != enumKind || unlessExists && db.definitions[key] != nil {
		return
	}
	db.temporary[key] = has("temp", "temporary")
	t := db.define(kind, name).table
	switch {
	case kind == enumKind:
		for _, value := range c.group("(").items() {
			t.columns = append(t.columns, &column{site: db.here, name: value.String()})
		}
	case kind == tableKind && c.at("like"):
		db.addElement(name, t, c)
	case kind == tableKind:
		for _, element := range c.group("(").items() {
			db.addElement(name, t, element)
		}
	}
}

func (db *database) createUniqueIndex(c cursor) {
	named := c.until("on")
	c.next()
	c.take("only")
	t := db.existing(tableKind, c.name()).table
	c.until("(")
	unique := constraint{site: db.here, name: named.name(), kind: "UNIQUE", columns: columnList(c.group("("))}
	c.until("where")
	if c.take("where") {
		unique.detail = " WHERE " + c.String()
	}
	t.constraints = append(t.constraints, unique)
}

func (db *database) drop(c cursor) {
	c.takeAny("materialized", "foreign")
	kind := c.next().text
	c.take("concurrently")
	c.take("if", "exists")
	for _, item := range c.items() {
		switch name := item.name(); kind {
		case "index":
			only := ""
			if item.take("on") {
				only = keyOf(tableKind, item.name())
			}
			for key, d := range db.definitions {
				if only == "" || only == key {
					d.table.dropConstraint(name)
				}
			}
		case "schema":
			for _, d := range db.definitions {
				if within, _, qualified := strings.Cut(d.name, "."); qualified && within == name || !qualified && name == "public" {
					db.remove(d)
				}
			}
		case "type":
			if d := db.definitions[keyOf(enumKind, name)]; d != nil {
				db.remove(d)
			}
		case tableKind, viewKind:
			db.remove(db.existing(kind, name))
		}
	}
}

func (db *database) remove(d *definition) {
	key := keyOf(d.kind, d.name)
	if db.definitions[key] != d {
		return // It is temporary.
	}
	d.site = db.here
	if !d.table.foreign && d.kind == tableKind {
		db.drops[key]++
	}
	delete(db.definitions, key)
	db.origins[key] = cmp.Or(db.origins[key], d)
}

func (db *database) rename(d *definition, name string) {
	from, to := keyOf(d.kind, d.name), keyOf(d.kind, name)
	if db.definitions[from] != d {
		return // It is temporary.
	}
	delete(db.definitions, from)
	d.name, d.site, d.table.formerly, d.table.rebuilds = name, db.here, append(d.table.formerly, from), db.drops[to]
	db.definitions[to] = d
}
