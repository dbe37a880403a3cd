package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
)

// A decoder turns syntax into values of the types that [Settings] declares,
// and checks them against the fields' tags.
type decoder struct {
	source Source
	// newlines holds the offset of each line's end, when the text is a file's.
	newlines []int
	// guarded is set on meeting a field that needs trust.
	guarded bool
}

func newDecoder(source Source, text string) *decoder {
	d := &decoder{source: source}
	for i := range len(text) {
		if text[i] == '\n' {
			d.newlines = append(d.newlines, i)
		}
	}
	return d
}

func (d *decoder) at(node hujson.Value) Source {
	source := d.source
	if source.File != "" {
		before, _ := slices.BinarySearch(d.newlines, node.StartOffset)
		source.Line = before + 1
	}
	return source
}

func (d *decoder) fail(node hujson.Value, f field, format string, args ...any) error {
	return &Error{Source: d.at(node), Key: f.key(), Problem: fmt.Sprintf(format, args...)}
}

func (d *decoder) decode(node hujson.Value, f field) (reflect.Value, error) {
	d.guarded = d.guarded || f.guarded
	out := reflect.New(f.typ).Elem()
	if decodesItself(f.typ) {
		if err := json.Unmarshal(standard(node), out.Addr().Interface()); err != nil {
			return out, d.fail(node, f, "%v", err)
		}
		return out, nil
	}
	switch f.typ.Kind() {
	case reflect.Pointer:
		f.typ = f.typ.Elem()
		value, err := d.decode(node, f)
		return value.Addr(), err
	case reflect.Struct, reflect.Map:
		return out, d.object(node, f, out)
	case reflect.Slice:
		return out, d.array(node, f, out)
	}
	if node.Value.Kind() == 'n' || json.Unmarshal(standard(node), out.Addr().Interface()) != nil {
		return out, d.fail(node, f, "must be %s", describe(f.typ))
	}
	if problem := constrain(out, f); problem != "" {
		return out, d.fail(node, f, "%s", problem)
	}
	return out, nil
}

func (d *decoder) object(node hujson.Value, f field, out reflect.Value) error {
	if f.typ.Kind() == reflect.Map {
		out.Set(reflect.MakeMap(f.typ))
	}
	return d.members(node, f, func(node hujson.Value, member field) error {
		value, err := d.decode(node, member)
		if f.typ.Kind() == reflect.Map {
			out.SetMapIndex(reflect.ValueOf(member.name()).Convert(f.typ.Key()), value)
		} else {
			out.FieldByIndex(member.index[len(f.index):]).Set(value)
		}
		return err
	})
}

// members visits what an object holds. A null is as good as absent.
func (d *decoder) members(node hujson.Value, f field, visit func(hujson.Value, field) error) error {
	object, ok := node.Value.(*hujson.Object)
	if !ok {
		return d.fail(node, f, "must be an object")
	}
	seen := map[string]int{}
	for _, pair := range object.Members {
		member, err := f.child(nameOf(pair))
		if unknown, ok := errors.AsType[*Error](err); ok {
			unknown.Source = d.at(pair.Name)
			return unknown
		}
		if line, ok := seen[member.name()]; ok {
			return d.fail(pair.Name, member, "already set on line %d; keep one of the two", max(line, 1))
		}
		seen[member.name()] = d.at(pair.Name).Line
		if meaning := member.tag.Get("null"); meaning != "" && pair.Value.Value.Kind() == 'n' {
			pair.Value.Value = hujson.String(meaning)
		}
		if pair.Value.Value.Kind() == 'n' {
			continue
		}
		if err := visit(pair.Value, member); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) array(node hujson.Value, f field, out reflect.Value) error {
	array, ok := node.Value.(*hujson.Array)
	if !ok {
		return d.fail(node, f, "must be a list, in [ ]")
	}
	out.Set(reflect.MakeSlice(f.typ, len(array.Elements), len(array.Elements)))
	for i, element := range array.Elements {
		value, err := d.decode(element, f.element(strconv.Itoa(i)))
		if err != nil {
			return err
		}
		out.Index(i).Set(value)
	}
	return nil
}

// constrain applies the enum, min and max tags, and returns what is wrong.
func constrain(value reflect.Value, f field) string {
	if value.Kind() == reflect.String {
		allowed := f.list("enum")
		if allowed == nil || value.IsZero() && f.tag.Get("default") == "" {
			return ""
		}
		i := slices.IndexFunc(allowed, func(word string) bool { return strings.EqualFold(word, strings.TrimSpace(value.String())) })
		if i < 0 {
			return fmt.Sprintf("%.40q is not one of %s", value.String(), strings.Join(allowed, ", "))
		}
		value.SetString(allowed[i])
	}
	if n, ok := number(value); ok {
		if least, _ := strconv.ParseFloat(f.tag.Get("min"), 64); n < least {
			return fmt.Sprintf("must be at least %v", least)
		}
		if most, err := strconv.ParseFloat(f.tag.Get("max"), 64); err == nil && n > most {
			return "must be at most " + f.tag.Get("max")
		}
	}
	return ""
}

func number(value reflect.Value) (float64, bool) {
	switch {
	case value.CanInt():
		return float64(value.Int()), true
	case value.CanFloat():
		return value.Float(), true
	}
	return 0, false
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string, in quotes"
	case reflect.Bool:
		return "true or false"
	case reflect.Float32, reflect.Float64:
		return "a number, such as 1.5"
	}
	return "a whole number, such as 40"
}

func nameOf(pair hujson.ObjectMember) string { return pair.Name.Value.(hujson.Literal).String() }

// standard returns a node as compact, plain JSON.
func standard(node hujson.Value) []byte {
	node = node.Clone()
	node.Minimize()
	return node.Pack()
}

// fromText reads a value as it is typed in a shell: a string needs no quotes,
// and a list of one needs no brackets.
func fromText(text string, f field) hujson.Value {
	t := f.typ
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	quoted := hujson.Value{Value: hujson.String(text)}
	if t.Kind() == reflect.String {
		return quoted
	}
	if on, err := strconv.ParseBool(text); err == nil && t.Kind() == reflect.Bool {
		return hujson.Value{Value: hujson.Bool(on)}
	}
	node, err := hujson.Parse([]byte(text))
	isList := err == nil && node.Value.Kind() == '['
	switch {
	case t.Kind() == reflect.Slice && !isList && !decodesItself(t):
		return hujson.Value{Value: &hujson.Array{Elements: []hujson.Value{fromText(text, f.element("0"))}}}
	case err != nil:
		return quoted
	}
	return hujson.Value{Value: node.Value}
}
