package route

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"belay/internal/event"
	"belay/internal/model"
)

const (
	box        = `{"baseUrl":"http://box/v1","model":"m","contextTokens":9000}`
	withBackup = `{"baseUrl":"http://box/v1","model":"m","contextTokens":9000,
		"providers":{"spare":{"baseUrl":"http://spare/v1","model":"s"}}, "models":{"s":{"contextTokens":5000}},
		"fallback":{"attemptsPerProvider":2,"chain":[{"provider":"custom"},{"provider":"spare"},{"provider":"echo"}]}}`
)

var overloaded = refuse(503, "", "Overloaded.")

// bubble runs a test on a fake clock.
func bubble(t *testing.T, test func(t *testing.T, w *world, elapsed func() time.Duration)) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		test(t, newWorld(t), func() time.Duration { return time.Since(start) })
	})
}

func TestRetryAfterIsObeyedVisibly(t *testing.T) {
	bubble(t, func(t *testing.T, w *world, elapsed func() time.Duration) {
		w.serve("box:80", inTurn(refuse(429, "rate_limit_exceeded", "Slow down.", "Retry-After", "40"), say("hi")))
		want(t, "text", w.mustAsk(w.model(box)).Text, "hi")
		retry := eventsOf[event.Retrying](w)[0]
		want(t, "announced wait", retry.WaitMillis, elapsed().Milliseconds())
		want(t, "whole seconds waited", elapsed().Truncate(time.Second), 40*time.Second)
		want(t, "attempt", eventsOf[event.RequestStarted](w)[1].Attempt, 2)
	})
}

func TestBackoffGrowsAndEnds(t *testing.T) {
	bubble(t, func(t *testing.T, w *world, _ func() time.Duration) {
		w.serve("box:80", overloaded)
		_, err := w.ask(w.model(box))
		wantError(t, err, "custom/m", "503", "fallback.chain")
		want(t, "requests", len(w.requests()), defaultAttempts)
		for i, retry := range eventsOf[event.Retrying](w) {
			if most := int64(500 << i); retry.WaitMillis < most/2 || retry.WaitMillis > most {
				t.Errorf("wait %d is %d ms", i+1, retry.WaitMillis)
			}
		}
	})
}

func TestCancellingEndsAWait(t *testing.T) {
	bubble(t, func(t *testing.T, w *world, elapsed func() time.Duration) {
		w.serve("box:80", refuse(429, "", "", "Retry-After", "100"))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := w.model(withBackup).Stream(ctx, model.Request{}, w.sink)
		want(t, "error", err, context.DeadlineExceeded)
		want(t, "time", elapsed(), time.Second)
		want(t, "switches", len(eventsOf[event.ModelSwitched](w)), 0)
	})
}

func TestHopelessWaitsFallOverAtOnce(t *testing.T) {
	for _, refusal := range []http.HandlerFunc{
		refuse(429, "insufficient_quota", "You exceeded your quota.", "Retry-After", "20"),
		refuse(429, "rate_limit_exceeded", "Tomorrow.", "Retry-After", "3600"),
	} {
		bubble(t, func(t *testing.T, w *world, elapsed func() time.Duration) {
			w.serve("box:80", refusal)
			w.serve("spare:80", say("spare here"))
			reply := w.mustAsk(w.model(withBackup, "BELAY_API_KEY=for-the-box"))
			want(t, "answerer", reply.Provider+"/"+reply.Model, "spare/s")
			want(t, "placeholder", reply.Placeholder, false)
			want(t, "time", elapsed(), 0)
			want(t, "key at the backup", w.requests()[1].header.Get("Authorization"), "")
		})
	}
}

func TestRefusalsDoNotFallOver(t *testing.T) {
	const key = "sk-made-up-0123456789"
	for status, remedy := range map[int]string{401: "came from BELAY_API_KEY", 400: "--model", 404: "http://box/v1"} {
		w := newWorld(t)
		w.serve("box:80", refuse(status, "", "No, "+key))
		_, err := w.ask(w.model(withBackup, "BELAY_API_KEY="+key))
		wantError(t, err, fmt.Sprint(status), remedy)
		want(t, "key in the error", strings.Contains(err.Error(), key), false)
		want(t, "requests", len(w.requests()), 1)
	}
}

func TestABackupKeepsTheWorkForASpell(t *testing.T) {
	bubble(t, func(t *testing.T, w *world, _ func() time.Duration) {
		w.serve("box:80", inTurn(overloaded, overloaded, say("head")))
		w.serve("spare:80", say("spare"))
		m := w.model(withBackup)
		want(t, "first", w.mustAsk(m).Text, "spare")
		want(t, "window", m.Info(t.Context()).Window, 5000)
		want(t, "second", w.mustAsk(m).Text, "spare")
		time.Sleep(backupSpell)
		want(t, "third", w.mustAsk(m).Text, "head")
		var path []string
		for _, s := range eventsOf[event.ModelSwitched](w) {
			path = append(path, s.From+">"+s.To)
		}
		want(t, "switches", strings.Join(path, " "), "custom/m>spare/s spare/s>custom/m")
	})
}

func TestARequestIsMeasuredAgainForABackup(t *testing.T) {
	bubble(t, func(t *testing.T, w *world, _ func() time.Duration) {
		w.serve("spare:80", say("spare"))
		m := w.model(withBackup)
		long := model.Request{Messages: []*model.Message{{Role: model.User, Text: strings.Repeat("word", 6000)}}, Room: 2000}
		_, err := m.Stream(t.Context(), long, w.sink)
		want(t, "overflow", model.FailedWith(err, model.Overflow), true)
		want(t, "requests", len(w.requests()), 0)
		want(t, "the window to fit", m.Info(t.Context()).Window, 5000)
	})
}

