//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"belay/internal/api"
	"belay/internal/testkit"
)

// A taskTerminal is a command whose outputs go to files.
type taskTerminal struct {
	*exec.Cmd
	t        testing.TB
	out, err string
}

func (s *site) typed(input string, args ...string) *taskTerminal {
	s.t.Helper()
	dir := s.t.TempDir()
	term := &taskTerminal{s.belay(args...), s.t, filepath.Join(dir, "out"), filepath.Join(dir, "err")}
	for path, stream := range map[string]*io.Writer{term.out: &term.Stdout, term.err: &term.Stderr} {
		file, err := os.Create(path)
		must(s.t, err)
		defer file.Close()
		*stream = file
	}
	term.Stdin = strings.NewReader(input)
	must(s.t, term.Start())
	s.t.Cleanup(func() { _ = term.Process.Kill() })
	return term
}

// text has the form "OUT|ERR".
func (term *taskTerminal) text() string {
	out, _ := os.ReadFile(term.out)
	err, _ := os.ReadFile(term.err)
	return string(out) + "|" + string(err)
}

// shows waits for a pattern, and returns its last group.
func (term *taskTerminal) shows(pattern string) string {
	term.t.Helper()
	var match []string
	testkit.Eventually(term.t, pattern, func() bool {
		match = regexp.MustCompile(pattern).FindStringSubmatch(term.text())
		return match != nil
	})
	return match[len(match)-1]
}

func (term *taskTerminal) exits(status int, wanted ...string) (stdout string) {
	term.t.Helper()
	if _ = term.Wait(); term.ProcessState.ExitCode() != status {
		term.t.Fatalf("%v: %v, want status %d\n%.3000s", term.Args, term.ProcessState, status, term.text())
	}
	mentions(term.t, "^"+term.text(), wanted...)
	out, _ := os.ReadFile(term.out)
	return string(out)
}

// localSite is a site whose local server, which belay starts, is stopped at the end.
func localSite(t *testing.T, script string) *site {
	s := newSite(t, script)
	t.Cleanup(func() { s.run("serve", "--stop") })
	return s
}

func TestTasksOnTheLocalServer(t *testing.T) {
	t.Parallel()
	s := localSite(t, apiScript)
	s.typed("", "tasks", "--json").exits(0, "^[]\n|", "!started")
	s.write("dirty.txt", "mine\n")

	// Both find no server, and one starts it.
	edit, plain := s.typed("", "task", "PLEASE-EDIT", "--allow-write"), s.typed("hello", "tasks", "run", "-", "--no-repo", "--chat", "new")
	edit.exits(0, "^edited\n|", "without your uncommitted changes (1)", "→ write_file", "| git apply")
	plain.exits(0, "^hello there\n|")
	if n := strings.Count(edit.text()+plain.text(), "started the local server"); n != 1 {
		t.Errorf("%d servers were started", n)
	}
	s.typed("", "task", "--no-repo", "--chat", plain.shows(`chat (\S+)`), "more").exits(0, "^hello again\n|")
	id := edit.shows(`task (run_\w+)`)
	s.git(s.typed("", "tasks", "patch", id).exits(0), "apply", "--3way")
	mentions(t, s.git("", "status", "--short"), "A  new.txt")
	s.typed("", "tasks", "show", id).exits(0, "done", "\nedited\n")
	s.typed("", "tasks", "follow", id, "--since", "9999").exits(2, "--since takes")
	s.typed("", "tasks", "show", "run_none").exits(1, "run_not_found (HTTP 404): ")
	s.typed("", "task", "PLEASE-FAIL").exits(1, "^|", "run_failed: ")
	s.typed("", "task", "PLEASE-EDIT").exits(3, "denied: ")
	s.typed("", "task", "x", "--no-repo", "--allow-shell").exits(2, "need a repository")
	s.typed("", "task", "x", "--ref", "nowhere").exits(2, "--ref nowhere")

	asking := s.typed("", "task", "PLEASE-EDIT", "--ask", "--branch")
	question := asking.shows(`(?s)\+made.*--question (\S+) once`)
	s.typed("", "tasks", "--limit", "1").exits(0, " waiting ", "!done")
	s.typed("", "tasks", "answer", "last", "--question", "stale", "once").exits(1, "question_not_open")
	s.typed("", "tasks", "answer", "last", "--question", question, "Once").exits(0)
	asking.exits(0)
	mentions(t, s.git("", "show", asking.shows(`git merge (\S+)`)), "+made")

	s.inHome("workflows/greet.json", `{"name": "greet", "args": {"word": {}}, "phases": [{"id": "one", "kind": "single", "step": {"prompt": "{args.word}"}}]}`)
	s.typed("", "task", "--workflow", "greet", "--arg", "word=hello").exits(0, "^hello there\n|", "done    one#0")

	var names []string
	for line := range strings.Lines(s.typed("", "task", "--json", "--no-repo", "PLEASE-FLOOD").exits(0, `"source":"run_record"`)) {
		var e api.Event
		must(t, json.Unmarshal([]byte(line), &e))
		names = append(names, e.Name)
	}
	mentions(t, fmt.Sprint(names), "[created status ", " output done]")
	s.typed("", "whoami").exits(0, "the local one")
	s.run("serve", "--stop")
	s.typed("", "tasks", "follow", "last").exits(0, "^"+strings.Repeat("é", api.MaxEventOutput)+"\n|", "started the local server")
}

