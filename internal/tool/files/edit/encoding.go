// Package edit changes text as a model asks and leaves every other byte alone.
// A model sees LF line ends and UTF-8, and often misquotes blanks; the file
// keeps its own line ends, indentation and encoding.
package edit

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"belay/internal/workspace"
)

// BOM is the byte-order mark in UTF-8.
const BOM = "\uFEFF"

// IsUTF16 reports whether a file opens with a UTF-16 byte-order mark.
func IsUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff"))
}

// IsBinary reports whether a file that opens with head holds no text.
func IsBinary(head []byte) bool { return !IsUTF16(head) && workspace.IsBinary(head) }

// encodingOf picks an encoding that gives data back unchanged. Latin-1 does so
// for any bytes, which disk.Text, made for reading only, does not.
func encodingOf(data []byte) encoding.Encoding {
	switch {
	case IsUTF16(data):
		return unicode.UTF16(unicode.Endianness(data[0] == 0xff), unicode.ExpectBOM)
	case !utf8.Valid(data):
		return charmap.ISO8859_1
	case bytes.HasPrefix(data, []byte(BOM)):
		return unicode.UTF8BOM
	}
	return unicode.UTF8
}

// Decode returns the text that [Apply] would edit, with its own line ends.
func Decode(data []byte) string {
	text, _ := encodingOf(data).NewDecoder().Bytes(data) // the decoders replace what they cannot read
	return string(text)
}

// Apply returns data with its text changed, in the encoding that it had.
func Apply(data []byte, change func(text string) (string, error)) ([]byte, error) {
	text, enc := Decode(data), encodingOf(data)
	if same, err := enc.NewEncoder().String(text); err != nil || same != string(data) || IsBinary(data) {
		return nil, errors.New("it is not a text file")
	}
	text, err := change(text)
	if err != nil {
		return nil, err
	}
	encoded, err := enc.NewEncoder().String(text)
	if err != nil {
		return nil, fmt.Errorf("its encoding, %v, lacks a character of the new text; use an escape or a plainer character", enc)
	}
	return []byte(encoded), nil
}
