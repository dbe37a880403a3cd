package disk

import (
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text decodes a file as people save it: any byte-order mark is honoured and
// dropped, and CRLF becomes LF.
func Text(data []byte) string {
	// The decoders replace what they cannot read, so there is no error.
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return strings.ReplaceAll(string(decoded), "\r\n", "\n")
}

// ReadText returns the [Text] of the file at path.
func ReadText(path string) (string, error) {
	data, err := os.ReadFile(path)
	return Text(data), err
}
