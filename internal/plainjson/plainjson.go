// Package plainjson writes JSON that leaves <, > and & as they are, since
// people, models and scripts read the raw text.
package plainjson

import (
	"bytes"
	"encoding/json"
	"io"
	"iter"
)

// Encoder writes each value to w, indented or, with an empty indent, on one line.
func Encoder(w io.Writer, indent string) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	return encoder
}

// Text returns what an [Encoder] writes, for a value that is sure to encode:
// one of plain types, whose raw members have been parsed before.
func Text[T any](value T, indent string) []byte {
	var out bytes.Buffer
	_ = Encoder(&out, indent).Encode(value) // the caller vouches for it
	return out.Bytes()
}

// Raw is [Text] on one line and with no newline, to be part of other JSON.
func Raw[T any](value T) json.RawMessage { return bytes.TrimSpace(Text(value, "")) }

// WriteArray writes an indented array while holding one item at a time. Each
// line after the first begins with margin, and the last has no newline.
func WriteArray[T any](w io.Writer, margin string, items iter.Seq[T]) error {
	var text bytes.Buffer
	encoder := Encoder(&text, "")
	encoder.SetIndent(margin+"  ", "  ")
	before, end := "[", "[]"
	for item := range items {
		text.Reset()
		text.WriteString(before + "\n" + margin + "  ")
		if err := encoder.Encode(item); err != nil {
			return err
		}
		if _, err := w.Write(bytes.TrimSpace(text.Bytes())); err != nil {
			return err
		}
		before, end = ",", "\n"+margin+"]"
	}
	_, err := io.WriteString(w, end)
	return err
}
