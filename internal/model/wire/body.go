package wire

import (
	"bytes"
	"encoding/json"
	"io"
	"net"
	"slices"

	"belay/internal/plainjson"
)

// A Body is a JSON request held as pieces, most of them the remembered bytes
// of messages. They are never joined: the connection reads them in turn.
type Body struct {
	pieces [][]byte
	// spots index the empty pieces that end the last request and this one.
	spots [2]int
}

// NewBody starts a body with the fields of the struct head, and opens an array
// named list for about the given number of messages.
func NewBody[T any](head T, list string, messages int) *Body {
	fields := bytes.TrimSuffix(JSON(head), []byte("}"))
	body := &Body{pieces: make([][]byte, 0, 4*messages+16)}
	body.Add(fields, []byte(`,"`+list+`":[`))
	return body
}

// Add appends pieces, which must not change afterwards.
func (b *Body) Add(pieces ...[]byte) { b.pieces = append(b.pieces, pieces...) }

var comma = []byte(",")

// Item appends pieces as the next element of the array that is open.
func (b *Body) Item(pieces ...[]byte) {
	if !bytes.HasSuffix(b.pieces[len(b.pieces)-1], []byte("[")) {
		b.Add(comma)
	}
	b.Add(pieces...)
}

// End closes the array and the object that [NewBody] opened.
func (b *Body) End() *Body {
	b.Add([]byte("]}"))
	return b
}

// with sets the members of a JSON object in the body, over any of the same name.
func (b *Body) with(object []byte) *Body {
	if object == nil {
		return b
	}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(append(slices.Clip(b.pieces[0]), '}'), &fields) // both are JSON that was encoded here
	_ = json.Unmarshal(object, &fields)
	b.pieces[0] = bytes.TrimSuffix(JSON(fields), []byte("}"))
	return b
}

// Spot notes that a cache mark could go here, before the closing brace of a block.
func (b *Body) Spot() {
	b.spots[1] = len(b.pieces)
	b.Add(nil)
}

// Answered notes that an earlier request ended at the latest spot.
func (b *Body) Answered() { b.spots[0] = b.spots[1] }

// CacheMark is the field that asks Claude to cache all up to the end of its block.
const CacheMark = `,"cache_control":{"type":"ephemeral"}`

// Mark puts a cache mark where this request ends, and one where the last one
// did, since a mark finds an earlier cache entry only within 20 blocks.
func (b *Body) Mark() {
	for _, spot := range b.spots {
		if spot > 0 {
			b.pieces[spot] = []byte(CacheMark)
		}
	}
}

func (b *Body) size() (n int64) {
	for _, piece := range b.pieces {
		n += int64(len(piece))
	}
	return n
}

func (b *Body) open() io.ReadCloser {
	unread := net.Buffers(slices.Clone(b.pieces))
	return io.NopCloser(&unread)
}

// JSON encodes a value on one line, leaving <, > and & as they are. The value's
// type must be one that always encodes, and its raw parts valid.
func JSON[T any](value T) []byte {
	var out bytes.Buffer
	if err := plainjson.Encoder(&out, "").Encode(value); err != nil {
		panic(err)
	}
	return out.Bytes()[:out.Len()-1]
}

// Elements encodes values as an array without its brackets.
func Elements[T any](values []T) []byte {
	if len(values) == 0 {
		return nil
	}
	return inside(JSON(values))
}

// Escape encodes text as a string without its quotes.
func Escape(text string) []byte { return inside(JSON(text)) }

func inside(value []byte) []byte { return value[1 : len(value)-1] }

func isBlank(data []byte) bool { return len(bytes.TrimSpace(data)) == 0 }
