package acp

import (
	"encoding/base64"
	"net/url"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"belay/internal/app"
	"belay/internal/event"
	"belay/internal/session"
)

// messageOf joins a prompt's blocks. A file is named where it was mentioned,
// and the text that the editor sent of it follows the user's words.
func messageOf(blocks []sdk.ContentBlock) (message event.UserMessage, err error) {
	var words, attached strings.Builder
	for _, block := range blocks {
		switch {
		case block.Text != nil:
			words.WriteString(block.Text.Text)
		case block.ResourceLink != nil:
			words.WriteString(mention(block.ResourceLink.Uri))
		case block.Image != nil:
			err = addImage(&message, block.Image.Data)
		case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
			file := block.Resource.Resource.TextResourceContents
			words.WriteString(mention(file.Uri))
			attached.WriteString("\n\n" + strings.TrimSpace(mention(file.Uri)) + ":\n" + session.Fence(file.Text))
		case block.Resource != nil && block.Resource.Resource.BlobResourceContents != nil:
			err = addImage(&message, block.Resource.Resource.BlobResourceContents.Blob)
		default:
			err = app.Usagef("belay takes text, files and pictures, and no sound")
		}
		if err != nil {
			return message, err
		}
	}
	if message.Text = strings.TrimSpace(words.String() + attached.String()); message.Text == "" && message.Images == nil {
		return message, app.Usagef("the prompt is empty")
	}
	return message, nil
}

// mention names a file as the user of a terminal would. It keeps a range of lines.
func mention(uri string) string {
	if u, err := url.Parse(uri); err == nil && u.Scheme == "file" {
		uri = "@" + strings.TrimSuffix(u.Path+"#"+u.Fragment, "#")
	}
	return " " + uri + " "
}

func addImage(message *event.UserMessage, encoded string) error {
	data, err := base64.StdEncoding.DecodeString(encoded)
	mediaType, known := event.ImageType(data)
	if err != nil || !known || len(data) > event.MaxImageBytes {
		return app.Usagef("an attachment is neither text nor a PNG, JPEG, GIF or WebP picture of at most %d bytes", event.MaxImageBytes)
	}
	message.Images = append(message.Images, event.Image{MediaType: mediaType, Data: data})
	return nil
}
