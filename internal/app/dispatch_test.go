package app

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"belay/internal/event"
	"belay/internal/session"
	"belay/internal/tool"
)

func TestReadsOverlapEightAtATimeAndWritesRunAlone(t *testing.T) {
	d := newDesktop(t)
	project, err := Open(Host{Env: []string{"HOME=" + d.home, "BELAY_PROVIDER=echo"}, Dir: d.root}, d.options)
	d.must(err)
	defer project.Close()
	a, err := project.Start(Start{})
	d.must(err)
	defer a.Close()

	var running atomic.Int32
	eight := make(chan struct{})
	full := sync.OnceFunc(func() { close(eight) })
	probe := func(name string, most int32, effects tool.Effects) tool.Tool {
		return tool.New(name, "", 0, func(context.Context, struct{}) (tool.Action, error) {
			return tool.Action{Effects: effects, Run: func(context.Context, tool.Call) (tool.Result, error) {
				defer running.Add(-1)
				if n := running.Add(1); n > most {
					t.Errorf("%s ran among %d calls", name, n)
				} else if n == 8 {
					time.AfterFunc(10*time.Millisecond, full) // a ninth would have started by then
				}
				select {
				case <-eight:
					return tool.Result{}, nil
				case <-time.After(time.Minute):
					return tool.Result{}, context.DeadlineExceeded
				}
			}}, nil
		})
	}
	a.Tools.Add(probe("look", 8, tool.Effects{}), probe("change", 1, tool.Effects{Writes: []string{"f"}}))
	var calls []event.Call
	for i, name := range slices.Concat(slices.Repeat([]string{"look"}, 12), []string{"change", "change", "look"}) {
		calls = append(calls, event.Call{ID: fmt.Sprint(i), Name: name, Arguments: "{}"})
	}
	_, err = a.Dispatcher.Perform(t.Context(), calls)
	d.must(err)
	recorded := 0
	for _, result := range session.All[event.ToolResult](a.Session) {
		if result.Failed || result.CallID != fmt.Sprint(recorded) {
			t.Errorf("result %d is %+v", recorded, result)
		}
		recorded++
	}
	if recorded != len(calls) {
		t.Errorf("%d results", recorded)
	}
}
