package schemadiff

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// A sqlType is spelled the same for all its aliases. The zero sqlType is unknown.
type sqlType struct {
	name string
	// arguments are sizes, or the values of an inline enum.
	arguments       []string
	unsigned, array bool
}

func (t sqlType) String() string {
	text := t.name
	if t.arguments != nil {
		text += "(" + strings.Join(t.arguments, ", ") + ")"
	}
	if t.unsigned {
		text += " unsigned"
	}
	if t.array {
		text += "[]"
	}
	return text
}

func readType(c *cursor) (t sqlType) {
	var words []string
	for text := c.until(columnWords()...); len(text) > 0; {
		switch {
		case text.take("character", "set"):
			text.next()
		case text.at("("):
			t.arguments = valueList(text.group("("))
		case text.at("[") || text.at("array"):
			t.array = true
			text.step()
		case text.takeAny("unsigned", "zerofill"):
			t.unsigned = true
		case !text.take("signed"):
			words = append(words, strings.ToLower(text.name()))
		}
	}
	t.name = canonicalType(strings.Join(words, " "))
	if t.integerBytes() > 0 {
		t.arguments = nil // It is a width for display.
	}
	if t.name == "numeric" && len(t.arguments) == 1 {
		t.arguments = append(t.arguments, "0")
	}
	return t
}

func canonicalType(name string) string {
	switch name {
	case "int", "int4", "serial", "serial4":
		return "integer"
	case "int2", "smallserial", "serial2":
		return "smallint"
	case "int8", "bigserial", "serial8":
		return "bigint"
	case "decimal", "dec":
		return "numeric"
	case "float4":
		return "real"
	case "float8", "double":
		return "double precision"
	case "bool":
		return "boolean"
	case "character varying", "char varying":
		return "varchar"
	case "character":
		return "char"
	case "timestamp with time zone", "time with time zone":
		return strings.Fields(name)[0] + "tz"
	}
	return strings.TrimSuffix(name, " without time zone")
}

func (t sqlType) integerBytes() int {
	return []int{0, 1, 2, 3, 4, 8}[1+slices.Index([]string{"tinyint", "smallint", "mediumint", "integer", "bigint"}, t.name)]
}

// size returns an argument as a number, or otherwise if there is none.
func (t sqlType) size(i int, otherwise float64) float64 {
	if i < len(t.arguments) {
		if n, err := strconv.Atoi(t.arguments[i]); err == nil {
			return float64(n)
		}
	}
	return otherwise
}

// capacity places a type among those of its family. The figures of the unsized types only give their order.
func (t sqlType) capacity() (family string, size float64) {
	family, kind := "text", strings.TrimSuffix(t.name, "text")
	if kind == t.name {
		family, kind = "bytes", strings.TrimSuffix(t.name, "blob")
	}
	if i := slices.Index([]string{"tiny", "", "medium", "long"}, kind); i >= 0 && t.name != "" {
		return family, []float64{255, 1e9, 2e9, 4e9}[i]
	}
	switch t.name {
	case "char", "nchar":
		return "text", t.size(0, 1)
	case "varchar", "nvarchar", "clob":
		return "text", t.size(0, 1e9)
	case "binary", "varbinary", "bytea":
		return "bytes", t.size(0, 1e9)
	case "real":
		return "float", 4
	case "double precision":
		return "float", 8
	case "timestamp", "timestamptz", "time", "timetz":
		return t.name, t.size(0, 6)
	case "datetime":
		return t.name, t.size(0, 0)
	}
	return "", 0
}

// holds reports whether every value of the type old is one of t.
func (t sqlType) holds(old sqlType) bool {
	family, size := t.capacity()
	oldFamily, oldSize := old.capacity()
	bytes, oldBytes := t.integerBytes(), old.integerBytes()
	switch {
	case t.array != old.array || t.unsigned && !old.unsigned:
		return false
	case bytes > 0 && oldBytes > 0:
		return bytes > oldBytes || bytes == oldBytes && t.unsigned == old.unsigned
	case t.name == "numeric" && oldBytes > 0:
		return t.size(0, math.Inf(1))-t.size(1, 0) >= math.Ceil(float64(8*oldBytes)*math.Log10(2))
	case t.name == "numeric" && old.name == "numeric":
		return t.arguments == nil || old.arguments != nil && t.size(1, 0) >= old.size(1, 0) && t.size(0, 0)-t.size(1, 0) >= old.size(0, 0)-old.size(1, 0)
	case old.name == "enum":
		return family == "text" && !slices.ContainsFunc(old.arguments, func(quoted string) bool { return float64(len(quoted)-2) > size })
	}
	return family != "" && family == oldFamily && size >= oldSize
}
