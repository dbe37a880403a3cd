//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"belay/internal/api"
	"belay/internal/event"
)

const chaosScript = `
when EDITS
call write_file {"path":"first.txt","content":"first\n"}
delay 60ms
call replace_in_file {"path":"base.txt","old_string":"one","new_string":"second"}
delay 60ms
call write_file {"path":"deep/third.txt","content":"third\n"}
delay 60ms
say all three are made
pace 30ms
when COMMANDS
call run_shell {"command":"echo command >> made.txt"}
delay 60ms
say the command ran
when WORDS
say one two three four five six seven eight
pace 40ms
`

// A storm is two servers and three workers, which it kills and pauses.
type storm struct {
	*site
	lease time.Duration
	// mu keeps a connection from being opened to the port of a server that has died.
	mu      sync.RWMutex
	daemons [5]*daemon
}

func (s *storm) revive(i int) {
	var d *daemon
	if lease := s.lease.String(); i < 2 {
		d = s.serve("--concurrency", "0", "--max-active", "1000", "--lease", lease)
	} else {
		d = s.start("worker", "--lease", lease, "--concurrency", "3")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.daemons[i] = d
}

// dial is the load balancer.
func (s *storm) dial(ctx context.Context, network, _ string) (net.Conn, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if server := s.daemons[rand.N(2)]; server != nil {
		return new(net.Dialer).DialContext(ctx, network, strings.TrimPrefix(server.url, "http://"))
	}
	return nil, errors.New("that server is down")
}

func (s *storm) kill(i int) {
	s.mu.Lock()
	victim := s.daemons[i]
	s.daemons[i] = nil
	s.mu.Unlock()
	victim.kill()
	s.revive(i)
}

// TestChaos has 500 runs with BELAY_TEST_SLOW=1.
func TestChaos(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts many processes")
	}
	onEachDatabase(t, func(t *testing.T, kind string) {
		count, blows := 10, 3
		s := &storm{site: newSite(t, chaosScript), lease: time.Second}
		if os.Getenv("BELAY_TEST_SLOW") != "" {
			count, blows, s.lease = 500, 1000, 2*time.Second
		}
		s.use(kind)
		for i := range s.daemons {
			s.revive(i)
		}
		ada := s.user(s.daemons[0], "ada")
		ada.url, ada.http = "http://localhost", &http.Client{Transport: &http.Transport{DialContext: s.dial, DisableKeepAlives: true}}

		ordeals, slots := make([]ordeal, count), make(chan struct{}, 24)
		var left atomic.Int64
		var clients, pauses sync.WaitGroup
		left.Store(int64(count))
		for i := range ordeals {
			clients.Go(func() {
				slots <- struct{}{}
				ordeals[i].undergo(ada, i)
				<-slots
				left.Add(-1)
			})
		}
		random, kills, paused := rand.New(rand.NewPCG(1, 2)), 0, 0
		for blow := 0; blow < blows && left.Load() > 0; blow++ {
			time.Sleep(time.Duration(random.Int64N(int64(s.lease))) * time.Duration(min(blow+1, 4)) / 3)
			if i := (2 + blow*(1+random.IntN(4))) % 5; blow == 0 || random.IntN(2) == 0 {
				s.kill(i)
				kills++
			} else {
				victim, spell := s.daemons[i].Process, s.lease/2+time.Duration(random.Int64N(int64(s.lease)*3/2))
				_ = victim.Signal(syscall.SIGSTOP)
				pauses.Go(func() {
					time.Sleep(spell)
					_ = victim.Signal(syscall.SIGCONT)
				})
				paused++
			}
		}
		clients.Wait()
		pauses.Wait()

		tally := map[string]int{}
		for _, o := range ordeals {
			o.judge(ada, tally)
		}
		mentions(t, ada.text("GET /metrics"), `"queued"} 0`, `"running"} 0`, fmt.Sprintf(`"done"} %d`+"\n", tally["done"]))
		t.Logf("%d kills, %d pauses: %v", kills, paused, tally)
		if count == 500 && tally["reclaimed after an edit"] == 0 {
			t.Error("no run lost its worker after an edit, so the test shows nothing")
		}
	})
}

