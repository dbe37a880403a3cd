package model_test

import (
	"testing"

	"belay/internal/event"
	"belay/internal/model"
)

func TestControlsTakeEachWiresForm(t *testing.T) {
	const schema = `{"type":"object"}`
	req := ask(user("Hi"))
	req.Controls = model.Controls{
		Sampling:  model.Sampling{Temperature: new(1.5), TopP: new(0.0), Seed: new(int64(7))},
		MaxOutput: 99, MustCall: true, Tool: "read_file", OneCall: true, Format: &model.Format{Name: "n", Schema: []byte(schema)},
	}
	const fields = "[temperature,top_p,seed,max_tokens,max_output_tokens,tool_choice,parallel_tool_calls,response_format,text,output_config,thinking]"
	unknown := model.Info{Provider: "custom", Model: "m"}
	expect(t, chatWire.sent(t, unknown, req), fields,
		`[1.5,0,7,99,{"type":"function","function":{"name":"read_file"}},false,{"type":"json_schema","json_schema":{"name":"n","schema":`+schema+`}}]`)
	expect(t, responsesWire.sent(t, unknown, req), fields,
		`[1.5,0,99,{"name":"read_file","type":"function"},false,{"format":{"type":"json_schema","name":"n","schema":`+schema+`}}]`)
	req.Effort = "high"
	expect(t, anthropicWire.sent(t, infoOf("anthropic/claude-sonnet-4-6"), req), fields,
		`[1,99,{"type":"tool","name":"read_file","disable_parallel_tool_use":true},{"format":{"type":"json_schema","schema":`+schema+`}},{"type":"disabled"}]`)

	// Sampling is left out where the model would refuse it.
	req.Controls = model.Controls{Sampling: req.Controls.Sampling}
	expect(t, chatWire.sent(t, infoOf("openai/gpt-5"), req), "[temperature,top_p]", "[]")
	expect(t, responsesWire.sent(t, infoOf("openai/gpt-5"), req), "[temperature,top_p]", "[]")
	expect(t, anthropicWire.sent(t, infoOf("anthropic/claude-sonnet-4-6"), req), "[temperature,top_p]", "[]")

	req.Controls = model.Controls{MustCall: true, Stop: []string{"END"}}
	expect(t, chatWire.sent(t, unknown, req), "[tool_choice,stop]", `["required",["END"]]`)
	expect(t, anthropicWire.sent(t, unknown, req), "[tool_choice,stop_sequences]", `[{"type":"any"},["END"]]`)
}

func TestAControlThatAWireLacksIsRefused(t *testing.T) {
	req := ask(user("Hi"))
	req.Controls = model.Controls{Stop: []string{"END"}, Format: &model.Format{}}
	expect(t, chatWire.sent(t, plain, req), "response_format", `{"type":"json_object"}`)
	for _, w := range []testWire{anthropicWire, responsesWire} {
		if _, err := w.connect(t, plain, nil).Stream(t.Context(), req, event.Discard); failureOf(err) != model.Invalid {
			t.Errorf("got %v", err)
		}
	}
}
