package prompt

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"belay/internal/event"
	"belay/internal/model"
)

func TestAnyHistoryGivesAValidRequestWithAllThatIsPinned(t *testing.T) {
	for seed := range 6 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			r := newRig(t, 8000+random.IntN(30_000))
			r.info.BindsPrefix = seed%2 == 0
			pinned := map[string]int{"the task": 1}
			for i := range 120 {
				r.happen(random, fmt.Sprintf("(word %d)", i), pinned)
				r.holds(pinned)
				r.checkPairs()
			}
		})
	}
}

// happen records something at random, and adds word to pinned if it must stay.
func (r *rig) happen(random *rand.Rand, word string, pinned map[string]int) {
	call := event.Reply{Calls: []event.Call{{ID: word}, {ID: word + "2"}}}
	bulk := event.ToolResult{CallID: word + "2", Text: strings.Repeat("x", random.IntN(9000))}
	var bodies []event.Body
	switch random.IntN(12) {
	case 0:
		bodies = []event.Body{event.Reply{Text: "done"}, event.TurnEnded{}, event.UserMessage{Text: word}}
	case 1: // interrupted
		bodies = []event.Body{call, bulk, event.UserMessage{Text: word}}
	case 2: // told between two results
		bodies = []event.Body{call, bulk, event.Context{Source: fmt.Sprint(len(pinned)), Text: word, Pinned: true}, event.ToolResult{CallID: word}}
	case 3: // answered out of order
		bodies = []event.Body{call, bulk, event.ToolResult{CallID: word, Text: word, Pinned: true}}
	case 4:
		if _, err := r.Compact(r.Context(), r, ""); err == nil {
			_ = r.EditSummary("edited")
		}
		return
	default:
		r.step(random.IntN(9000), random.IntN(2000))
		return
	}
	for _, body := range bodies {
		r.Session.Emit(body)
	}
	pinned[word] = 1
}

func (r *rig) checkPairs() {
	var open []event.Call
	for _, m := range r.last.Messages {
		switch {
		case m.Role == model.Tool && len(open) > 0 && open[0].ID == m.CallID:
			open = open[1:]
		case m.Role == model.Tool || len(open) > 0:
			r.Fatalf("a call is parted from its result:\n%.2000s", textOf(r.last))
		case m.Reply != nil:
			open = m.Reply.Calls
		}
	}
	if len(open) > 0 {
		r.Fatal("the last call has no result")
	}
}
