package model_test

import (
	"cmp"
	"strings"
	"testing"

	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/model/wire"
)

func TestChatAssemblesCallsHoweverTheyAreNumbered(t *testing.T) {
	const a, b = `"function":{"name":"f","arguments":"{\"a\":1}"}`, `"function":{"name":"f","arguments":"{\"b\":2}"}`
	for name, c := range map[string]struct{ deltas, want string }{
		"no index":              {`{"id":"x",` + a + `}|{"id":"y",` + b + `}`, `x f {"a":1}; y f {"b":2}`},
		"every index 0":         {`{"index":0,"id":"x",` + a + `}|{"index":0,"id":"y",` + b + `}`, `x f {"a":1}; y f {"b":2}`},
		"index 0 and no IDs":    {`{"index":0,` + a + `},{"index":0,` + b + `}`, ` f {"a":1};  f {"b":2}`},
		"index 0 and one ID":    {`{"index":0,"id":"x",` + a + `}|{"index":0,"id":"x",` + b + `}`, `x f {"a":1}; x f {"b":2}`},
		"an ID reused":          {`{"index":0,"id":"x",` + a + `}|{"index":1,"id":"x",` + b + `}`, `x f {"a":1}; x f {"b":2}`},
		"a name, then the rest": {`{` + a + `}|{"function":{"name":"f"}}|{"function":{"arguments":"{}"}}`, ` f {"a":1};  f {}`},
		"names alone":           {`{"function":{"name":"f"}}|{"function":{"name":"g"}}`, ` f {};  g {}`},
		"empty repeats":         {`{"index":1,"id":"x",` + a + `}|{"index":1,"id":"","function":{"name":""}}|{"index":2}`, `x f {"a":1}`},
		"the name repeated": {
			`{"id":"x","function":{"name":"f","arguments":"{\"a\":"}}|{"id":"x","function":{"name":"f","arguments":"{}}"}}|{"id":"x","function":{"name":"f"}}`,
			`x f {"a":{}}`,
		},
		"interleaved by ID": {
			`{"id":"x","function":{"name":"f","arguments":"{"}}|{"id":"y",` + b + `}|{"id":"x","function":{"arguments":"}"}}`,
			`x f {}; y f {"b":2}`,
		},
		"an object for arguments": {`{"id":"x","function":{"name":"f","arguments":{"a":1}}}`, `x f {"a":1}`},
	} {
		stream := ""
		for calls := range strings.SplitSeq(c.deltas, "|") {
			stream += delta(`{"tool_calls":[` + calls + `]}`)
		}
		for _, ending := range []string{sse("[DONE]"), sse(`{"choices":[{"finish_reason":"stop"}]}`)} {
			if got := listCalls(chatWire.read(t, plain, stream+ending).Calls); got != c.want {
				t.Errorf("%s: %s", name, got)
			}
		}
	}
}

func TestChatEndings(t *testing.T) {
	for stream, want := range map[string]event.Stop{
		sse(`{"choices":[{"finish_reason":"content_filter"}]}`):                          event.StopRefused,
		sse(`{"choices":[{"delta":{"refusal":"No."},"finish_reason":"stop"}]}`):          event.StopRefused,
		sse(`{"error":null,"choices":[{"finish_reason":"novel"}]}`):                      event.StopDone,
		sse(`{"choices":[{"finish_reason":"length"}]}`) + chatWire.done:                  event.StopLength,
		`{"choices":[{"message":{"content":"Not streamed."},"finish_reason":"length"}]}`: event.StopLength,
	} {
		if got := chatWire.read(t, plain, stream).Stop; got != want {
			t.Errorf("%s: %s", stream, got)
		}
	}
	for _, stream := range []string{
		sse(`{"choices":[{"finish_reason":"stop"}]}`, `{"error":{"code":502,"message":"Gone"}}`, `[DONE]`),
		sse(`{"choices":[{"finish_reason":"error"}]}`, `[DONE]`),
	} {
		if got := chatWire.refuse(t, 200, "", stream); got.Failure != model.Transient {
			t.Errorf("%s: %v", stream, got)
		}
	}
}

