package app

import (
	"os"
	"regexp"
	"strings"
	"sync"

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

// picturePath finds a path as people type it, or as a terminal pastes a dropped file.
var picturePath = sync.OnceValue(func() *regexp.Regexp {
	const extension = `\.(?:png|jpe?g|gif|webp)`
	return regexp.MustCompile(`(?i)"[^"\n]+` + extension + `"|'[^'\n]+` + extension + `'|(?:\\ |[^\s"'(` + "`" + `])+` + extension + `\b`)
})

// Message returns what the user typed, with the pictures that it names by path.
// A name that leads to no file is only a word.
func (h Host) Message(text string) (event.UserMessage, error) {
	message := event.UserMessage{Text: text}
	attached := map[string]bool{}
	for _, found := range picturePath().FindAllString(text, -1) {
		path := h.Typed(strings.ReplaceAll(strings.TrimPrefix(strings.Trim(found, `"'`), "@"), `\ `, " "))
		if _, err := os.Stat(path); err != nil || attached[path] {
			continue
		}
		attached[path] = true
		image, err := h.Image(path)
		if err != nil {
			return message, err
		}
		message.Images = append(message.Images, image)
	}
	return message, nil
}
