package app

import (
	"net/http"
	"os"
	"slices"

	"belay/internal/event"
)

// maxImageBytes is the most that every provider takes.
const maxImageBytes = 5 << 20

// Image loads a picture that the user named, from anywhere that they can read.
func (h Host) Image(path string) (event.Image, error) {
	if info, err := os.Stat(h.Abs(path)); err == nil && (!info.Mode().IsRegular() || info.Size() > maxImageBytes) {
		return event.Image{}, Usagef("%s is not an image file of at most %d MB", path, maxImageBytes>>20)
	}
	data, err := os.ReadFile(h.Abs(path))
	if err != nil {
		return event.Image{}, Usagef("cannot read the image: %w", err)
	}
	mediaType := http.DetectContentType(data)
	if !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType) {
		return event.Image{}, Usagef("%s is not a PNG, JPEG, GIF or WebP image", path)
	}
	return event.Image{MediaType: mediaType, Data: data}, nil
}
