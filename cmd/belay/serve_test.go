//go:build unix

package main

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"belay/internal/api"
)

var rewriteOpenAPI = flag.Bool("openapi", false, "rewrite docs/openapi.json")

const pricedModel = `{"models": {"scripted": {"price": {"input": 1, "output": 1}}}}`

// The first section that fits wins, so a chat's later prompts come first.
var apiScript = `
when PLEASE-EDIT
call write_file {"path":"new.txt","content":"made\n"}
say edited
when PLEASE-HANG
say thinking
hang
when PLEASE-FLOOD
say ` + strings.Repeat("é", api.MaxEventOutput) + `
when PLEASE-SPEND
say spent
tokens 2000000
when PLEASE-FAIL
status 400 {"error":{"message":"no such luck"}}
when hello
say hello there
say hello again
`

// TestAPI calls every operation of the OpenAPI document, to which each exchange is held.
func TestAPI(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, kind string) {
		s := newSite(t, apiScript)
		s.use(kind)
		s.inHome("config.json", pricedModel)
		admin := s.user(s.serve(), "root", "--admin")
		ada := admin.as(fetch[api.Key](admin, `POST /v1/keys {"user":"ada","name":"laptop"}`).Secret)
		bob := admin.as(fetch[api.Key](admin, `POST /v1/keys {"user":"bob","caps":{"allow":[],"maxCost":1}}`).Secret)
		promptsAndChats(s, ada, admin)
		queueing(ada, admin)
		approving(ada, admin)
		capping(bob, admin)
		badRequests(ada)
		passSignIn(ada)
		mentions(t, ada.text("GET /metrics"), `belay_runs{status="cancelled"} 4`, `belay_refusals_total{code="run_not_found"}`, "!belay_cost", "!belay_tokens")
		mentions(t, admin.text("GET /metrics"), "# TYPE belay_cost_dollars_total counter")
		mentions(t, ada.as("").text("GET /healthz"), "ok")
		mentions(t, ada.text("GET /v1/models"), `"id":"default"`, `/scripted"`)
		ada.as("").text("GET /v1/openapi.json")
		admin.refused(api.Forbidden, "POST /v1/shutdown")
		for path, methods := range apiDocument().Paths {
			for method, operation := range methods {
				if _, used := admin.used.Load(operation.OperationID); !used && operation.OperationID != "shutdown" {
					t.Errorf("%s %s was never called", method, path)
				}
			}
		}
	})
}

