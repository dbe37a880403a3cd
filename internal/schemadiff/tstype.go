package schemadiff

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// The names of two references that no file can declare: T[K], and the base whose fields a Zod schema overrides.
const (
	indexed    = "an index of"
	overriding = "the rest of"
)

func (m *module) expect(text string) { m.failed = m.failed || !m.take(text) }

// more reports whether a list goes on, and passes the symbol that closes it if it does not.
func (m *module) more(closing string) bool {
	m.failed = m.failed || len(m.cursor) == 0
	return !m.failed && !m.take(closing)
}

// textSince returns what was read since start as an opaque shape.
func (m *module) textSince(start cursor) *shape {
	read := slices.Clone(start[:len(start)-len(m.cursor)])
	// A formatter may add or remove a separator wherever a list ends.
	for i, t := range read {
		if t.is(";", ",") && read.peek(i+1).is("}", "]", ")", ">") {
			read[i].kind = endToken
		}
	}
	return opaqueShape(slices.DeleteFunc(read, func(t token) bool { return t.kind == endToken }).String())
}

// typeParameters brings those that come next into scope, and counts the ones without a default.
func (m *module) typeParameters() (required int) {
	if !m.take("<") {
		return 0
	}
	for m.more(">") {
		for m.peek(1).kind == wordToken && !m.peek(1).is("extends") && m.takeAny("const", "in", "out") {
			continue
		}
		m.parameters = append(m.parameters, m.next().text)
		if m.take("extends") {
			m.readType()
		}
		if m.take("=") {
			m.readType()
		} else {
			required++
		}
		m.take(",")
	}
	return required
}

func (m *module) readType() *shape {
	if m.failed = m.failed || m.depth >= deepest; m.failed {
		return opaqueShape("")
	}
	m.depth++
	defer func() { m.depth-- }()
	start := m.cursor
	s := m.unionType()
	if m.peek(0).first && m.peek(1).is(":", "?", "(") || !m.take("extends") {
		return s
	}
	m.unionType()
	m.expect("?")
	m.readType()
	m.expect(":")
	m.readType()
	return m.textSince(start)
}

func (m *module) unionType() *shape {
	return m.series("|", union, func() *shape { return m.series("&", intersection, m.operand) })
}

func (m *module) series(operator string, f form, read func() *shape) *shape {
	m.take(operator)
	parts := []*shape{read()}
	for !m.failed && m.take(operator) {
		parts = append(parts, read())
	}
	return joined(f, parts...)
}

func (m *module) operand() *shape {
	keys := m.take("keyof")
	m.takeAny("readonly", "unique")
	s := m.primary()
	for rounds := 0; !m.failed && !m.peek(0).first && m.take("["); rounds++ {
		m.failed = rounds >= deepest
		if m.take("]") {
			s = &shape{form: list, rest: s}
		} else {
			s = applied(indexed, s, m.readType())
			m.expect("]")
		}
	}
	if keys {
		return applied("keyof", s)
	}
	return s
}

// literalAt passes a literal and returns it, or returns nil.
func literalAt(c *cursor) *shape {
	sign := ""
	if c.peek(1).kind == numberToken && c.take("-") {
		sign = "-"
	}
	switch t := c.peek(0); {
	case t.kind == stringToken:
		return stringLiteral(c.next().text)
	case t.kind == numberToken:
		text := sign + strings.ReplaceAll(c.next().text, "_", "")
		if n, err := strconv.ParseFloat(text, 64); err == nil {
			return numberLiteral(n)
		}
		return literalShape("integer", text)
	case c.takeAny("true", "false"):
		return literalShape("boolean", t.text)
	case c.take("null"):
		return primitiveShape("null")
	}
	return nil
}

func (m *module) primary() *shape {
	if value := literalAt(&m.cursor); value != nil {
		return value
	}
	start := m.cursor
	switch t := m.peek(0); {
	case t.kind == rawToken:
		return literalShape("string", m.next().text)
	case m.at("{"):
		return m.objectType()
	case m.take("["):
		return m.positional(list, "]")
	case m.at("<"), m.at("(") && start[len(start.peekStep()):].at("=>"), m.take("new"), m.take("abstract", "new"):
		return m.signature("=>")
	case m.take("("):
		defer m.expect(")")
		return m.readType()
	case m.take("infer"):
		m.next()
		if m.at("extends") && m.peek(2).is("?", "]", ",", ">", ")", "}", ";") {
			m.cursor = m.cursor[2:]
		}
	case m.take("import"), m.take("typeof", "import"):
		m.step()
		if m.take(".") {
			m.named()
		}
	case m.take("typeof"):
		s := m.referTo(valuePrefix, m.dottedName())
		s.parts = m.typeArguments()
		return s
	case t.kind == wordToken && m.peek(1).is("is") && !m.peek(1).first:
		m.cursor = m.cursor[2:]
		m.readType()
		return primitiveShape("boolean")
	case m.peek(1).kind == wordToken && !m.peek(1).first && m.take("asserts"):
		m.readType()
		return primitiveShape("undefined")
	default:
		return m.named()
	}
	return m.textSince(start)
}

