package model_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/model/handoff"
	"belay/internal/model/wire"
)

func TestAReplyStreamsAndIsReturnedWhole(t *testing.T) {
	eachWire(t, func(t *testing.T, w testWire) {
		x := w.exchange(t, plain, ask(user("a <b> & c")), w.thought+w.text+w.call(0, "c1", "read_file", `{"path":"a"}`)+w.call(1, "c2", "list", "")+w.done)
		r := x.reply
		if x.err != nil || r.Text != "Hello" || r.Reasoning != "Hm." || r.Stop != event.StopDone || r.Provider != "custom" || r.Model != "some-model" {
			t.Fatalf("got %+v, %v", r, x.err)
		}
		if got := listCalls(r.Calls); got != `c1 read_file {"path":"a"}; c2 list {}` {
			t.Errorf("calls: %s", got)
		}
		if r.Usage != (event.Usage{Input: 10, CacheRead: 4, Output: 5}) {
			t.Errorf("usage: %+v", r.Usage)
		}
		want := []event.Body{
			event.ReasoningDelta{Text: "Hm."}, event.TextDelta{Text: "Hel"}, event.TextDelta{Text: "lo"},
			event.CallDelta{Name: "read_file"}, event.CallDelta{Name: "read_file", Text: `{"path":"a"}`}, event.CallDelta{Index: 1, Name: "list"},
		}
		if !slices.Equal(x.deltas, want) {
			t.Errorf("deltas: %+v", x.deltas)
		}
		if x.request.URL.Path != w.path || !strings.HasSuffix(x.request.Header.Get(w.keyHeader), testKey) || x.request.ContentLength != int64(len(x.body.Raw)) {
			t.Errorf("request: %+v", x.request)
		}
		for _, part := range []string{`"model":"some-model"`, `"stream":true`, "Be brief.", "a <b> & c", string(readFile.Schema)} {
			if strings.Count(x.body.Raw, part) != 1 {
				t.Errorf("%s is not once in %s", part, x.body.Raw)
			}
		}
	})
}

func TestEventFramingIsForgiven(t *testing.T) {
	eachWire(t, func(t *testing.T, w testWire) {
		huge := strings.Repeat("x", 200_000)
		stream := ": comment\n\nevent: ping\ndata:\n\n" + sse(`{"type":"novel","delta":{"text":[1]},"index":"a"}   `) + w.text + w.call(0, "c", "n", `{"a":"`+huge+`"}`) + w.done
		reply := w.read(t, plain, strings.ReplaceAll(strings.TrimSpace(stream), "\n", "\r\n"))
		if reply.Text != "Hello" || len(reply.Calls) != 1 || !strings.Contains(reply.Calls[0].Arguments, huge) {
			t.Errorf("text %q and %d calls", reply.Text, len(reply.Calls))
		}
	})
}

func TestACutCallIsMarked(t *testing.T) {
	eachWire(t, func(t *testing.T, w testWire) {
		calls := w.call(0, "c1", "write_file", `{"path":"a"}`) + w.call(1, "c2", "write_file", `{"path":`) + w.call(2, "c3", "write_file", "")
		for ending, failure := range map[string]model.Failure{w.cut: "", "": model.Transient, `data: {"type":`: model.Transient} {
			x := w.exchange(t, plain, ask(user("Hi")), calls+ending)
			if got := listCalls(x.reply.Calls); got != `c1 write_file {"path":"a"}; c2 write_file {"path":!; c3 write_file !` {
				t.Errorf("after %q: %s", ending, got)
			}
			if failureOf(x.err) != failure || (x.reply.Stop == event.StopLength) != (failure == "") {
				t.Errorf("after %q: stop %q, %v", ending, x.reply.Stop, x.err)
			}
		}
	})
}

func TestBrokenArgumentsAreKeptAndReplayedAsAnObject(t *testing.T) {
	eachWire(t, func(t *testing.T, w testWire) {
		reply := w.read(t, plain, w.call(0, "c1", "read_file", `{"path":`)+w.call(1, "c2", "read_file", `[1]`)+w.done)
		if got := listCalls(reply.Calls); got != `c1 read_file {"path":; c2 read_file [1]` {
			t.Errorf("calls: %s", got)
		}
		if got := fmt.Sprint(w.sent(t, plain, after(reply)).Get(w.arguments).Array()); got != "[{} {}]" {
			t.Errorf("replayed %s", got)
		}
	})
}