func promptsAndChats(s *site, ada, other caller) {
	t := ada.t
	chat := fetch[api.Chat](ada, "POST /v1/chats").ID
	first, events := ada.ends(ada.queue(`{"prompt":"hello \u0000 <b>","chat":"`+chat+`"}`), api.Done)
	mentions(t, events, `status {"status":"queued"`, `status {"status":"running","attempt":1}`, "text_delta", `done {"status":"done","attempt":1,"output":"hello there"`)
	second, _ := ada.ends(ada.queue(`{"prompt":"more","chat":"`+chat+`"}`), api.Done)
	mentions(t, s.lastRequest().Transcript(), "user: hello \x00 <b>\nassistant: hello there\nuser: more\n")
	if got := fetch[api.Chat](ada, "GET /v1/chats/"+chat); got.Title != "hello <b>" || len(got.Runs) != 2 || got.Runs[1].Output != "hello again" {
		t.Errorf("the chat is %+v", got)
	}
	ada.text(`POST /v1/chats {"title":"empty"}`)
	page := fetch[api.ChatPage](ada, "GET /v1/chats?limit=1")
	mentions(t, ada.text("GET /v1/chats?after="+page.Next), chat, "!empty")

	stream := "GET /v1/runs/" + first.ID + "/events"
	mentions(t, ada.with("Last-Event-ID", fmt.Sprint(first.LastEvent-1)).text(stream+"?after=1"), "event: done", "!event: reply")
	if status, _ := ada.send(fmt.Sprint(stream, "?after=", first.LastEvent)); status != http.StatusNoContent {
		t.Errorf("a stream with nothing left has status %d", status)
	}
	ada.refused(api.InvalidRequest, stream+"?after=999")

	flood, events := ada.ends(ada.queue(`{"prompt":"PLEASE-FLOOD"}`), api.Done)
	last := events[strings.LastIndex(events, "\ndone "):]
	if flood.Truncated || len(flood.Output) != 2*api.MaxEventOutput || !strings.Contains(last, `"truncated":true`) || len(last) > api.MaxEventOutput+200 {
		t.Errorf("the record has %d bytes of output, and the last event %d", len(flood.Output), len(last))
	}
	_, events = ada.ends(ada.queue(`{"prompt":"PLEASE-FAIL"}`), api.Failed)
	mentions(t, events, "\nerror {", "model_failed", "no such luck")

	runs := fetch[api.RunPage](ada, "GET /v1/runs?limit=2&status=done")
	rest := fetch[api.RunPage](ada, "GET /v1/runs?limit=2&status=done&after="+runs.Next)
	if len(runs.Runs) != 2 || runs.Runs[0].ID != flood.ID || runs.Next != second.ID || len(rest.Runs) != 1 || rest.Next != "" {
		t.Errorf("the pages are %+v and %+v", runs, rest)
	}
	mentions(t, ada.text("GET /v1/runs?chat="+chat), first.ID, "!"+flood.ID)

	// Not even an administrator sees another's runs.
	for _, line := range []string{"GET @", "GET @/events", "GET @/patch", "POST @/cancel", "DELETE @", `POST @/answer {"id":"x"}`} {
		other.refused(api.RunNotFound, strings.Replace(line, "@", "/v1/runs/"+first.ID, 1))
	}
	other.refused(api.ChatNotFound, "GET /v1/chats/"+chat)
	other.refused(api.ChatNotFound, `POST /v1/runs {"prompt":"hello","chat":"`+chat+`"}`)
	mentions(t, other.text("GET /v1/runs?chat="+chat)+other.text("GET /v1/chats"), "!run_", "!chat_")

	ada.refused(api.PatchNotFound, "GET /v1/runs/"+flood.ID+"/patch")
	ada.text("DELETE /v1/runs/" + flood.ID)
	ada.refused(api.RunNotFound, "GET /v1/runs/"+flood.ID)
}

func queueing(ada, admin caller) {
	const hang = `{"prompt":"PLEASE-HANG"}`
	// Requests at one moment make one run for each idempotency key, and no more than the limit.
	ids := make([]string, 12)
	var racing sync.WaitGroup
	for i := range ids {
		racing.Go(func() {
			var run api.Run
			_, body := ada.with("Idempotency-Key", fmt.Sprint(i%6)).send("POST /v1/runs " + hang)
			_ = json.Unmarshal([]byte(body), &run)
			ids[i] = run.ID
		})
	}
	racing.Wait()
	taken := slices.IndexFunc(ids, func(id string) bool { return id != "" })
	if !slices.Equal(ids[:6], ids[6:]) {
		ada.t.Errorf("a repeated request got another answer: %q", ids)
	}
	if ids = slices.Compact(slices.Sorted(slices.Values(ids)))[1:]; len(ids) != 3 {
		ada.t.Fatalf("the limit of 3 admitted %q", ids)
	}
	ada.refused(api.TooManyActiveRuns, "POST /v1/runs "+hang)
	ada.with("Idempotency-Key", fmt.Sprint(taken)).refused(api.IdempotencyConflict, `POST /v1/runs {"prompt":"other"}`)
	ada.refused(api.RunActive, "DELETE /v1/runs/"+ids[0])
	ada.until(ids[0], "thinking")
	for _, id := range ids {
		ada.text("POST /v1/runs/" + id + "/cancel")
		ada.ends(id, api.Cancelled)
		mentions(ada.t, ada.text("POST /v1/runs/"+id+"/cancel"), `"status":"cancelled"`)
	}

	// A key that stands in for another is revoked with it, and so are its runs.
	spare := fetch[api.Key](admin, `POST /v1/keys {"user":"ada"}`)
	standIn := ada.as(fetch[api.Key](ada.as(spare.Secret), "POST /v1/keys").Secret)
	id := standIn.queue(hang)
	ada.refused(api.KeyNotFound, "DELETE /v1/keys/"+spare.ID)
	admin.text("DELETE /v1/keys/" + spare.ID)
	standIn.refused(api.Unauthorized, "GET /v1/whoami")
	ada.ends(id, api.Cancelled)
}

