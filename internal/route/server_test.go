package route

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"belay/internal/event"
)

func TestALocalServerIsAskedForItsRealWindow(t *testing.T) {
	dialects := map[string]map[string]string{
		"llamacpp": {"/props": `{"default_generation_settings":{"n_ctx":7000}}`, "/v1/models": `{"data":[{"id":"m","meta":{"n_ctx_train":99}}]}`},
		"ollama":   {"/api/ps": `{"models":[{"name":"other","context_length":99},{"name":"m:latest","context_length":7000}]}`},
		"lmstudio": {"/api/v1/models": `{"models":[{"key":"m","max_context_length":99,"loaded_instances":[{"config":{"context_length":7000}}]}]}`},
		"vllm":     {"/v1/models": `{"data":[{"id":"m","max_model_len":7000}]}`},
	}
	for name, dialect := range dialects {
		for _, provider := range []string{name, Custom} {
			w := newWorld(t)
			w.serve("127.0.0.1:5", pages(dialect))
			m := w.model(`{"provider":"` + provider + `","baseUrl":"http://127.0.0.1:5/v1","model":"m"}`)
			want(t, name+" as "+provider, m.Info(t.Context()).Window, 7000)
			asked := len(w.requests())
			m.Info(t.Context())
			want(t, "questions after the answer", len(w.requests()), asked)
		}
	}
}

func TestTheWindowIsAskedAgainOnceTheModelIsLoaded(t *testing.T) {
	w := newWorld(t)
	w.serve("127.0.0.1:11434", inTurn(pages(map[string]string{"/api/ps": `{"models":[]}`}), say("hi"),
		pages(map[string]string{"/api/ps": `{"models":[{"name":"m","context_length":4096}]}`})))
	m := w.model(`{"model":"ollama/m"}`)
	want(t, "before", m.Info(t.Context()).Window, assumedLocalWindow)
	w.mustAsk(m)
	want(t, "after", m.Info(t.Context()).Window, 4096)
}

func TestAConfiguredLocalModelNeedsOneConnectionAndNothingElse(t *testing.T) {
	w := newWorld(t)
	w.serve("127.0.0.1:5", say("hi"))
	r := w.router(`{"baseUrl":"http://127.0.0.1:5/v1","model":"m","contextTokens":9000}`, "HTTP_PROXY=http://proxy:3128")
	for _, name := range []string{"", "", "small"} {
		m, err := r.Model(t.Context(), name)
		want(t, "error", err, nil)
		want(t, "window", m.Info(t.Context()).Window, 9000)
		want(t, "unpriced", w.mustAsk(m).Usage.Unpriced, false)
	}
	want(t, "connections", strings.Join(w.dialed, " "), "127.0.0.1:5")
	want(t, "requests, one of them about tools", len(w.requests()), 4)
	want(t, "catalogues read", len(r.catalogues.values), 0)
}

func TestDiscoveryFindsAServerAmongStrangers(t *testing.T) {
	bubble(t, func(t *testing.T, w *world, elapsed func() time.Duration) {
		w.serve("127.0.0.1:1234", func(_ http.ResponseWriter, req *http.Request) { <-req.Context().Done() })
		w.serve("127.0.0.1:8080", pages(map[string]string{"/v1/models": "<html>"}))
		w.serve("127.0.0.1:9931", pages(map[string]string{"/v1/models": `{"data":[{"id":"nomic-embed-text"},{"id":"coder"}]}`}))
		r := w.router(`{}`, "LLAMA_API_KEY=k")
		servers, _ := r.LocalServers(t.Context())
		want(t, "servers", len(servers) == 1 && slices.Equal(servers[0].Models, []string{"coder"}), true)
		want(t, "time", elapsed(), discoverTimeout)
		for _, req := range w.requests() {
			want(t, "key sent to "+req.url, req.header.Get("Authorization"), "")
		}
		for _, name := range []string{"", "small", "llamacpp/coder"} {
			status, id, _ := r.Identify(t.Context(), name)
			want(t, "model for "+name, status.BaseURL+" "+id, "http://127.0.0.1:9931/v1 coder")
		}
	})
}

func TestADiscoveredServerIsTheOneWithTheModelAndIsNamedOnce(t *testing.T) {
	w := newWorld(t)
	w.serve("127.0.0.1:11434", pages(map[string]string{"/v1/models": `{"data":[{"id":"other"}]}`}))
	w.serve("127.0.0.1:8000", inTurn(pages(map[string]string{"/v1/models": `{"data":[{"id":"coder"}]}`}), say("hi")))
	m := w.model(`{"model":"coder"}`)
	w.mustAsk(m)
	w.mustAsk(m)
	notices := eventsOf[event.Notice](w)
	want(t, "one notice of vllm", len(notices) == 1 && strings.Contains(notices[0].Text, "vllm/coder"), true)
}

func TestNothingFoundIsMarkedForAFirstRun(t *testing.T) {
	w := newWorld(t)
	_, err := w.router(`{}`).Model(t.Context(), "")
	setup, ok := errors.AsType[*SetupError](err)
	want(t, "unconfigured", ok && setup.Unconfigured, true)
	for _, address := range w.dialed {
		want(t, address+" is loopback", strings.HasPrefix(address, "127.0.0.1:"), true)
	}
}

func TestModelsComeFromTheCatalogueOrTheServer(t *testing.T) {
	w := newWorld(t)
	w.serve("127.0.0.1:11434", pages(map[string]string{"/v1/models": `{"data":[{"id":"a"},{"id":"b"}]}`}))
	r := w.router(`{}`)
	hosted, _ := r.Models(t.Context(), "anthropic")
	want(t, "priced without the network", len(hosted) > 3 && hosted[0].Price != nil && len(w.dialed) == 0, true)
	local, _ := r.Models(t.Context(), "ollama")
	want(t, "local", len(local) == 2 && local[1].Name() == "ollama/b", true)
}

func TestATemplateWithoutToolsGetsTheTextProtocolAtOnce(t *testing.T) {
	for supported, calls := range map[string]int{"false": 1, "true": 0} {
		w := newWorld(t)
		w.serve("127.0.0.1:5", func(out http.ResponseWriter, req *http.Request) {
			if req.URL.Path == "/props" {
				fmt.Fprintf(out, `{"chat_template_caps":{"supports_tools":%s}}`, supported)
			} else {
				say("Reading it. "+textCall)(out, req)
			}
		})
		reply := w.mustAsk(w.model(`{"baseUrl":"http://127.0.0.1:5/v1","model":"m","contextTokens":9000}`))
		want(t, "calls read from the text", len(reply.Calls), calls)
	}
}
