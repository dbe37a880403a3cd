//go:build unix

package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/jackc/pgx/v5"

	"belay/internal/api"
	"belay/internal/event"
)

// A site is a bench whose workspace is a repository, with servers and workers.
type site struct {
	*bench
	home string
}

func newSite(t testing.TB, script string) *site {
	s := &site{bench: newBench(t, script), home: t.TempDir()}
	s.env = append(s.env, "BELAY_HOME="+s.home)
	s.write("base.txt", "one\n")
	s.write(".gitignore", "*.log\n")
	s.git("", "init", "-q", "-b", "main")
	s.git("", "add", "-A")
	s.git("", "commit", "-qm", "start")
	return s
}

func (s *site) git(input string, args ...string) string {
	s.t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env, cmd.Stdin = s.dir, s.env, strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return string(out)
}

func (s *site) inHome(name, text string) {
	must(s.t, os.MkdirAll(filepath.Dir(filepath.Join(s.home, name)), 0o700))
	must(s.t, os.WriteFile(filepath.Join(s.home, name), []byte(text), 0o600))
}

// use has every later process share a new database of a kind, sqlite or postgres, and returns where it is.
func (s *site) use(kind string) string {
	location := filepath.Join(s.t.TempDir(), "runs.db")
	if admin := os.Getenv("BELAY_TEST_POSTGRES"); kind == "postgres" {
		if admin == "" {
			s.t.Skip("BELAY_TEST_POSTGRES does not give the URL of a server on which to create databases")
		}
		ctx, name := context.Background(), "belay_test_"+strings.ToLower(rand.Text())
		conn, err := pgx.Connect(ctx, admin)
		must(s.t, err)
		_, err = conn.Exec(ctx, "CREATE DATABASE "+name)
		must(s.t, err)
		s.t.Cleanup(func() {
			_, _ = conn.Exec(ctx, "DROP DATABASE "+name+" WITH (FORCE)")
			_ = conn.Close(ctx)
		})
		u, err := url.Parse(admin)
		must(s.t, err)
		u.Path = "/" + name
		location = u.String()
	}
	s.env = append(s.env, "BELAY_DATABASE_URL="+location)
	return location
}

func onEachDatabase(t *testing.T, test func(t *testing.T, kind string)) {
	t.Parallel()
	for _, kind := range []string{"sqlite", "postgres"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(t, kind)
		})
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// A daemon is a running server or worker.
type daemon struct {
	*exec.Cmd
	url     string
	logFile string
	ended   chan struct{}
}

func (s *site) start(args ...string) *daemon {
	s.t.Helper()
	log, err := os.Create(filepath.Join(s.t.TempDir(), "log"))
	must(s.t, err)
	defer log.Close()
	d := &daemon{Cmd: s.belay(args...), logFile: log.Name(), ended: make(chan struct{})}
	d.Stderr = log
	must(s.t, d.Start())
	go func() {
		_ = d.Wait()
		close(d.ended)
	}()
	s.t.Cleanup(func() {
		if d.kill(); s.t.Failed() {
			s.t.Logf("belay %s:\n%.3000s", args[0], d.log())
		}
	})
	ready := regexp.MustCompile(`(?m)^(?:serving at (\S+)|working on.*|(belay: .*))\n`)
	eventually(s.t, "belay "+args[0], func() bool { return ready.MatchString(d.log()) })
	match := ready.FindStringSubmatch(d.log())
	if d.url = match[1]; match[2] != "" {
		s.t.Fatal(match[2])
	}
	return d
}

func (s *site) serve(flags ...string) *daemon {
	s.t.Helper()
	return s.start(append([]string{"serve", "--listen", "127.0.0.1:0", "--repo", "shop=" + s.dir, "--rate", "1000000"}, flags...)...)
}

func (d *daemon) log() string {
	text, _ := os.ReadFile(d.logFile)
	return string(text)
}

func (d *daemon) kill() {
	_ = d.Process.Kill()
	<-d.ended
}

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
	eventually(c.t, "a question", func() bool {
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

const openAPIFile = "../../docs/openapi.json"

type openAPI struct {
	Paths map[string]map[string]struct {
		OperationID string
		Parameters  []struct{ Name string }
		RequestBody openAPIBody
		Responses   map[string]openAPIBody
	}
	Components struct{ Schemas json.RawMessage }
	resolved   sync.Map
}

type openAPIBody struct {
	Content map[string]struct{ Schema jsonschema.Schema }
}

var apiDocument = sync.OnceValue(func() (document *openAPI) {
	data, _ := os.ReadFile(openAPIFile)
	_ = json.Unmarshal(bytes.ReplaceAll(data, []byte("#/components/schemas/"), []byte("#/$defs/")), &document)
	return document
})

func (d *openAPI) validate(ref string, data []byte) error {
	resolved, known := d.resolved.Load(ref)
	if !known {
		root := &jsonschema.Schema{Ref: ref}
		err := json.Unmarshal(d.Components.Schemas, &root.Defs)
		if err == nil {
			resolved, err = root.Resolve(nil)
		}
		if err != nil {
			return err
		}
		d.resolved.Store(ref, resolved)
	}
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	return resolved.(*jsonschema.Resolved).Validate(value)
}

// conform checks a reply's status, media type and body, and the request that earned a success.
func (c caller) conform(line string, response *http.Response, body []byte) {
	c.t.Helper()
	document, request := apiDocument(), response.Request
	path := regexp.MustCompile(`^(/v1/(?:runs|chats|keys))/[^/]+`).ReplaceAllString(request.URL.Path, "$1/{id}")
	operation := document.Paths[path][strings.ToLower(request.Method)]
	media, _, _ := strings.Cut(response.Header.Get("Content-Type"), ";")
	content, listed := operation.Responses[fmt.Sprint(response.StatusCode)].Content[media]
	var err error
	switch _, statusListed := operation.Responses[fmt.Sprint(response.StatusCode)]; {
	case response.StatusCode >= 400:
		must(c.t, document.validate("#/$defs/Refusal", body))
		return
	case !statusListed || !listed && len(body) > 0:
		err = fmt.Errorf("it lacks %d %s", response.StatusCode, media)
	case content.Schema.Ref != "":
		err = document.validate(content.Schema.Ref, body)
	}
	if sent := strings.SplitN(line, " ", 3); err == nil && len(sent) == 3 {
		err = document.validate(operation.RequestBody.Content["application/json"].Schema.Ref, []byte(sent[2]))
	}
	for name := range request.URL.Query() {
		if !strings.Contains(fmt.Sprint(operation.Parameters), "{"+name+"}") {
			err = fmt.Errorf("it lacks the parameter %s", name)
		}
	}
	if c.used.Store(operation.OperationID, true); err != nil {
		c.t.Errorf("%.100s does not fit the OpenAPI document: %v", line, err)
	}
}

func mentions(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if absent, negated := strings.CutPrefix(want, "!"); negated == strings.Contains(text, absent) {
			t.Errorf("want %q in:\n%.6000s", want, text)
		}
	}
}