func TestReasoningGoesBackOnlyToItsOwnModel(t *testing.T) {
	eachWire(t, func(t *testing.T, w testWire) {
		reply := w.read(t, plain, w.thought+w.text+w.call(0, "c1", "read_file", `{}`)+w.done)
		reply.Calls[0].ID = "renamed"
		stripped, damaged := reply, reply
		stripped.Replay, damaged.Replay = nil, json.RawMessage(`{"format":"`+w.name+`/1","state":7}`)
		check := func(to testWire, info model.Info, reply event.Reply, signed bool) {
			t.Helper()
			body := to.sent(t, info, after(reply))
			if strings.Contains(body.Raw, "SIGNED") != signed || !signed && strings.Contains(body.Raw, "Hm.") || !strings.Contains(body.Raw, "Hello") {
				t.Errorf("to %s on %s: %s", info.Name(), to.name, body.Raw)
			}
			expect(t, body, to.callIDs, `["renamed"]`)
		}
		for _, to := range wires {
			check(to, plain, reply, to.name == w.name)
		}
		check(w, infoOf("custom/another"), reply, false)
		check(w, infoOf("another/some-model"), reply, false)
		check(w, plain, stripped, false)
		check(w, plain, damaged, false)
	})
}

func TestForeignCallIDsBecomeValidAndStayPaired(t *testing.T) {
	for _, c := range []struct {
		wire          testWire
		model, accept string
	}{
		{chatWire, "openai/gpt-4o", `^.{1,40}$`},
		{chatWire, "mistral/large", `^[a-zA-Z0-9]{9}$`},
		{chatWire, "vllm/Devstral-Small", `^[a-zA-Z0-9]{9}$`},
		{chatWire, "openrouter/anthropic/claude-opus-4.7", `^[\w-]{1,64}$`},
		{responsesWire, "openai/gpt-5", `^[\w-]{1,64}$`},
		{anthropicWire, "anthropic/claude-opus-5", `^[\w-]{1,64}$`},
	} {
		body := c.wire.sent(t, infoOf(c.model), after(calling("functions.add:0", "functions.add.0", `"q"`, strings.Repeat("a", 50), strings.Repeat("a", 90))))
		expect(t, body, c.wire.resultIDs, body.Get(c.wire.callIDs).Raw)
		valid := map[string]bool{}
		for _, id := range body.Get(c.wire.callIDs).Array() {
			if regexp.MustCompile(c.accept).MatchString(id.Str) {
				valid[id.Str] = true
			}
		}
		if len(valid) != 5 {
			t.Errorf("%s: %s", c.model, body.Get(c.wire.callIDs))
		}
	}
}

func TestEachRequestExtendsTheLastByteForByte(t *testing.T) {
	eachWire(t, func(t *testing.T, w testWire) {
		for _, info := range []model.Info{plain, infoOf("openrouter/anthropic/claude-opus-4.7")} {
			unmarked := func(req model.Request) string {
				return strings.ReplaceAll(w.sent(t, info, req).Raw, wire.CacheMark, "")
			}
			reply := w.read(t, info, strings.ReplaceAll(w.thought, "SIGNED", "<SIGNED>")+w.text+w.call(0, "c1", "read_file", `{}`)+w.done)
			first := after(reply, user("Go on"))
			second := ask(append(slices.Clone(first.Messages), step(calling("c2"))...)...)
			if before, now := unmarked(first), unmarked(second); !strings.HasPrefix(now, strings.TrimSuffix(before, "]}")) {
				t.Errorf("the prefix shifted:\n%s\n%s", before, now)
			}
			var resumed event.Reply
			if logged, err := json.Marshal(reply); err != nil || json.Unmarshal(logged, &resumed) != nil {
				t.Fatal("the reply cannot be logged")
			}
			if unmarked(first) != unmarked(after(resumed, user("Go on"))) {
				t.Error("a logged reply is sent differently")
			}
		}
	})
}

func TestTheOutputCapFitsTheRoom(t *testing.T) {
	eachWire(t, func(t *testing.T, w testWire) {
		info, req := plain, ask(user("Hi"))
		info.MaxOutput = 8000
		for room, want := range map[int]string{0: "8000", 3000: "3000", 30000: "8000"} {
			req.Room = room
			expect(t, w.sent(t, info, req), w.capField, want)
		}
	})
}

