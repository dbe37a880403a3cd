package schemadiff

import (
	"path"
	"strings"
)

type language string

const (
	sqlLanguage  language = "SQL"
	jsonLanguage language = "JSON Schema"
	tsLanguage   language = "TypeScript"
)

func languageOf(name string) language {
	switch strings.ToLower(path.Ext(name)) {
	case ".sql", ".ddl":
		return sqlLanguage
	case ".json", ".yaml", ".yml":
		return jsonLanguage
	case ".ts", ".tsx", ".mts", ".cts":
		return tsLanguage
	}
	return ""
}

// A source is one version of a file, or the reason why it cannot be had.
type source struct {
	name, text string
	err        error
}

// A unit is the two versions of one schema: a file, or a series of migrations in order.
type unit struct {
	language language
	old, new []source
	// named is set when the user picked the file, so that it need not look like a schema.
	named bool
}

type site struct {
	file string
	line int
}

// A definition is something with a name that others rely on. It has a table or a shape.
type definition struct {
	site
	// kind is the word for it, such as "table" or "type".
	kind, name string
	table      *table
	shape      *shape
	// private is set for one that counts only where a public one uses it.
	private bool
	// arguments is the number of type arguments that it demands.
	arguments int
}

// A schema is one version of a unit.
type schema struct {
	definitions map[string]*definition
	// forwards has the names that a module exports from another.
	forwards map[string]bool
	// origins has each table that SQL statements named, dropped ones too, by the name that it had first.
	origins map[string]*definition
}

func newSchema() *schema {
	return &schema{map[string]*definition{}, map[string]bool{}, map[string]*definition{}}
}

// exports has the public definitions of all TypeScript units on one side, for those that import them.
type exports map[string][]*definition

// read returns the schema of sources, or else the file that cannot be read.
func (u unit) read(sources []source, outer exports) (s *schema, failed string, err error) {
	s = newSchema()
	db := newDatabase(s)
	for _, src := range sources {
		switch err = src.err; {
		case err != nil:
		case u.language == sqlLanguage:
			err = db.replay(src)
		case u.language == jsonLanguage:
			err = readJSONSchema(s, src, u.named)
		default:
			err = readTypeScript(s, src, outer)
		}
		if err != nil {
			return newSchema(), src.name, err
		}
	}
	return s, "", nil
}
