package model_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/model/anthropic"
	"belay/internal/model/chat"
	"belay/internal/model/responses"
)

const testKey = "made-up-key-0123"

// A testWire is a wire and how a server speaks it.
type testWire struct {
	name, path, keyHeader, capField string
	new                             func(model.Endpoint) model.Model
	// text, thought and call are the events of one block; done and cut end a reply.
	text, thought string
	call          func(index int, id, name, arguments string) string
	done, cut     string
	// callIDs, resultIDs and arguments are paths into a request.
	callIDs, resultIDs, arguments string
}

var chatWire = testWire{
	name: "chat", path: "/v1/chat/completions", keyHeader: "Authorization", capField: "max_tokens", new: chat.New,
	text:    delta(`{"content":"Hel"}`) + delta(`{"content":"lo"}`),
	thought: delta(`{"reasoning":"Hm.","reasoning_details":[{"type":"reasoning.text","text":"Hm.","signature":"SIGNED"}]}`),
	call: func(index int, id, name, arguments string) string {
		return delta(fmt.Sprintf(`{"tool_calls":[{"index":%d,"id":%q,"function":{"name":%q}}]}`, index, id, name)) +
			delta(fmt.Sprintf(`{"tool_calls":[{"index":%d,"function":{"arguments":%q}}]}`, index, arguments))
	},
	done: sse(`{"choices":[{"finish_reason":"stop"}]}`,
		`{"choices":[],"usage":{"prompt_tokens":10,"completion_tokens":5,"prompt_tokens_details":{"cached_tokens":4}}}`, `[DONE]`),
	cut:       sse(`{"choices":[{"finish_reason":"length"}]}`, `[DONE]`),
	callIDs:   `messages.#.tool_calls.#.id|@flatten`,
	resultIDs: `messages.#.tool_call_id`,
	arguments: `messages.#.tool_calls.#.function.arguments|@flatten`,
}

var responsesWire = testWire{
	name: "responses", path: "/v1/responses", keyHeader: "Authorization", capField: "max_output_tokens", new: responses.New,
	text: sse(`{"type":"response.output_text.delta","output_index":1,"delta":"Hel"}`,
		`{"type":"response.output_item.done","output_index":1,"item":{"type":"message","content":[{"text":"Hello"}]}}`),
	thought: sse(`{"type":"response.output_item.added","output_index":0,"item":{"type":"reasoning","encrypted_content":"SIG"}}`,
		`{"type":"response.reasoning_summary_text.delta","output_index":0,"delta":"Hm."}`,
		`{"type":"response.output_item.done","output_index":0,"item":{"type":"reasoning","id":"rs_1","encrypted_content":"SIGNED"}}`),
	call: func(index int, id, name, arguments string) string {
		return sse(
			fmt.Sprintf(`{"type":"response.output_item.added","output_index":%d,"item":{"type":"function_call","call_id":%q,"name":%q}}`, index+2, id, name),
			fmt.Sprintf(`{"type":"response.function_call_arguments.delta","output_index":%d,"delta":%q}`, index+2, arguments))
	},
	done:      sse(`{"type":"response.completed","response":{"usage":{"input_tokens":10,"output_tokens":5,"input_tokens_details":{"cached_tokens":4}}}}`),
	cut:       sse(`{"type":"response.incomplete","response":{"incomplete_details":{"reason":"max_output_tokens"}}}`),
	callIDs:   `input.#(type=="function_call")#.call_id`,
	resultIDs: `input.#(type=="function_call_output")#.call_id`,
	arguments: `input.#.arguments`,
}

var anthropicWire = testWire{
	name: "anthropic", path: "/v1/messages", keyHeader: "X-Api-Key", capField: "max_tokens", new: anthropic.New,
	text:    block(1, `{"type":"text","text":""}`, `{"text":"Hel"}`, `{"text":"lo"}`),
	thought: block(0, `{"type":"thinking"}`, `{"thinking":"Hm."}`, `{"signature":"SIGNED"}`),
	call: func(index int, id, name, arguments string) string {
		return block(index+2, fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, id, name), fmt.Sprintf(`{"partial_json":%q}`, arguments))
	},
	done: sse(`{"type":"message_start","message":{"usage":{"input_tokens":6,"cache_read_input_tokens":4,"output_tokens":1}}}`,
		`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":5}}`, `{"type":"message_stop"}`),
	cut:       sse(`{"type":"message_delta","delta":{"stop_reason":"max_tokens"}}`, `{"type":"message_stop"}`),
	callIDs:   `messages.#.content.#.id|@flatten`,
	resultIDs: `messages.#.content.#.tool_use_id|@flatten`,
	arguments: `messages.#.content.#.input|@flatten`,
}

