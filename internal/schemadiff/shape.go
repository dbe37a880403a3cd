package schemadiff

import (
	"slices"
	"strconv"
	"strings"
)

type form int

const (
	anything form = iota
	primitive
	literal
	object
	list
	function
	// A union of nothing accepts no value.
	union
	intersection
	reference
	// An opaque shape is known only by its text.
	opaque
)

// A shape is a set of values, as a JSON Schema, a TypeScript type or a Zod schema gives it.
type shape struct {
	form form
	// name is that of a primitive or reference, or the text of a literal or opaque shape.
	name string
	// of is the primitive that a literal belongs to.
	of string
	// fields are an object's, or by position those of a tuple or of a function's parameters.
	fields []field
	// rest is the shape of all other fields. It is nil where the type says nothing of them.
	rest, result *shape
	// parts are the members of a union or intersection, or a reference's arguments.
	parts []*shape
	// target returns what a reference names, or nil for something defined elsewhere.
	target func() *definition
	// bases are what it was intersected with and that could not be merged in.
	bases []*shape
	// bounds have names that begin with min or max, and rules are conditions known only by their text.
	bounds []bound
	rules  []string
	// inferred is set when only its keywords suggest the form, so that it lets other forms pass.
	inferred bool
}

type field struct {
	site
	name     string
	shape    *shape
	required bool
}

type bound struct {
	name      string
	value     float64
	exclusive bool
}

func (b bound) String() string {
	text := strconv.FormatFloat(b.value, 'f', -1, 64)
	if b.exclusive {
		text += " (exclusive)"
	}
	return text
}

func (b bound) tighterThan(other bound) bool {
	if b.value == other.value {
		return b.exclusive && !other.exclusive
	}
	return b.value > other.value == strings.HasPrefix(b.name, "min")
}

// tightest returns the bound of a name that counts.
func (s *shape) tightest(name string) (tightest bound, found bool) {
	for _, b := range s.bounds {
		if b.name == name && (!found || b.tighterThan(tightest)) {
			tightest, found = b, true
		}
	}
	return tightest, found
}

func primitiveShape(name string) *shape { return &shape{form: primitive, name: name} }

func literalShape(of, text string) *shape { return &shape{form: literal, of: of, name: text} }

func stringLiteral(text string) *shape { return literalShape("string", strconv.Quote(text)) }

func numberLiteral(n float64) *shape {
	text := strconv.FormatFloat(n, 'f', -1, 64)
	if strings.Contains(text, ".") {
		return literalShape("number", text)
	}
	return literalShape("integer", text)
}

func opaqueShape(text string) *shape { return &shape{form: opaque, name: text} }

// applied returns a reference to one of TypeScript's own generic types.
func applied(name string, arguments ...*shape) *shape {
	return &shape{form: reference, name: name, parts: arguments}
}

func joined(f form, parts ...*shape) *shape {
	if len(parts) == 1 {
		return parts[0]
	}
	return &shape{form: f, parts: parts}
}

func (s *shape) definition() *definition {
	if s.target == nil {
		return nil
	}
	return s.target()
}

func (s *shape) isNever() bool { return s == nil || s.form == union && len(s.parts) == 0 }

func (s *shape) isNullish() bool {
	return s.form == primitive && (s.name == "null" || s.name == "undefined")
}

// covers reports whether s is a wider kind of value than other, leaving aside bounds and rules.
func (s *shape) covers(other *shape) bool {
	name := other.name
	switch {
	case s.form == anything:
		return true
	case s.form != primitive:
		return false
	case other.form == literal:
		name = other.of
	case other.form != primitive:
		return s.name == "object" && other.form >= object && other.form <= function
	}
	return s.name == name || s.name == "number" && name == "integer"
}

// fieldsByName returns the places of the fields.
func (s *shape) fieldsByName() map[string]int {
	places := make(map[string]int, len(s.fields))
	for i, f := range s.fields {
		places[f.name] = i
	}
	return places
}

// describe is for people, and leaves out what is nested deeper.
func (s *shape) describe(depth int) string {
	if s.isNever() {
		return "nothing"
	}
	switch {
	case s.form == anything:
		return "anything"
	case depth == 0 && s.name == "":
		return "…"
	case s.form == function:
		return "a function"
	case s.form == list && len(s.fields) > 0:
		return "a tuple"
	case s.form == list:
		return "an array of " + s.rest.describe(depth-1)
	case s.form == object:
		names := make([]string, len(s.fields))
		for i, f := range s.fields {
			names[i] = f.name
			if f.shape.form == literal {
				names[i] += ": " + f.shape.name
			}
		}
		return brief("{" + strings.Join(names, ", ") + "}")
	case s.form == union:
		return describeAll(s.parts, " | ", depth-1)
	case s.form == intersection:
		return describeAll(s.parts, " & ", depth-1)
	case len(s.parts) > 0 && depth > 0:
		return s.name + "<" + describeAll(s.parts, ", ", depth-1) + ">"
	}
	return brief(strings.TrimPrefix(s.name, valuePrefix))
}

func describeAll(shapes []*shape, separator string, depth int) string {
	const most = 8
	var texts []string
	for _, s := range shapes[:min(most, len(shapes))] {
		texts = append(texts, s.describe(depth))
	}
	if len(shapes) > most {
		texts = append(texts, strconv.Itoa(len(shapes)-most)+" more")
	}
	return strings.Join(slices.Compact(texts), separator)
}
