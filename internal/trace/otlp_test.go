package trace

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	common "go.opentelemetry.io/proto/otlp/common/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"belay/internal/event"
	"belay/internal/proc"
)

var began = time.Unix(1_800_000_000, 0)

// play traces a turn whose child fails, one event a second.
func play(t *testing.T, server *httptest.Server, env ...string) error {
	t.Helper()
	transport := func() (*http.Transport, error) { return server.Client().Transport.(*http.Transport), nil }
	tracer, err := New(Options{Env: env, Version: "1.2.3", Transport: transport})
	if err != nil {
		return err
	}
	for i, e := range []event.Event{
		{Session: "parent", Body: event.UserMessage{}},
		{Session: "parent", Body: event.RequestStarted{Provider: "p", Model: "m\xff"}},
		{Session: "parent", Body: event.Reply{Stop: event.StopDone, Usage: event.Usage{Input: 300, Cost: 0.25}}},
		{Session: "child", Body: event.UserMessage{}},
		{Session: "child", Body: event.TurnEnded{Outcome: event.Failed}},
		{Session: "parent", Body: event.TurnEnded{Outcome: event.Done}},
	} {
		e.Time = began.Add(time.Duration(i) * time.Second)
		tracer.Observe(e)
	}
	return tracer.Close()
}

func valueOf(attributes []*common.KeyValue, key string) *common.AnyValue {
	for _, a := range attributes {
		if a.GetKey() == key {
			return a.GetValue()
		}
	}
	return nil
}

func TestTheOfficialDecoderReadsWhatACollectorIsSent(t *testing.T) {
	var sent otlp.TracesData // the same on the wire as an export request
	// Only the transport that the tracer is given trusts this server.
	server := httptest.NewTLSServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		err := proto.UnmarshalOptions{Merge: true}.Unmarshal(body, &sent)
		if err != nil || r.URL.Path != "/v1/traces" || r.Header.Get("X-Team") != "a b" || r.Header.Get("Content-Type") != "application/x-protobuf" {
			t.Errorf("%s with %v: %v", r.URL, r.Header, err)
		}
	}))
	if err := play(t, server, "OTEL_EXPORTER_OTLP_ENDPOINT="+server.URL+"/", "OTEL_EXPORTER_OTLP_HEADERS=x-team=a%20b"); err != nil {
		t.Fatal(err)
	}
	server.Close()
	var spans []*otlp.Span
	for _, batch := range sent.GetResourceSpans() {
		spans = append(spans, batch.GetScopeSpans()[0].GetSpans()...)
	}
	if len(spans) != 3 {
		t.Fatalf("got %v", &sent)
	}
	chat, child, turn := spans[0], spans[1], spans[2]
	for what, holds := range map[string]bool{
		"the version":     valueOf(sent.GetResourceSpans()[0].GetResource().GetAttributes(), "service.version").GetStringValue() == "1.2.3",
		"name and kind":   chat.GetName() == "chat m\uFFFD" && chat.GetKind() == otlp.Span_SPAN_KIND_CLIENT,
		"times":           chat.GetStartTimeUnixNano() == uint64(began.UnixNano())+1e9 && chat.GetEndTimeUnixNano() == uint64(began.UnixNano())+2e9,
		"an integer":      valueOf(chat.GetAttributes(), "gen_ai.usage.input_tokens").GetIntValue() == 300,
		"a fraction":      valueOf(chat.GetAttributes(), "belay.cost_usd").GetDoubleValue() == 0.25,
		"a list":          valueOf(chat.GetAttributes(), "gen_ai.response.finish_reasons").GetArrayValue().GetValues()[0].GetStringValue() == "stop",
		"one trace":       len(turn.GetTraceId()) == 16 && bytes.Equal(child.GetTraceId(), turn.GetTraceId()),
		"parents":         bytes.Equal(chat.GetParentSpanId(), turn.GetSpanId()) && bytes.Equal(child.GetParentSpanId(), turn.GetSpanId()) && turn.GetParentSpanId() == nil,
		"only one failed": child.GetStatus().GetCode() == otlp.Status_STATUS_CODE_ERROR && turn.GetStatus() == nil,
	} {
		if !holds {
			t.Errorf("wrong: %s, in %v", what, &sent)
		}
	}
}

func TestACollectorThatTakesNothingIsReported(t *testing.T) {
	server := httptest.NewServer(http.RedirectHandler("/elsewhere", http.StatusTemporaryRedirect))
	defer server.Close()
	endpoint := "OTEL_EXPORTER_OTLP_ENDPOINT=" + server.URL
	for want, env := range map[string]proc.Env{
		"HTTP 307":          {endpoint},
		"use http/protobuf": {endpoint, "OTEL_EXPORTER_OTLP_PROTOCOL=grpc"},
		"must begin with":   {"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=collector"},
	} {
		if err := play(t, server, env...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gave %v, want %q", env, err, want)
		}
	}
}
