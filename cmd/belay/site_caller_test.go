//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"

	"belay/internal/api"
	"belay/internal/event"
	"belay/internal/testkit"
)

// A caller uses the API with one key, and holds every exchange to the OpenAPI document.
type caller struct {
	t        testing.TB
	url, key string
	http     *http.Client
	header   http.Header
	// used holds the operations that have succeeded.
	used *sync.Map
}

func (s *site) owner() caller {
	local, err := api.FindLocal(s.home)
	must(s.t, err)
	return caller{t: s.t, url: local.URL, key: local.Key, http: &http.Client{Transport: &http.Transport{}}, used: &sync.Map{}}
}

func (s *site) user(server *daemon, name string, flags ...string) caller {
	var keys []api.Key
	must(s.t, json.Unmarshal([]byte(s.run(append([]string{"serve", "keys", "mint", name, "--json"}, flags...)...)), &keys))
	return caller{t: s.t, url: server.url, key: keys[0].Secret, http: &http.Client{Transport: &http.Transport{}}, used: &sync.Map{}}
}

func (c caller) as(key string) caller {
	c.key = key
	return c
}

func (c caller) with(name, value string) caller {
	c.header = http.Header{name: {value}}
	return c
}

// open sends "METHOD /path BODY".
func (c caller) open(line string) (*http.Response, error) {
	parts := strings.SplitN(line+" ", " ", 3)
	request, err := http.NewRequestWithContext(c.t.Context(), parts[0], c.url+parts[1], strings.NewReader(parts[2]))
	if err != nil {
		return nil, err
	}
	for name, values := range c.header {
		request.Header.Set(name, values[0])
	}
	request.Host = c.header.Get("Host")
	request.Header.Set("Authorization", "Bearer "+c.key)
	return c.http.Do(request)
}

func (c caller) send(line string) (status int, body string) {
	c.t.Helper()
	response, err := c.open(line)
	must(c.t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	must(c.t, err)
	c.conform(line, response, data)
	return response.StatusCode, string(data)
}

func (c caller) text(line string) string {
	c.t.Helper()
	status, body := c.send(line)
	if status >= 300 {
		c.t.Fatalf("%.200s: %d %s", line, status, body)
	}
	return body
}

func fetch[T any](c caller, line string) (value T) {
	c.t.Helper()
	must(c.t, json.Unmarshal([]byte(c.text(line)), &value))
	return value
}

func (c caller) refused(code api.Code, line string) {
	c.t.Helper()
	status, body := c.send(line)
	if status != code.HTTPStatus() || !strings.Contains(body, `"code":"`+string(code)+`"`) {
		c.t.Errorf("%.200s: want %s, got %d %.300s", line, code, status, body)
	}
}

func (c caller) queue(body string) string {
	c.t.Helper()
	return fetch[api.Run](c, "POST /v1/runs "+body).ID
}

func (c caller) get(id string) api.Run { return fetch[api.Run](c, "GET /v1/runs/"+id) }

// stream reads one connection's events until see returns false.
func (c caller) stream(id string, after int64, see func(api.Event) bool) error {
	response, err := c.with("Last-Event-ID", fmt.Sprint(after)).open("GET /v1/runs/" + id + "/events")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the stream of %s: %s", id, response.Status)
	}
	var e api.Event
	for lines := bufio.NewReader(response.Body); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return err
		}
		switch field, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": "); field {
		case "id":
			e.ID, _ = strconv.ParseInt(value, 10, 64)
		case "event":
			e.Name = value
		case "data":
			e.Data = []byte(value)
		case "":
			if e.ID != 0 && !see(e) {
				return nil
			}
			e = api.Event{}
		}
	}
}

func isEnd(e api.Event) bool {
	progress, ok := e.Progress()
	return ok && progress.Status.Ended()
}

// until follows a run up to the first event whose "NAME DATA" holds text, and returns them all in that form.
func (c caller) until(id, text string) string {
	c.t.Helper()
	var seen strings.Builder
	must(c.t, c.stream(id, 0, func(e api.Event) bool {
		fmt.Fprintf(&seen, "%s %s\n", e.Name, e.Data)
		return !isEnd(e) && (text == "" || !strings.Contains(seen.String(), text))
	}))
	if !strings.Contains(seen.String(), text) {
		c.t.Fatalf("run %s ended without %q:\n%s", id, text, &seen)
	}
	return seen.String()
}

// ends follows a run to its end, which must be this one.
func (c caller) ends(id string, status api.Status) (run api.Run, events string) {
	c.t.Helper()
	events = c.until(id, "")
	if run = c.get(id); run.Status != status {
		c.t.Fatalf("the run is %s, want %s: %v\n%s", run.Status, status, run.Error, events)
	}
	return run, events
}

// answer replies to the next question of a run.
func (c caller) answer(id, fields string) (question *event.Question) {
	c.t.Helper()
	testkit.Eventually(c.t, "a question", func() bool {
		run := c.get(id)
		if run.Status.Ended() {
			c.t.Fatalf("the run ended with no question:\n%s", c.until(id, ""))
		}
		question = run.Question
		return question != nil
	})
	c.text(fmt.Sprintf(`POST /v1/runs/%s/answer {"id":%q,%s}`, id, question.ID, fields))
	return question
}