// named reads a keyword, a type parameter or a reference.
func (m *module) named() *shape {
	m.failed = m.failed || m.peek(0).kind != wordToken
	name := m.dottedName()
	arguments := m.typeArguments()
	if i := slices.Index(m.parameters, name); i >= 0 {
		return opaqueShape(fmt.Sprint("type parameter ", i+1))
	}
	switch name {
	case "any", "unknown":
		return &shape{form: anything}
	case "never":
		return joined(union)
	case "void":
		return primitiveShape("undefined")
	case "string", "number", "boolean", "bigint", "symbol", "object", "undefined":
		return primitiveShape(name)
	case "Array", "ReadonlyArray":
		return &shape{form: list, rest: joined(union, arguments...)}
	case "z.infer", "z.input", "z.output", "z.TypeOf":
		return joined(union, arguments...)
	}
	s := m.referTo("", name)
	s.parts = arguments
	return s
}

func (m *module) typeArguments() (arguments []*shape) {
	if m.peek(0).first || !m.take("<") {
		return nil
	}
	for m.more(">") {
		arguments = append(arguments, m.readType())
		m.take(",")
	}
	return arguments
}

// signature reads a function's type parameters, parameters and result.
func (m *module) signature(beforeResult string) *shape {
	outer := m.parameters
	defer func() { m.parameters = outer }()
	m.typeParameters()
	m.expect("(")
	s := m.positional(function, ")")
	s.result = &shape{form: anything}
	if m.take(beforeResult) {
		s.result = m.readType()
	}
	return s
}

// positional reads the items of a tuple or the parameters of a function. Their names do not count.
func (m *module) positional(f form, closing string) *shape {
	s := &shape{form: f}
	for m.more(closing) {
		spread, isThis := m.take("..."), m.at("this")
		item := field{site: site{m.file, m.peek(0).line}, name: strconv.Itoa(len(s.fields)), shape: &shape{form: anything}, required: true}
		hasType := true
		if f == function || m.peek(1).is(":") || m.peek(1).is("?") && m.peek(2).is(":") {
			m.step()
			item.required = !m.take("?")
			hasType = m.take(":")
		}
		if hasType {
			item.shape = m.readType()
		}
		item.required = item.required && !m.take("?")
		switch {
		case spread && item.shape.form == list && item.shape.fields == nil:
			s.rest = item.shape.rest
		case spread:
			s.bases = append(s.bases, item.shape)
		case !isThis:
			s.fields = append(s.fields, item.defined())
		}
		if !m.at(closing) {
			m.expect(",")
		}
	}
	return s
}

// defined takes undefined out of an optional field, which allows it anyway.
func (f field) defined() field {
	if !f.required && f.shape.form == union {
		f.shape = joined(union, slices.DeleteFunc(members(f.shape), func(s *shape) bool { return s.form == primitive && s.name == "undefined" })...)
	}
	return f
}

func (m *module) objectType() *shape {
	start := m.cursor
	head := start[min(1, len(start)):]
	head.takeAny("+", "-")
	head.take("readonly")
	if head.at("[") && head.peek(2).is("in") {
		m.step()
		return m.textSince(start)
	}
	s, places := &shape{form: object}, map[string]int{}
	for m.expect("{"); m.more("}"); m.takeAny(";", ",") {
		f, isIndex := m.member()
		switch i, seen := places[f.name]; {
		case isIndex:
			s.rest = joined(union, append(members(s.rest), f.shape)...)
		case seen && f.shape.form == function: // It is an overload.
			s.fields[i].shape = joined(union, append(members(s.fields[i].shape), f.shape)...)
		case !seen:
			places[f.name], s.fields = len(s.fields), append(s.fields, f.defined())
		}
		if !m.peek(0).is(";", ",", "}") && !m.peek(0).first {
			m.failed = true
		}
	}
	return s
}

// member reads a property, a method, an accessor or a signature.
func (m *module) member() (f field, isIndex bool) {
	isModifier := func(words ...string) bool {
		return !m.peek(1).is(":", "?", "(", "<", ";", ",", "}") && !m.peek(1).first && m.takeAny(words...)
	}
	isModifier("readonly")
	isAccessor := isModifier("get", "set")
	f = field{site: site{m.file, m.peek(0).line}, name: "call", shape: &shape{form: anything}}
	isIndex = m.at("[") && m.peek(2).is(":")
	if !m.peek(0).is("(", "<") {
		f.name = m.step().unquoted()
	}
	f.required = !m.take("?")
	switch {
	case m.take(":"):
		f.shape = m.readType()
	case m.peek(0).is("(", "<"):
		if f.shape = m.signature(":"); isAccessor && len(f.shape.fields) > 0 {
			f.shape = f.shape.fields[0].shape
		} else if isAccessor {
			f.shape = f.shape.result
		}
	}
	return f, isIndex
}
