//go:build unix

package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// replay serves raw event streams, one for each POST, and returns its URL and
// a function that gives the bodies received.
func replay(t *testing.T, streams ...[]string) (url string, received func() []gjson.Result) {
	var mu sync.Mutex
	var bodies []gjson.Result
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		if r.Method != http.MethodPost || len(bodies) == len(streams) {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for _, data := range streams[len(bodies)] {
			fmt.Fprintf(w, "data: %s\n\n", data)
		}
		bodies = append(bodies, gjson.ParseBytes(body))
	}))
	t.Cleanup(server.Close)
	return server.URL + "/v1", func() []gjson.Result {
		mu.Lock()
		defer mu.Unlock()
		return bodies
	}
}

func chatCall(id, tool, arguments string) string {
	return fmt.Sprintf(`{"choices":[{"delta":{"tool_calls":[{"index":0,"id":%q,"function":{"name":%q,"arguments":%q}}]}}]}`, id, tool, arguments)
}

const chatAnswer = `{"choices":[{"delta":{"content":"Done."},"finish_reason":"stop"}]}`

func TestSwitchingModelsDropsForeignReasoningAndMendsCallIDs(t *testing.T) {
	t.Parallel()
	signedCall := []string{
		`{"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.text","text":"Hm.","signature":"FIRST-SIGNATURE"}]}}]}`,
		chatCall("functions.list_files:0", "list_files", "{}"), "[DONE]",
	}
	url, received := replay(t, signedCall, signedCall, []string{chatAnswer}, []string{
		`{"type":"content_block_start","index":0,"content_block":{"type":"thinking"}}`,
		`{"type":"content_block_delta","index":0,"delta":{"signature":"SECOND-SIGNATURE"}}`,
		`{"type":"content_block_stop","index":0}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":"Done."}}`,
		`{"type":"content_block_stop","index":1}`,
		`{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`, `{"type":"message_stop"}`,
	}, []string{chatAnswer})
	b := newBench(t, "")
	b.env = append(b.env, "BELAY_BASE_URL=", "BELAY_MODEL=")
	b.run("config", "set", "providers", fmt.Sprintf(`{"one":{"baseUrl":%q},"two":{"baseUrl":%[1]q,"wire":"anthropic"}}`, url))
	b.run("run", "look", "--model", "one/m")
	b.run("run", "-c", "last", "again", "--model", "two/m")
	b.run("run", "-c", "last", "and back", "--model", "one/m")

	foreign, back := received()[3], received()[4]
	if strings.Contains(foreign.Raw, "SIGNATURE") || strings.Contains(foreign.Raw, "Hm.") {
		t.Errorf("the second model got the first one's reasoning: %s", foreign.Get("messages"))
	}
	if !strings.Contains(back.Raw, "FIRST-SIGNATURE") || strings.Contains(back.Raw, "SECOND-SIGNATURE") {
		t.Errorf("the first model did not get just its own reasoning: %s", back.Get("messages"))
	}
	calls, results := foreign.Get("messages.#.content.#.id|@flatten"), foreign.Get("messages.#.content.#.tool_use_id|@flatten")
	if !regexp.MustCompile(`^\["[\w-]+","[\w-]+"\]$`).MatchString(calls.Raw) || calls.Get("0").Str == calls.Get("1").Str || calls.Raw != results.Raw {
		t.Errorf("the calls are %s and the results %s", calls, results)
	}
}

func TestCallsWithoutIDsOrAFinishReasonEachRunOnce(t *testing.T) {
	t.Parallel()
	note := func(id, word string) string { return chatCall(id, "run_shell", `{"command":"echo `+word+` >> ran"}`) }
	url, received := replay(t,
		[]string{note("", "a"), note("", "b"), `{"choices":[{"finish_reason":"stop"}]}`},
		[]string{note("same", "c"), note("same", "d"), "[DONE]"},
		[]string{note("same", "e"), "[DONE]"}, []string{chatAnswer})
	b := newBench(t, "")
	b.run("run", "go", "--base-url", url, "--allow-write", "--allow-shell")
	ids := map[string]bool{}
	for _, id := range received()[3].Get("messages.#.tool_call_id").Array() {
		ids[id.Str] = true
	}
	if ran := b.read("ran"); ran != "a\nb\nc\nd\ne\n" || len(ids) != 5 || ids[""] {
		t.Errorf("ran %q with the ids %v", ran, ids)
	}
}

func TestTheSystemsAuthoritiesHoldBesideAConfiguredOne(t *testing.T) {
	if t.Parallel(); runtime.GOOS != "linux" {
		t.Skip("only Linux takes its authorities from SSL_CERT_FILE")
	}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "data: %s\n\n", chatAnswer)
	}))
	defer server.Close()
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	other, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, key.Public(), key)
	must(t, err)
	b := newBench(t, "")
	for name, der := range map[string][]byte{"system.pem": server.Certificate().Raw, "other.pem": other} {
		b.write(name, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})))
	}
	b.env = append(b.env, "SSL_CERT_FILE=system.pem")
	b.run("config", "set", "--add", "caFiles", filepath.Join(b.dir, "other.pem"))
	b.run("ask", "hi", "--base-url", server.URL+"/v1")
}

func TestALocalModelIsAllThatARunContacts(t *testing.T) {
	t.Parallel()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("belay reached for %s", r.Host)
		http.NotFound(w, r)
	}))
	defer proxy.Close()
	b := newBench(t, "call list_files {}\nsay done")
	b.env = append(b.env, "HTTP_PROXY="+proxy.URL, "HTTPS_PROXY="+proxy.URL)
	b.run("run", "go", "--allow-write", "--allow-shell")
	b.sent("tool: No files found")
}