func TestTheStandInIsMarkedAndKeepsNothing(t *testing.T) {
	bubble(t, func(t *testing.T, w *world, _ func() time.Duration) {
		m := w.model(withBackup)
		want(t, "placeholder after a fall", w.mustAsk(m).Placeholder, true)
		w.serve("box:80", say("back"))
		want(t, "next reply", w.mustAsk(m).Text, "back")
		want(t, "placeholder when chosen", w.mustAsk(w.model(`{"provider":"echo"}`)).Placeholder, false)
	})
}

func TestASlowStartSucceedsAndASilenceIsRetried(t *testing.T) {
	bubble(t, func(t *testing.T, w *world, elapsed func() time.Duration) {
		w.serve("box:80", inTurn(func(out http.ResponseWriter, req *http.Request) {
			time.Sleep(6*time.Minute + time.Second)
			delta(out, `{"content":"Half a"}`)
			<-req.Context().Done()
		}, say("whole")))
		want(t, "text", w.mustAsk(w.model(box)).Text, "whole")
		want(t, "time", elapsed().Truncate(time.Minute), 6*time.Minute+defaultIdle)
		want(t, "retractions", len(eventsOf[event.Retracted](w)), 1)
		want(t, "reason names the setting", strings.Contains(eventsOf[event.Retrying](w)[0].Reason, "idleTimeoutMs"), true)
	})
}

func TestAModelThatNeverStartsTimesOut(t *testing.T) {
	bubble(t, func(t *testing.T, w *world, elapsed func() time.Duration) {
		w.serve("box:80", func(_ http.ResponseWriter, req *http.Request) { <-req.Context().Done() })
		_, err := w.ask(w.model(`{"baseUrl":"http://box","model":"m","fallback":{"attemptsPerProvider":1,"requestTimeoutMs":7000}}`))
		wantError(t, err, "no first token in 7s")
		want(t, "time", elapsed(), 7*time.Second)
	})
}

func TestACutCallIsRetractedPaidForAndAdvised(t *testing.T) {
	bubble(t, func(t *testing.T, w *world, _ func() time.Duration) {
		cut := func(out http.ResponseWriter, _ *http.Request) {
			delta(out, `{"tool_calls":[{"index":0,"id":"a","function":{"name":"write_file","arguments":"{\"content\":\"the first half"}}]}`)
		}
		w.serve("box:80", inTurn(cut, cut, say("done")))
		reply := w.mustAsk(w.model(`{"baseUrl":"http://box","model":"m","models":{"m":{"price":{"input":1,"output":10}}}}`))
		want(t, "calls", len(reply.Calls), 0)
		want(t, "the reply's own usage", reply.Usage, event.Usage{Input: 1000, Output: 100, Cost: 0.002})
		want(t, "retractions", len(eventsOf[event.Retracted](w)), 2)
		spent := eventsOf[event.Spent](w)
		want(t, "both cut attempts cost something", len(spent) == 2 && spent[0].Usage.Cost > 0, true)
		for i, req := range w.requests() {
			want(t, "advice", strings.Contains(req.body, "smaller pieces"), i == 2)
		}
	})
}

func TestAnEmptyReplyIsRetriedAndNeverPassedOffAsDone(t *testing.T) {
	bubble(t, func(t *testing.T, w *world, _ func() time.Duration) {
		w.serve("box:80", inTurn(say(" "), say("here"), say("")))
		m := w.model(box)
		want(t, "text", w.mustAsk(m).Text, "here")
		_, err := w.ask(m)
		wantError(t, err, "empty reply")
	})
}

func TestAnOverflowReachesTheCallerAndCorrectsTheWindow(t *testing.T) {
	w := newWorld(t)
	w.serve("box:80", func(out http.ResponseWriter, _ *http.Request) {
		out.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(out, `{"error":{"type":"exceed_context_size_error","message":"too long","n_ctx":4096,"n_prompt_tokens":5000}}`)
	})
	m := w.model(withBackup)
	_, err := w.ask(m)
	failure, ok := errors.AsType[*model.Error](err)
	want(t, "a bare overflow", ok && failure.Failure == model.Overflow && err.Error() == failure.Error(), true)
	want(t, "requests", len(w.requests()), 1)
	want(t, "window", m.Info(t.Context()).Window, 4096)
}

func TestRequestsInFlightAreCappedAcrossChains(t *testing.T) {
	bubble(t, func(t *testing.T, w *world, elapsed func() time.Duration) {
		w.serve("box:80", func(out http.ResponseWriter, req *http.Request) {
			time.Sleep(time.Minute)
			say("hi")(out, req)
		})
		// Time spent in the queue does not count against the first token.
		r := w.router(`{"providers":{"w":{"baseUrl":"http://box","maxInFlight":2}},"fallback":{"requestTimeoutMs":61000}}`)
		var asking sync.WaitGroup
		for i := range 6 {
			m, _ := r.Model(t.Context(), fmt.Sprint("m", i))
			asking.Go(func() { _, _ = w.ask(m) })
		}
		asking.Wait()
		want(t, "time", elapsed(), 3*time.Minute)
		want(t, "requests", len(w.requests()), 6)
	})
}
