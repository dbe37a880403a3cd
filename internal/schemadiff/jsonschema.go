package schemadiff

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A node is an object of a JSON or YAML document.
type node = map[string]any

// A document is a JSON Schema of any draft, or an OpenAPI description.
type document struct {
	root node
	file string
	// targets has the definitions by pointer. Those that only a $ref asks for are made then, and are private.
	targets map[string]*definition
	depth   int
	err     error
}

// readJSONSchema finds nothing in a file that does not look like a schema, unless it is named.
func readJSONSchema(s *schema, src source, named bool) error {
	base := path.Base(src.name)
	named = named || strings.Contains(strings.ToLower(base), ".schema.")
	if !named && !slices.ContainsFunc([]string{"json-schema.org", "properties", "$defs", "definitions", "openapi"}, func(sign string) bool { return strings.Contains(src.text, sign) }) {
		return nil
	}
	var value any
	decode := yaml.Unmarshal
	if ext := strings.ToLower(path.Ext(base)); ext != ".yaml" && ext != ".yml" {
		decode = json.Unmarshal
	}
	if err := decode([]byte(src.text), &value); err != nil {
		return err
	}
	root := asNode(value)
	dialect, _ := root["$schema"].(string)
	isAPI := root["openapi"] != nil || root["swagger"] != nil
	if !named && !isAPI && !strings.Contains(dialect, "json-schema.org") && root["$defs"] == nil && (root["type"] != "object" || asNode(root["properties"]) == nil) {
		return nil
	}
	d := &document{root: root, file: src.name, targets: map[string]*definition{}}
	define := func(key, name, pointer string, value any) {
		s.definitions[key] = &definition{site: site{file: src.name}, kind: "schema", name: name, shape: d.read(value)}
		d.targets[pointer] = s.definitions[key]
	}
	if name, _, _ := strings.Cut(base, "."); !isAPI {
		define("#"+base, name, "#", value)
	}
	for _, home := range []string{"#/definitions", "#/$defs", "#/components/schemas"} {
		for name, value := range asNode(d.at(home)) {
			define(name, name, home+"/"+strings.NewReplacer("~", "~0", "/", "~1").Replace(name), value)
		}
	}
	return d.err
}

// asNode returns nil for anything but an object. YAML allows keys that are not strings.
func asNode(value any) node {
	if loose, ok := value.(map[any]any); ok {
		n := node{}
		for key, v := range loose {
			n[fmt.Sprint(key)] = v
		}
		return n
	}
	n, _ := value.(node)
	return n
}

func asList(value any) []any {
	items, _ := value.([]any)
	return items
}

func asNumber(value any) (float64, bool) {
	switch value.(type) {
	case float64, int, int64, uint64:
		n, err := strconv.ParseFloat(fmt.Sprint(value), 64)
		return n, err == nil
	}
	return 0, false
}

