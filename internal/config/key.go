package config

import (
	"reflect"
	"strings"
)

// resolve finds the setting that a dotted key names under f. The key of a map
// entry may hold dots itself, as in models.gpt-4.1.contextTokens.
func resolve(f field, key string) (field, error) {
	if key == "" || key[0] == '.' {
		return field{}, &Error{Key: f.key(), Problem: "a name is missing from the key"}
	}
	if f.typ.Kind() != reflect.Map {
		name, rest, more := strings.Cut(key, ".")
		child, err := f.child(name)
		if err != nil || !more {
			return child, err
		}
		return resolve(child, rest)
	}
	var failure error
	if kind := f.typ.Elem().Kind(); kind == reflect.Struct || kind == reflect.Map || kind == reflect.Pointer {
		for i := range len(key) {
			if key[i] != '.' {
				continue
			}
			var found field
			if found, failure = resolve(f.element(key[:i]), key[i+1:]); failure == nil {
				return found, nil
			}
		}
	}
	// What follows the last dot is a mistyped setting, unless it is part of a version.
	if failure != nil && !strings.ContainsAny(key[strings.LastIndex(key, ".")+1:], "0123456789") {
		return field{}, failure
	}
	return f.element(key), nil
}
