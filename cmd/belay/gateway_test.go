//go:build unix

package main

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"belay/internal/api"
)

const gatewayScript = `
when weather
call forecast {"city":"Oslo"}
also forecast {"city":"Rome"}
say cold and warm
when as JSON
say {"city":"Oslo"}
when greet
say hello there friend
when refuse
status 401 {"error":{"message":"bad key made-up-provider-key"}}
when break
say half of it
dropped
when read
call read_file {"path":"base.txt"}
say it says one
`

func gatewaySite(t *testing.T) (*site, caller) {
	t.Parallel()
	s := newSite(t, gatewayScript)
	s.env = append(s.env, "BELAY_API_KEY=made-up-provider-key")
	return s, s.user(s.serve("--concurrency", "0"), "ada")
}

func TestGateway(t *testing.T) {
	s, ada := gatewaySite(t)
	ask := func(content, fields string) string {
		return `POST /v1/chat/completions {"messages":[{"role":"user","content":` + content + `}]` + fields + "}"
	}
	mentions(t, ada.text(ask(`"greet"`, `,"temperature":0`)), `"content":"hello there friend"`, `"finish_reason":"stop"`, `"completion_tokens":20`)
	mentions(t, string(s.lastRequest().Body), `"temperature":0`)
	const tools = `,"tools":[{"type":"function","function":{"name":"forecast"}}]`
	ada.text(ask(`"weather"`, tools+`,"tool_choice":{"type":"function","function":{"name":"forecast"}},"parallel_tool_calls":false,"max_tokens":9,"stop":"END"`))
	mentions(t, string(s.lastRequest().Body), `"tool_choice":{"type":"function","function":{"name":"forecast"}}`, `"parallel_tool_calls":false`, `"max_tokens":9`, `"stop":["END"]`)
	ada.text(ask(`"greet"`, tools+`,"tool_choice":"none","parallel_tool_calls":false,"stop":null,"response_format":{"type":"json_schema","json_schema":{"name":"n","schema":{}}}`))
	mentions(t, string(s.lastRequest().Body), `"json_schema":{"name":"n","schema":{}}`, "!tool", "!stop")
	stream := ada.text(ask(`[{"type":"text","text":"greet"}]`, `,"stream":true,"stream_options":{"include_usage":true}`))
	mentions(t, stream, `"content":"there "`, `"choices":[],"usage"`, "data: [DONE]\n\n")
	for line := range strings.Lines(stream) {
		if chunk, ok := strings.CutPrefix(line, "data: {"); ok {
			must(t, apiDocument().validate("#/$defs/CompletionChunk", []byte("{"+chunk)))
		}
	}
	if stream = ada.text(ask(`"break"`, `,"stream":true`)); strings.Count(stream, "half") != 1 {
		t.Errorf("a retry repeated text:\n%s", stream)
	}
	mentions(t, stream, "model_failed", "![DONE]")

	ada.refused(api.ModelFailed, ask(`"refuse"`, `,"stream":true`))
	_, refusal := ada.send(ask(`"refuse"`, ""))
	mentions(t, refusal, "!made-up-provider-key")
	for _, line := range []string{
		ask(`"x"`, `,"n":2`), ask(`"x"`, `,"tool_choice":"required"`), ask(`"x"`, `,"response_format":{"type":"json_schema"}`), ask(`7`, ""),
		ask(`"x"`, `,"stop":7`), ask(`"x"`, tools+`,"tool_choice":{"type":"function","function":{"name":"other"}}`),
		ask(`[{"type":"image_url","image_url":{"url":"https://images.example/a.png"}}]`, ""),
		ask(`"x"},{"role":"tool","tool_call_id":"none","content":"y"`, ""), "POST /v1/chat/completions",
	} {
		ada.refused(api.InvalidRequest, line)
	}

	// Another belay needs only the gateway's address and a key of its own.
	s.env = append(s.env, "BELAY_BASE_URL="+ada.url+"/v1", "BELAY_API_KEY="+ada.key, "BELAY_MODEL=default")
	mentions(t, s.run("run", "read"), "it says one")
	mentions(t, s.lastRequest().Transcript(), "call: read_file", "one")
}

func TestRequestsAtOnceCannotOutrunACap(t *testing.T) {
	t.Parallel()
	s := newSite(t, "when hello\nsay hello\ndelay 100ms")
	s.inHome("config.json", `{"models": {"scripted": {"price": {"input": 0, "output": 1000}}}}`)
	// Each may cost 10 cents, and does cost 2.
	ada := s.user(s.serve("--concurrency", "0"), "ada", "--max-cost", "0.05")
	statuses := make([]int, 12)
	var racing sync.WaitGroup
	for i := range statuses {
		racing.Go(func() {
			statuses[i], _ = ada.send(`POST /v1/chat/completions {"messages":[{"role":"user","content":"hello"}],"max_tokens":100}`)
		})
	}
	racing.Wait()
	slices.Sort(statuses)
	if want := append(slices.Repeat([]int{200}, 3), slices.Repeat([]int{402}, 9)...); !slices.Equal(statuses, want) || len(s.model.Requests()) != 3 {
		t.Errorf("the statuses are %v, after %d requests to the model", statuses, len(s.model.Requests()))
	}
}

func TestGatewayWithTheOpenAIClient(t *testing.T) {
	module, installed := nodeModule("openai/index.mjs")
	if !installed {
		t.Skip("BELAY_TEST_NODE_MODULES does not name a node_modules folder with openai")
	}
	s, ada := gatewaySite(t)
	cmd := exec.Command("node", filepath.Join("testdata", "openai-client.mjs"), module, ada.url+"/v1", ada.key)
	cmd.Env = isolated(t)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	mentions(t, s.lastRequest().Transcript(), "system: be brief", "tool: Oslo is fine\ntool: Rome is fine")
}
