package expr

import (
	"math"
	"slices"
	"strconv"

	"belay/internal/printable"
)

// A Kind is the type of a value.
type Kind int

// The kinds. A text is a list of one, and the empty text the empty list.
const (
	Truth Kind = iota
	Number
	List
)

func (k Kind) String() string { return [...]string{"true or false", "a number", "text"}[k] }

// A Value is of the kind that its expression has. A truth is the number 0 or 1.
type Value struct {
	Number float64
	Items  []string
}

// Bool returns a truth.
func Bool(b bool) Value {
	if b {
		return Value{Number: 1}
	}
	return Value{}
}

// Count returns a whole number.
func Count(n int) Value { return Value{Number: float64(n)} }

// Texts returns the list of those texts that are not empty, each once.
func Texts(texts ...string) Value {
	var v Value
	seen := make(map[string]bool, len(texts))
	for _, text := range texts {
		if text != "" && !seen[text] {
			seen[text], v.Items = true, append(v.Items, text)
		}
	}
	return v
}

// True is false for false, 0 and the empty list.
func (v Value) True() bool { return v.Number != 0 || len(v.Items) > 0 }

// Keep returns the items that pass a test.
func (v Value) Keep(test func(string) bool) Value {
	return Value{Items: slices.DeleteFunc(slices.Clone(v.Items), func(item string) bool { return !test(item) })}
}

func (v Value) without(other Value) Value {
	gone := make(map[string]bool, len(other.Items))
	for _, item := range other.Items {
		gone[item] = true
	}
	return v.Keep(func(item string) bool { return !gone[item] })
}

func (v Value) equals(other Value) bool {
	return v.Number == other.Number && !v.without(other).True() && !other.without(v).True()
}

func (v Value) show(kind Kind) string {
	const mostShown = 8
	switch kind {
	case Truth:
		return strconv.FormatBool(v.True())
	case Number:
		return strconv.FormatFloat(math.Round(v.Number*100)/100, 'f', -1, 64)
	}
	return printable.Some(v.Items, mostShown)
}
