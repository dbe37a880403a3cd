package config

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/tailscale/hujson"

	"belay/internal/proc"
)

// Sources says where to look for settings.
type Sources struct {
	// Home is belay's own home. Without a Workspace there are no project settings.
	Home, Workspace string
	Env             proc.Env
	// Profile picks a named profile, over any that the files pick.
	Profile string
	// Flags holds what the command line set. Zero fields are unset.
	Flags Settings
	// Admit is asked about each project value that needs trust. Nil withholds all.
	Admit func(Claim) bool
}

// Loaded is the settings in force, and where they came from.
type Loaded struct {
	Settings
	// Withheld is what the project asked for and was not trusted with.
	Withheld []Claim

	// origins holds, by key, the assignments that are in force.
	origins  map[string][]assignment
	profiles map[string]profile
}

// Load merges the layers. Any mistake in them is an [*Error].
func Load(from Sources) (*Loaded, error) {
	from.Flags.Profile = cmp.Or(from.Profile, from.Flags.Profile)
	given, err := gather(from)
	if err != nil {
		return nil, err
	}
	user, err := readDocument(FromUser, UserFile(from.Home))
	if err != nil {
		return nil, err
	}
	project, err := readProject(from.Home, from.Workspace)
	if err != nil {
		return nil, err
	}
	l := &Loaded{origins: map[string][]assignment{}, profiles: map[string]profile{}}
	l.apply(given[FromDefault]...)
	l.adopt(user)
	l.adopt(l.screen(project, from.Admit))

	overrides := slices.Concat(given[FromEnv], given[FromFlag])
	if err := l.pickProfile(overrides); err != nil {
		return nil, err
	}
	l.apply(overrides...)
	return l, nil
}

// Origin says where the value of a key, such as "permissions.profile" or
// "providers.local", was written. For an unset key it is the default layer.
func (l *Loaded) Origin(key string) Source {
	if origins := l.origins[key]; origins != nil {
		return origins[len(origins)-1].source
	}
	return Source{Layer: FromDefault}
}

// gather collects the layers that are not files.
func gather(from Sources) (map[Layer][]assignment, error) {
	given := map[Layer][]assignment{}
	flags := reflect.ValueOf(from.Flags)
	var failure error
	add := func(node hujson.Value, f field, source Source) {
		values := given[source.Layer]
		failure = cmp.Or(failure, (&decoder{source: source}).flatten(node, f, &values))
		given[source.Layer] = values
	}
	for _, f := range root().leaves() {
		if text := f.tag.Get("default"); text != "" {
			add(fromText(text, f), f, Source{Layer: FromDefault})
		}
		if name := f.tag.Get("env"); name != "" && from.Env.Get(name) != "" {
			add(fromText(from.Env.Get(name), f), f, Source{Layer: FromEnv, Name: name})
		}
		if flag := flags.FieldByIndex(f.index); !flag.IsZero() {
			node, err := toSyntax(flag.Interface())
			if err != nil {
				return nil, &Error{Key: f.key(), Problem: err.Error()}
			}
			add(node, f, Source{Layer: FromFlag})
		}
	}
	return given, failure
}

func toSyntax(value any) (hujson.Value, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return hujson.Value{}, err
	}
	return hujson.Parse(data)
}

// screen returns the part of a project's settings that may count.
func (l *Loaded) screen(project document, admit func(Claim) bool) document {
	withhold := func(claim Claim) bool {
		if admit != nil && admit(claim) {
			return false
		}
		l.Withheld = append(l.Withheld, claim)
		return true
	}
	project.values = slices.DeleteFunc(project.values, func(a assignment) bool {
		return a.guarded && !a.tightens(l.value(a.field)) && withhold(a.claim())
	})
	project.profiles = slices.DeleteFunc(project.profiles, func(p profile) bool { return withhold(p.claim()) })
	return project
}

func (l *Loaded) adopt(doc document) {
	l.apply(doc.values...)
	for _, p := range doc.profiles {
		l.profiles[p.name] = p
	}
}

func (l *Loaded) pickProfile(overrides []assignment) error {
	name, source := l.Profile, l.Origin("profile")
	for _, a := range overrides {
		if a.key() == "profile" {
			name, source = a.value.String(), a.source
		}
	}
	if name == "" {
		return nil
	}
	p, err := l.profile(name)
	if err != nil {
		return &Error{Source: source, Problem: err.Error()}
	}
	l.apply(p.values...)
	return nil
}

func (l *Loaded) value(f field) reflect.Value {
	return reflect.ValueOf(&l.Settings).Elem().FieldByIndex(f.index)
}

func (l *Loaded) apply(values ...assignment) {
	for _, a := range values {
		key, value := a.key(), a.value
		if a.tag.Get("merge") == "append" && value.Kind() == reflect.Slice {
			for _, below := range slices.Backward(l.origins[key]) {
				value = reflect.AppendSlice(below.value.Slice3(0, below.value.Len(), below.value.Len()), value)
			}
			l.origins[key] = append(l.origins[key], a)
		} else {
			l.origins[key] = []assignment{a}
		}
		target := l.value(a.field)
		if target.Kind() != reflect.Map {
			target.Set(value)
			continue
		}
		if target.IsNil() {
			target.Set(reflect.MakeMap(a.typ))
		}
		entry := reflect.ValueOf(a.entry).Convert(a.typ.Key())
		if a.tag.Get("merge") == "fields" {
			value = overlay(target.MapIndex(entry), value)
		}
		target.SetMapIndex(entry, value)
	}
}

// overlay returns a copy of below with all that is set in above.
func overlay(below, above reflect.Value) reflect.Value {
	if !below.IsValid() {
		return above
	}
	merged := reflect.New(above.Type()).Elem()
	switch {
	case above.Kind() == reflect.Struct:
		for i := range above.NumField() {
			merged.Field(i).Set(overlay(below.Field(i), above.Field(i)))
		}
	case above.Kind() == reflect.Map:
		merged = reflect.MakeMap(above.Type())
		for _, layer := range []reflect.Value{below, above} {
			for key, value := range layer.Seq2() {
				merged.SetMapIndex(key, overlay(merged.MapIndex(key), value))
			}
		}
	case above.IsZero():
		return below
	default:
		return above
	}
	return merged
}
