package app

import (
	"os"

	"belay/internal/event"
)

// Image loads a picture that the user named, from anywhere that they can read.
func (h Host) Image(path string) (event.Image, error) {
	if info, err := os.Stat(h.Abs(path)); err == nil && (!info.Mode().IsRegular() || info.Size() > event.MaxImageBytes) {
		return event.Image{}, Usagef("%s is not an image file of at most %d bytes", path, event.MaxImageBytes)
	}
	data, err := os.ReadFile(h.Abs(path))
	if err != nil {
		return event.Image{}, Usagef("cannot read the image: %w", err)
	}
	mediaType, ok := event.ImageType(data)
	if !ok {
		return event.Image{}, Usagef("%s is not a PNG, JPEG, GIF or WebP image", path)
	}
	return event.Image{MediaType: mediaType, Data: data}, nil
}
