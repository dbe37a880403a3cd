package trace

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"

	"belay/internal/proc"
)

// Options say where spans go: to a file, a collector or both.
type Options struct {
	// File is the absolute path of a JSONL file to append to, or "".
	File string
	// Env holds the standard OTEL_ variables, and TRACEPARENT.
	Env     proc.Env
	Version string
	// Transport gives the way to a collector: proxies and certificate authorities.
	Transport func() (*http.Transport, error)
}

// Collector returns the address that an environment sends traces to, or "".
func Collector(env proc.Env) string {
	if strings.EqualFold(env.Get("OTEL_SDK_DISABLED"), "true") || !strings.Contains(cmp.Or(env.Get("OTEL_TRACES_EXPORTER"), "otlp"), "otlp") {
		return ""
	}
	address := env.Get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
	if base := env.Get("OTEL_EXPORTER_OTLP_ENDPOINT"); address == "" && base != "" {
		return strings.TrimSuffix(base, "/") + "/v1/traces"
	}
	return address
}

// New returns a tracer. It sends nothing before the first span.
func New(options Options) (*Tracer, error) {
	env, failure := options.Env, new(atomic.Pointer[error])
	settings := []sdk.TracerProviderOption{sdk.WithResource(describe(options))}
	if Collector(env) != "" {
		exporter, err := newCollector(options)
		if err != nil {
			return nil, err
		}
		settings = append(settings, sdk.WithBatcher(quiet{exporter, failure}))
	}
	if options.File != "" {
		exporter, err := openFile(options.File)
		if err != nil {
			return nil, err
		}
		// The file comes first, so that it is closed even if the collector uses up the time.
		settings = append([]sdk.TracerProviderOption{sdk.WithSyncer(quiet{exporter, failure})}, settings...)
	}
	carrier := propagation.MapCarrier{"traceparent": env.Get("TRACEPARENT"), "tracestate": env.Get("TRACESTATE")}
	return &Tracer{
		provider: sdk.NewTracerProvider(settings...), turns: map[string]*turn{},
		outer:  propagation.TraceContext{}.Extract(context.Background(), carrier),
		failed: func() error { return *cmp.Or(failure.Load(), new(error)) },
	}, nil
}

func describe(options Options) *resource.Resource {
	attributes := []attribute.KeyValue{attribute.String("service.name", "belay"), attribute.String("service.version", options.Version)}
	for key, value := range pairs(options.Env.Get("OTEL_RESOURCE_ATTRIBUTES")) {
		attributes = append(attributes, attribute.String(key, value))
	}
	if name := options.Env.Get("OTEL_SERVICE_NAME"); name != "" {
		attributes = append(attributes, attribute.String("service.name", name))
	}
	return resource.NewSchemaless(attributes...)
}

// pairs reads a list such as a=1,b=two%20words.
func pairs(list string) map[string]string {
	values := map[string]string{}
	for pair := range strings.SplitSeq(list, ",") {
		key, value, found := strings.Cut(pair, "=")
		if value, err := url.PathUnescape(strings.TrimSpace(value)); found && err == nil {
			values[strings.TrimSpace(key)] = value
		}
	}
	return values
}

// A quiet exporter keeps its first failure, which the SDK would print.
type quiet struct {
	sdk.SpanExporter
	failure *atomic.Pointer[error]
}

func (q quiet) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	if err := q.SpanExporter.ExportSpans(ctx, spans); err != nil {
		q.failure.CompareAndSwap(nil, &err)
	}
	return nil
}