func TestOnlyCtrlCCancelsATask(t *testing.T) {
	t.Parallel()
	s := localSite(t, apiScript)
	id := strings.TrimSpace(s.typed("", "task", "--no-repo", "--no-follow", "PLEASE-HANG").exits(0))
	for signal, flag := range map[syscall.Signal]string{syscall.SIGHUP: "--since=0", syscall.SIGTERM: "--json", syscall.SIGINT: "--detach"} {
		follower := s.typed("", "tasks", "follow", id, flag)
		follower.shows("thinking")
		must(t, follower.Process.Signal(signal))
		follower.exits(130, "the task goes on")
	}
	if run := s.owner().get(id); run.Status != api.Running || run.Cancelling {
		t.Fatalf("the run is %+v", run)
	}
	second := s.typed("", "task", "--no-repo", "PLEASE-HANG")
	second.shows("^thinking")
	s.typed("", "task", "--no-repo", "--no-follow", "--json", "PLEASE-HANG").exits(0, `"kind": "prompt"`)
	s.typed("", "task", "--no-repo", "hello").exits(1, "too_many_active_runs (HTTP 429): ")
	must(t, second.Process.Signal(syscall.SIGINT))
	second.exits(130, ": cancelled, ")
	s.run("tasks", "cancel", "last")
	s.run("tasks", "cancel", id)
	s.typed("", "tasks", "follow", id, "--json").exits(130, `"event":"status","data":{"status":"cancelled"`)
}

// The server is a stand-in, since a real one cannot be made to do these at will.
func TestTheAnswerOfABrokenStream(t *testing.T) {
	t.Parallel()
	streams := map[string][]string{
		"reclaimed": {`text_delta {"text":"wrong start"}`, `status {"status":"running","attempt":2}`, `text_delta {"text":"right\u001b[2J"}`, `done {"status":"done","output":"right\u001b[2J end"}`},
		"cut":       {`text_delta {"text":"a pre"}`, `done {"status":"done","output":"a prefix","truncated":true}`},
		"resumed":   {`text_delta {"text":"one "}`, `text_delta {"text":"two"}`, `done {"status":"done","output":"one two"}`},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/runs", func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, `{"id":"cut","kind":"prompt"}`) })
	mux.HandleFunc("GET /v1/runs/cut", http.NotFound)
	mux.HandleFunc("GET /v1/runs/{id}", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"id":%q,"kind":"prompt","status":"running","lastEvent":2}`, r.PathValue("id"))
	})
	mux.HandleFunc("GET /v1/runs/{id}/events", func(w http.ResponseWriter, r *http.Request) { // one event a connection
		var after int
		_, _ = fmt.Sscan(r.Header.Get("Last-Event-ID"), &after)
		name, data, _ := strings.Cut(streams[r.PathValue("id")][after], " ")
		fmt.Fprintf(w, "id: %d\nevent: %s\ndata: %s\n\n", after+1, name, data)
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	s := &site{bench: newBench(t, "")}
	s.env = append(s.env, "BELAY_SERVER="+server.URL, "BELAY_SERVER_KEY=made-up")

	s.typed("", "tasks", "follow", "reclaimed").exits(0, "^right", " end\n|restarted: attempt 2", "!wrong", "!\x1b")
	mentions(t, s.run("tasks", "follow", "reclaimed"), "warning: the text so far is withdrawn", "\nright")
	s.typed("", "tasks", "follow", "resumed", "--since", "1").exits(0, "^two\n|")
	s.typed("", "task", "x").exits(1, "^a prefix\n|", "output_incomplete")
	s.typed("", "task", "x", "--json").exits(1, `"event":"output_incomplete"`)
}

func TestLoginToAServer(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, kind string) {
		s := newSite(t, apiScript)
		s.use(kind)
		server := s.serve()
		ada := s.user(server, "ada")
		saved := func() string {
			var login struct{ Key string }
			data, _ := os.ReadFile(filepath.Join(s.home, "server.json"))
			_ = json.Unmarshal(data, &login)
			return login.Key
		}

		// What the page does, by hand.
		login := s.typed("", "login", "--server", server.url, "--no-browser")
		asked, err := url.ParseQuery(login.shows(`/#/login\?(\S+)\n`))
		must(t, err)
		code := fetch[api.LoginCode](ada, fmt.Sprintf(`POST /v1/login/codes {"challenge":%q}`, asked.Get("challenge"))).Code
		for _, query := range []string{"state=wrong&code=other", "state=" + asked.Get("state") + "&code=" + code} {
			response, err := http.Get("http://127.0.0.1:" + asked.Get("port") + "/callback?" + query)
			must(t, err)
			response.Body.Close()
		}
		login.exits(0, "Logged in to "+server.url+" as ada")
		if info, err := os.Stat(filepath.Join(s.home, "server.json")); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("the key is in a file of %v: %v", info, err)
		}
		minted := ada.as(saved())
		s.typed("", "task", "--repo", "shop", "--allow-write", "PLEASE-EDIT").exits(0, "^edited\n|", "!local server")
		s.typed("", "whoami").exits(0, "as ada, key from", "repositories: shop", "!"+minted.key)
		s.typed("", "logout").exits(0, "Its key is revoked", "!no saved key")
		minted.refused(api.Unauthorized, "GET /v1/whoami")

		s.typed(minted.key, "login", "--server", server.url, "--manual").exits(1, "nothing was saved: unauthorized (HTTP 401)")
		mentions(t, saved(), "!belay_")
		s.typed(ada.key+"\r\n", "login", "--server", server.url+"/v1", "--manual", "--models").exits(0, "as ada")
		own := &site{bench: &bench{t, s.dir, append(isolated(t), "BELAY_HOME="+s.home), s.model}}
		own.typed("", "ask", "hello").exits(0, "hello there")
		own.typed("", "logout", "--server", "--keep-key").exits(0, "stays valid")
		auth, _ := os.ReadFile(filepath.Join(s.home, "auth.json"))
		mentions(t, saved()+string(auth), "!"+ada.key)
		ada.text("GET /v1/whoami")
	})
}

