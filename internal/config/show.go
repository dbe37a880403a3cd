package config

import (
	"encoding/json"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"belay/internal/proc"
	"belay/internal/secret"
)

const hidden = "[hidden]"

// A Value is a setting in force, with any credential in it hidden.
type Value struct {
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value"`
	// Sources has several entries for a list that gathers from every layer.
	Sources []Source `json:"sources"`
}

// Values lists, by key, each setting and map entry that some layer sets.
func (l *Loaded) Values() ([]Value, error) {
	values := []Value{}
	for _, key := range slices.Sorted(maps.Keys(l.origins)) {
		value, err := l.show(l.origins[key][0].target())
		if err != nil {
			return nil, err
		}
		var sources []Source
		for _, a := range l.origins[key] {
			sources = append(sources, a.source)
		}
		values = append(values, Value{Key: key, Value: value, Sources: sources})
	}
	return values, nil
}

// Get returns the JSON of a setting or a section, with any credential in it
// hidden, or nil if it has no value.
func (l *Loaded) Get(key string) (json.RawMessage, error) {
	f, err := resolve(root(), key)
	if err != nil {
		return nil, err
	}
	return l.show(f)
}

func (l *Loaded) show(f field) (json.RawMessage, error) {
	value, at := reflect.ValueOf(l.Settings), root()
	for _, name := range f.path {
		parent := at
		at, _ = at.child(name)
		if value = reflect.Indirect(value); value.Kind() == reflect.Map {
			value = value.MapIndex(reflect.ValueOf(name).Convert(value.Type().Key()))
		} else if value.IsValid() {
			value = value.FieldByIndex(at.index[len(parent.index):])
		}
	}
	if !value.IsValid() || value.IsZero() && l.origins[f.key()] == nil && value.Kind() != reflect.Bool {
		return nil, nil
	}
	node, err := toSyntax(value.Interface())
	if err != nil {
		return nil, err
	}
	return redacted(node, f), nil
}

// redacted returns the compact JSON of node with credentials hidden.
func redacted(node hujson.Value, f field) json.RawMessage {
	node = node.Clone()
	hide(&node, f, false)
	return standard(node)
}

func hide(node *hujson.Value, f field, isSecret bool) {
	isSecret = isSecret || f.tag.Get("secret") == "true"
	switch value := node.Value.(type) {
	case *hujson.Object:
		for i := range value.Members {
			name := nameOf(value.Members[i])
			member, err := f.child(name)
			if err != nil {
				member = f // JSON of no declared shape
			}
			isVariable := f.typ.Kind() != reflect.Struct && value.Members[i].Value.Value.Kind() == '"'
			hide(&value.Members[i].Value, member, isSecret || isVariable && namesCredential(name))
		}
	case *hujson.Array:
		if f.typ.Kind() == reflect.Slice {
			f = f.element("")
		}
		for i := range value.Elements {
			hide(&value.Elements[i], f, isSecret)
		}
	case hujson.Literal:
		if value.Kind() == '"' {
			node.Value = hujson.String(hideText(value.String(), isSecret))
		}
	}
}

func namesCredential(name string) bool { return len(secret.CleanEnv(proc.Env{name + "=value"})) == 0 }

// hideText leaves a reference such as "Bearer $TOKEN" as it is.
func hideText(text string, isSecret bool) string {
	if isSecret && !strings.HasPrefix(strings.TrimPrefix(text, "Bearer "), "$") {
		return hidden
	}
	// Anything that a shell could take for more than one word stays in view.
	if name, _, ok := strings.Cut(text, "="); ok && !strings.ContainsAny(text, " \t\n;&|<>$`/") && namesCredential(name) {
		return name + "=" + hidden
	}
	address, err := url.Parse(text)
	if err != nil || address.Host == "" || strings.ContainsAny(text, " ;|`") {
		return text
	}
	if address.User != nil {
		address.User = url.User("hidden")
		text = address.String()
	}
	for pair := range strings.SplitSeq(address.RawQuery, "&") {
		if name, _, _ := strings.Cut(pair, "="); namesCredential(name) {
			text = strings.Replace(text, pair, name+"="+hidden, 1)
		}
	}
	return text
}
