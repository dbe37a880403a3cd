package config

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"belay/internal/disk"
)

// An Editor changes one settings file. Comments, layout and references to
// variables stay as they are, nothing invalid is written, and processes that
// edit at once all keep their changes.
type Editor struct {
	File string
	// Profile, if set, names the profile in the file whose settings change.
	Profile string
}

// Set gives a dotted key a value, which is JSON or, for a string, plain text.
func (e Editor) Set(key, text string) error {
	return e.put(key, text, func(slot *hujson.Value, _ field, value hujson.Value) error {
		slot.Value = value.Value
		return nil
	})
}

// Add appends to a list what it does not hold yet.
func (e Editor) Add(key, text string) error {
	return e.put(key, text, func(slot *hujson.Value, f field, value hujson.Value) error {
		if slot.Value.Kind() == 'n' {
			slot.Value = &hujson.Array{}
		}
		list, isList := slot.Value.(*hujson.Array)
		if f.typ.Kind() != reflect.Slice || !isList {
			return &Error{Key: f.key(), Problem: "is not a list, so nothing can be added to it"}
		}
		added := []hujson.Value{value}
		if several, ok := value.Value.(*hujson.Array); ok {
			added = several.Elements
		}
		for _, element := range added {
			if !slices.ContainsFunc(list.Elements, func(held hujson.Value) bool { return bytes.Equal(standard(held), standard(element)) }) {
				appendElement(list, element.Value)
			}
		}
		return nil
	})
}

func (e Editor) put(key, text string, store func(slot *hujson.Value, f field, value hujson.Value) error) error {
	f, err := resolve(e.scope(), key)
	if err != nil {
		return err
	}
	value := fromText(text, f)
	if _, err := (&decoder{}).decode(value, f); err != nil {
		return err
	}
	return e.update(func(tree *hujson.Value) error {
		slot := tree
		for depth, name := range f.path {
			if slot.Value.Kind() == 'n' {
				slot.Value = &hujson.Object{}
			}
			object, ok := slot.Value.(*hujson.Object)
			if !ok {
				break // the check below names the mistake
			}
			i := find(object, f.path[:depth+1])
			if i < 0 {
				i = appendMember(object, name, depth)
			}
			slot = &object.Members[i].Value
			if depth == len(f.path)-1 {
				if err := store(slot, f, value); err != nil {
					return err
				}
			}
		}
		_, err := parseDocument(Source{File: e.File}, tree.String())
		return err
	})
}

// Unset removes a key, and reports whether the file had it. It also removes
// an unknown key, so that it can mend a file.
func (e Editor) Unset(key string) (removed bool, err error) {
	f, unknown := resolve(e.scope(), key)
	if unknown != nil {
		f.path = slices.Concat(e.scope().path, strings.Split(key, "."))
	}
	if _, err := os.Stat(e.File); errors.Is(err, fs.ErrNotExist) {
		return false, unknown
	}
	err = e.update(func(tree *hujson.Value) error {
		if removed = remove(tree, f.path, 0); !removed {
			return unknown
		}
		return nil
	})
	return removed, err
}

func remove(node *hujson.Value, path []string, depth int) bool {
	object, ok := node.Value.(*hujson.Object)
	if !ok {
		return false
	}
	i := find(object, path[:depth+1])
	if i >= 0 && depth < len(path)-1 {
		return remove(&object.Members[i].Value, path, depth+1)
	}
	if i >= 0 {
		removeMember(object, i)
	}
	return i >= 0
}

// find returns the index of the member that ends path, or -1. The keys of
// maps are exact, and the others are in any letter case.
func find(object *hujson.Object, path []string) int {
	parent, name := fileRoot(), path[len(path)-1]
	for _, step := range path[:len(path)-1] {
		if child, err := parent.child(step); err == nil {
			parent = child
		}
	}
	return slices.IndexFunc(object.Members, func(pair hujson.ObjectMember) bool {
		return nameOf(pair) == name || parent.typ.Kind() != reflect.Map && strings.EqualFold(nameOf(pair), name)
	})
}

func (e Editor) scope() field {
	if e.Profile == "" {
		return fileRoot()
	}
	return profileField(e.Profile)
}

func (e Editor) update(change func(tree *hujson.Value) error) error {
	if _, err := readText(e.File); err != nil {
		return err
	}
	return disk.Update(e.File, func(old []byte) ([]byte, error) {
		text := disk.Text(old)
		if old == nil {
			text = "{\n  \"version\": 1\n}\n"
		}
		tree, err := parseSyntax(Source{File: e.File}, text)
		if err != nil {
			return nil, err
		}
		if err := change(&tree); err != nil {
			return nil, err
		}
		data := tree.Pack()
		if bytes.Contains(old, []byte("\r\n")) {
			data = bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
		}
		if len(data) > maxFileBytes {
			return nil, &Error{Source: Source{File: e.File}, Problem: "would grow past the 256 KB that belay reads"}
		}
		return data, nil
	})
}