// passSignIn tries the rules of a code.
func passSignIn(ada caller) {
	anyone := ada.as("")
	issue := func(by caller, verifier string) string {
		return fetch[api.LoginCode](by, fmt.Sprintf(`POST /v1/login/codes {"challenge":%q}`, api.Challenge(verifier))).Code
	}
	redeem := func(code, verifier string) string {
		return fmt.Sprintf(`POST /v1/login/keys {"code":%q,"verifier":%q}`, code, verifier)
	}
	anyone.refused(api.Unauthorized, "POST /v1/login/codes")
	anyone.refused(api.Unauthorized, "POST /v1/login/keys")
	ada.refused(api.InvalidRequest, `POST /v1/login/codes {"challenge":"plain"}`)
	guessed := issue(ada, "right")
	anyone.refused(api.Unauthorized, redeem(guessed, ""))
	anyone.refused(api.Unauthorized, redeem(guessed, "right"))

	code := issue(ada, "")
	browser := fetch[api.Key](anyone, redeem(code, ""))
	anyone.refused(api.Unauthorized, redeem(code, ""))
	if browser.User != "ada" || browser.Expires.IsZero() {
		ada.t.Errorf("the browser's key is %+v", browser)
	}
	orphan := issue(ada.as(browser.Secret), "v")
	ada.text("DELETE /v1/keys/" + browser.ID)
	anyone.refused(api.Unauthorized, redeem(orphan, "v"))
}

func TestABrowsersKeyEndsWithTheLocalServer(t *testing.T) {
	t.Parallel()
	s := localSite(t, "")
	s.env = append(s.env, "BROWSER=true")
	code := s.typed("", "dashboard").shows(`code=(\w+)\n`)
	testkit.Eventually(t, "the private page", func() bool {
		info, err := os.Stat(filepath.Join(s.home, "server", "open.html"))
		return err == nil && info.Mode().Perm() == 0o600
	})
	key := fetch[api.Key](s.owner().as(""), fmt.Sprintf(`POST /v1/login/keys {"code":%q}`, code))
	s.owner().as(key.Secret).text("GET /v1/runs")
	s.run("serve", "--stop")
	s.run("tasks")
	s.owner().as(key.Secret).refused(api.Unauthorized, "GET /v1/runs")
	mentions(t, s.owner().text("GET /v1/keys"), "!"+key.ID)
}
