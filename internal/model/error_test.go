package model_test

import (
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"belay/internal/event"
	"belay/internal/model"
)

// refuse returns the error for a response, which must have been asked for just once.
func (w testWire) refuse(t *testing.T, status int, header, body string) *model.Error {
	t.Helper()
	var requests atomic.Int32
	_, err := w.connect(t, plain, func(out http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		if name, value, ok := strings.Cut(header, ": "); ok {
			out.Header().Set(name, value)
		}
		out.WriteHeader(status)
		io.WriteString(out, body)
	}).Stream(t.Context(), ask(user("Hi")), event.Discard)
	failed, ok := errors.AsType[*model.Error](err)
	if !ok || requests.Load() != 1 {
		t.Fatalf("%d %s: %v after %d requests", status, body, err, requests.Load())
	}
	return failed
}

func saying(message string) string { return `{"error":{"message":"` + message + `"}}` }

func TestErrorsAreClassified(t *testing.T) {
	cases := []struct {
		status       int
		header, body string
		failure      model.Failure
		wait         time.Duration
		window       int
	}{
		{408, "", "", model.Transient, 0, 0},
		{409, "Retry-After: soon", "", model.Transient, 0, 0},
		{502, "Retry-After: 7", "<html>Bad gateway</html>", model.Transient, 7 * time.Second, 0},
		{429, "Retry-After-Ms: 250", saying("Try again in 9s"), model.Transient, 250 * time.Millisecond, 0},
		{429, "", `[{"error":{"code":429,"message":"You exceeded your current quota, check your billing","details":[{"retryDelay": "34s"}]}}]`, model.Transient, 34 * time.Second, 0},
		{400, "X-Should-Retry: true", "", model.Transient, 0, 0},
		{500, "X-Should-Retry: false", "", model.Invalid, 0, 0},
		{400, "", `{"error":{"code":"tool_use_failed"}}`, model.Transient, 0, 0},
		{429, "", `{"error":{"code":"insufficient_quota"}}`, model.Quota, 0, 0},
		{429, "", `{"error":{"code":"project_spend_limit_exceeded"}}`, model.Quota, 0, 0},
		{429, "", `{"error":{"details":{"error_code":"enforced_spend_limit_reached"}}}`, model.Quota, 0, 0},
		{429, "", `[{"error":{"details":[{"violations":[{"quotaId":"RequestsPerDay"}]}]}}]`, model.Quota, 0, 0},
		{400, "", saying("You have reached your specified API usage limits."), model.Quota, 0, 0},
		{402, "", "", model.Quota, 0, 0},
		{401, "", `{"detail":"Unauthorized"}`, model.Auth, 0, 0},
		{400, "", `[{"error":{"details":[{"reason":"API_KEY_INVALID"}]}}]`, model.Auth, 0, 0},
		{404, "", "404 page not found", model.NotFound, 0, 0},
		{307, "Location: /elsewhere", "", model.NotFound, 0, 0},
		{400, "", saying("prompt is too long: 210000 tokens > 200000 maximum"), model.Overflow, 0, 200000},
		{400, "", `{"object":"error","message":"This model's maximum context length is 32768 tokens."}`, model.Overflow, 0, 32768},
		{400, "", `{"error":{"type":"exceed_context_size_error","n_ctx":4096,"n_prompt_tokens":9000}}`, model.Overflow, 0, 4096},
		{429, "", saying("The input token count (2000000) exceeds the maximum number of tokens allowed (1048576)."), model.Overflow, 0, 1048576},
		{400, "", `{"error":"This model's maximum prompt length is 131072"}`, model.Overflow, 0, 131072},
		{429, "", saying("Request too large for gpt-4o on tokens per min"), model.Overflow, 0, 0},
		{413, "", "", model.Overflow, 0, 0},
		{500, "", saying("tools param requires --jinja flag"), model.NoTools, 0, 0},
		{400, "", saying("gemma does not support tools"), model.NoTools, 0, 0},
		{404, "", saying("No endpoints found that support tool use"), model.NoTools, 0, 0},
		{500, "", saying("image input is not supported"), model.BadImage, 0, 0},
		{400, "", saying("Could not process image"), model.BadImage, 0, 0},
		{400, "", `{"error":{"code":null,"message":"The encrypted content could not be verified"}}`, model.BadReasoning, 0, 0},
		{400, "", `{"error":{"message":"Provider returned error","metadata":{"raw":"Invalid signature in thinking block"}}}`, model.BadReasoning, 0, 0},
		{422, "", `{"message":{"detail":[{"msg":"Extra inputs"}]}}`, model.Invalid, 0, 0},
		{200, "", "<!doctype html>", model.NotFound, 0, 0},
		{200, "", `{"error":"Unexpected endpoint or method."}`, model.NotFound, 0, 0},
		{200, "", "", model.Transient, 0, 0},
		{200, "", "event: error\n" + sse(`{"type":"error","error":{"type":"overloaded_error"}}`), model.Transient, 0, 0},
		{200, "", sse(`{"type":"error","error":{"code":"rate_limit_exceeded","message":"Please try again in 1.5s."}}`), model.Transient, 1500 * time.Millisecond, 0},
		{200, "", sse(`{"type":"error","error":{"code":400,"message":"No."}}`), model.Invalid, 0, 0},
	}
	eachWire(t, func(t *testing.T, w testWire) {
		for _, c := range cases {
			if got := w.refuse(t, c.status, c.header, c.body); got.Failure != c.failure || got.RetryAfter != c.wait || got.Window != c.window {
				t.Errorf("%d %s: got %#v", c.status, c.body, got)
			}
		}
	})
}

