package schemadiff

import (
	"slices"
	"strconv"
	"strings"
)

// isZod reports whether a value begins with z, or builds on a schema.
func (m *module) isZod(c cursor) bool {
	if !c.peek(1).is(".") {
		return false
	}
	local := m.definitions[valuePrefix+m.namespace+c[0].text]
	isSchema := local != nil && local.kind == "schema" || m.imports[c[0].text] != "" && strings.HasSuffix(c[0].text, "Schema")
	return c.peek(0).is("z", "zod") && !c.peek(2).is("toJSONSchema") ||
		isSchema && c.peek(2).is("extend", "merge", "pick", "omit", "partial", "required", "array", "optional", "nullable", "strict", "refine", "superRefine", "and", "or")
}

// zod reads a chain such as z.string().min(1).optional(), as the input that it accepts.
func (m *module) zod(c *cursor) (s *shape, optional bool) {
	if m.depth >= deepest || c.peek(0).kind != wordToken {
		return opaqueShape(c.String()), false
	}
	m.depth++
	defer func() { m.depth-- }()
	start := *c
	if c.takeAny("z", "zod") {
		for c.peek(2).is(".") && c.take(".") { // as in z.coerce.number() and z.iso.date()
			c.next()
		}
		s, optional = m.zodType(c.call())
	} else if s = m.referTo(valuePrefix, c.next().text); c.at("(") {
		c.step()
		s = opaqueShape(start[:len(start)-len(*c)].String())
	}
	for calls := 0; c.at(".") && calls < deepest; calls++ {
		name, arguments := c.call()
		s, optional = m.zodMethod(s, optional, name, arguments)
	}
	return s, optional
}

// call passes .name(arguments).
func (c *cursor) call() (name string, arguments []cursor) {
	c.take(".")
	name = c.next().text
	if c.at("<") {
		c.until("(")
	}
	return name, c.group("(").items()
}

func (m *module) zodArgument(c cursor) *shape {
	s, _ := m.zod(&c)
	return s
}

func (m *module) zodType(name string, arguments []cursor) (s *shape, optional bool) {
	var first, last cursor
	if len(arguments) > 0 {
		first, last = arguments[0], arguments[min(1, len(arguments)-1)]
	}
	switch name {
	case "string", "number", "boolean", "bigint", "symbol", "null", "undefined":
		return primitiveShape(name), false
	case "any", "unknown":
		return &shape{form: anything}, true
	case "int":
		return m.zodMethod(primitiveShape("number"), false, name, nil)
	case "email", "url", "uuid", "datetime":
		return m.zodMethod(primitiveShape("string"), false, name, nil)
	case "literal":
		return m.constant(first), false
	case "enum":
		if first.at("[") {
			return joined(union, mapped(first.group("[").items(), m.constant)...), false
		}
		return m.zodEnum(first), false
	case "nativeEnum":
		return m.zodEnum(first), false
	case "object", "looseObject":
		return m.zodObject(first), false
	case "strictObject":
		return m.zodMethod(m.zodObject(first), false, "strict", nil)
	case "array", "optional", "nullable", "nullish":
		return m.zodMethod(m.zodArgument(first), false, name, nil)
	case "record":
		return &shape{form: object, rest: m.zodArgument(last)}, false
	case "union":
		return joined(union, mapped(first.group("[").items(), m.zodArgument)...), false
	case "discriminatedUnion":
		return joined(union, mapped(last.group("[").items(), m.zodArgument)...), false
	case "intersection":
		return joined(intersection, m.zodArgument(first), m.zodArgument(last)), false
	case "tuple":
		s = &shape{form: list}
		for i, item := range first.group("[").items() {
			s.fields = append(s.fields, field{name: strconv.Itoa(i), shape: m.zodArgument(item), required: true})
		}
		return s, false
	case "lazy":
		if first.take("(", ")", "=>") {
			return m.zod(&first)
		}
	case "preprocess":
		return m.zod(&last)
	}
	return opaqueShape("z." + name + "(" + first.String() + ")"), false
}

