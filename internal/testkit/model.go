package testkit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Model is a server on loopback that plays a script.
type Model struct {
	server *httptest.Server
	script script

	mu       sync.Mutex
	requests []Request
	played   int
	invalid  error
	watch    func(n int, r Request)
}

// NewModel starts a model. The caller closes it.
func NewModel(text string) (*Model, error) {
	s, err := parseScript(text)
	if err != nil {
		return nil, err
	}
	m := &Model{script: s}
	m.server = httptest.NewServer(http.HandlerFunc(m.serve))
	return m, nil
}

// Env returns the variables that point belay at the model. Capturing lessons is
// off, since its requests would take replies that a script means for the turn.
func (m *Model) Env() []string {
	return []string{"BELAY_BASE_URL=" + m.server.URL + "/v1", "BELAY_MODEL=scripted", "BELAY_MEMORY_CAPTURE=off"}
}

// OnRequest has watch see each later request before it is answered.
func (m *Model) OnRequest(watch func(n int, r Request)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.watch = watch
}

// Requests returns those received so far.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Close stops the server and returns what was wrong with the first invalid request.
func (m *Model) Close() error {
	m.server.CloseClientConnections()
	m.server.Close()
	return m.invalid
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.URL.Path == "/v1/models":
		fmt.Fprint(w, `{"object":"list","data":[{"id":"scripted","object":"model"}]}`)
	case r.URL.Path != "/v1/chat/completions":
		http.NotFound(w, r)
	default:
		if body, err := io.ReadAll(r.Body); err == nil {
			next, n := m.choose(body)
			next.tokens = cmp.Or(next.tokens, len(body)/4)
			next.play(w, r, n)
		}
	}
}

func (m *Model) choose(body []byte) (reply, int) {
	request, err := parseRequest(body)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, request)
	n := len(m.requests)
	if m.watch != nil {
		m.watch(n, request)
	}
	if err != nil {
		m.invalid = cmp.Or(m.invalid, fmt.Errorf("request %d: %w", n, err))
		return refusal("invalid_request", err.Error()), n
	}
	if window := m.script.window; window > 0 && len(body)/4 > window {
		return refusal("context_length_exceeded", fmt.Sprintf("This model's maximum context length is %d tokens.", window)), n
	}
	for _, s := range m.script.sections[1:] {
		if request.holds(s.when) {
			return s.replies[min(request.replies(), len(s.replies)-1)], n
		}
	}
	if replies := m.script.sections[0].replies; m.played < len(replies) {
		m.played++
		return replies[m.played-1], n
	}
	return refusal("invalid_request", "the script has ended"), n
}

func refusal(code, message string) reply {
	return reply{status: http.StatusBadRequest, text: fmt.Sprintf(`{"error":{"code":%q,"message":%q}}`, code, message)}
}

func (r reply) play(w http.ResponseWriter, request *http.Request, n int) {
	select {
	case <-time.After(r.delay):
	case <-request.Context().Done():
		return
	}
	if r.status != 0 {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(r.status)
		fmt.Fprint(w, r.text)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(delta string) { fmt.Fprintf(w, "data: {\"choices\":[{\"index\":0,\"delta\":%s}]}\n\n", delta) }
	stream := func(field, words string) {
		for word := range strings.SplitAfterSeq(words, " ") {
			text, _ := json.Marshal(word)
			send(fmt.Sprintf(`{%q:%s}`, field, text))
			if r.pace > 0 && http.NewResponseController(w).Flush() == nil && request.Context().Err() == nil {
				time.Sleep(r.pace)
			}
		}
	}
	if r.reasoning != "" {
		stream("reasoning_content", r.reasoning)
	}
	stream("content", r.text)
	finish := "stop"
	for i, c := range r.calls {
		sent := wireCall{Index: i, ID: fmt.Sprintf("call_%d_%d", n, i), Type: "function"}
		sent.Function.Name, sent.Function.Arguments = c.name, c.arguments
		encoded, _ := json.Marshal(sent)
		send(fmt.Sprintf(`{"tool_calls":[%s]}`, encoded))
		finish = "tool_calls"
	}
	if r.hang {
		_ = http.NewResponseController(w).Flush()
		<-request.Context().Done()
	}
	if r.hang || r.dropped {
		return
	}
	if r.truncated {
		finish = "length"
	}
	fmt.Fprintf(w, "data: {\"choices\":[{\"index\":0,\"delta\":{},\"finish_reason\":%q}],\"usage\":{\"prompt_tokens\":%d,\"completion_tokens\":20}}\n\ndata: [DONE]\n\n", finish, r.tokens)
}
