package prompt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/session"
)

// A rig is a session, and the model that its planner asks.
type rig struct {
	*testing.T
	*Planner
	info model.Info
	// realWindow, if set, is where the model refuses a request without saying its window.
	realWindow int
	// noSummary, if set, is how a request for a summary fails.
	noSummary error

	calls, summaries int
	last             model.Request
}

func newRig(t *testing.T, window int) *rig {
	t.Parallel()
	s, err := session.Store{Dir: t.TempDir()}.Create(event.SessionStarted{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	s.Emit(event.UserMessage{Text: "the task"})
	return &rig{T: t, Planner: &Planner{Session: s}, info: model.Info{Window: window}}
}

func (r *rig) Info(context.Context) model.Info { return r.info }

func (r *rig) Stream(_ context.Context, request model.Request, _ event.Sink) (event.Reply, error) {
	switch {
	case r.realWindow > 0 && len(textOf(request))/4 > r.realWindow:
		return event.Reply{}, &model.Error{Failure: model.Overflow}
	case request.System == text("summary"):
		r.summaries++
		return event.Reply{Text: "the notes"}, r.noSummary
	}
	r.last = request
	return event.Reply{}, nil
}

func textOf(request model.Request) string {
	var all strings.Builder
	for _, m := range request.Messages {
		all.WriteString(m.Text + "\n")
	}
	return all.String()
}

// step records a signed reply with a result of each size. Result n opens with <n>.
func (r *rig) step(sizes ...int) {
	reply := event.Reply{Replay: []byte(`"signed"`)}
	for range sizes {
		r.calls++
		reply.Calls = append(reply.Calls, event.Call{ID: fmt.Sprint(r.calls), Name: "read"})
	}
	r.Session.Emit(reply)
	for i, call := range reply.Calls {
		r.Session.Emit(event.ToolResult{CallID: call.ID, Tool: "read", Text: "<" + call.ID + ">" + strings.Repeat("x", sizes[i])})
	}
}

func (r *rig) steps(n, size int) {
	for range n {
		r.step(size)
	}
}

func (r *rig) try() error {
	_, err := r.Ask(r.Context(), r, "")
	return err
}

// ask returns the text of the next request, which a resumed session must send too.
func (r *rig) ask() string {
	r.Helper()
	if err := r.try(); err != nil {
		r.Fatal(err)
	}
	if resumed, err := (&Planner{Session: r.Session}).Plan(r.info); err != nil || textOf(resumed.Request) != textOf(r.last) {
		r.Fatalf("a resumed session would send another request (%v)", err)
	}
	return textOf(r.last)
}

func (r *rig) holds(counts map[string]int) {
	r.Helper()
	request := r.ask()
	for part, want := range counts {
		if got := strings.Count(request, part); got != want {
			r.Errorf("the request holds %q %d times, want %d", part, got, want)
		}
	}
}

func (r *rig) signed() bool {
	return slices.ContainsFunc(r.last.Messages, func(m *model.Message) bool { return m.Reply != nil && m.Reply.Replay != nil })
}

func (r *rig) compact() {
	r.Helper()
	if _, err := r.Compact(r.Context(), r, ""); err != nil {
		r.Fatal(err)
	}
}

func TestMaskingWaitsUntilItOutweighsTheLostCache(t *testing.T) {
	r := newRig(t, 1_000_000)
	r.step(2000)
	r.steps(40, 500)
	r.holds(map[string]int{"masked": 0})
	r.steps(20, 5000)
	r.holds(map[string]int{"masked": 11})
	if !r.signed() {
		t.Error("reasoning that no rewrite voids was dropped")
	}
}

func TestBoundReasoningIsRewrittenOnlyForTheWindowAndThenDropped(t *testing.T) {
	r := newRig(t, 100_000)
	r.info.BindsPrefix = true
	r.steps(40, 5000)
	if r.holds(map[string]int{"masked": 0}); !r.signed() {
		t.Error("valid reasoning was dropped")
	}
	r.steps(12, 5000)
	if r.holds(map[string]int{"masked": 42}); r.signed() || r.summaries > 0 {
		t.Errorf("after masking: signed %t, %d summaries", r.signed(), r.summaries)
	}
	r.steps(10, 22_000)
	if r.holds(map[string]int{"the notes": 1, "<62>": 1}); r.signed() {
		t.Error("voided reasoning outlived the summary")
	}
	r.step(10)
	if r.ask(); !r.signed() {
		t.Error("reasoning from after the rewrite was dropped")
	}
}

func TestWhatIsPinnedOutlivesEveryCompaction(t *testing.T) {
	r := newRig(t, 16_000)
	r.Session.Emit(event.ModeChanged{Mode: "plan"})
	r.Session.Emit(event.Context{Source: "rules", Text: "old rule", Pinned: true})
	r.Session.Emit(event.Reply{Calls: []event.Call{{ID: "q", Name: "ask_user"}}})
	r.Session.Emit(event.ToolResult{CallID: "q", Tool: "ask_user", Text: "the user's answer", Pinned: true})
	r.Session.Emit(event.Reply{Text: "first plan"})
	r.compact()
	r.holds(map[string]int{"first plan": 1})

	r.Session.Emit(event.UserMessage{Text: "plan again"})
	r.Session.Emit(event.Context{Source: "rules", Text: "new rule", Pinned: true})
	r.Session.Emit(event.Reply{Text: "second plan"})
	r.Session.Emit(event.ModeChanged{Mode: "default"})
	r.Session.Emit(event.Reply{Text: "a mere answer"})
	for range 40 {
		r.step(3000)
		r.holds(map[string]int{"the task": 1, "the user's answer": 1, "plan again": 1, "new rule": 1, "second plan": 1})
	}
	r.holds(map[string]int{"old rule": 0, "first plan": 0, "a mere answer": 0, "the notes": 1})
}

func TestReportedUsageCorrectsTheEstimate(t *testing.T) {
	r := newRig(t, 16_000)
	r.steps(8, 3000)
	r.holds(map[string]int{"the notes": 0})
	r.Session.Emit(event.Reply{Text: "done", Usage: event.Usage{Input: 12_000}})
	r.holds(map[string]int{"the notes": 1})
}

func TestResultsAreSeenBeforeTheyAreSummarised(t *testing.T) {
	r := newRig(t, 16_000)
	r.steps(8, 3000)
	r.step(7000, 7000, 7000)
	r.holds(map[string]int{"<8>": 0, "<9>": 1, "<11>": 1})
	r.step(slices.Repeat([]int{7000}, 40)...) // which no request can hold
	r.holds(map[string]int{"<12>": 0, "<51>": 0, "the notes": 1})
}

func TestTwoFutileCompactionsEndInAnError(t *testing.T) {
	r := newRig(t, 16_000)
	r.Session.Emit(event.UserMessage{Text: strings.Repeat("x", 39_000)})
	r.step(7000)
	r.ask()
	r.step(7000)
	if err := r.try(); err == nil || !strings.Contains(err.Error(), "compacting twice") || !strings.Contains(err.Error(), "window 16000, of which 3200") {
		t.Errorf("got %v", err)
	}
}

func TestASummaryThatOverflowsIsAskedForInSmallerPieces(t *testing.T) {
	r := newRig(t, 200_000)
	r.realWindow = 20_000
	r.step(slices.Repeat([]int{3000}, 100)...)
	r.step(10)
	r.holds(map[string]int{"the notes": 1, "<101>": 1})
}

func TestAFailedSummaryKeepsTheHistory(t *testing.T) {
	r := newRig(t, 16_000)
	r.noSummary = &model.Error{Failure: model.Invalid}
	r.steps(13, 3100)
	for range 3 {
		r.step(10)
		r.holds(map[string]int{"<1>": 1})
	}
	if r.summaries != 1 {
		t.Errorf("the summary was tried %d times", r.summaries)
	}

	r.steps(5, 3000)
	for _, r.noSummary = range []error{context.Canceled, &model.Error{Failure: model.Transient}, &model.Error{Failure: model.Auth}} {
		err := r.try()
		if _, seq := session.Latest[event.Compacted](r.Session); !errors.Is(err, r.noSummary) || seq != 0 {
			t.Fatalf("after %v: got %v, and a compaction at entry %d", r.noSummary, err, seq)
		}
	}
	r.noSummary = nil
	r.holds(map[string]int{"<1>": 0, "the notes": 1})
}

func TestAThresholdCompactsLongBeforeTheWindowIsFull(t *testing.T) {
	r := newRig(t, 1_000_000)
	r.CompactAt = 10_000
	r.steps(10, 3000)
	r.holds(map[string]int{"<1>": 1, "the notes": 0})
	r.steps(3, 3000)
	r.holds(map[string]int{"the task": 1, "<1>": 0, "the notes": 1, "<12>": 1, "<13>": 1})
}

func TestAThresholdBelowWhatIsPinnedNeitherFailsNorSummarisesEachStep(t *testing.T) {
	r := newRig(t, 1_000_000)
	r.CompactAt = 10_000
	r.Session.Emit(event.UserMessage{Text: strings.Repeat("x", 50_000)})
	for range 20 {
		r.step(3000)
		r.ask()
	}
	if r.summaries == 0 || r.summaries > 3 {
		t.Errorf("20 steps took %d summaries", r.summaries)
	}
}
