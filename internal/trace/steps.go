package trace

import (
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"belay/internal/event"
)

func (t *turn) observe(e event.Event) {
	switch body := e.Body.(type) {
	case event.RequestStarted:
		t.endRequest(e.Time, "failed")
		t.request = t.start("chat", body.Model, trace.SpanKindClient, e.Time,
			attribute.String("gen_ai.provider.name", body.Provider), attribute.String("gen_ai.request.model", body.Model), attribute.Int("belay.attempt", body.Attempt))
	case event.Reply:
		t.endRequest(e.Time, "", append(usage(body.Usage),
			attribute.String("gen_ai.response.model", body.Model), attribute.StringSlice("gen_ai.response.finish_reasons", []string{finishReason(body)}))...)
	case event.Retrying, event.ModelSwitched:
		t.endRequest(e.Time, "failed")
	case event.ToolStarted:
		t.calls[body.CallID] = t.startCall(body.CallID, body.Tool, e.Time)
	case event.ToolResult:
		t.endCall(body, e.Time)
	}
}

func (t *turn) endRequest(at time.Time, failure string, attributes ...attribute.KeyValue) {
	if t.request != nil {
		t.request.SetAttributes(attributes...)
		finish(t.request, at, failure)
		t.request = nil
	}
}

func finishReason(reply event.Reply) string {
	switch {
	case reply.Stop == event.StopRefused:
		return "content_filter"
	case reply.Stop != event.StopDone:
		return string(reply.Stop)
	case len(reply.Calls) > 0:
		return "tool_call"
	}
	return "stop"
}

func usage(u event.Usage) []attribute.KeyValue {
	attributes := []attribute.KeyValue{
		attribute.Int("gen_ai.usage.input_tokens", u.Input), attribute.Int("gen_ai.usage.output_tokens", u.Output),
		attribute.Int("gen_ai.usage.cache_read.input_tokens", u.CacheRead), attribute.Int("gen_ai.usage.cache_creation.input_tokens", u.CacheWrite),
	}
	if !u.Unpriced {
		attributes = append(attributes, attribute.Float64("belay.cost_usd", u.Cost))
	}
	return attributes
}

func (t *turn) startCall(id, tool string, at time.Time) openCall {
	const longestName = 64 // a call that was refused may have any text for a name
	tool = string([]rune(tool)[:min(len([]rune(tool)), longestName)])
	span := t.start("execute_tool", tool, trace.SpanKindInternal, at, attribute.String("gen_ai.tool.name", tool), attribute.String("gen_ai.tool.call.id", id))
	return openCall{span, at}
}

// endCall goes by the call's own duration, since results are recorded in order and not as they come.
func (t *turn) endCall(result event.ToolResult, at time.Time) {
	call, ran := t.calls[result.CallID]
	delete(t.calls, result.CallID)
	if !ran {
		call = t.startCall(result.CallID, result.Tool, at)
	}
	var failure string
	if result.Denial != nil {
		failure = "denied"
	} else if result.Failed {
		failure = "tool_error"
	}
	took := min(time.Duration(result.Millis+1)*time.Millisecond, at.Sub(call.started))
	finish(call.span, call.started.Add(took), failure)
}
