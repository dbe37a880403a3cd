// Package client calls belay's server: it finds or starts one, signs in to it,
// and queues and follows runs.
package client

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"belay/internal/api"
	"belay/internal/event"
)

const (
	// silence is how long a server may send nothing. It writes to a quiet stream every 15 s.
	silence = 45 * time.Second
	// How long to go on trying a stream, and any other request that is safe to repeat.
	streamPatience, requestPatience = 2 * time.Minute, 10 * time.Second
	// maxReply leaves room for a run's record with its longest texts, escaped.
	maxReply = 64 << 20
)

// A Client calls one server with one key.
type Client struct {
	Endpoint
	transport http.RoundTripper
}

// New returns a client. It follows no redirect, which could take the key elsewhere.
func New(endpoint Endpoint, transport http.RoundTripper) *Client {
	return &Client{endpoint, transport}
}

// A Refusal is a reply whose status is 300 or above.
type Refusal struct {
	api.Code
	Status  int
	Message string
}

func (r *Refusal) Error() string { return fmt.Sprintf("%s (HTTP %d): %s", r.Code, r.Status, r.Message) }

// Refused reports whether the server answered with this code.
func Refused(err error, code api.Code) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && refusal.Code == code
}

// passing reports whether a failure may mend by itself.
func passing(err error) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return !ok || refusal.Status >= http.StatusInternalServerError || refusal.Code == api.RateLimited
}

type request struct {
	method, path string
	header       http.Header
	body         []byte
}

func get(path string) request { return request{method: http.MethodGet, path: path} }

func post[T any](path string, body T) request {
	data, _ := json.Marshal(body) // the types of package api always have JSON
	return request{http.MethodPost, path, http.Header{"Content-Type": {"application/json"}}, data}
}

func runPath(id string) string { return "/v1/runs/" + url.PathEscape(id) }

// send makes a request, and passes the body of a success to read.
func (c *Client) send(ctx context.Context, r request, read func(io.Reader) error) error {
	endpoint, err := c.current()
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	watchdog := time.AfterFunc(silence, func() { stop(errors.New("it has gone silent")) })
	defer watchdog.Stop()
	sent, err := http.NewRequestWithContext(ctx, r.method, endpoint.URL+r.path, bytes.NewReader(r.body))
	if err != nil {
		return err
	}
	if r.header != nil {
		sent.Header = r.header.Clone()
	}
	if endpoint.Key != "" {
		sent.Header.Set("Authorization", "Bearer "+endpoint.Key)
	}
	response, err := c.transport.RoundTrip(sent)
	if err != nil {
		return fmt.Errorf("cannot reach %s: %w", endpoint.URL, err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return refusalOf(response)
	}
	return read(watched{response.Body, watchdog})
}

// watched runs its watchdog only while it waits for the server, since a slow reader is no fault.
type watched struct {
	body     io.Reader
	watchdog *time.Timer
}

func (w watched) Read(p []byte) (int, error) {
	w.watchdog.Reset(silence)
	defer w.watchdog.Stop()
	return w.body.Read(p)
}

func refusalOf(response *http.Response) *Refusal {
	var body api.Refusal
	if json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&body) != nil || body.Error == nil || body.Error.Code == "" {
		body.Error = api.Errorf("unexpected_reply", "this is not a reply of belay's server; check its URL")
	}
	if body.Error.Code == api.Unauthorized && response.Request.Header.Get("Authorization") != "" {
		body.Error.Message = "the key is unknown or revoked; sign in with 'belay login --server URL'"
	}
	return &Refusal{body.Error.Code, response.StatusCode, body.Error.Message}
}

func call[T any](ctx context.Context, c *Client, r request) (reply T, err error) {
	err = c.send(ctx, r, func(body io.Reader) error {
		if err := json.NewDecoder(io.LimitReader(body, maxReply)).Decode(&reply); err != nil {
			return fmt.Errorf("cannot read the reply of %s: %w; check that it is belay's server", c.URL, err)
		}
		return nil
	})
	return reply, err
}

// insist is call for a request that is safe to repeat, and too important to lose to one failure.
func insist[T any](ctx context.Context, c *Client, r request) (T, error) {
	for wait := (backoff{patience: requestPatience}); ; {
		if reply, err := call[T](ctx, c, r); err == nil || !passing(err) || !wait.next(ctx) {
			return reply, err
		}
	}
}

// A backoff spaces out the tries that follow a failure.
type backoff struct{ patience, waited time.Duration }

// next waits, and reports whether to try again.
func (b *backoff) next(ctx context.Context) bool {
	if b.waited >= b.patience {
		return false
	}
	delay := min(max(b.waited, 50*time.Millisecond), 2*time.Second)
	b.waited += delay
	select {
	case <-ctx.Done():
		return false
	case <-time.After(delay):
		return true
	}
}

// Create queues a run, once however often the request has to be sent.
func (c *Client) Create(ctx context.Context, run api.RunRequest) (api.Run, error) {
	r := post("/v1/runs", run)
	r.header.Set("Idempotency-Key", rand.Text())
	return insist[api.Run](ctx, c, r)
}

// Run returns a run's record.
func (c *Client) Run(ctx context.Context, id string) (api.Run, error) {
	return call[api.Run](ctx, c, get(runPath(id)))
}

// Runs returns up to limit runs, newest first. A status or a chat, if given, narrows them.
func (c *Client) Runs(ctx context.Context, status, chat string, limit int) (runs []api.Run, err error) {
	for after := ""; ; {
		query := url.Values{"status": {status}, "chat": {chat}, "after": {after}, "limit": {strconv.Itoa(min(limit-len(runs), 200))}}
		page, err := call[api.RunPage](ctx, c, get("/v1/runs?"+query.Encode()))
		if runs, after = append(runs, page.Runs...), page.Next; err != nil || after == "" || len(runs) >= limit {
			return runs, err
		}
	}
}

// Cancel asks for a run to be stopped, and returns its record.
func (c *Client) Cancel(ctx context.Context, id string) (api.Run, error) {
	return insist[api.Run](ctx, c, request{method: http.MethodPost, path: runPath(id) + "/cancel"})
}

// Answer replies to the question that a run waits on.
func (c *Client) Answer(ctx context.Context, id string, answer event.Answer) (api.Run, error) {
	return call[api.Run](ctx, c, post(runPath(id)+"/answer", answer))
}

// Patch returns all that a run changed, or none of it.
func (c *Client) Patch(ctx context.Context, id string) (patch []byte, err error) {
	err = c.send(ctx, get(runPath(id)+"/patch"), func(body io.Reader) (err error) {
		patch, err = io.ReadAll(body)
		return err
	})
	return patch, err
}

// CreateChat opens a chat.
func (c *Client) CreateChat(ctx context.Context) (api.Chat, error) {
	return call[api.Chat](ctx, c, post("/v1/chats", api.ChatRequest{}))
}

// Whoami describes the key and the server.
func (c *Client) Whoami(ctx context.Context) (api.Identity, error) {
	return call[api.Identity](ctx, c, get("/v1/whoami"))
}