// An ordeal is one run, and what each of its followers saw.
type ordeal struct {
	id      string
	cancels bool
	seen    [2][]api.Event
}

// persist repeats a request until a server has answered it.
func persist(c caller, line string) (run api.Run) {
	for ; c.t.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
		if response, err := c.open(line); err == nil {
			body, err := io.ReadAll(response.Body)
			if _ = response.Body.Close(); response.StatusCode/100 == 4 {
				c.t.Errorf("%s: %s", line, body)
				return run
			} else if err == nil && response.StatusCode < 300 && json.Unmarshal(body, &run) == nil {
				return run
			}
		}
	}
	return run
}

func (o *ordeal) undergo(c caller, n int) {
	request := `{"prompt":"EDITS","repository":"shop","allow":["write"]}`
	if n%10 == 1 && sandboxed() {
		request = `{"prompt":"COMMANDS","repository":"shop","allow":["write","shell"]}`
	} else if n%10 >= 7 {
		request = `{"prompt":"WORDS"}`
	}
	o.id, o.cancels = persist(c.with("Idempotency-Key", fmt.Sprint(n)), "POST /v1/runs "+request).ID, n%9 == 4
	var followers sync.WaitGroup
	for f := range o.seen {
		followers.Go(func() {
			var last api.Event
			for ; o.id != "" && !isEnd(last) && c.t.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
				// The second follower also hangs up of its own accord.
				_ = c.stream(o.id, last.ID, func(e api.Event) bool {
					if o.seen[f], last = append(o.seen[f], e), e; o.cancels && f == 0 && e.ID == int64(1+n%16) {
						persist(c, "POST /v1/runs/"+o.id+"/cancel")
					}
					return !isEnd(e) && (f == 0 || rand.N(8) > 0)
				})
			}
		})
	}
	followers.Wait()
}

func (o ordeal) judge(c caller, tally map[string]int) {
	t, run := c.t, c.get(o.id)
	var stored []api.Event
	if err := c.stream(o.id, 0, func(e api.Event) bool { stored = append(stored, e); return true }); !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	for _, seen := range o.seen {
		if !reflect.DeepEqual(seen, stored) || int64(len(stored)) != run.LastEvent {
			t.Errorf("%s has %d events, and a follower saw %d, or others", o.id, run.LastEvent, len(seen))
		}
	}
	_, patch := c.send("GET /v1/runs/" + o.id + "/patch")
	edits, answered := 0, map[string]bool{}
	for i, e := range stored {
		if e.ID != int64(i+1) || isEnd(e) != (i == len(stored)-1) {
			t.Errorf("%s: event %d of %d is %d %s %s", o.id, i+1, len(stored), e.ID, e.Name, e.Data)
		}
		if progress, _ := e.Progress(); progress.Status == api.Queued && edits > 0 {
			tally["reclaimed after an edit"]++
		}
		var result event.ToolResult
		if e.Name != "tool_result" || json.Unmarshal(e.Data, &result) != nil || result.Failed {
			continue
		}
		if answered[result.CallID] || len(result.Changed) != 1 {
			t.Fatalf("%s: a second result, or one with no change: %s", o.id, e.Data)
		}
		answered[result.CallID], edits = true, edits+1
		line := map[string]string{"first.txt": "first", "base.txt": "second", "deep/third.txt": "third", "made.txt": "command"}[result.Changed[0]]
		if strings.Count(patch, "\n+"+line+"\n") != 1 {
			t.Errorf("%s: the patch does not have the edit of %s once:\n%s", o.id, result.Changed[0], patch)
		}
	}
	// Under heavy load a short lease lapses by itself, and a run may then use up its workers.
	starved := run.Error != nil && run.Error.Code == api.WorkerLost
	if run.Status != api.Done && (!o.cancels || run.Status != api.Cancelled) && !starved {
		t.Errorf("%s is %s: %v", o.id, run.Status, run.Error)
	}
	tally[string(run.Status)]++
	tally["edits"] += edits
	tally["events"] += len(stored)
	tally["reclaimed"] += max(0, run.Attempt-1)
}
