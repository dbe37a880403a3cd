package route

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"belay/internal/event"
	"belay/internal/model"
)

// picky refuses every request whose body holds a text.
func (w *world) picky(text string, refusal, answer http.HandlerFunc) http.HandlerFunc {
	return func(out http.ResponseWriter, req *http.Request) {
		if seen := w.requests(); strings.Contains(seen[len(seen)-1].body, text) {
			refusal(out, req)
		} else {
			answer(out, req)
		}
	}
}

func picture(data string) *model.Message {
	return &model.Message{Role: model.User, Text: "look", Images: []event.Image{{MediaType: "image/png", Data: []byte(data)}}}
}

func TestARefusedImageBecomesANoteForGood(t *testing.T) {
	w := newWorld(t)
	w.serve("box:80", w.picky("image_url", refuse(400, "", "This model does not support image input."), say("ok")))
	m, first := w.model(box), picture("one")
	for _, step := range []struct {
		history  []*model.Message
		requests int
	}{
		{[]*model.Message{first}, 2},
		{[]*model.Message{first}, 3},
		{[]*model.Message{first, picture("two")}, 5}, // another image gets its chance
		{[]*model.Message{first, picture("three")}, 6},
	} {
		w.mustAsk(m, step.history...)
		want(t, "requests", len(w.requests()), step.requests)
		want(t, "note", strings.Contains(w.requests()[step.requests-1].body, imageNote), true)
	}
	want(t, "images left in the caller's history", len(first.Images), 1)
}

func TestAnUnexplainedRefusalIsLaidToTheImagesOnlyIfItGoesWithThem(t *testing.T) {
	for _, status := range []int{400, 413} {
		w := newWorld(t)
		w.serve("box:80", inTurn(refuse(status, "", "No."), refuse(status, "", "No."), refuse(status, "", "No."), say("ok"), say("ok")))
		m, message := w.model(box), picture("one")
		_, err := w.ask(m, message)
		wantError(t, err, "No.")
		w.mustAsk(m, message)
		w.mustAsk(m, message)
		for i, req := range w.requests() {
			want(t, "image sent", strings.Contains(req.body, "image_url"), i == 0 || i == 2)
		}
	}
}

func TestARepairIsTriedOnce(t *testing.T) {
	w := newWorld(t)
	w.serve("box:80", refuse(400, "", "This model does not support image input."))
	_, err := w.ask(w.model(box), picture("one"))
	wantError(t, err, "image refused")
	want(t, "requests", len(w.requests()), 2)
}

func TestRefusedReasoningIsLeftOut(t *testing.T) {
	w := newWorld(t)
	w.serve("box:80", w.picky("a private thought", refuse(400, "invalid_encrypted_content", "Bad reasoning."),
		inTurn(func(out http.ResponseWriter, _ *http.Request) {
			delta(out, `{"reasoning_content":"a private thought"}`)
			delta(out, `{"tool_calls":[{"index":0,"id":"a","function":{"name":"read_file","arguments":"{}"}}]}`)
			finish(out, someUsage)
		}, say("ok"))))
	m := w.model(box)
	reply := w.mustAsk(m)
	history := []*model.Message{{Role: model.Assistant, Reply: &reply}, {Role: model.Tool, CallID: "a", Text: "x"}}
	w.mustAsk(m, history...)
	w.mustAsk(m, history...)
	want(t, "requests", len(w.requests()), 4)
	want(t, "the call is kept", strings.Contains(w.requests()[3].body, `"tool_calls"`), true)
}

const textCall = `<tool_call>{"name":"read_file","arguments":{"path":"a.go"}}</tool_call>`

func TestAModelWithoutToolsGetsTheTextProtocol(t *testing.T) {
	for settings, requests := range map[string]int{
		box: 3,
		`{"baseUrl":"http://box","model":"m","models":{"custom/m":{"textTools":true}}}`: 2,
	} {
		w := newWorld(t)
		w.serve("box:80", w.picky(`"tools":`, refuse(400, "", "m does not support tools"), say(textCall)))
		m := w.model(settings)
		w.mustAsk(m)
		want(t, "calls", len(w.mustAsk(m).Calls), 1)
		want(t, "requests", len(w.requests()), requests)
		want(t, "notices", len(eventsOf[event.Notice](w)), requests-2)
	}
}

func TestEarlyHandoffEndsAReplyAtItsFirstCall(t *testing.T) {
	w := newWorld(t)
	w.serve("box:80", func(out http.ResponseWriter, req *http.Request) {
		delta(out, fmt.Sprintf(`{"content":%q}`, textCall))
		<-req.Context().Done()
	})
	reply := w.mustAsk(w.model(`{"baseUrl":"http://box","model":"m","models":{"m":{"textTools":true,"earlyHandoff":true}}}`))
	want(t, "calls", len(reply.Calls), 1)
}

func TestACallWrittenAsTextIsRecovered(t *testing.T) {
	w := newWorld(t)
	w.serve("box:80", say(`{"name":"read_file","arguments":{"path":"a.go"}}`))
	reply := w.mustAsk(w.model(box))
	want(t, "a call with an ID", len(reply.Calls) == 1 && reply.Calls[0].ID != "", true)
	want(t, "retractions", len(eventsOf[event.Retracted](w)), 1)
}

func TestCallIDsAreUniqueAcrossTheConversation(t *testing.T) {
	calls := []event.Call{{ID: "old"}, {ID: "new"}, {ID: "new"}, {}, {}}
	makeIDsUnique(calls, []*model.Message{{Role: model.Tool, CallID: "old"}})
	taken := map[string]bool{"old": true, "": true}
	for _, call := range calls {
		want(t, call.ID+" is taken", taken[call.ID], false)
		taken[call.ID] = true
	}
	want(t, "a good ID", calls[1].ID, "new")
}

func TestInputThatWasCutInSilenceIsWarnedOfOnce(t *testing.T) {
	long := &model.Message{Role: model.User, Text: strings.Repeat("word", 10_000)}
	for counted, warnings := range map[int]int{4096: 1, 3700: 1, 7500: 0, 10_000: 0} {
		w := newWorld(t)
		w.serve("127.0.0.1:11434", sayCounted("ok", fmt.Sprintf(`{"prompt_tokens":%d}`, counted)))
		m := w.model(`{"provider":"ollama","model":"m"}`)
		w.mustAsk(m, long)
		w.mustAsk(m, long)
		notices := eventsOf[event.Notice](w)
		want(t, fmt.Sprint("warnings at ", counted), len(notices), warnings)
		for _, notice := range notices {
			want(t, "remedy", strings.Contains(notice.Text, "OLLAMA_CONTEXT_LENGTH"), true)
		}
	}
}