func approving(ada, other caller) {
	id := ada.queue(`{"prompt":"PLEASE-EDIT","repository":"shop","ask":true}`)
	ada.until(id, "\nquestion ")
	answer := fmt.Sprintf(`POST /v1/runs/%s/answer {"id":%q,"consent":"%%s"}`, id, ada.get(id).Question.ID)
	ada.refused(api.InvalidRequest, fmt.Sprintf(answer, "maybe"))
	other.refused(api.RunNotFound, fmt.Sprintf(answer, "once"))
	mentions(ada.t, ada.answer(id, `"consent":"once"`).Approval.Diff, "+made")
	ada.refused(api.QuestionNotOpen, fmt.Sprintf(answer, "no"))
	ada.ends(id, api.Done)
	mentions(ada.t, ada.text("GET /v1/runs/"+id+"/patch"), "+++ b/new.txt", "+made")

	run, _ := ada.ends(ada.queue(`{"prompt":"PLEASE-EDIT","repository":"shop"}`), api.Failed)
	if run.Error.Code != api.Denied || run.PatchBytes > 0 {
		ada.t.Errorf("a run that may only read ended with %+v", run.Result)
	}
	run, _ = ada.ends(ada.queue(`{"prompt":"hello","repository":"shop","ref":"nowhere"}`), api.Failed)
	mentions(ada.t, string(run.Error.Code)+run.Error.Message, "checkout_failed", "nowhere")
}

func capping(bob, admin caller) {
	t, key := bob.t, fetch[api.Identity](bob, "GET /v1/whoami").Key
	bob.refused(api.PermissionExceeded, `POST /v1/runs {"prompt":"x","repository":"shop","allow":["write"]}`)
	bob.refused(api.PermissionExceeded, `POST /v1/runs {"prompt":"x","repository":"shop","deliver":"branch"}`)
	bob.refused(api.Forbidden, `POST /v1/keys {"user":"bob"}`)
	bob.refused(api.Forbidden, `PUT /v1/keys/`+key.ID+`/caps {"allow":["write"]}`)
	// Nor can an approval give what the key lacks.
	id := bob.queue(`{"prompt":"PLEASE-EDIT","repository":"shop","ask":true}`)
	mentions(t, bob.until(id, "\ntool_result "), "Denied", "!\nquestion ")
	bob.until(id, "")

	bob.ends(bob.queue(`{"prompt":"PLEASE-SPEND"}`), api.Done)
	const completion = `POST /v1/chat/completions {"messages":[{"role":"user","content":"PLEASE-SPEND"}]}`
	bob.refused(api.SpendingLimit, `POST /v1/runs {"prompt":"hello"}`)
	bob.as(fetch[api.Key](bob, "POST /v1/keys").Secret).refused(api.SpendingLimit, completion)
	admin.text(`PUT /v1/keys/` + key.ID + `/caps {"allow":[],"maxCost":3}`)
	bob.text(completion)
	bob.refused(api.SpendingLimit, completion)
	if days := fetch[api.UsageReport](bob, "GET /v1/usage?days=2").Days; len(days) == 0 || days[0].User != "bob" {
		t.Errorf("the usage is %+v", days)
	}
	mentions(t, admin.text("GET /v1/usage"), `"ada"`, `"bob"`)
	mentions(t, bob.text("GET /v1/keys"), key.ID, `"spent":4.0`, "!ada", "!belay_")
}

