// Package trace derives OpenTelemetry spans from a session's events: one for
// each turn, and within it one for each request and each call. They follow the
// conventions for generative AI, and hold no text of the conversation.
package trace

import (
	"cmp"
	"context"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"belay/internal/event"
)

// flushTimeout bounds what a collector that does not answer can add to an exit.
const flushTimeout = 2 * time.Second

// A Tracer turns events into spans. It is safe for concurrent use.
type Tracer struct {
	provider *sdk.TracerProvider
	// outer holds the span, if any, of the program that started belay.
	outer context.Context
	// failed returns the first error of an exporter.
	failed func() error

	mu    sync.Mutex
	turns map[string]*turn
	// first is the turn that those of other sessions, its children's, belong to.
	first *turn
}

// A turn holds the open spans of one session.
type turn struct {
	tracer  trace.Tracer
	ctx     context.Context
	session string
	request trace.Span
	calls   map[string]openCall
}

type openCall struct {
	span    trace.Span
	started time.Time
}

// Observe takes the events of a session and of its children. It returns quickly.
func (t *Tracer) Observe(e event.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	current := t.turns[e.Session]
	switch body := e.Body.(type) {
	case event.UserMessage, event.RequestStarted: // tracing can begin in mid-turn
		if current == nil {
			current = t.begin(e)
		}
	case event.TurnEnded:
		if current != nil {
			t.end(current, body, e.Time)
		}
		return
	}
	if current != nil {
		current.observe(e)
	}
}

func (t *Tracer) begin(e event.Event) *turn {
	parent := t.outer
	if t.first != nil {
		parent = t.first.ctx
	}
	begun := &turn{tracer: t.provider.Tracer("belay"), ctx: parent, session: e.Session, calls: map[string]openCall{}}
	span := begun.start("invoke_agent", "belay", trace.SpanKindInternal, e.Time, attribute.String("gen_ai.agent.name", "belay"))
	begun.ctx = trace.ContextWithSpan(parent, span)
	t.turns[e.Session], t.first = begun, cmp.Or(t.first, begun)
	return begun
}

func (t *Tracer) end(ended *turn, end event.TurnEnded, at time.Time) {
	ended.endRequest(at, string(end.Outcome))
	for _, call := range ended.calls {
		finish(call.span, at, string(end.Outcome))
	}
	span := trace.SpanFromContext(ended.ctx)
	span.SetAttributes(append(usage(end.Usage), attribute.String("belay.outcome", string(end.Outcome)), attribute.Int("belay.steps", end.Steps))...)
	failure := string(end.Outcome)
	if end.Outcome == event.Done {
		failure = ""
	}
	finish(span, at, failure)
	delete(t.turns, ended.session)
	if t.first == ended {
		t.first = nil
	}
}

// Close ends the open spans and sends what is left, for a bounded time.
func (t *Tracer) Close() error {
	t.mu.Lock()
	for _, open := range t.turns {
		t.end(open, event.TurnEnded{Outcome: "unfinished"}, time.Now())
	}
	t.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	err := t.provider.Shutdown(ctx)
	return cmp.Or(t.failed(), err)
}

func (t *turn) start(operation, subject string, kind trace.SpanKind, at time.Time, attributes ...attribute.KeyValue) trace.Span {
	attributes = append(attributes, attribute.String("gen_ai.operation.name", operation), attribute.String("gen_ai.conversation.id", t.session))
	_, span := t.tracer.Start(t.ctx, operation+" "+subject, trace.WithSpanKind(kind), trace.WithTimestamp(at), trace.WithAttributes(attributes...))
	return span
}

// finish ends a span, as an error of the given type unless that is "".
func finish(span trace.Span, at time.Time, failure string) {
	if failure != "" {
		span.SetAttributes(attribute.String("error.type", failure))
		span.SetStatus(codes.Error, "")
	}
	span.End(trace.WithTimestamp(at))
}
