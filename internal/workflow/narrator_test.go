package workflow

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"belay/internal/event"
	"belay/internal/model"
)

// A slowCaptioner takes a second for each request, and never answers one about a stuck file.
type slowCaptioner struct {
	model.Model
	asked []string
}

func (m *slowCaptioner) Stream(ctx context.Context, req model.Request, _ event.Sink) (event.Reply, error) {
	text := req.Messages[0].Text
	if m.asked = append(m.asked, text); strings.Contains(text, "stuck") {
		<-ctx.Done()
		return event.Reply{}, ctx.Err()
	}
	time.Sleep(time.Second)
	return event.Reply{Text: "Captioning " + text}, nil
}

func TestCaptionsCoalesceAndNeverReplaceANewerAction(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		captioner, shown := &slowCaptioner{}, []string{}
		n := &narrator{model: captioner, wake: make(chan struct{}, 1), emit: func(body event.Body) { shown = append(shown, body.(event.StepProgress).Action) }}
		go n.serve(t.Context())
		first, second := n.follow("p#0"), n.follow("p#1")
		read := func(step func(event.Event), file string) {
			step(event.Event{Body: event.ToolStarted{Tool: "read_file", Summary: file}})
			synctest.Wait()
		}
		read(first, "a")
		read(second, "stuck")
		read(first, "b")
		read(first, "c")
		time.Sleep(time.Minute)
		synctest.Wait()
		if want := []string{"read_file a", "read_file stuck", "read_file c"}; !slices.Equal(captioner.asked, want) {
			t.Errorf("the model was asked %q", captioner.asked)
		}
		if want := []string{"Reading a", "Reading stuck", "Reading b", "Reading c", "Captioning read_file c"}; !slices.Equal(shown, want) {
			t.Errorf("the board was shown %q", shown)
		}
	})
}
