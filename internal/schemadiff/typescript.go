package schemadiff

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// valuePrefix keeps constants apart from types, which may have the same names.
const valuePrefix = "typeof "

// A module reads the declarations of one TypeScript file.
type module struct {
	cursor
	*schema
	file  string
	outer exports
	// imports maps a local name to the one that it has in another module.
	imports map[string]string
	// listed maps a name in an export list to the local one.
	listed map[string]string
	// namespace is "" or ends in a dot, and parameters are the type parameters in scope.
	namespace  string
	parameters []string
	depth      int
	// failed is set by what cannot be read in the current declaration.
	failed bool
}

func readTypeScript(s *schema, src source, outer exports) error {
	m := &module{cursor: tsTokens(src.text), schema: s, file: src.name, outer: outer, imports: map[string]string{}, listed: map[string]string{}}
	// All that a script declares is global.
	isModule := slices.ContainsFunc(m.cursor, func(t token) bool { return t.flush && t.is("import", "export") })
	if err := m.statements(!isModule); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(m.listed)) {
		local := m.listed[name]
		s.forwards[name] = m.imports[local] != ""
		for _, prefix := range []string{"", valuePrefix} {
			if d := s.definitions[prefix+local]; d != nil && d.kind != "constant" {
				exported := *d
				exported.name, exported.private = name, false
				s.definitions[prefix+name] = &exported
			}
		}
	}
	for key, d := range s.definitions {
		if !d.private {
			outer[key] = append(outer[key], d)
		}
	}
	return nil
}

// statements reads to the end of the file or namespace. In an ambient one all is public.
func (m *module) statements(ambient bool) error {
	for depth := 0; len(m.cursor) > 0; {
		// Text in JSX can hide a brace, so an export at the margin counts wherever it seems to be.
		if m.peek(0).flush && m.at("export") {
			depth = 0
		}
		switch before := len(m.cursor); {
		case m.take("{"):
			depth++
		case m.take("}"):
			if depth == 0 && m.namespace != "" {
				return nil
			}
			depth = max(0, depth-1)
		case depth > 0 || m.take("."):
			m.next()
		default:
			if err := m.statement(ambient); err != nil {
				return err
			} else if len(m.cursor) == before {
				m.next()
			}
		}
	}
	return nil
}

func (m *module) statement(ambient bool) error {
	if m.at("import") {
		m.readImport()
		return nil
	}
	public := m.take("export") || ambient
	m.take("default")
	declared := m.take("declare")
	switch isNamed := m.peek(1).kind == wordToken && !m.peek(1).first; {
	case public && (m.at("{") || m.at("type", "{")):
		m.take("type")
		m.readExportList()
	case m.at("global", "{") && declared, m.peek(0).is("namespace", "module") && (isNamed || m.peek(1).kind == stringToken):
		return m.readNamespace(public || declared, ambient || declared)
	case m.at("interface") && isNamed:
		m.declare("interface", public, m.interfaceBody)
	case m.at("type") && isNamed && m.peek(2).is("=", "<"):
		m.declare("type", public, func() *shape { m.expect("="); return m.readType() })
	case m.at("enum") && isNamed, m.at("const", "enum"):
		m.take("const")
		m.declare("enum", public, m.enumBody)
	case m.at("const") && isNamed:
		m.readConstant(public)
	}
	return nil
}

// renames reads the list in { a, type b as c }, and maps each name as it is given to the one that it has.
func renames(c cursor) map[string]string {
	names := map[string]string{}
	for _, item := range c.items() {
		if len(item)%2 == 0 {
			item.take("type")
		}
		names[item[len(item)-1].text] = item[0].text
	}
	return names
}

func (m *module) readImport() {
	for m.next(); m.peek(0).kind == wordToken && !m.at("from") || m.at(","); {
		m.next()
	}
	maps.Copy(m.imports, renames(m.group("{")))
}

func (m *module) readExportList() {
	names := renames(m.group("{"))
	for name, local := range names {
		if m.at("from") {
			m.forwards[name] = true
		} else {
			m.listed[name] = local
		}
	}
}

func (m *module) readNamespace(public, ambient bool) error {
	if !m.at("global") {
		m.next()
	}
	outside := m.namespace
	name := m.dottedName()
	switch {
	case !m.at("{"):
		return nil
	case strings.Count(outside, ".") >= deepest:
		return fmt.Errorf("its namespaces are nested over %d deep", deepest)
	case !public:
		m.step()
		return nil
	}
	m.next()
	m.namespace += name + "."
	defer func() { m.namespace = outside }()
	return m.statements(ambient)
}

