package model_test

import (
	"strings"
	"testing"

	"belay/internal/event"
	"belay/internal/model"
)

func TestAnthropicThinkingFollowsTheGeneration(t *testing.T) {
	const bound = `{"type":"adaptive","display":"summarized","block_binding":{"prefix_mismatch_behavior":"drop_block"}}`
	for _, c := range []struct {
		model, effort string
		room          int
		want          string
	}{
		{"claude-sonnet-4-20250514", "", 0, `[]`},
		{"claude-3-7-sonnet-latest", "high", 0, `[{"type":"enabled","budget_tokens":16384}]`},
		{"claude-haiku-4-5-20251001", "max", 4000, `[{"type":"enabled","budget_tokens":3000}]`},
		{"claude-haiku-4-5", "high", 1000, `[]`},
		{"claude-sonnet-4-6", "", 0, `[]`},
		{"claude-sonnet-4-6", "max", 0, `[{"type":"adaptive"},{"effort":"max"}]`},
		{"claude-opus-4-7", "low", 0, `[{"type":"adaptive","display":"summarized"},{"effort":"low"}]`},
		{"claude-opus-5", "off", 0, `[{"type":"disabled"}]`},
		{"claude-opus-5-5", "off", 0, `[` + bound + `,{"effort":"low"}]`},
		{"claude-fable-5-1", "", 0, `[` + bound + `]`},
	} {
		req := ask(user("Hi"))
		req.Effort, req.Room = c.effort, c.room
		x := anthropicWire.exchange(t, infoOf("anthropic/"+c.model), req, anthropicWire.done)
		expect(t, x.body, "[thinking,output_config]", c.want)
		expect(t, x.body, "tools.0.eager_input_streaming", "true")
		header := x.request.Header
		if header.Get("Anthropic-Version") != "2023-06-01" || strings.Contains(header.Get("Anthropic-Beta"), "binding") != strings.Contains(c.want, bound) {
			t.Errorf("%s: %v", c.model, header)
		}
	}
}

func TestAnthropicSetsNoBudgetInATurnThatBeganWithoutThinking(t *testing.T) {
	w, info := anthropicWire, infoOf("anthropic/claude-haiku-4-5")
	own := w.read(t, info, w.thought+w.call(0, "a", "f", "{}")+w.done)
	for want, req := range map[string]model.Request{
		`[]`:          after(calling("a")),
		`["enabled"]`: after(own, step(calling("b"))...),
	} {
		req.Effort = "low"
		expect(t, w.sent(t, info, req), "[thinking.type]", want)
	}
}

func TestAnthropicReturnsBlocksInOrderAndUntouched(t *testing.T) {
	w := anthropicWire
	reply := w.read(t, plain, block(0, `{"type":"thinking"}`, `{"signature":"S"}`)+
		block(1, `{"type":"text"}`, `{"text":"\n"}`)+
		w.call(0, "a", "f", "")+
		block(3, `{"type":"redacted_thinking","data":"D"}`)+
		block(4, `{"type":"server_tool_use","id":"s"}`, `{"partial_json":"{}"}`)+
		block(5, `{"type":"text"}`, `{"text":"So"}`)+
		block(6, `{"type":"thinking"}`, `{"thinking":"Nothing follows."}`, `{"signature":"T"}`)+w.done)
	expect(t, w.sent(t, plain, after(reply)), "messages.1.content", `[{"type":"thinking","thinking":"","signature":"S"},`+
		`{"type":"tool_use","id":"a","name":"f","input":{}},{"type":"redacted_thinking","data":"D"},{"type":"text","text":"So"}]`)
}

func TestAnthropicGathersResultsAndMarksTheCache(t *testing.T) {
	req := after(calling("a"), append(step(calling("b", "c")), user("Also"))...)
	req.Messages[4].Failed = true
	body := anthropicWire.sent(t, plain, req)
	expect(t, body, "messages.#.role", `["user","assistant","user","assistant","user"]`)
	expect(t, body, "messages.4.content.#.[type,is_error]", `[["tool_result",true],["tool_result"],["text"]]`)
	expect(t, body, "[system.0,messages.2.content.0,messages.4.content.2].#.cache_control.type", `["ephemeral","ephemeral","ephemeral"]`)
	if marks := strings.Count(body.Raw, "cache_control"); marks != 3 {
		t.Errorf("%d marks", marks)
	}
}

func TestAnthropicExplainsARefusal(t *testing.T) {
	reply := anthropicWire.read(t, plain, sse(`{"type":"message_delta","delta":{"stop_reason":"refusal","stop_details":{"explanation":"Why."}}}`))
	if reply.Stop != event.StopRefused || reply.Text != "Why." {
		t.Errorf("%+v", reply)
	}
}
