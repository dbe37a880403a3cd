package chat

import (
	"bytes"

	"belay/internal/model"
	"belay/internal/model/wire"
)

// The fixed pieces of a body.
var (
	openUser    = []byte(`{"role":"user","content":`)
	openParts   = []byte(`[{"type":"text","text":"`)
	closeParts  = []byte(`]}`)
	closeString = []byte(`"}`)
	quote       = []byte(`"`)
	brace       = []byte(`}`)
	paragraph   = []byte(`\n\n`)
	toolImages  = []byte(`Images from the tool results above:`)
	interlude   = []byte(`{"role":"assistant","content":"Noted."}`)
	// separator parts the sections of a remembered message; JSON on one line has none.
	separator = []byte("\n")
)

// A writer lays out the messages of one request. Many chat templates demand
// that the user and the assistant take turns, so all that the user says between
// two replies is gathered into one message.
type writer struct {
	*protocol
	body          *wire.Body
	texts, images [][]byte
	afterTool     bool
}

func (w *writer) system(text string) {
	switch {
	case text == "":
	case w.cacheMarks:
		w.body.Item([]byte(`{"role":"system","content":`), openParts, wire.Escape(text), []byte(`"`+wire.CacheMark+`}]}`))
	default:
		w.body.Item([]byte(`{"role":"system","content":`), wire.JSON(text), brace)
	}
}

func (w *writer) message(m *model.Message) {
	if m.Role == model.Assistant {
		w.userTurn()
		w.body.Answered()
		w.body.Item(m.Encoded(w.key, w.encodeReply))
		w.afterTool = false
		return
	}
	opening, rest, _ := bytes.Cut(m.Encoded(w.key, w.encodeSections), separator)
	images, text, _ := bytes.Cut(rest, separator)
	if m.Role == model.Tool {
		w.body.Item(opening)
		w.content([][]byte{text}, nil)
		w.afterTool = true
	} else {
		w.texts = append(w.texts, text)
	}
	if len(images) > 0 { // a tool's message cannot hold any, so they join the user's
		if len(w.texts) == 0 {
			w.texts = append(w.texts, toolImages)
		}
		w.images = append(w.images, images)
	}
}

// userTurn writes what was gathered, if anything was.
func (w *writer) userTurn() {
	if len(w.texts) == 0 {
		return
	}
	if w.afterTool && w.strictTurns {
		w.body.Item(interlude)
	}
	w.body.Item(openUser)
	w.content(w.texts, w.images)
	w.texts, w.images = w.texts[:0], w.images[:0]
}

// content finishes a message, with a plain string where one will do.
func (w *writer) content(texts, images [][]byte) {
	parts := w.cacheMarks || len(images) > 0
	before := quote
	if parts {
		before = openParts
	}
	for _, text := range texts {
		w.body.Add(before, text)
		before = paragraph
	}
	if !parts {
		w.body.Add(closeString)
		return
	}
	w.body.Add(quote)
	w.body.Spot()
	w.body.Add(brace)
	for _, image := range images {
		w.body.Item(image)
	}
	w.body.Add(closeParts)
}

type imagePart struct {
	Type  string   `json:"type"`
	Image imageURL `json:"image_url"`
}

type imageURL struct {
	URL string `json:"url"`
}

// encodeSections returns the opening of a tool's message, its images and its text.
func (p *protocol) encodeSections(m *model.Message) []byte {
	var opening []byte
	if m.Role == model.Tool {
		opening = []byte(`{"role":"tool","tool_call_id":"` + p.ids.Fit(m.CallID) + `","content":`)
	}
	text, images := wire.Content(m, p.info)
	var parts []imagePart
	for _, image := range images {
		parts = append(parts, imagePart{"image_url", imageURL{wire.DataURL(image)}})
	}
	return bytes.Join([][]byte{opening, wire.Elements(parts), wire.Escape(text)}, separator)
}