func (m *module) dottedName() string {
	parts := []string{m.next().text}
	for m.take(".") {
		parts = append(parts, m.next().text)
	}
	return strings.Join(parts, ".")
}

// declare reads a declaration from its keyword on. One that cannot be read is known by its text.
func (m *module) declare(kind string, public bool, body func() *shape) {
	m.next()
	d := &definition{site: site{m.file, m.peek(0).line}, kind: kind, name: m.namespace + m.next().text, private: !public}
	start := m.cursor
	m.failed, m.parameters = false, nil
	d.arguments = m.typeParameters()
	d.shape = body()
	if m.failed {
		for m.cursor = start; len(m.cursor) > 0 && !m.at(";") && (!m.peek(0).flush || m.peek(0).kind != wordToken); {
			m.next()
		}
		d.shape = opaqueShape(start[:len(start)-len(m.cursor)].String())
	}
	if earlier := m.definitions[d.name]; earlier != nil && kind == earlier.kind && kind != "type" {
		merged := map[string]form{"interface": intersection, "enum": union}[kind]
		d.site, d.shape = earlier.site, joined(merged, earlier.shape, d.shape)
	}
	m.definitions[d.name] = d
}

func (m *module) interfaceBody() *shape {
	var parts []*shape
	for more := m.take("extends"); more && !m.failed; more = m.take(",") {
		parts = append(parts, m.named())
	}
	return joined(intersection, append(parts, m.objectType())...)
}

// enumBody gives each member with its value, so that one which is renumbered counts as changed.
func (m *module) enumBody() *shape {
	var values []*shape
	next := 0
	for _, member := range m.group("{").items() {
		name, value := member.next().text, strconv.Itoa(next)
		if member.take("=") {
			value = member.String()
		}
		if n, err := strconv.Atoi(strings.ReplaceAll(value, " ", "")); err == nil {
			next = n + 1
		}
		of := "integer"
		if member.peek(0).kind == stringToken {
			of = "string"
		}
		values = append(values, literalShape(of, name+" = "+value))
	}
	return joined(union, values...)
}

// readConstant keeps a Zod schema, and a value "as const" for the types that are derived from it.
func (m *module) readConstant(public bool) {
	m.next()
	d := &definition{site: site{m.file, m.peek(0).line}, kind: "schema", name: m.namespace + m.next().text, private: !public}
	if m.take(":") {
		m.failed = false
		m.readType()
	}
	if !m.take("=") {
		return
	}
	if value := m.cursor; m.isZod(value) {
		d.shape, _ = m.zod(&m.cursor)
	} else if m.peek(0).is("[", "{") && value.step() != nil && value.at("as", "const") {
		d.kind, d.private, d.shape = "constant", true, m.constant(m.step())
	} else {
		return
	}
	m.definitions[valuePrefix+d.name] = d
}

// constant returns the type of a value "as const".
func (m *module) constant(c cursor) *shape {
	if value := literalAt(new(c)); value != nil && len(c) <= 2 {
		return value
	} else if !c.peek(0).is("[", "{") || m.depth >= deepest {
		return opaqueShape(c.String())
	}
	m.depth++
	defer func() { m.depth-- }()
	s := &shape{form: object}
	if c.at("[") {
		s.form = list
	}
	for i, item := range c.group(c[0].text).items() {
		name := strconv.Itoa(i)
		if s.form == object {
			name = item.until(":").unquoted()
			item.next()
		}
		s.fields = append(s.fields, field{name: name, shape: m.constant(item), required: true})
	}
	return s
}

// unquoted is the text of a key.
func (c cursor) unquoted() string {
	if len(c) == 1 {
		return c[0].text
	}
	return c.String()
}

// referTo returns a reference that is looked up, when it is needed, from the innermost namespace outward.
func (m *module) referTo(prefix, name string) *shape {
	scope := m.namespace
	return &shape{form: reference, name: prefix + name, target: func() *definition {
		for within := scope; ; within = within[:strings.LastIndex(within[:len(within)-1], ".")+1] {
			if d := m.definitions[prefix+within+name]; d != nil {
				return d
			} else if within == "" {
				break
			}
		}
		if found := m.outer[prefix+m.imports[name]]; len(found) == 1 {
			return found[0]
		}
		return nil
	}}
}
