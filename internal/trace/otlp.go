package trace

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdk "go.opentelemetry.io/otel/sdk/trace"
)

// A collector takes spans by OTLP over HTTP. The official exporter links gRPC and
// protobuf's reflection, which cost every start 2 ms and 5 MB, traced or not.
type collector struct {
	address   string
	headers   map[string]string
	transport *http.Transport
}

func newCollector(options Options) (c collector, err error) {
	env := options.Env
	setting := func(name string) string {
		return cmp.Or(env.Get("OTEL_EXPORTER_OTLP_TRACES_"+name), env.Get("OTEL_EXPORTER_OTLP_"+name))
	}
	c = collector{address: Collector(env), headers: pairs(setting("HEADERS"))}
	if u, err := url.Parse(c.address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return c, errors.New("the OTLP endpoint must begin with https:// or http://")
	}
	if protocol := setting("PROTOCOL"); protocol != "" && protocol != "http/protobuf" {
		return c, fmt.Errorf("the OTLP protocol %.40q is not supported; use http/protobuf", protocol)
	}
	c.transport, err = options.Transport()
	return c, err
}

func (c collector) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.address, bytes.NewReader(encodeSpans(spans)))
	if err != nil {
		return err
	}
	for name, value := range c.headers {
		request.Header.Set(name, value)
	}
	request.Header.Set("Content-Type", "application/x-protobuf")
	// The transport follows no redirect, and its errors do not repeat an address that may hold a key.
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the collector answered HTTP %d", response.StatusCode)
	}
	return nil
}

func (c collector) Shutdown(context.Context) error {
	c.transport.CloseIdleConnections()
	return nil
}

// encodeSpans returns an ExportTraceServiceRequest. The field numbers are those of OTLP's trace.proto.
func encodeSpans(spans []sdk.ReadOnlySpan) message {
	scoped := message{}.bytes(1, message{}.text(1, spans[0].InstrumentationScope().Name))
	for _, span := range spans {
		scoped = scoped.bytes(2, encodeSpan(span))
	}
	resource := message{}.attributes(1, spans[0].Resource().Attributes())
	return message{}.bytes(1, message{}.bytes(1, resource).bytes(2, scoped))
}

func encodeSpan(span sdk.ReadOnlySpan) message {
	const statusError = 2
	traceID, id, parent := span.SpanContext().TraceID(), span.SpanContext().SpanID(), span.Parent().SpanID()
	m := message{}.bytes(1, traceID[:]).bytes(2, id[:]).text(3, span.SpanContext().TraceState().String())
	if parent.IsValid() {
		m = m.bytes(4, parent[:])
	}
	m = m.text(5, span.Name()).varint(6, uint64(span.SpanKind()))
	m = m.fixed(7, uint64(span.StartTime().UnixNano())).fixed(8, uint64(span.EndTime().UnixNano())).attributes(9, span.Attributes())
	if span.Status().Code == codes.Error {
		m = m.bytes(15, message{}.varint(3, statusError))
	}
	return m
}

func encodeValue(value attribute.Value) message {
	switch value.Type() {
	case attribute.INT64:
		return message{}.varint(3, uint64(value.AsInt64()))
	case attribute.FLOAT64:
		return message{}.fixed(4, math.Float64bits(value.AsFloat64()))
	case attribute.STRINGSLICE:
		var list message
		for _, text := range value.AsStringSlice() {
			list = list.bytes(1, message{}.text(1, text))
		}
		return message{}.bytes(5, list)
	default:
		return message{}.text(1, value.AsString())
	}
}

// A message is in protobuf's wire format. Each method appends one field.
type message []byte

func (m message) varint(field, n uint64) message {
	return binary.AppendUvarint(binary.AppendUvarint(m, field<<3), n)
}

func (m message) fixed(field, n uint64) message {
	return binary.LittleEndian.AppendUint64(binary.AppendUvarint(m, field<<3|1), n)
}

func (m message) bytes(field uint64, data []byte) message {
	return append(binary.AppendUvarint(binary.AppendUvarint(m, field<<3|2), uint64(len(data))), data...)
}

func (m message) text(field uint64, text string) message {
	return m.bytes(field, []byte(strings.ToValidUTF8(text, "\uFFFD")))
}

func (m message) attributes(field uint64, attributes []attribute.KeyValue) message {
	for _, a := range attributes {
		m = m.bytes(field, message{}.text(1, string(a.Key)).bytes(2, encodeValue(a.Value)))
	}
	return m
}
