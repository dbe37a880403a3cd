package disk

import (
	"fmt"
	"os"
)

// ReadBounded is [ReadText] for a file that someone else may have put there:
// it refuses anything but a regular file of at most limit bytes.
func ReadBounded(path string, limit int64) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a regular file", path)
	case info.Size() > limit:
		return "", fmt.Errorf("%s is larger than %d KB", path, limit>>10)
	}
	return ReadText(path)
}
