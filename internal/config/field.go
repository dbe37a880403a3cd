package config

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
)

// A field is a struct field as a settings file sees it.
type field struct {
	// path holds the keys that lead to the field.
	path  []string
	index []int
	typ   reflect.Type
	tag   reflect.StructTag
	// guarded is set when the field, or a section around it, needs trust.
	guarded bool
	// foreign is set within a [File], where no setting is a likely key.
	foreign bool
}

func (f field) key() string  { return strings.Join(f.path, ".") }
func (f field) name() string { return f.path[len(f.path)-1] }

func root() field { return field{typ: reflect.TypeFor[Settings]()} }

// isSection reports whether f only groups other settings.
func (f field) isSection() bool { return f.typ.Kind() == reflect.Struct && !decodesItself(f.typ) }

func decodesItself(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())
}

// members lists the fields of a struct, those of embedded structs among them.
func (f field) members() []field {
	var members []field
	for i := range f.typ.NumField() {
		declared := f.typ.Field(i)
		name, _, _ := strings.Cut(declared.Tag.Get("json"), ",")
		member := field{
			path:    f.path,
			index:   append(slices.Clip(f.index), i),
			typ:     declared.Type,
			tag:     declared.Tag,
			guarded: f.guarded || declared.Tag.Get("trust") == "required",
			foreign: f.foreign,
		}
		switch {
		case declared.Anonymous && name == "":
			members = append(members, member.members()...)
		case name != "" && name != "-":
			member.path = append(slices.Clip(f.path), name)
			members = append(members, member)
		}
	}
	return members
}

// element describes one entry of a map or a list, which obeys the same tags.
func (f field) element(name string) field {
	return field{path: append(slices.Clip(f.path), name), typ: f.typ.Elem(), tag: f.tag, guarded: f.guarded, foreign: f.foreign}
}

// leaves lists every setting under f that is not a section.
func (f field) leaves() []field {
	var leaves []field
	for _, member := range f.members() {
		if member.isSection() {
			leaves = append(leaves, member.leaves()...)
		} else {
			leaves = append(leaves, member)
		}
	}
	return leaves
}

// list splits a tag that holds comma-separated words.
func (f field) list(tag string) []string {
	if words := f.tag.Get(tag); words != "" {
		return strings.Split(words, ",")
	}
	return nil
}

// child finds a key of a map or, in any letter case, of a struct.
func (f field) child(name string) (field, error) {
	if f.typ.Kind() == reflect.Pointer {
		f.typ = f.typ.Elem()
	}
	if f.typ.Kind() == reflect.Map {
		return f.element(name), nil
	}
	if f.typ.Kind() != reflect.Struct {
		return field{}, &Error{Key: f.key(), Problem: "has no keys inside it"}
	}
	members := f.members()
	for _, member := range members {
		if strings.EqualFold(member.name(), name) {
			return member, nil
		}
	}
	key := strings.Join(append(slices.Clip(f.path), name), ".")
	if distance(name, "apiKey") <= 1 {
		return field{}, &Error{Key: key, Problem: `unknown key; settings never hold an API key: run 'belay login', or name its variable in "providers.NAME.apiKeyEnv"`}
	}
	if !f.foreign && (f.index != nil || f.path == nil) {
		// The key may be right and sit in the wrong section.
		members = append(members, root().leaves()...)
	}
	gap := func(f field) int { return min(distance(name, f.name()), distance(name, f.key())) }
	best := slices.MinFunc(members, func(a, b field) int { return gap(a) - gap(b) })
	return field{}, &Error{Key: key, Problem: `unknown key; the nearest valid one is "` + best.key() + `"`}
}

// distance counts the edits between two words, whatever their letter case.
// Swapping two neighbours is one edit.
func distance(a, b string) int {
	a, b = strings.ToLower(a[:min(len(a), 64)]), strings.ToLower(b)
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				d[i][j] = d[i-2][j-2] + 1
			default:
				d[i][j] = min(d[i-1][j-1], d[i-1][j], d[i][j-1]) + 1
			}
		}
	}
	return d[len(a)][len(b)]
}