func TestChatUsage(t *testing.T) {
	for usage, want := range map[string]event.Usage{
		`{"prompt_tokens":9,"completion_tokens":2,"prompt_cache_hit_tokens":8}`:                                          {Input: 9, Output: 2, CacheRead: 8},
		`{"prompt_tokens":9,"completion_tokens":2,"total_tokens":14,"completion_tokens_details":{"reasoning_tokens":3}}`: {Input: 9, Output: 5, Reasoning: 3},
		`{"cost_in_usd_ticks":5000000000}`:                                            {Cost: 0.5},
		`{"cost":0.25,"prompt_tokens_details":{"cache_write_tokens":7}}`:              {Cost: 0.25, CacheWrite: 7},
		`{"cost":0.25,"is_byok":true,"cost_details":{"upstream_inference_cost":1.5}}`: {Cost: 1.75},
	} {
		chunk := `{"usage":` + usage + `}`
		if got := chatWire.read(t, plain, sse(chunk, chunk, `{"usage":null}`, "[DONE]")).Usage; got != want {
			t.Errorf("%s: %+v", usage, got)
		}
	}
}

func TestChatReturnsReasoningByEachProvidersRule(t *testing.T) {
	const call = `"tool_calls":[{"id":"123456789","function":{"name":"f"},"extra_content":{"google":{"thought_signature":"S"}}}]`
	for _, c := range []struct{ model, deltas, path, want string }{
		{"deepseek/v4", `{"reasoning_content":"Hm."}`, "reasoning_content", `"Hm."`},
		{"deepseek/v4", `{}`, "reasoning_content", `""`},
		{"llamacpp/m", `{"reasoning_content":"Hm."}`, "[reasoning,reasoning_content]", `["Hm."]`},
		{"ollama/m", `{"reasoning":"Hm."}`, "{reasoning,reasoning_content}", `{"reasoning":"Hm."}`},
		{"groq/m", `{"reasoning":"Hm."}`, "[reasoning,reasoning_content]", `[]`},
		{"gemini/m", `{}`, "tool_calls.0.extra_content", `{"google":{"thought_signature":"S"}}`},
		{
			"mistral/m", `{"content":[{"type":"thinking","thinking":[{"type":"text","text":"Hm."}]}]}|{"content":"So"}`,
			"content", `[{"type":"thinking","thinking":[{"type":"text","text":"Hm."}]},{"type":"text","text":"So"}]`,
		},
		{
			"openrouter/m", `{"reasoning":"H","reasoning_details":[{"type":"reasoning.text","text":"H","format":"f"}]}|` +
				`{"reasoning_details":[{"type":"reasoning.text","text":"m."},{"type":"reasoning.text","signature":"S"}]}|` +
				`{"reasoning_details":[{"type":"reasoning.encrypted","data":"A"},{"type":"reasoning.encrypted","data":"B"}]}`,
			"reasoning_details", `[{"type":"reasoning.text","index":0,"format":"f","text":"Hm.","signature":"S"},` +
				`{"type":"reasoning.encrypted","index":0,"data":"A"},{"type":"reasoning.encrypted","index":0,"data":"B"}]`,
		},
	} {
		stream := ""
		for fields := range strings.SplitSeq(c.deltas, "|") {
			stream += delta(fields)
		}
		reply := chatWire.read(t, infoOf(c.model), stream+delta("{"+call+"}")+chatWire.done)
		expect(t, chatWire.sent(t, infoOf(c.model), after(reply)).Get("messages.2"), c.path, c.want)
	}
	foreign := chatWire.sent(t, infoOf("gemini/m"), after(calling("a", "b")))
	expect(t, foreign, "messages.2.tool_calls.#.extra_content.google.thought_signature", `["skip_thought_signature_validator"]`)
}

