package event

import (
	"net/http"
	"slices"
)

// MaxImageBytes is the most that every provider takes: 5 MB once in base64.
const MaxImageBytes = 3_750_000

// ImageType returns the media type of a file that opens with head, and whether
// it is a picture that every provider takes.
func ImageType(head []byte) (mediaType string, ok bool) {
	mediaType = http.DetectContentType(head)
	return mediaType, slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType)
}
