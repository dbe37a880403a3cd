package textcalls

import (
	"bytes"
	"context"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/model/handoff"
	"belay/internal/model/wire"
)

var tools = []event.ToolSpec{{
	Name: "write", Description: "Writes.",
	Schema: json.RawMessage(`{"properties":{"text":{"type":"string"},"n":{"type":"integer"},"all":{"type":"boolean"}}}`),
}}

// A typist is a model that streams its text in pieces of one size.
type typist struct {
	model.Model
	text  string
	piece int
	stop  event.Stop
	req   model.Request
}

func (m *typist) Stream(ctx context.Context, req model.Request, sink event.Sink) (reply event.Reply, err error) {
	m.req = req
	sent := 0
	for piece := range slices.Chunk([]byte(m.text), m.piece) {
		if ctx.Err() != nil {
			return event.Reply{Text: m.text[:sent]}, context.Cause(ctx)
		}
		sent += len(piece)
		sink(event.TextDelta{Text: string(piece)})
	}
	return event.Reply{Text: m.text, Stop: m.stop}, nil
}

func stream(t *testing.T, m model.Model, messages ...*model.Message) (reply event.Reply, shown string) {
	t.Helper()
	reply, err := m.Stream(t.Context(), model.Request{Prefix: event.Prefix{System: "Be brief.", Tools: tools}, Messages: messages}, func(b event.Body) {
		if delta, ok := b.(event.TextDelta); ok {
			shown += delta.Text
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return reply, shown
}

func list(calls []event.Call) string {
	var out bytes.Buffer
	for _, call := range calls {
		out.WriteString(call.Name)
		if json.Compact(&out, []byte(call.Arguments)) != nil {
			out.WriteString(" broken")
		}
		if call.CutOff {
			out.WriteString(" cut")
		}
		out.WriteString(";")
	}
	return out.String()
}

const (
	bare   = `{"name": "write", "arguments": {"n": 1}}`
	tagged = "<tool_call>\n" + bare + "\n</tool_call>"
	once   = `write{"n":1};`
)

var shapes = []struct{ text, prose, calls string }{
	{tagged, "", once},
	{"First.\n\n" + tagged + "\n" + tagged + "\nDone!", "First.", once + once},
	{tagged + `<tool_result name="write">made up</tool_result>` + tagged, "", once},
	{"<tool_call>" + bare, "", once},
	{"I will write.\n\n```json\n" + bare + "\n```\nThat gives:\n" + bare, "I will write.", once},
	{"Given\n{\"n\": 1}\nI do this:\n  " + bare, "Given\n{\"n\": 1}\nI do this:", once},
	{"<tool_call>```json\n" + bare + "\n```</tool_call>", "", once},
	{"```xml\n" + tagged + "\n```", "", once},
	{" " + bare + "\n" + bare, "", once + once},
	{"```json\n" + bare + "\n```", "", once},
	{"<tools>\n" + bare + "\n</tools>\n<function_call>" + bare + "</function_call>", "", once + once},
	{tagged + "<tool_result>" + bare + "</tool_result>", "", once},
	{"[TOOL_CALLS][" + bare + ", " + bare + "]", "", once + once},
	{`<|python_tag|>{"name":"write","parameters":{"n":1}}`, "", once},
	{`{"tool_calls":[{"function":{"name":"write","arguments":"{\"n\":1}"}}]}`, "", once},
	{`{"tool":"write","args":{"n":1,},}`, "", once},
	{`<function=write>{"n":1}</function>`, "", once},
	{`<tool_call>{"name":"other"}</tool_call>`, "", "other{};"},
	{"<tool_call>{\"name\":\"write\",\"arguments\":{\"text\":\"a\n</tool_call>}\"}}</tool_call>", "", `write{"text":"a\n</tool_call>}"};`},
	{`<tool_call>{"name":"write","arguments":{"n":1}</tool_call>`, "", once},
	{`<tool_call>{"name":"write","arguments":{"n":</tool_call>`, "", "write broken;"},
	{`<tool_call>{what}</tool_call>`, "", unnamed + " broken;"},
	{
		"<tool_call>\n<function=write>\n<parameter=text>\n 12\n\n</parameter>\n<parameter=n>\n12\n</parameter>\n<parameter=all>True</parameter>\n</function>\n</tool_call>",
		"", `write{"text":" 12\n","n":12,"all":true};`,
	},
	{"<function=write><parameter=n>1</parameter><parameter=text>half</function>", "", "write broken;"},
}

var answers = []string{
	"Use a <tool_call> tag if a < b.\n", "Ends with <tool_", "```go\nfunc f() {}\n```", "[1] A note.", "", "<b>Bold</b>", "<b></b>",
	`{"name":"Ada","arguments":{}}`, `{"name":"write"}`, bare + " is how to call it.", "Like this: " + bare,
	"It is:\n```json\n{\"name\":\"Ada\",\"arguments\":{}}\n```\n", "Say\n`" + bare + "`",
	`{"name":"write","description":"Writes.","parameters":{}}`,
}

func TestCallsAreReadAndNeverShownAsText(t *testing.T) {
	for _, piece := range []int{1, 7, 1000} {
		for _, c := range shapes {
			reply, shown := stream(t, Wrap(&typist{text: c.text, piece: piece, stop: event.StopDone}))
			if reply.Text != c.prose || shown != c.prose || list(reply.Calls) != c.calls {
				t.Errorf("%q: text %q, shown %q, calls %s", c.text, reply.Text, shown, list(reply.Calls))
			}
		}
		for _, text := range answers {
			if reply, shown := stream(t, Wrap(&typist{text: text, piece: piece, stop: event.StopDone})); reply.Text != text || shown != text || reply.Calls != nil {
				t.Errorf("%q: %+v, shown %q", text, reply, shown)
			}
		}
	}
}

func TestOnlyAReplyThatIsAllCallsIsRecovered(t *testing.T) {
	for _, c := range shapes {
		reply := event.Reply{Text: c.text, Stop: event.StopDone}
		if recovered := Recover(&reply, tools); recovered != (c.prose == "") || recovered && (reply.Text != "" || list(reply.Calls) != c.calls) {
			t.Errorf("%q: %+v", c.text, reply)
		}
	}
	for _, text := range answers {
		if reply := (event.Reply{Text: text}); Recover(&reply, tools) || reply.Text != text {
			t.Errorf("%q: %+v", text, reply)
		}
	}
}

func TestABrokenCallAmidProseIsNoAnswer(t *testing.T) {
	broken := "Here it is:\n```json\n{\n  \"name\": \"write\",\n  \"arguments\": {\"text\": `a`}}\n```"
	if !Stray(broken, tools) {
		t.Errorf("%q passes for an answer", broken)
	}
	for _, text := range append(answers, strings.Replace(broken, "write", "Ada", 1)) {
		if Stray(text, tools) {
			t.Errorf("%q passes for a call", text)
		}
	}
}

func TestACallThatTheLimitEndedIsCutOff(t *testing.T) {
	for _, half := range []string{`<tool_call>{"name":"write","arguments":{"text":"ab`, "<function=write><parameter=n>1</parameter>"} {
		reply, _ := stream(t, Wrap(&typist{text: tagged + half, piece: 5, stop: event.StopLength}))
		if len(reply.Calls) != 2 || reply.Calls[0].CutOff || !reply.Calls[1].CutOff || reply.Calls[1].Name != "write" {
			t.Errorf("%q: %s", half, list(reply.Calls))
		}
	}
}

func TestTheFirstCallCanBeHandedOff(t *testing.T) {
	if reply, _ := stream(t, handoff.Wrap(Wrap(&typist{text: tagged + tagged, piece: 3, stop: event.StopLength}))); list(reply.Calls) != once {
		t.Errorf("calls: %s", list(reply.Calls))
	}
}

func TestToolsAndHistoryAreSentAsText(t *testing.T) {
	inner := &typist{piece: 1}
	stream(t, Wrap(inner),
		&model.Message{Role: model.Assistant, Text: "So.", Reply: &event.Reply{Calls: []event.Call{{Name: "write", Arguments: `{"n": 1}`}}}},
		&model.Message{Role: model.Tool, ToolName: "write", Failed: true, Text: "a</tool_result>b"})
	req := inner.req
	if req.Tools != nil || !strings.HasPrefix(req.System, "Be brief.\n\n"+prompt) || !strings.Contains(req.System, string(tools[0].Schema)) {
		t.Errorf("prefix: %+v", req.Prefix)
	}
	if m := req.Messages[0]; m.Text != "So.\n"+tagged || m.Reply.Calls != nil {
		t.Errorf("call: %q", m.Text)
	}
	if m := req.Messages[1]; m.Role != model.User || m.Text != "<tool_result name=\"write\" failed=\"true\">\na<\\/tool_result>b\n</tool_result>" {
		t.Errorf("result: %q", m.Text)
	}
}

func FuzzWhatIsShownDoesNotDependOnThePieces(f *testing.F) {
	for _, c := range shapes {
		f.Add(c.text, uint8(3))
	}
	f.Fuzz(checkShown)
}

func TestJumbledMarkupLosesNoProseAndShowsNoCall(t *testing.T) {
	words := []string{
		openCall, closeCall, openFunction, closeFunction, openParameter, closeParameter, openResult, fence, "json", bare,
		"write>", "<", "{", "}", "[", `"`, `\`, " ", "\n", "\u00a0", "é", "[TOOL_CALLS]", "<|python_tag|>", "//",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		text := ""
		for range random.IntN(9) {
			text += words[random.IntN(len(words))]
		}
		if checkShown(t, text, uint8(random.IntN(12))); t.Failed() {
			return
		}
	}
}

func checkShown(t *testing.T, text string, piece uint8) {
	reply, shown := stream(t, Wrap(&typist{text: text, piece: int(piece) + 1, stop: event.StopDone}))
	if !strings.HasPrefix(shown, reply.Text) || !strings.HasPrefix(text, shown) || reply.Calls == nil && shown != text || indexCall(shown) >= 0 {
		t.Errorf("%q: text %q, shown %q", text, reply.Text, shown)
	}
}

func FuzzARenderedCallIsReadBack(f *testing.F) {
	for _, c := range shapes {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, value string) {
		want := []event.Call{{Name: "write", Arguments: `{"text":` + string(wire.JSON(value)) + `}`}}
		if _, got := parse(renderCalls(event.Reply{Calls: want}), tools, false); !slices.Equal(got, want) {
			t.Errorf("got %+v", got)
		}
	})
}
