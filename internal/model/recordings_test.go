package model_test

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"belay/internal/event"
	"belay/internal/model"
)

// A recording is what a provider's stream must decode to.
type recording struct {
	text, calls string
	// reasoning is its length in bytes.
	reasoning int
	usage     event.Usage
	stop      event.Stop
	failure   model.Failure
}

func tokens(input, cached, output, reasoning int, cost float64) event.Usage {
	return event.Usage{Input: input, CacheRead: cached, Output: output, Reasoning: reasoning, Cost: cost}
}

var recordings = map[string]recording{
	"anthropic-claude-empty-thinking-server-tool": {
		text:  "The task asks \"What's 2+2?\" — a trivial arithmetic question; my initial read is that the answer is simply 4, but I'll consult the advisor as instructed before finalizing.The answer is **4**.",
		usage: tokens(2411, 0, 145, 47, 0),
	},
	"anthropic-claude-parallel-tools": {
		text:  "I'll add and multiply the numbers 2 and 3 for you.",
		calls: `toolu_01UYxUYC2zRPY8wiutnF48eP add {"a": 2, "b": 3}; toolu_01VaRx1jpWCvPhi7L4kywAcd multiply {"a": 2, "b": 3}`,
		usage: tokens(502, 0, 137, 0, 0),
	},
	"anthropic-claude-redacted-thinking": {
		text:  "I notice that you've sent what appears to be some kind of test string or command. I don't have any special \"magic string\" triggers or backdoor commands that would expose internal systems or change my behavior.\n\nI'm Claude, an AI assistant created by Anthropic to be helpful, harmless, and honest. How can I assist you today with a legitimate task or question?",
		usage: tokens(92, 0, 189, 0, 0),
	},
	"anthropic-claude-text-cached": {text: "probe still ready", usage: tokens(5371, 5368, 6, 0, 0)},
	"anthropic-claude-thinking-tool": {
		reasoning: 252,
		calls:     `toolu_017cWttjFBXZWw8LkJbhpqm1 weather {"location": "Florence, Italy"}`,
		usage:     tokens(424, 0, 109, 0, 0),
	},
	"anthropic-claude-tool-no-args": {
		calls: `toolu_01N1ZDRmZU72nRmPs2F1BRwr best_language_to_learn {}`,
		usage: tokens(815, 0, 41, 0, 0),
	},
	"chat-alibaba-tool-empty-id": {
		calls: `call_eee11723464a4b9eb8cee71d weather {"location": "San Francisco"}`,
		usage: tokens(295, 0, 22, 0, 0),
	},
	"chat-azure-tool": {
		calls: `call_tWA8BJziGlCyhQEXhEHn6eXK weather {"location":"Florence, Italy"}`,
		usage: tokens(145, 0, 154, 128, 0),
	},
	"chat-claude-tool-index-one": {text: "Reading it.", calls: `toolu_sanitized read_file {"path": "a.txt"}`},
	"chat-deepseek-parallel-cut-off": {
		calls: `call_REDACTED_1 page_oncall {"team": "platform"}; call_REDACTED_2 file_report {"summary": !`,
		usage: tokens(434, 384, 56, 0, 0),
		stop:  event.StopLength,
	},
	"chat-deepseek-reasoning-tool": {
		reasoning: 123,
		calls:     `call_REDACTED_1 get_weather {"city": "Tokyo, Japan"}`,
		usage:     tokens(381, 256, 74, 27, 0),
	},
	"chat-gpustack-reasoning-no-done": {text: "\n\n1, 2, 3.", reasoning: 674, usage: tokens(15, 0, 171, 160, 0)},
	"chat-groq-error-midstream":       {text: "maybe", reasoning: 361, failure: model.Transient},
	"chat-groq-parallel-tools": {
		text:  "I'll perform both addition and multiplication on the numbers 2 and 3 for you.",
		calls: `functions.add:0 add {"a":2,"b":3}; functions.multiply:1 multiply {"a":2,"b":3}`,
		usage: tokens(201, 0, 58, 0, 0),
	},
	"chat-llamacpp-parallel-tools": {
		calls: `call_REDACTED_1 read_file_head {}; call_REDACTED_2 read_file_tail {}`,
		usage: tokens(226, 225, 38, 0, 0),
	},
	"chat-llamacpp-reasoning-tool": {
		reasoning: 71,
		calls:     `g2KOIWzn722hzEaZQmNVP4roUPEiYafL weather {"location":"Florence, Italy"}`,
		usage:     tokens(139, 0, 41, 0, 0),
	},
	"chat-mistral-parallel-tools": {
		calls: `call_REDACTED_1 lookup_harbor_label {}; call_REDACTED_2 lookup_orchard_label {}`,
		usage: tokens(213, 0, 16, 0, 0),
	},
	"chat-mistral-reasoning": {text: "144", reasoning: 174, usage: tokens(31, 0, 66, 0, 0)},
	"chat-ollama-reasoning-tool": {
		reasoning: 439,
		calls:     `call_blqyt530 weather {"latitude":"52.5200","longitude":"13.4050"}`,
		usage:     tokens(195, 0, 140, 0, 0),
	},
	"chat-openai-parallel-tools": {
		calls: `call_cclGbjTQkZDEnnHrRiU0n7NO add {"a": 2, "b": 3}; call_Nob2SzTcxIjro1HvSBPQS6XG multiply {"a": 2, "b": 3}`,
		usage: tokens(106, 0, 50, 0, 0),
	},
	"chat-openai-text": {text: "Olá!", usage: tokens(20, 0, 2, 0, 0)},
	"chat-openrouter-claude-reasoning-tool": {
		reasoning: 211,
		calls:     `toolu_bdrk_01L9pX1Wp4FAEq9TT2Z6UAe7 reasoning_weather {"city": "Berlin"}`,
		usage:     tokens(626, 0, 106, 54, 0.001156),
	},
	"chat-openrouter-error-midstream": {
		reasoning: 42,
		usage:     tokens(43, 0, 10, 11, 0),
		stop:      event.StopLength,
		failure:   model.Invalid,
	},
	"chat-openrouter-gemini-parallel-tools": {
		calls: `tool_add_kZJN6iFNozVOBiXBMA2Y add {"a":2,"b":3}; tool_multiply_7Pq02EcannPbKks8kXlA multiply {"a":2,"b":3}`,
		usage: tokens(157, 0, 32, 0, 8.725e-05),
	},
	"chat-snowflake-no-finish-reason": {text: "4", usage: tokens(22, 0, 5, 0, 0)},
	"chat-xai-parallel-tools": {
		calls: `call_55070233 add {"a":2,"b":3}; call_12016531 multiply {"a":2,"b":3}`,
		usage: tokens(432, 153, 204, 136, 0.00016545),
	},
	"responses-chatgpt-empty-final-output": {calls: `call_REDACTED_1 ping {}`, usage: tokens(56, 0, 14, 0, 0)},
	"responses-deepseek-reasoning-tool": {
		reasoning: 61,
		calls:     `call_00_xjY8Z2BvSlzgEmmw0DtH0464 get_temperature {"city": "Tokyo"}`,
		usage:     tokens(366, 256, 59, 14, 0),
	},
	"responses-openai-builtin-apply-patch": {
		calls: `call_kA46f91ZwocQyMCKyyZqRyC5 apply_patch {"patch":"*** Begin Patch\n*** Add File: shopping-checklist.md\n+## Shopping Checklist\n+\n+- [ ] Milk\n+- [ ] Bread\n+- [ ] Eggs\n+- [ ] Fresh fruit\n+- [ ] Coffee\n*** End Patch"}`,
		usage: tokens(642, 0, 67, 0, 0),
	},
	"responses-openai-parallel-tools": {
		calls: `call_inViAUr9eV0GDtyOywkCxp59 add {"a":2,"b":3}; call_Op66UUnzuOoKmgGeFJQJFTUY multiply {"a":2,"b":3}`,
		usage: tokens(109, 0, 223, 128, 0),
	},
	"responses-openai-quota-error": {failure: model.Quota},
	"responses-openai-reasoning-phase-tool": {
		text:  "I’ll check the capital lookup tool for “PotatoLand.”",
		calls: `call_LabG58Uhrq9kZvR52BYKjToD get_capital {"country":"PotatoLand"}`,
		usage: tokens(63, 0, 69, 26, 0),
	},
	"responses-openai-reasoning-summary": {text: "17", reasoning: 350, usage: tokens(36, 0, 51, 44, 0)},
	"responses-openai-text":              {text: "Olá!", usage: tokens(20, 0, 3, 0, 0)},
	"responses-openai-tool-cut-off": {
		calls: `call_REDACTED_1 add {"x":48151!`,
		usage: tokens(83, 0, 16, 0, 0),
		stop:  event.StopLength,
	},
	"responses-openrouter-reasoning": {text: "4", reasoning: 85, usage: tokens(78, 0, 37, 22, 1.13e-05)},
}