// at returns the value at a JSON pointer, or nil.
func (d *document) at(pointer string) any {
	var value any = d.root
	for _, step := range strings.Split(pointer, "/")[1:] {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(asList(value)) {
			value = asList(value)[i]
		} else {
			value = asNode(value)[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
		}
	}
	return value
}

func (d *document) reference(ref string) *shape {
	pointer, err := url.PathUnescape(ref)
	if err != nil || pointer != "#" && !strings.HasPrefix(pointer, "#/") {
		return &shape{form: reference, name: ref}
	}
	return &shape{form: reference, name: pointer, target: func() *definition {
		if d.targets[pointer] == nil {
			target := opaqueShape("the missing " + pointer)
			if value := d.at(pointer); value != nil {
				target = d.read(value)
			}
			d.targets[pointer] = &definition{shape: target, private: true}
		}
		return d.targets[pointer]
	}}
}

// read returns a schema as the intersection of all that its keywords demand.
func (d *document) read(value any) *shape {
	n := asNode(value)
	switch {
	case value == false:
		return joined(union)
	case n == nil:
		return &shape{form: anything}
	case d.depth >= deepest:
		d.err = fmt.Errorf("it is nested over %d deep", deepest)
		return joined(union)
	}
	d.depth++
	defer func() { d.depth-- }()
	parts := d.typed(n)
	if ref, ok := n["$ref"].(string); ok {
		parts = append(parts, d.reference(ref))
	}
	if constant, ok := n["const"]; ok {
		parts = append(parts, jsonLiteral(constant))
	}
	if values, ok := n["enum"].([]any); ok {
		parts = append(parts, joined(union, mapped(values, jsonLiteral)...))
	}
	parts = append(parts, mapped(asList(n["allOf"]), d.read)...)
	for _, keyword := range []string{"anyOf", "oneOf"} {
		if options := asList(n[keyword]); options != nil {
			parts = append(parts, joined(union, mapped(options, d.read)...))
		}
	}
	if rules := rulesOf(n, "not", "if", "then", "else", "$dynamicRef", "$recursiveRef"); rules != nil || parts == nil {
		parts = append(parts, &shape{form: anything, rules: rules})
	}
	if n["nullable"] == true {
		return joined(union, joined(intersection, parts...), primitiveShape("null"))
	}
	return joined(intersection, parts...)
}

func mapped[T any](values []T, read func(T) *shape) (shapes []*shape) {
	for _, value := range values {
		shapes = append(shapes, read(value))
	}
	return shapes
}

// typed returns what "type" allows, or else one shape for each type that has keywords.
func (d *document) typed(n node) (parts []*shape) {
	var names []string
	for _, value := range append([]any{n["type"]}, asList(n["type"])...) {
		if name, ok := value.(string); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	if names != nil {
		return []*shape{joined(union, mapped(slices.Compact(names), func(name string) *shape { return d.ofType(name, n) })...)}
	}
	for _, name := range []string{"object", "array", "string", "number"} {
		s := d.ofType(name, n)
		s.inferred = true
		if s.fields != nil || s.bounds != nil || s.rules != nil || s.rest != nil && (s.rest.form != anything || s.rest.rules != nil) {
			parts = append(parts, s)
		}
	}
	if len(parts) > 1 {
		return []*shape{joined(union, parts...)}
	}
	return parts
}

func (d *document) ofType(name string, n node) *shape {
	s := primitiveShape(name)
	switch name {
	case "object":
		return d.object(n)
	case "array":
		return d.array(n)
	case "string":
		s.bounds, s.rules = countsOf(n, "Length"), rulesOf(n, "pattern", "format")
	case "number", "integer":
		s.rules = rulesOf(n, "multipleOf")
		for _, keywords := range [][2]string{{"minimum", "exclusiveMinimum"}, {"maximum", "exclusiveMaximum"}} {
			// Until draft 6 the second keyword was a switch on the first.
			if limit, ok := asNumber(n[keywords[0]]); ok {
				s.bounds = append(s.bounds, bound{keywords[0], limit, n[keywords[1]] == true})
			}
			if limit, ok := asNumber(n[keywords[1]]); ok {
				s.bounds = append(s.bounds, bound{keywords[0], limit, true})
			}
		}
	}
	return s
}

func (d *document) object(n node) *shape {
	s := &shape{form: object, bounds: countsOf(n, "Properties"), rules: rulesOf(n, "propertyNames", "dependentRequired", "dependentSchemas", "dependencies")}
	others, stated := n["additionalProperties"]
	if !stated {
		others = n["unevaluatedProperties"]
	}
	s.rest = d.read(others)
	required := map[string]bool{}
	for _, name := range asList(n["required"]) {
		required[fmt.Sprint(name)] = true
	}
	properties, patterns := asNode(n["properties"]), asNode(n["patternProperties"])
	names := slices.AppendSeq(slices.Collect(maps.Keys(properties)), maps.Keys(required))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		s.fields = append(s.fields, field{name: name, shape: d.read(properties[name]), required: required[name]})
	}
	for _, pattern := range slices.Sorted(maps.Keys(patterns)) {
		s.fields = append(s.fields, field{name: "/" + pattern + "/", shape: d.read(patterns[pattern])})
	}
	return s
}

func (d *document) array(n node) *shape {
	s := &shape{form: list, bounds: append(countsOf(n, "Items"), countsOf(n, "Contains")...), rules: rulesOf(n, "uniqueItems", "contains")}
	tuple, others := asList(n["prefixItems"]), n["items"]
	if early := asList(others); early != nil { // That is how drafts before 2020 write a tuple.
		tuple, others = early, n["additionalItems"]
	}
	for i, item := range tuple {
		s.fields = append(s.fields, field{name: strconv.Itoa(i), shape: d.read(item)})
	}
	s.rest = d.read(others)
	return s
}

// countsOf returns the bounds on a count, such as minLength and maxLength.
func countsOf(n node, what string) (bounds []bound) {
	for _, name := range []string{"min" + what, "max" + what} {
		if limit, ok := asNumber(n[name]); ok && (limit > 0 || name[:3] == "max") {
			bounds = append(bounds, bound{name: name, value: limit})
		}
	}
	return bounds
}

func rulesOf(n node, keywords ...string) (rules []string) {
	for _, keyword := range keywords {
		if value := n[keyword]; value != nil && (value != false || keyword != "uniqueItems") {
			rules = append(rules, keyword+": "+jsonText(value))
		}
	}
	return rules
}

func jsonText(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		return fmt.Sprint(value) // YAML has values that JSON lacks.
	}
	return string(text)
}

func jsonLiteral(value any) *shape {
	if n, ok := asNumber(value); ok {
		return numberLiteral(n)
	}
	switch v := value.(type) {
	case nil:
		return primitiveShape("null")
	case bool:
		return literalShape("boolean", strconv.FormatBool(v))
	case string:
		return stringLiteral(v)
	}
	return opaqueShape(jsonText(value))
}
