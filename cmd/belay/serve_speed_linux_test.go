package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"belay/internal/api"
	"belay/internal/event"
)

// deployed starts the usual processes for a kind of database: one, or a server and a worker.
func (s *site) deployed(kind string) (daemons []*daemon) {
	if s.use(kind); kind == "sqlite" {
		return []*daemon{s.serve("--concurrency", "100", "--max-active", "100")}
	}
	return []*daemon{s.serve("--concurrency", "0", "--max-active", "100"), s.start("worker", "--concurrency", "100")}
}

// BenchmarkQueueToStart times from before the request until a follower hears that a worker has the run.
func BenchmarkQueueToStart(b *testing.B) {
	for _, kind := range []string{"sqlite", "postgres"} {
		b.Run(kind, func(b *testing.B) {
			s := newSite(b, "when hello\nsay hi")
			ada := s.user(s.deployed(kind)[0], "ada")
			var times []time.Duration
			for b.Loop() {
				began := time.Now()
				must(b, ada.stream(persist(ada, `POST /v1/runs {"prompt":"hello"}`).ID, 0, func(e api.Event) bool {
					if progress, _ := e.Progress(); progress.Status == api.Running {
						times = append(times, time.Since(began))
					}
					return !isEnd(e)
				}))
			}
			reportTimes(b, times)
		})
	}
}

// BenchmarkFollowers has 1,000 followers of runs whose model says the time five
// times a second. The delay is from the model's write to the follower's read.
func BenchmarkFollowers(b *testing.B) {
	for _, kind := range []string{"sqlite", "postgres"} {
		for _, runs := range []int{1, 50} {
			b.Run(fmt.Sprintf("%s/runs=%d", kind, runs), func(b *testing.B) { followCrowd(b, kind, runs) })
		}
	}
}

func followCrowd(b *testing.B, kind string, runs int) {
	const followers, words = 1000, 50
	begin := make(chan struct{})
	clock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			http.NotFound(w, r)
			return
		}
		<-begin
		w.Header().Set("Content-Type", "text/event-stream")
		for range words {
			fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{\"content\":\"%d \"}}]}\n\n", time.Now().UnixNano())
			_ = http.NewResponseController(w).Flush()
			time.Sleep(200 * time.Millisecond)
		}
		fmt.Fprint(w, "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n")
	}))
	defer clock.Close()
	s := newSite(b, "")
	s.inHome("config.json", fmt.Sprintf(`{"providers": {"clock": {"baseUrl": %q, "maxInFlight": 100}}}`, clock.URL))
	daemons := s.deployed(kind)
	ada := s.user(daemons[0], "ada")

	delays := make([][]time.Duration, followers)
	var joined, done sync.WaitGroup
	var id string
	joined.Add(followers)
	for f := range followers {
		if f%(followers/runs) == 0 {
			id = ada.queue(`{"prompt":"time","model":"clock/any"}`)
		}
		run := id
		done.Go(func() {
			join := sync.OnceFunc(joined.Done)
			defer join()
			_ = ada.stream(run, 0, func(e api.Event) bool {
				var delta event.TextDelta
				if join(); e.Name == "text_delta" && json.Unmarshal(e.Data, &delta) == nil {
					for word := range strings.FieldsSeq(delta.Text) {
						said, _ := strconv.ParseInt(word, 10, 64)
						delays[f] = append(delays[f], time.Since(time.Unix(0, said)))
					}
				}
				return true
			})
		})
	}
	joined.Wait()
	close(begin)
	done.Wait()

	all := slices.Sorted(slices.Values(slices.Concat(delays...)))
	if len(all) != followers*words {
		b.Fatalf("%d of %d words arrived", len(all), followers*words)
	}
	var peak float64
	for _, d := range daemons {
		peak += peakMB(d.Process.Pid)
	}
	reportTimes(b, all)
	b.ReportMetric(all[len(all)*99/100].Seconds()*1000, "p99-ms")
	b.ReportMetric(peak, "peak-MB")
}