var wires = []testWire{chatWire, responsesWire, anthropicWire}

func eachWire(t *testing.T, test func(*testing.T, testWire)) {
	for _, w := range wires {
		t.Run(w.name, func(t *testing.T) { test(t, w) })
	}
}

func sse(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }

func delta(fields string) string { return sse(`{"choices":[{"delta":` + fields + `}]}`) }

func block(index int, start string, deltas ...string) string {
	events := sse(fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, index, start))
	for _, d := range deltas {
		events += sse(fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":%s}`, index, d))
	}
	return events + sse(fmt.Sprintf(`{"type":"content_block_stop","index":%d}`, index))
}

// connect returns the wire's model behind a server that lasts as long as the test.
func (w testWire) connect(t testing.TB, info model.Info, handler http.HandlerFunc) model.Model {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return w.new(model.Endpoint{Info: info, BaseURL: server.URL + "/v1", APIKey: testKey, Client: server.Client()})
}

// An exchange is one request as the server saw it, and what came of its answer.
type exchange struct {
	request *http.Request
	body    gjson.Result
	deltas  []event.Body
	reply   event.Reply
	err     error
}

func (w testWire) exchange(t *testing.T, info model.Info, req model.Request, answer string) (x exchange) {
	t.Helper()
	seen := make(chan exchange, 1)
	m := w.connect(t, info, func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if !json.Valid(body) {
			t.Errorf("the request is not JSON: %s", body)
		}
		seen <- exchange{request: r, body: gjson.ParseBytes(body)}
		io.WriteString(out, answer)
	})
	var deltas []event.Body
	reply, err := m.Stream(t.Context(), req, func(b event.Body) { deltas = append(deltas, b) })
	if len(seen) == 0 {
		t.Fatalf("no request arrived: %v", err)
	}
	x = <-seen
	x.deltas, x.reply, x.err = deltas, reply, err
	return x
}

// sent returns the body of a request.
func (w testWire) sent(t *testing.T, info model.Info, req model.Request) gjson.Result {
	t.Helper()
	return w.exchange(t, info, req, w.done).body
}

// read returns the reply that an answer decodes to.
func (w testWire) read(t *testing.T, info model.Info, answer string) event.Reply {
	t.Helper()
	x := w.exchange(t, info, ask(user("Hi")), answer)
	if x.err != nil {
		t.Fatal(x.err)
	}
	return x.reply
}

func infoOf(name string) model.Info {
	provider, id, _ := strings.Cut(name, "/")
	return model.Info{Provider: provider, Model: id, Images: true, Reasoning: true}
}

var (
	plain    = infoOf("custom/some-model")
	readFile = event.ToolSpec{Name: "read_file", Description: "Reads.", Schema: json.RawMessage(`{"type":"object","required":["path"]}`)}
	picture  = []event.Image{{MediaType: "image/png", Data: []byte("picture")}}
)

func ask(messages ...*model.Message) model.Request {
	return model.Request{Prefix: event.Prefix{System: "Be brief.", Tools: []event.ToolSpec{readFile}}, Messages: messages}
}

func user(text string) *model.Message { return &model.Message{Role: model.User, Text: text} }

func assistant(reply event.Reply) *model.Message {
	return &model.Message{Role: model.Assistant, Text: reply.Text, Reply: &reply}
}

// after returns the request that follows a reply: its calls all answered.
func after(reply event.Reply, more ...*model.Message) model.Request {
	return ask(append(append([]*model.Message{user("Hi")}, step(reply)...), more...)...)
}

func step(reply event.Reply) []*model.Message {
	messages := []*model.Message{assistant(reply)}
	for _, call := range reply.Calls {
		messages = append(messages, &model.Message{Role: model.Tool, CallID: call.ID, ToolName: call.Name, Text: "result"})
	}
	return messages
}

func calling(ids ...string) (reply event.Reply) {
	for _, id := range ids {
		reply.Calls = append(reply.Calls, event.Call{ID: id, Name: "read_file", Arguments: `{"path":"a"}`})
	}
	return reply
}

// expect checks the JSON at a path; an empty want means that there is none.
func expect(t *testing.T, body gjson.Result, path, want string) {
	t.Helper()
	if got := body.Get(path).Raw; got != want {
		t.Errorf("%s = %s\nwant %s", path, got, want)
	}
}

func failureOf(err error) model.Failure {
	if failed, ok := errors.AsType[*model.Error](err); ok {
		return failed.Failure
	}
	return ""
}

// listCalls writes calls as "id name arguments", with "!" after one that is cut off.
func listCalls(calls []event.Call) string {
	var lines []string
	for _, call := range calls {
		line := call.ID + " " + call.Name + " " + call.Arguments
		if call.CutOff {
			line += "!"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}
