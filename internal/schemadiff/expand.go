package schemadiff

import (
	"cmp"
	"slices"
	"strconv"
)

// expand returns the alternatives of a shape, with unions, intersections and references worked out.
func (c *comparer) expand(s *shape) (options []*shape) {
	if s == nil {
		return nil
	} else if s.form != union && s.form != intersection && s.form != reference {
		return []*shape{s}
	}
	options, known := c.expansions[s]
	if known || !c.enter() {
		return options
	}
	defer c.leave()
	c.expansions[s] = nil // A shape that contains itself adds nothing by that.
	switch target := s.definition(); {
	case s.form == union:
		options = c.expandAll(s.parts)
	case s.form == intersection:
		options = []*shape{{form: anything}}
		for _, part := range s.parts {
			options = c.meetAll(options, c.expand(part))
		}
	case target != nil && len(s.parts) == 0:
		options = c.expand(target.shape)
	case target == nil && len(s.parts) > 0:
		options = c.apply(s)
	default:
		options = []*shape{s}
	}
	c.expansions[s] = options
	return options
}

func (c *comparer) expandAll(shapes []*shape) (options []*shape) {
	seen := map[*shape]bool{}
	for _, s := range shapes {
		for _, option := range c.expand(s) {
			if c.spend(1) && !seen[option] {
				options, seen[option] = append(options, option), true
			}
		}
	}
	isBoolean := func(s *shape) bool { return s.form == literal && s.of == "boolean" }
	if both := slices.DeleteFunc(slices.Clone(options), func(s *shape) bool { return !isBoolean(s) }); len(both) == 2 && both[0].name != both[1].name {
		return append(slices.DeleteFunc(options, isBoolean), primitiveShape("boolean"))
	}
	return options
}

func (c *comparer) meetAll(these, those []*shape) (options []*shape) {
	for _, a := range these {
		for _, b := range those {
			if !c.spend(1 + len(a.fields) + len(b.fields)) {
				return nil
			} else if met := c.meet(a, b); met != nil {
				options = append(options, met)
			}
		}
	}
	return options
}

// meet returns the values that two alternatives share, or nil if there are none.
func (c *comparer) meet(a, b *shape) *shape {
	isAtom := func(s *shape) bool { return s.form == reference || s.form == opaque }
	if a.covers(b) || a.inferred && a.form != b.form || isAtom(a) && b.form != anything || a.form == object && b.form == primitive {
		a, b = b, a
	}
	met := *a
	met.bounds, met.rules, met.bases = slices.Concat(a.bounds, b.bounds), slices.Concat(a.rules, b.rules), slices.Concat(a.bases, b.bases)
	met.inferred = a.inferred && (b.inferred || b.form == anything)
	switch {
	case a.form == literal && (b.covers(a) || b.form == literal && a.name == b.name):
		return a
	case b.covers(a):
	case a.form == b.form && (a.form == object || a.form == list):
		met.fields, met.rest = slices.Clone(a.fields), c.both(a.rest, b.rest)
		places := a.fieldsByName()
		for _, f := range b.fields {
			if i, found := places[f.name]; found {
				met.fields[i] = field{f.site, f.name, c.both(a.fields[i].shape, f.shape), f.required || a.fields[i].required}
			} else {
				met.fields = append(met.fields, f)
			}
		}
	case b.inferred && b.form != a.form || b.inferred && b.name != a.name:
		return a
	case a.inferred:
		return b
	case isAtom(b) || b.form == function || b.form == object && !a.isNullish() && a.form != literal:
		met.bases = append(met.bases, b)
	default:
		return nil
	}
	return &met
}

// both returns one intersection for each pair, so that recursive shapes come to an end.
func (c *comparer) both(a, b *shape) *shape {
	if a == nil || b == nil || a == b {
		return cmp.Or(a, b)
	}
	if c.intersections[pair{a, b}] == nil {
		c.intersections[pair{a, b}] = joined(intersection, a, b)
	}
	return c.intersections[pair{a, b}]
}

// apply works out TypeScript's own generic types. Any other, or one over a type from elsewhere, stays as it is.
func (c *comparer) apply(s *shape) (options []*shape) {
	subjects := c.expand(s.parts[0])
	keys, keysKnown := c.keys(s.parts[len(s.parts)-1])
	switch s.name {
	case "Readonly":
		return subjects
	case overriding:
		return mapped(subjects, func(subject *shape) *shape {
			rest := *subject
			c.spend(len(subject.fields) * len(keys))
			rest.fields = slices.DeleteFunc(slices.Clone(subject.fields), func(f field) bool { return c.exhausted || slices.Contains(keys, f.name) })
			return &rest
		})
	case "NonNullable":
		return slices.DeleteFunc(slices.Clone(subjects), (*shape).isNullish)
	case "Record":
		record := &shape{form: object}
		names, known := c.keys(s.parts[0])
		for _, name := range names {
			record.fields = append(record.fields, field{name: name, shape: s.parts[len(s.parts)-1], required: true})
		}
		if !known {
			record.rest = s.parts[len(s.parts)-1]
		}
		return []*shape{record}
	case "Exclude", "Extract":
		if names, known := c.keys(s.parts[0]); known && keysKnown {
			names = without(names, keys)
			if s.name == "Extract" {
				all, _ := c.keys(s.parts[0])
				names = without(all, names)
			}
			return stringLiterals(names)
		}
	}
	for _, subject := range subjects {
		derived := c.derive(s, subject, keys, keysKnown)
		if derived == nil {
			return []*shape{s}
		}
		options = append(options, derived...)
	}
	if options == nil {
		return []*shape{s}
	}
	return options
}

// derive applies a generic type to one object or array, and returns nil if it cannot.
func (c *comparer) derive(s, subject *shape, keys []string, keysKnown bool) []*shape {
	if subject.form != object && subject.form != list || len(subject.bases) > 0 || !c.spend(len(subject.fields)*(1+len(keys))) {
		return nil
	}
	changed := *subject
	changed.fields = slices.Clone(subject.fields)
	listed := func(f field) bool { return slices.Contains(keys, f.name) }
	switch s.name {
	case "Partial", "Required":
		for i, f := range changed.fields {
			if len(s.parts) == 1 || listed(f) {
				changed.fields[i].required = s.name == "Required"
			}
		}
		return []*shape{&changed}
	case "Pick", "Omit":
		if keysKnown {
			changed.fields = slices.DeleteFunc(changed.fields, func(f field) bool { return listed(f) == (s.name == "Omit") })
			return []*shape{&changed}
		}
	case "keyof":
		var names []string
		for _, f := range subject.fields {
			names = append(names, f.name)
		}
		return stringLiterals(names)
	case indexed:
		var picked []*shape
		everyItem := subject.form == list && s.parts[1].name == "number"
		for _, f := range subject.fields {
			if everyItem || keysKnown && listed(f) {
				picked = append(picked, f.shape)
			}
		}
		if everyItem {
			picked = append(picked, subject.rest)
		}
		return c.expandAll(picked)
	}
	return nil
}

// keys returns the strings of a union of string literals.
func (c *comparer) keys(s *shape) (names []string, known bool) {
	for _, option := range c.expand(s) {
		name, err := strconv.Unquote(option.name)
		if option.form != literal || err != nil {
			return nil, false
		}
		names = append(names, name)
	}
	return names, true
}

func stringLiterals(texts []string) (shapes []*shape) {
	for _, text := range texts {
		shapes = append(shapes, stringLiteral(text))
	}
	return shapes
}
