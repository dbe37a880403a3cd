package config

import (
	"reflect"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
)

// A File is a JSON document other than the settings, such as a workflow, read
// by the same rules: comments, any letter case, and errors that name the place.
type File struct {
	tree    hujson.Value
	decoder *decoder
}

// Decode reads text into a T. name is what errors call the text.
func Decode[T any](name, text string) (value T, file File, err error) {
	file.decoder = newDecoder(Source{File: name}, text)
	if file.tree, err = parseSyntax(file.decoder.source, text); err != nil {
		return value, file, err
	}
	decoded, err := file.decoder.decode(file.tree, field{typ: reflect.TypeFor[T](), foreign: true})
	return decoded.Interface().(T), file, err
}

// Errorf returns an [*Error] at a key such as "phases.2.step", or at as much of
// it as the file has.
func (f File) Errorf(key, format string, args ...any) error {
	path := strings.Split(key, ".")
	return f.decoder.fail(f.find(path), field{path: path}, format, args...)
}

func (f File) find(path []string) hujson.Value {
	node := f.tree
	for _, name := range path {
		switch container := node.Value.(type) {
		case *hujson.Object:
			for _, pair := range container.Members {
				if strings.EqualFold(nameOf(pair), name) {
					node = pair.Value
				}
			}
		case *hujson.Array:
			if i, err := strconv.Atoi(name); err == nil && i < len(container.Elements) {
				node = container.Elements[i]
			}
		}
	}
	return node
}

// Keys lists the keys of a top-level object, in the order in which they are written.
func (f File) Keys(name string) (keys []string) {
	if object, ok := f.find([]string{name}).Value.(*hujson.Object); ok && object != f.tree.Value {
		for _, pair := range object.Members {
			keys = append(keys, nameOf(pair))
		}
	}
	return keys
}