// zodEnum refers to an enum, or to the items of a constant list.
func (m *module) zodEnum(name cursor) *shape {
	if d := m.definitions[valuePrefix+name.String()]; d != nil && d.shape.form == list {
		return applied(indexed, d.shape, primitiveShape("number"))
	}
	return m.referTo("", name.String())
}

func (m *module) zodObject(c cursor) *shape {
	if !c.at("{") {
		return m.zodArgument(c)
	}
	own := &shape{form: object}
	var parts []*shape
	for _, item := range c.group("{").items() {
		if item.take("...") {
			parts = append(parts, m.zodArgument(item))
			continue
		}
		f, value := field{site: site{m.file, item[0].line}}, item
		f.name = item.until(":").unquoted()
		if item.take(":") {
			value = item
		}
		var optional bool
		f.shape, optional = m.zod(&value)
		f.required = !optional
		own.fields = append(own.fields, f)
	}
	if parts == nil {
		return own
	}
	return overridden(joined(intersection, parts...), own)
}

// overridden returns base with the fields of own, which replace any of the same name.
func overridden(base, own *shape) *shape {
	var names []string
	for _, f := range own.fields {
		names = append(names, f.name)
	}
	return joined(intersection, applied(overriding, base, joined(union, stringLiterals(names)...)), own)
}

func (m *module) zodMethod(s *shape, optional bool, name string, arguments []cursor) (*shape, bool) {
	var first cursor
	if len(arguments) > 0 {
		first = arguments[0]
	}
	switch name {
	case "optional", "default", "catch", "prefault":
		return s, true
	case "nullable", "nullish":
		return joined(union, s, primitiveShape("null")), optional || name == "nullish"
	case "array":
		return &shape{form: list, rest: s}, false
	case "or":
		return joined(union, s, m.zodArgument(first)), optional
	case "and":
		return joined(intersection, s, m.zodArgument(first)), optional
	case "extend", "merge":
		return overridden(s, m.zodObject(first)), optional
	case "pick", "omit", "partial", "required":
		parts := []*shape{s}
		if first != nil {
			parts = append(parts, applied("keyof", m.constant(first)))
		}
		return applied(strings.ToUpper(name[:1])+name[1:], parts...), optional
	case "shape", "describe", "meta", "openapi", "brand", "readonly", "transform", "trim", "toLowerCase", "toUpperCase", "passthrough", "strip":
		return s, optional
	}
	return joined(intersection, s, zodCheck(name, first)), optional
}

// zodCheck returns what a method such as min or email demands. Its message does not count.
func zodCheck(name string, argument cursor) *shape {
	limit, err := strconv.ParseFloat(strings.NewReplacer(" ", "", "_", "").Replace(argument.String()), 64)
	if slices.Contains([]string{"positive", "nonnegative", "negative", "nonpositive"}, name) {
		limit, err = 0, nil
	}
	lower, upper := bound{"minimum", limit, name == "gt" || name == "positive"}, bound{"maximum", limit, name == "lt" || name == "negative"}
	check := &shape{form: anything}
	switch {
	case name == "nonempty":
		check.bounds = []bound{{name: "minimum", value: 1}}
	case err == nil && slices.Contains([]string{"min", "gte", "gt", "positive", "nonnegative"}, name):
		check.bounds = []bound{lower}
	case err == nil && slices.Contains([]string{"max", "lte", "lt", "negative", "nonpositive"}, name):
		check.bounds = []bound{upper}
	case err == nil && name == "length":
		check.bounds = []bound{lower, upper}
	case slices.Contains([]string{"email", "url", "uuid", "cuid", "ulid", "datetime", "int", "finite", "strict"}, name):
		check.rules = []string{name + "()"}
	default:
		check.rules = []string{name + "(" + argument.String() + ")"}
	}
	return check
}