func TestChatRolesTakeTurnsAfterOneSystemMessage(t *testing.T) {
	req := ask(append(append([]*model.Message{user("Context"), user("Hi")}, step(calling("a", "b"))...), user("Also"), user("this"))...)
	req.Messages[3].Images = picture
	body := chatWire.sent(t, plain, req)
	expect(t, body, "messages.#.role", `["system","user","assistant","tool","tool","user"]`)
	expect(t, body, "messages.1.content", `"Context\n\nHi"`)
	expect(t, body, "messages.3.content", `"result"`)
	expect(t, body, "messages.5.content", `[{"type":"text","text":"Images from the tool results above:\n\nAlso\n\nthis"},`+
		`{"type":"image_url","image_url":{"url":"data:image/png;base64,cGljdHVyZQ=="}}]`)
	expect(t, chatWire.sent(t, infoOf("mistral/m"), req), "messages.#.role", `["system","user","assistant","tool","tool","assistant","user"]`)
}

func TestChatMarksTheCacheForClaudeOnOpenRouter(t *testing.T) {
	req := after(calling("a"), step(calling("b"))...)
	body := chatWire.sent(t, infoOf("openrouter/anthropic/claude-opus-4.7"), req)
	expect(t, body, `messages.#(content.0.cache_control)#.[role,tool_call_id]`, `[["system"],["tool","a"],["tool","b"]]`)
	if body := chatWire.sent(t, infoOf("openrouter/qwen/qwen3"), req).Raw; strings.Contains(body, wire.CacheMark) {
		t.Error(body)
	}
}

func TestChatSettingsFollowTheProvider(t *testing.T) {
	const usage = `"stream_options":{"include_usage":true}`
	for _, c := range []struct {
		model, effort string
		maxOutput     int
		want          string
	}{
		{"openai/gpt-5", "off", 900, usage + `,"max_completion_tokens":900,"prompt_cache_key":"k","reasoning_effort":"minimal"`},
		{"azure/gpt-5.2", "max", 0, usage + `,"prompt_cache_key":"k","reasoning_effort":"xhigh"`},
		{"openai/gpt-5.6", "", 0, usage + `,"prompt_cache_key":"k","reasoning_effort":"none"`},
		{"gemini/gemini-2.5-flash", "off", 0, usage + `,"reasoning_effort":"none"`},
		{"gemini/gemini-3-pro", "off", 0, usage + `,"reasoning_effort":"low"`},
		{"openrouter/m", "max", 900, `"max_tokens":900,"reasoning":{"effort":"xhigh"}`},
		{"deepseek/m", "off", 0, usage + `,"thinking":{"type":"disabled"}`},
		{"deepseek/m", "medium", 0, usage + `,"reasoning_effort":"high","thinking":{"type":"enabled"}`},
		{"groq/qwen/qwen3-32b", "high", 0, usage + `,"reasoning_effort":"default"`},
		{"mistral/mistral-small", "low", 900, `"max_tokens":900,"reasoning_effort":"high"`},
		{"xai/grok-4.20", "high", 0, usage},
		{"gemini/gemini-3-pro", "medium", 0, usage + `,"reasoning_effort":"high"`},
		{"openai/gpt-5-pro", "low", 0, usage + `,"prompt_cache_key":"k","reasoning_effort":"high"`},
		{"xai/grok-4.3", "off", 0, usage + `,"reasoning_effort":"none"`},
		{"xai/grok-4.5", "max", 0, usage + `,"reasoning_effort":"high"`},
		{"ollama/m", "off", 0, usage + `,"max_tokens":5000,"reasoning_effort":"none"`},
		{"llamacpp/m", "off", 0, usage + `,"chat_template_kwargs":{"enable_thinking":false,"reasoning_effort":"low"}`},
		{"custom/m", "", 0, usage},
	} {
		info, req := infoOf(c.model), ask(user("Hi"))
		info.MaxOutput, req.Effort, req.Room, req.CacheKey = c.maxOutput, c.effort, 5000, "k"
		x := chatWire.exchange(t, info, req, chatWire.done)
		if !strings.Contains(x.body.Raw, `"stream":true,`+c.want+`,"tools":`) {
			t.Errorf("%s with effort %q: %s", c.model, c.effort, x.body.Raw)
		}
		if header := cmp.Or(map[string]string{"azure": "Api-Key"}[info.Provider], "Authorization"); x.request.Header.Get(header) == "" {
			t.Errorf("%s: no %s", c.model, header)
		}
	}
}
