package route

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"belay/internal/config"
	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/proc"
)

// A world is a network of pipes. Nothing in it reaches a real socket, and it
// works inside a synctest bubble.
type world struct {
	t    *testing.T
	home string

	mu      sync.Mutex
	servers map[string]*listener
	dialed  []string
	seen    []seenRequest
	events  []event.Body
}

type seenRequest struct {
	url    string
	header http.Header
	body   string
}

func newWorld(t *testing.T) *world {
	return &world{t: t, home: t.TempDir(), servers: map[string]*listener{}}
}

// router reads settings as JSON, the way that a user writes them.
func (w *world) router(settings string, env ...string) *Router {
	w.t.Helper()
	var models config.Models
	decoder := json.NewDecoder(strings.NewReader(settings))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&models); err != nil {
		w.t.Fatal(err)
	}
	return New(Options{Settings: models, Env: proc.Env(env), Home: w.home, Dial: w.dial})
}

func (w *world) model(settings string, env ...string) model.Model {
	w.t.Helper()
	m, err := w.router(settings, env...).Model(w.t.Context(), "")
	if err != nil {
		w.t.Fatal(err)
	}
	return m
}

func (w *world) dial(_ context.Context, _, address string) (net.Conn, error) {
	w.mu.Lock()
	w.dialed = append(w.dialed, address)
	l := w.servers[address]
	w.mu.Unlock()
	if l == nil {
		return nil, fmt.Errorf("dial %s: connection refused", address)
	}
	client, server := net.Pipe()
	select {
	case l.conns <- server:
		return client, nil
	case <-l.closed: // a probe that was given up can dial after its test
		return nil, net.ErrClosed
	}
}

type listener struct {
	conns  chan net.Conn
	closed chan struct{}
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}
func (l *listener) Close() error   { close(l.closed); return nil }
func (l *listener) Addr() net.Addr { return &net.TCPAddr{} }

func (w *world) listen(address string) net.Listener {
	l := &listener{make(chan net.Conn), make(chan struct{})}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.servers[address] = l
	return l
}

func (w *world) serve(address string, handler http.HandlerFunc) {
	w.serveOn(w.listen(address), handler)
}

func (w *world) serveOn(l net.Listener, handler http.HandlerFunc) {
	server := &http.Server{ErrorLog: log.New(io.Discard, "", 0), Handler: http.HandlerFunc(func(out http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		w.mu.Lock()
		w.seen = append(w.seen, seenRequest{req.Host + req.URL.Path, req.Header, string(body)})
		w.mu.Unlock()
		handler(out, req)
	})}
	go func() { _ = server.Serve(l) }()
	w.t.Cleanup(func() { server.Close() })
}

func (w *world) requests() []seenRequest {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.seen)
}

func (w *world) sink(b event.Body) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.events = append(w.events, b)
}

func eventsOf[B event.Body](w *world) (found []B) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, b := range w.events {
		if b, ok := b.(B); ok {
			found = append(found, b)
		}
	}
	return found
}

var readFile = event.ToolSpec{Name: "read_file", Schema: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}}}`)}

func (w *world) ask(m model.Model, history ...*model.Message) (event.Reply, error) {
	req := model.Request{Messages: append([]*model.Message{{Role: model.User, Text: "hello"}}, history...)}
	req.Tools = []event.ToolSpec{readFile}
	return m.Stream(w.t.Context(), req, w.sink)
}

func (w *world) mustAsk(m model.Model, history ...*model.Message) event.Reply {
	w.t.Helper()
	reply, err := w.ask(m, history...)
	if err != nil {
		w.t.Fatal(err)
	}
	return reply
}

// inTurn answers each request with the next step, and then with the last.
func inTurn(steps ...http.HandlerFunc) http.HandlerFunc {
	var mu sync.Mutex
	return func(out http.ResponseWriter, req *http.Request) {
		mu.Lock()
		step := steps[0]
		if len(steps) > 1 {
			steps = steps[1:]
		}
		mu.Unlock()
		step(out, req)
	}
}

// pages answers each of its paths with JSON, and any other with 404.
func pages(byPath map[string]string) http.HandlerFunc {
	return func(out http.ResponseWriter, req *http.Request) {
		page, ok := byPath[req.URL.Path]
		if !ok {
			out.WriteHeader(http.StatusNotFound)
		}
		io.WriteString(out, page)
	}
}

func chunk(out http.ResponseWriter, data string) {
	out.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(out, "data: %s\n\n", data)
	out.(http.Flusher).Flush()
}

func delta(out http.ResponseWriter, delta string) {
	chunk(out, `{"choices":[{"index":0,"delta":`+delta+`}]}`)
}

func finish(out http.ResponseWriter, usage string) {
	chunk(out, `{"choices":[{"index":0,"delta":{},"finish_reason":"stop"}],"usage":`+usage+`}`)
	chunk(out, "[DONE]")
}

const someUsage = `{"prompt_tokens":1000,"completion_tokens":100}`

func say(text string) http.HandlerFunc { return sayCounted(text, someUsage) }

func sayCounted(text, usage string) http.HandlerFunc {
	return func(out http.ResponseWriter, _ *http.Request) {
		delta(out, fmt.Sprintf(`{"content":%q}`, text))
		finish(out, usage)
	}
}

// refuse answers with an error. Headers come as name, value.
func refuse(status int, code, message string, headers ...string) http.HandlerFunc {
	return func(out http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(headers, 2) {
			out.Header().Set(pair[0], pair[1])
		}
		out.WriteHeader(status)
		fmt.Fprintf(out, `{"error":{"code":%q,"message":%q}}`, code, message)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one with %q", err, part)
		}
	}
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
