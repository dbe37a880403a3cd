package model_test

import (
	"strings"
	"testing"

	"belay/internal/event"
	"belay/internal/model"
)

func TestResponsesStoresNothingOnTheServer(t *testing.T) {
	req := ask(user("Hi"))
	req.Effort, req.CacheKey = "off", strings.Repeat("k", 65)
	body := responsesWire.sent(t, infoOf("openai/gpt-5.1"), req)
	expect(t, body, "[store,include,reasoning,tools.0.strict,tools.0.name]",
		`[false,["reasoning.encrypted_content"],{"effort":"none","summary":"auto"},false,"read_file"]`)
	if key := body.Get("prompt_cache_key").Str; key == "" || len(key) > 64 {
		t.Errorf("cache key %q", key)
	}
	expect(t, responsesWire.sent(t, model.Info{Provider: "openai", Model: "gpt-4o"}, req), "[include,reasoning]", "[]")
}

func TestResponsesReplaysItemsWithoutIDs(t *testing.T) {
	w := responsesWire
	reply := w.read(t, plain, w.thought+sse(
		`{"type":"response.output_item.done","output_index":1,"item":{"type":"message","id":"msg_1","phase":"commentary","content":[{"text":"So"}]}}`,
		`{"type":"response.output_item.done","output_index":7,"item":{"type":"reasoning","summary":[{"text":"Not encrypted."}]}}`,
	)+w.call(0, "a", "f", "{}")+w.done)
	expect(t, w.sent(t, plain, after(reply)), "input", `[{"type":"message","role":"user","content":"Hi"},`+
		`{"type":"reasoning","summary":[],"encrypted_content":"SIGNED"},`+
		`{"type":"message","role":"assistant","phase":"commentary","content":[{"type":"output_text","text":"So"}]},`+
		`{"type":"function_call","call_id":"a","name":"f","arguments":"{}"},{"type":"function_call_output","call_id":"a","output":"result"}]`)
}

func TestResponsesTakesAPatchAsFreeText(t *testing.T) {
	w, info := responsesWire, infoOf("openai/gpt-5")
	info.PrefersPatch = true
	start := sse(`{"type":"response.output_item.added","item":{"type":"custom_tool_call","call_id":"a","name":"apply_patch"}}`,
		`{"type":"response.custom_tool_call_input.delta","delta":"+\"x\"\n"}`)
	end := sse(`{"type":"response.output_item.done","item":{"type":"custom_tool_call","status":"completed","input":"+\"x\"\n+y"}}`)
	reply := w.read(t, info, start+end+w.done)
	if got := listCalls(reply.Calls); got != `a apply_patch {"patch":"+\"x\"\n+y"}` {
		t.Errorf("calls: %s", got)
	}
	if cut := w.read(t, info, start+strings.Replace(end, "completed", "incomplete", 1)+w.cut); !cut.Calls[0].CutOff {
		t.Error("half a patch would run")
	}

	req := after(reply)
	req.Tools = []event.ToolSpec{{Name: "apply_patch"}}
	body := w.sent(t, info, req)
	expect(t, body, "tools.0.[type,format.type,format.syntax,parameters]", `["custom","grammar","lark"]`)
	expect(t, body, "input.[1.type,1.input,2.type]", `["custom_tool_call","+\"x\"\n+y","custom_tool_call_output"]`)
	info.PrefersPatch = false
	expect(t, w.sent(t, info, req), "[tools.0.type,input.1.type,input.2.type]", `["function","function_call","function_call_output"]`)
}

func TestResponsesEndings(t *testing.T) {
	for stream, want := range map[string]model.Failure{
		sse(`{"type":"error","code":"context_length_exceeded","message":"Too long."}`):       model.Overflow,
		sse(`{"type":"response.failed","response":{"error":{"code":"insufficient_quota"}}}`): model.Quota,
		sse(`{"type":"response.failed","response":{"error":{"code":"server_error"}}}`):       model.Transient,
	} {
		if got := responsesWire.refuse(t, 200, "", stream); got.Failure != want {
			t.Errorf("%s: %v", stream, got)
		}
	}
	reply := responsesWire.read(t, plain, sse(`{"type":"response.incomplete","response":{"incomplete_details":{"reason":"content_filter"},`+
		`"output":[{"type":"message","content":[{"text":"Only here."}]}]}}`))
	if reply.Stop != event.StopRefused || reply.Text != "Only here." {
		t.Errorf("%+v", reply)
	}
}