func TestRecordedStreamsDecode(t *testing.T) {
	folder := os.Getenv("BELAY_TEST_STREAMS")
	if folder == "" {
		t.Skip("BELAY_TEST_STREAMS names no folder of providers' recorded streams")
	}
	if files, _ := filepath.Glob(filepath.Join(folder, "*.sse")); len(files) != len(recordings) {
		t.Errorf("%s holds %d streams, want %d", folder, len(files), len(recordings))
	}
	for name, want := range recordings {
		t.Run(name, func(t *testing.T) {
			stream, err := os.ReadFile(filepath.Join(folder, name+".sse"))
			if err != nil {
				t.Fatal(err)
			}
			words := strings.Split(name, "-")
			w, info := wires[slices.IndexFunc(wires, func(w testWire) bool { return w.name == words[0] })], infoOf(words[1]+"/m")
			x := w.exchange(t, info, ask(user("Hi")), string(stream))
			if want.failure == "" {
				want.stop = cmp.Or(want.stop, event.StopDone)
			}
			r := x.reply
			if got := (recording{r.Text, listCalls(r.Calls), len(r.Reasoning), r.Usage, r.Stop, failureOf(x.err)}); got != want {
				t.Errorf("got  %+v\nwant %+v", got, want)
			}
			next := w.sent(t, info, after(r))
			expect(t, next, w.resultIDs, next.Get(w.callIDs).Raw)
		})
	}
}
