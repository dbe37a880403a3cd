// Package event defines everything that the core tells its clients. The
// durable events are also the entries of a session's log, so their JSON form
// is a stored format: add fields and kinds, never change one.
package event

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/tidwall/gjson"

	"belay/internal/plainjson"
)

// A Kind names a type of event in JSON.
type Kind string

// A Body is the content of an event. Bodies are passed by value.
type Body interface{ Kind() Kind }

// A Sink receives events as they happen. It may be called from any goroutine.
type Sink func(Body)

// Discard is the Sink for a caller that wants no progress.
func Discard(Body) {}

// A Header places an entry in its log.
type Header struct {
	// Seq counts a session's durable events from 1. It is 0 for a delta.
	Seq int64 `json:"seq,omitempty"`
	// Parent is the entry that this one follows. It is Seq-1 except after a rewind.
	Parent int64 `json:"parent,omitempty"`
	Kind   Kind  `json:"type"`
}

// An Event is a Body with its place and time.
type Event struct {
	Header
	Time    time.Time `json:"time"`
	Session string    `json:"session"`
	Body    Body      `json:"data"`
}

// UnmarshalJSON reads an event. A kind that this release does not know is
// kept whole as an [Unknown].
func (e *Event) UnmarshalJSON(data []byte) error {
	kind := Kind(gjson.GetBytes(data, "type").Str)
	if decode, known := decoders[kind]; known {
		return decode(e, data)
	}
	raw, err := decodeWith[json.RawMessage](e, data)
	e.Body = Unknown{kind, raw}
	return err
}

// decodeWith fills e's other fields and returns its body, in one pass over data.
func decodeWith[B any](e *Event, data []byte) (B, error) {
	type fields Event
	whole := struct {
		*fields
		Body B `json:"data"`
	}{fields: (*fields)(e)}
	err := json.Unmarshal(data, &whole)
	return whole.Body, err
}

// Unknown is an event written by a later release.
type Unknown struct {
	kind Kind
	data json.RawMessage
}

func (u Unknown) Kind() Kind { return u.kind }

// MarshalJSON returns the body as it was read.
func (u Unknown) MarshalJSON() ([]byte, error) { return u.data, nil }

var decoders = map[Kind]func(*Event, []byte) error{}

// register makes a kind decodable. Each file registers its own kinds.
func register[B Body]() {
	var zero B
	decoders[zero.Kind()] = func(e *Event, data []byte) error {
		body, err := decodeWith[*B](e, data)
		if err != nil || body == nil {
			return fmt.Errorf("%s event: %w", zero.Kind(), cmp.Or(err, errors.New("it has no data")))
		}
		e.Body = *body
		return nil
	}
}

// delta marks a body that is shown and never stored.
type delta struct{}

func (delta) transient() {}

// Durable reports whether a body belongs in the log.
func Durable(b Body) bool {
	_, transient := b.(interface{ transient() })
	return !transient
}

// A Masker replaces the secrets in a text.
type Masker func(string) string

// Mask returns b with the secrets in its texts replaced.
func Mask(b Body, mask Masker) Body {
	if m, ok := b.(interface{ masked(Masker) Body }); ok {
		return m.masked(mask)
	}
	return b
}

// Write writes e as one line of JSON, the form of logs and of `run --json`.
func Write(w io.Writer, e Event) error {
	return plainjson.Encoder(w, "").Encode(e)
}