func TestRetryAfterMayBeADate(t *testing.T) {
	got := chatWire.refuse(t, 503, "Retry-After: "+time.Now().Add(time.Hour).UTC().Format(http.TimeFormat), "")
	if got.Status != 503 || got.RetryAfter < 50*time.Minute || got.RetryAfter > time.Hour {
		t.Errorf("got %#v", got)
	}
}

func TestAnErrorIsOneShortLineWithoutTheKey(t *testing.T) {
	eachWire(t, func(t *testing.T, w testWire) {
		body := saying(`Bad key\n` + testKey + `\u001b[2J` + strings.Repeat(" "+testKey, 300))
		for _, got := range []error{w.refuse(t, 401, "", body), w.refuse(t, 200, "", "event: error\n"+sse(body))} {
			if text := got.Error(); !strings.Contains(text, "Bad key [hidden]") || strings.Contains(text, testKey[:5]) || strings.Contains(text, "\x1b") || len(text) > 500 {
				t.Errorf("%q", text)
			}
		}
	})
}

func TestNetworkFailuresAreClassified(t *testing.T) {
	hangsUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer hangsUp.Close()
	untrusted := httptest.NewUnstartedServer(nil)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	eachWire(t, func(t *testing.T, w testWire) {
		for url, want := range map[string]model.Failure{hangsUp.URL: model.Transient, untrusted.URL: model.Invalid} {
			m := w.new(model.Endpoint{Info: plain, BaseURL: url + "/v1?token=private", Client: hangsUp.Client()})
			if _, err := m.Stream(t.Context(), ask(user("Hi")), event.Discard); failureOf(err) != want || strings.Contains(err.Error(), "private") {
				t.Errorf("%s: %v", url, err)
			}
		}
	})
}

func TestAKeptConnectionThatTheServerClosedIsReplaced(t *testing.T) {
	eachWire(t, func(t *testing.T, w testWire) {
		var used sync.Map
		m := w.connect(t, plain, func(out http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			if _, again := used.LoadOrStore(r.RemoteAddr, true); again {
				panic(http.ErrAbortHandler)
			}
			io.WriteString(out, w.done)
		})
		for range 3 {
			if _, err := m.Stream(t.Context(), ask(user("Hi")), event.Discard); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestOnlyWhatIsConfiguredIsSent(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"} {
		t.Setenv(name, "from-the-environment")
	}
	eachWire(t, func(t *testing.T, w testWire) {
		server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
			if r.Header.Get("X-Team") != "blue" || r.URL.RequestURI() != w.path+"?api-version=1" {
				t.Errorf("%s %v", r.URL, r.Header)
			}
			for _, name := range []string{"X-Team", "Accept", "Accept-Encoding", "Content-Length", "Content-Type", "User-Agent", "Anthropic-Version"} {
				r.Header.Del(name)
			}
			if len(r.Header) > 0 {
				t.Errorf("also sent %v", r.Header)
			}
			io.WriteString(out, w.done)
		}))
		defer server.Close()
		m := w.new(model.Endpoint{Info: plain, BaseURL: server.URL + "/v1/?api-version=1", Headers: map[string]string{"x-team": "blue"}, Client: server.Client()})
		if _, err := m.Stream(t.Context(), ask(user("Hi")), event.Discard); err != nil {
			t.Error(err)
		}
	})
}