func badRequests(ada caller) {
	for _, body := range []string{
		``, `[]`, `{"prompt":`, `{"prompt":"x"} {}`, `{"prompt":7}`, `{"promt":"x"}`, `{"prompt":"x","allow":["write"]}`, `{"prompt":"x","effort":"huge"}`,
		`{"prompt":"x","repository":"shop","allow":["root"]}`, `{"prompt":"x","repository":"shop","ref":"--upload-pack=x"}`, `{"prompt":"x","chat":"\u0000"}`,
		`{"prompt":"x","repository":"shop","ref":"a:b"}`, `{"repository":"shop","workflow":"../w.json"}`, `{"prompt":"x","maxCost":-1}`,
	} {
		ada.refused(api.InvalidRequest, "POST /v1/runs "+body)
	}
	for _, path := range []string{"runs?limit=0", "runs?status=odd", "runs/%00", "runs?chat=%ff", "usage?days=x"} {
		ada.refused(api.InvalidRequest, "GET /v1/"+path)
	}
	ada.refused(api.RepositoryNotAllowed, `POST /v1/runs {"prompt":"x","repository":"/"}`)
	ada.refused(api.BodyTooLarge, `POST /v1/runs {"prompt":"`+strings.Repeat("x", api.MaxPrompt+1)+`"}`)
	ada.refused(api.NotFound, "GET /v1/nothing")
	ada.as("belay_wrong").refused(api.Unauthorized, "GET /metrics")
	ada.with("Host", "rebound.example").refused(api.HostNotAllowed, "GET /v1/runs")
	for _, origin := range []string{"https://other.example", "null", "http://127.0.0.1:1"} {
		ada.with("Origin", origin).refused(api.OriginNotAllowed, "GET /v1/runs")
	}
	ada.with("Origin", ada.url).text("GET /v1/runs")
}

func TestLocalServer(t *testing.T) {
	t.Parallel()
	s := newSite(t, apiScript)
	server := s.serve("--rate", "40")
	owner := s.owner()
	served, err := owner.open("GET /v1/openapi.json")
	must(t, err)
	defer served.Body.Close()
	var document json.RawMessage
	must(t, json.NewDecoder(served.Body).Decode(&document))
	if *rewriteOpenAPI {
		must(t, os.WriteFile(openAPIFile, append(document, '\n'), 0o600))
	}
	if kept, _ := os.ReadFile(openAPIFile); strings.TrimSpace(string(kept)) != string(document) {
		t.Fatal("docs/openapi.json is stale; run: go test ./cmd/belay -run TestLocalServer -openapi")
	}
	if info, err := os.Stat(filepath.Join(s.home, "server", "local.json")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the owner's key is in a file of %v: %v", info, err)
	}
	second, _ := s.belay("serve", "--listen", "127.0.0.1:0").CombinedOutput()
	mentions(t, string(second), "already running at "+server.url)

	// The owner may name any repository, and gets a branch without a change to the work tree.
	run, _ := owner.ends(owner.queue(fmt.Sprintf(`{"prompt":"PLEASE-EDIT","repository":%q,"allow":["write"],"deliver":"branch"}`, s.dir)), api.Done)
	mentions(t, s.git("", "log", "-p", run.Commit+".."+run.Branch), "PLEASE-EDIT", "+made")
	mentions(t, s.git("", "status", "--short", "--branch"), "## main\n", "!new.txt")

	guesser, limited := owner.as("belay_guess"), false
	for !limited {
		status, _ := guesser.send("GET /v1/whoami")
		limited = status == http.StatusTooManyRequests
	}
	owner.text("GET /v1/whoami")

	mentions(t, s.run("serve", "--stop"), "has stopped")
	if <-server.ended; !server.ProcessState.Success() {
		t.Errorf("the server ended with %v", server.ProcessState)
	}
	if left, _ := os.ReadDir(filepath.Join(s.home, "server", "work")); len(left) > 0 {
		t.Errorf("checkouts are left: %v", left)
	}
	// The key outlives the server, but its address is not given out once it has died.
	server = s.serve()
	if again := s.owner(); again.key != owner.key || again.get(run.ID).Branch != run.Branch {
		t.Error("the owner's key or run did not outlive the server")
	}
	server.kill()
	mentions(t, s.run("serve", "--stop"), "no local server is running")
}

func TestServeOverTLS(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	must(t, err)
	s.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	s.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	s.serve("--tls-cert", "cert.pem", "--tls-key", "key.pem", "--concurrency", "0")
	owner := s.owner()
	owner.http = lender.Client()
	mentions(t, owner.url+owner.text("GET /v1/whoami"), "https://", `"owner":true`)

	// With no worker, a run waits, and a cancel ends it at once.
	mentions(t, owner.text("POST /v1/runs/"+owner.queue(`{"prompt":"x"}`)+"/cancel"), `"status":"cancelled"`, `"attempt":0`)
}
