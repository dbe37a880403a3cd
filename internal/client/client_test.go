package client

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"belay/internal/api"
	"belay/internal/proc"
)

// A wire answers requests with no network.
type wire func(*http.Request) (status int, body string)

func (w wire) RoundTrip(r *http.Request) (*http.Response, error) {
	status, body := w(r)
	return &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader(body)), Request: r}, nil
}

func over(w wire) *Client { return New(Endpoint{URL: "http://server.test", Key: "k"}, w) }

func TestAStreamCutAtAnyByteYieldsEachEventOnce(t *testing.T) {
	const total = 30
	for seed := range uint64(50) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			var seen []string
			f := Follower{Run: "r", Lost: func(error) {}, See: func(e api.Event) { seen = append(seen, string(e.Data)) }}
			f.Client = over(func(r *http.Request) (int, string) {
				if random.IntN(5) == 0 {
					return http.StatusBadGateway, "<html>"
				}
				after, _ := strconv.Atoi(r.Header.Get("Last-Event-ID"))
				text := "retry: 1000\n\n"
				for id := max(1, after-random.IntN(2)); id < total; id++ {
					text += fmt.Sprintf("id: %d\r\nevent: text_delta\r\ndata: \"%[1]d\"\r\n\r\n:\n\n", id)
				}
				text += fmt.Sprintf("id: %d\nevent: done\ndata: {\"status\":\"done\"}\n\n", total)
				return http.StatusOK, text[:min(len(text), random.IntN(400))]
			})
			last, err := f.Follow(t.Context())
			var want []string
			for id := 1; id < total; id++ {
				want = append(want, fmt.Sprintf(`"%d"`, id))
			}
			if err != nil || last.ID != total || !slices.Equal(seen, want) {
				t.Fatalf("seed %d: %v, last %d, saw %v", seed, err, last.ID, seen)
			}
		})
	}
}

func TestFollowingGivesUp(t *testing.T) {
	for want, reply := range map[string]wire{
		"run_not_found (HTTP 404): no": func(*http.Request) (int, string) { return 404, `{"error":{"code":"run_not_found","message":"no"}}` },
		"unexpected_reply (HTTP 503)":  func(*http.Request) (int, string) { return 503, "" },
		"unexpected_reply (HTTP 302)":  func(*http.Request) (int, string) { return 302, "" },
		"skipped from event 0 to 2":    func(*http.Request) (int, string) { return 200, "id: 2\nevent: notice\ndata: {}\n\n" },
		"keeps ending the stream":      func(*http.Request) (int, string) { return 200, "" },
	} {
		synctest.Test(t, func(t *testing.T) {
			f := Follower{Client: over(reply), Run: "r", Lost: func(error) {}}
			if _, err := f.Follow(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		})
	}
}

func TestCreateRepeatsItsIdempotencyKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var keys []string
		run, err := over(func(r *http.Request) (int, string) {
			keys = append(keys, r.Header.Get("Idempotency-Key"))
			return []int{502, 201, 200}[len(keys)-1], []string{"", `{"id":`, `{"id":"r"}`}[len(keys)-1]
		}).Create(t.Context(), api.RunRequest{Prompt: "p"})
		if err != nil || run.ID != "r" || keys[0] == "" || len(slices.Compact(keys)) != 1 {
			t.Errorf("%v, %+v, keys %q", err, run, keys)
		}
	})
}

func TestTheOwnersKeyNeverGoesToAPortThatWasLeft(t *testing.T) {
	home, sent := t.TempDir(), 0
	withdraw, err := api.Local{URL: "http://local.test", Key: "owner"}.Announce(home)
	if err != nil {
		t.Fatal(err)
	}
	c := New(Endpoint{Home: home}, wire(func(*http.Request) (int, string) { sent++; return 200, "{}" }))
	if _, err := c.Whoami(t.Context()); err != nil || !c.Running() || withdraw() != nil {
		t.Fatal("the running server was not reached:", err)
	}
	if _, err := c.Whoami(t.Context()); err == nil || sent != 1 {
		t.Errorf("%d requests were sent, and the last gave %v", sent, err)
	}
}

func TestEachKeyGoesToItsOwnServer(t *testing.T) {
	home := t.TempDir()
	if err := os.WriteFile(loginFile(home), []byte("\uFEFF\r\n{\"format\":1,\"url\":\"https://a.test\",\"key\":\"saved\"}\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range [][3]string{
		{"", "", "https://a.test saved false"},
		{"HTTPS://A.test/v1/", "BELAY_SERVER=https://b.test", "https://a.test saved false"},
		{"", "BELAY_SERVER_KEY=env", "https://a.test env false"},
		{"", "BELAY_SERVER=https://b.test BELAY_SERVER_KEY=env", "https://b.test env false"},
		{"Local", "BELAY_SERVER_KEY=env", "  true"},
		{"", "BELAY_SERVER=https://b.test", "there is no key for https://b.test"},
		{"http://a.test", "", "there is no key for http://a.test"},
		{"https://me:secret@a.test", "", "a server is named by"},
		{"a.test", "", "a server is named by"},
	} {
		e, err := Find(home, proc.Env(strings.Fields(c[1])), c[0])
		got := fmt.Sprintf("%s %s %t", e.URL, e.Key, e.IsLocal())
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, c[2]) {
			t.Errorf("%q: got %q", c, got)
		}
	}
}
