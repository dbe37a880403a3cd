// Package edit changes text as a model asks and leaves every other byte alone.
// A model sees LF line ends and UTF-8, and often misquotes blanks; the file
// keeps its own line ends, indentation and encoding.
package edit

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"belay/internal/workspace"
)

// BOM is the byte-order mark in UTF-8.
const BOM = "\uFEFF"

// unknown is shown for bytes that are no character.
const unknown = "\uFFFD"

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
	case isDamagedUTF8(data):
		return encoding.Nop
	case !utf8.Valid(data):
		return charmap.ISO8859_1
	case bytes.HasPrefix(data, []byte(BOM)):
		return unicode.UTF8BOM
	}
	return unicode.UTF8
}

// isDamagedUTF8 reports whether data has stray bytes, but more characters that
// only UTF-8 explains. Read as Latin-1, all of those would be garbled.
func isDamagedUTF8(data []byte) bool {
	if utf8.Valid(data) {
		return false
	}
	lead := 0
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if size > 1 {
			lead++
		} else if r == utf8.RuneError {
			lead--
		}
		data = data[size:]
	}
	return lead > 0
}

// Decode returns the text that [Apply] would edit, with its own line ends, as valid UTF-8.
func Decode(data []byte) string {
	text := decode(data, encodingOf(data))
	if !utf8.ValidString(text) {
		return strings.ToValidUTF8(text, unknown)
	}
	return text
}

func decode(data []byte, enc encoding.Encoding) string {
	if enc == unicode.UTF8 { // as nearly every file is
		return string(data)
	}
	text, _ := enc.NewDecoder().Bytes(data) // the decoders replace what they cannot read
	return string(text)
}

func encode(text string, enc encoding.Encoding) ([]byte, error) {
	if enc == unicode.UTF8 && utf8.ValidString(text) {
		return []byte(text), nil
	}
	encoded, err := enc.NewEncoder().String(text)
	return []byte(encoded), err
}

// Apply returns data with its text changed, in the encoding that it had.
func Apply(data []byte, change func(text string) (string, error)) ([]byte, error) {
	enc := encodingOf(data)
	text := decode(data, enc)
	if same, err := encode(text, enc); err != nil || !bytes.Equal(same, data) || IsBinary(data) {
		return nil, errors.New("it is not a text file")
	}
	text, err := change(text)
	if err != nil {
		return nil, err
	}
	if enc == encoding.Nop && strings.Count(text, unknown) > bytes.Count(data, []byte(unknown)) {
		return nil, errors.New(unknown + " stands for bytes that are not UTF-8; change only the text beside it")
	}
	encoded, err := encode(text, enc)
	if err != nil {
		return nil, fmt.Errorf("its encoding, %v, lacks a character of the new text; use an escape or a plainer character", enc)
	}
	return encoded, nil
}
