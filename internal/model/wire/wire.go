// Package wire holds what the wire protocols share: the exchange with the
// server, the request body, the growing reply and the meaning of errors.
package wire

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"belay/internal/event"
	"belay/internal/model"
)

const (
	// maxStream bounds a response, far above the longest reply of any model.
	maxStream = 256 << 20
	// drainTime is how long the end of a finished response is awaited, so that
	// its connection can serve the next request.
	drainTime = 50 * time.Millisecond
)

// A Protocol is what tells one wire from another.
type Protocol interface {
	// Encode writes a request whose messages all have content, and whose last
	// message is not the assistant's.
	Encode(req model.Request) *Body
	// Lacks names a control that the protocol has no way to ask for, or is "".
	Lacks(model.Controls) string
	// Decoder returns a decoder that fills draft from one response.
	Decoder(draft *Draft) Decoder
}

// A Decoder reads the events of one response.
type Decoder interface {
	// Event takes the data of the next event and reports whether it was the last.
	Event(data []byte) (last bool, err error)
	// Replay returns the [event.Reply.Replay] of what has arrived.
	Replay() json.RawMessage
}

// New returns the model that speaks protocol to an endpoint through an SDK.
func New(endpoint model.Endpoint, protocol Protocol, post Post) model.Model {
	return &remote{endpoint, protocol, post}
}

type remote struct {
	endpoint model.Endpoint
	protocol Protocol
	post     Post
}

func (r *remote) Info(context.Context) model.Info { return r.endpoint.Info }

func (r *remote) Stream(ctx context.Context, req model.Request, sink event.Sink) (event.Reply, error) {
	if lack := r.protocol.Lacks(req.Controls); lack != "" {
		return event.Reply{}, &model.Error{Failure: model.Invalid, Detail: "its protocol has no " + lack}
	}
	req.Messages = sendable(req.Messages)
	draft := &Draft{sink: sink}
	decoder := r.protocol.Decoder(draft)
	err := r.exchange(ctx, r.protocol.Encode(req).with(r.endpoint.Fields), draft, decoder)

	reply := draft.reply(err == nil)
	reply.Provider, reply.Model, reply.Replay = r.endpoint.Info.Provider, r.endpoint.Info.Model, decoder.Replay()
	switch {
	case err == nil:
		return reply, nil
	case ctx.Err() != nil:
		return reply, context.Cause(ctx)
	default:
		return reply, presentable(err, r.endpoint)
	}
}

func (r *remote) exchange(ctx context.Context, body *Body, draft *Draft, decoder Decoder) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	res, err := r.post(ctx, carry(r.endpoint, body))
	if err != nil {
		return err
	}
	defer res.Body.Close()

	stream := bufio.NewReader(io.LimitReader(res.Body, maxStream))
	switch first, _ := stream.Peek(1); string(first) {
	case "<":
		return &model.Error{Failure: model.NotFound, Detail: "the server sent a web page; check the base URL"}
	case "{":
		err = readWhole(stream, decoder)
	default:
		err = readEvents(ctx, stream, draft, decoder)
	}
	if err != nil {
		return err
	}
	if draft.Stop == "" {
		return &model.Error{Failure: model.Transient, Detail: "the stream ended before the reply did"}
	}
	defer time.AfterFunc(drainTime, cancel).Stop()
	_, _ = io.Copy(io.Discard, stream) // the reply is whole either way
	return nil
}

// readWhole reads a response that is one JSON value: an error sent with status
// 200, or the reply of a server that does not stream.
func readWhole(stream io.Reader, decoder Decoder) error {
	data, err := io.ReadAll(stream)
	if err == nil {
		_, err = decoder.Event(data)
	}
	return err
}

func readEvents(ctx context.Context, stream io.Reader, draft *Draft, decoder Decoder) error {
	// Some servers leave out the blank line that closes the last event.
	closed := io.MultiReader(stream, strings.NewReader("\n\n"))
	events := ssestream.NewDecoder(&http.Response{Body: io.NopCloser(closed)})
	for events.Next() {
		if err := ctx.Err(); err != nil {
			return err
		}
		next := events.Event()
		if next.Type == "error" {
			return StreamError(next.Data)
		}
		if isBlank(next.Data) {
			continue
		}
		if last, err := decoder.Event(next.Data); last || err != nil {
			return err
		}
	}
	if draft.Stop != "" {
		return nil // a connection lost after the finish costs the usage at most
	}
	return events.Err()
}

// Unmarshal decodes an event. It skips a field of an unexpected type, since
// events that belay does not know reuse the names of those that it does.
func Unmarshal[T any](data []byte, into *T) error {
	err := json.Unmarshal(data, into)
	if _, broken := errors.AsType[*json.SyntaxError](err); broken {
		return &model.Error{Failure: model.Transient, Detail: "the stream holds a broken event: " + err.Error()}
	}
	return nil
}
