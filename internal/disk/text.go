package disk

import (
	"fmt"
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

// ReadBounded is [ReadText] for a file that someone else may have put there.
func ReadBounded(path string, limit int64) (string, error) {
	data, err := ReadRegular(path, limit)
	return Text(data), err
}

// ReadRegular refuses anything but a regular file of at most limit bytes, and
// so never blocks on a pipe.
func ReadRegular(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > limit:
		return nil, fmt.Errorf("%s is larger than %d KB", path, limit>>10)
	}
	return os.ReadFile(path)
}