func TestImagesAreSentOrNoted(t *testing.T) {
	eachWire(t, func(t *testing.T, w testWire) {
		req := after(calling("c1"), &model.Message{Role: model.User, Images: picture})
		req.Messages[2].Images = picture
		blind := plain
		blind.Images = false
		for info, images := range map[model.Info]int{plain: 2, blind: 0} {
			body := w.sent(t, info, req).Raw
			if strings.Count(body, "cGljdHVyZQ==") != images || strings.Count(body, "reads only text") != 2-images {
				t.Errorf("want %d images in %s", images, body)
			}
		}
	})
}

func TestEmptyTurnsAreLeftOutAndTheUserSpeaksLast(t *testing.T) {
	eachWire(t, func(t *testing.T, w testWire) {
		body := w.sent(t, plain, ask(user("Hi"), assistant(event.Reply{Text: " \n"}), user(" "), user("Well?"), assistant(event.Reply{Text: "Hello"}))).Raw
		if strings.Count(body, `"assistant"`) != 1 || strings.Contains(body, `" `) || strings.Index(body, "Continue.") < strings.Index(body, "Hello") {
			t.Error(body)
		}
	})
}

// stall sends events and then nothing, until the client hangs up.
func stall(events string) http.HandlerFunc {
	return func(out http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		io.WriteString(out, events)
		out.(http.Flusher).Flush()
		<-r.Context().Done()
	}
}

func TestCancellingReturnsTheCauseAndWhatHadArrived(t *testing.T) {
	eachWire(t, func(t *testing.T, w testWire) {
		ctx, cancel := context.WithCancelCause(t.Context())
		cause := errors.New("silence")
		reply, err := w.connect(t, plain, stall(w.text)).Stream(ctx, ask(user("Hi")), func(event.Body) { cancel(cause) })
		if !errors.Is(err, cause) || reply.Text != "Hel" {
			t.Errorf("got %q, %v", reply.Text, err)
		}
	})
}

func TestAFinishedReplyDoesNotWaitForTheServerToHangUp(t *testing.T) {
	eachWire(t, func(t *testing.T, w testWire) {
		if reply, err := w.connect(t, plain, stall(w.text+w.done)).Stream(t.Context(), ask(user("Hi")), event.Discard); err != nil || reply.Text != "Hello" {
			t.Errorf("got %q, %v", reply.Text, err)
		}
	})
}

func TestTheHandOffCancelsAtTheFirstCompleteCall(t *testing.T) {
	eachWire(t, func(t *testing.T, w testWire) {
		m := handoff.Wrap(w.connect(t, plain, stall(w.thought+w.call(0, "c1", "read_file", `{"path":"}\""}`)+w.call(1, "c2", "read_file", `{"pa`))))
		reply, err := m.Stream(t.Context(), ask(user("Hi")), event.Discard)
		if got := listCalls(reply.Calls); err != nil || got != `c1 read_file {"path":"}\""}` || reply.Stop != event.StopDone {
			t.Fatalf("got %s, %v", got, err)
		}
		if body := w.sent(t, plain, after(reply)).Raw; !strings.Contains(body, "SIGNED") {
			t.Errorf("the reasoning was lost: %s", body)
		}

		m = handoff.Wrap(w.connect(t, plain, func(out http.ResponseWriter, _ *http.Request) {
			io.WriteString(out, w.call(0, "c1", "read_file", `{"other":1}`)+w.call(1, "c2", "read_file", `{"pa`)+w.cut)
		}))
		if reply, err = m.Stream(t.Context(), ask(user("Hi")), event.Discard); err != nil || reply.Stop != event.StopLength {
			t.Errorf("a call without its required field was handed off: %+v, %v", reply, err)
		}
	})
}

func BenchmarkStepWith400Messages(b *testing.B) {
	req := ask(user("Hi"))
	for i := range 200 {
		messages := step(calling(fmt.Sprint("call_", i)))
		messages[1].Text = strings.Repeat("\tif err != nil { return \"text\" }\n", 140)
		req.Messages = append(req.Messages, messages...)
	}
	for _, w := range wires {
		b.Run(w.name, func(b *testing.B) {
			m := w.connect(b, plain, func(out http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				io.WriteString(out, w.text+w.done)
			})
			b.ReportAllocs()
			for b.Loop() {
				if _, err := m.Stream(b.Context(), req, event.Discard); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
