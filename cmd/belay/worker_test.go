//go:build unix

package main

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"belay/internal/api"
	"belay/internal/proc"
	"belay/internal/runs"
)

// freeze pauses a process at a moment when it does not hold SQLite's one write lock.
func (d *daemon) freeze(t testing.TB, database string) {
	if !runs.IsPostgres(database) {
		db, err := sql.Open("sqlite", "file:"+database+"?_txlock=immediate&_pragma=busy_timeout(60000)")
		must(t, err)
		defer db.Close()
		tx, err := db.BeginTx(context.Background(), nil)
		must(t, err)
		defer tx.Rollback() //nolint:errcheck // it wrote nothing
	}
	must(t, d.Process.Signal(syscall.SIGSTOP))
	_, err := syscall.Wait4(d.Process.Pid, nil, syscall.WUNTRACED, nil)
	must(t, err)
}

// handoverScript stops for a question between its edits, where the test takes its worker away.
const handoverScript = `
when EDIT-TWICE
call write_file {"path":"dir/new.bin","content":"\u0001\u00ff\r\n"}
also write_file {"path":"kept.log","content":"ignored by git\n"}
also replace_in_file {"path":"base.txt","old_string":"one","new_string":"two"}
call ask_user {"question":"Go on?"}
call replace_in_file {"path":"base.txt","old_string":"two","new_string":"three"}
say finished
`

const editTwice = `{"prompt":"EDIT-TWICE","repository":"shop","allow":["write"],"ask":true}`

func (s *site) holdsBothEdits(c caller, id string) {
	run, events := c.ends(id, api.Done)
	if strings.Count(events, "new.bin\",\"content") > 1 || run.Output != "finished" {
		s.t.Errorf("the run did not go on from its log:\n%s", events)
	}
	s.git("", "reset", "--hard", run.Commit)
	s.git(c.text("GET /v1/runs/"+id+"/patch"), "apply")
	if got := s.read("base.txt") + s.read("dir/new.bin") + s.read("kept.log"); got != "three\n\x01ÿ\r\nignored by git\n" {
		s.t.Errorf("the patch gives %q\n%s", got, events)
	}
}

func TestAPausedWorkerIsFencedOff(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, kind string) {
		s := newSite(t, strings.Replace(handoverScript, "say finished", `call ask_user {"question":"Finish?"}`+"\nsay finished", 1))
		database := s.use(kind)
		ada := s.user(s.serve("--concurrency", "0", "--lease", "2s"), "ada")
		paused := s.start("worker", "--lease", "2s")
		id := ada.queue(editTwice)
		ada.until(id, "\nquestion ")
		paused.freeze(t, database)
		// The next worker stays at the first one's commit, wherever the ref has gone.
		s.write("base.txt", "moved\n")
		s.git("", "commit", "-qam", "move")
		s.start("worker")
		ada.until(id, `"text":"Finish?"`)

		// The first worker wakes while the run is going on, and can add nothing to it.
		before := ada.text("GET /v1/runs/" + id)
		must(t, paused.Process.Signal(syscall.SIGCONT))
		must(t, paused.Process.Signal(syscall.SIGTERM))
		<-paused.ended
		mentions(t, paused.log(), "belongs to another worker")
		mentions(t, ada.text("GET /v1/runs/"+id), before)
		ada.answer(id, `"text":"yes"`)
		s.holdsBothEdits(ada, id)
	})
}

func TestShutdownHandsRunsOver(t *testing.T) {
	t.Parallel()
	s := newSite(t, handoverScript)
	s.serve("--drain", "0s", "--lease", "1h")
	owner := s.owner()
	id, cancelled := owner.queue(editTwice), owner.queue(editTwice)
	owner.until(id, "\nquestion ")
	owner.until(cancelled, "\nquestion ")
	s.run("serve", "--stop")

	s.serve("--concurrency", "0")
	owner = s.owner()
	mentions(t, owner.text("POST /v1/runs/"+cancelled+"/cancel"), `"status":"queued"`, `"cancelling":true`)
	s.start("worker")
	s.holdsBothEdits(owner, id)
	owner.ends(cancelled, api.Cancelled)
	mentions(t, owner.text("GET /v1/runs/"+cancelled+"/patch"), "+two")
}

func TestShutdownLetsRunsFinish(t *testing.T) {
	t.Parallel()
	s := newSite(t, handoverScript)
	s.use("sqlite")
	ada := s.user(s.serve("--concurrency", "0"), "ada")
	worker := s.start("worker", "--drain", "1h")
	id := ada.queue(editTwice)
	ada.until(id, "\nquestion ")
	must(t, worker.Process.Signal(syscall.SIGTERM))
	ada.answer(id, `"text":"yes"`)
	s.holdsBothEdits(ada, id)
	if <-worker.ended; !worker.ProcessState.Success() {
		t.Errorf("the worker ended with %v", worker.ProcessState)
	}
}

func TestHostedCommandsAreConfined(t *testing.T) {
	if !sandboxed() {
		t.Skip("this machine has no sandbox")
	}
	t.Parallel()
	s := newSite(t, `
when SLEEP
call run_shell {"command":"echo before > before.txt; mkfifo never; echo waiting-$((1+1)); cat never"}
when SNOOP
call run_shell {"command":"(env; cat /proc/*/environ ../../../../../private.txt; grep -aq SLEEP $RUNS* && echo read-the-runs; ls ..; ls ../..) > seen.txt 2>&1; git init -q a; git init -q a/b; echo nested > a/b/f; git init -q c; echo committed > c/f; git -C c add f; git -C c commit -qm c; git log --oneline; rm base.txt; ln -s seen.txt link"}
call run_shell {"command":"git ls-remote ."}
say snooped
`)
	s.env = append(s.env, "BELAY_API_KEY=made-up-provider-key", "PGUSER=made-up-database-user")
	s.env = append(s.env, "RUNS="+s.use("sqlite"))
	s.inHome("private.txt", "made-up-private-text")
	server := s.serve()
	ada := s.user(server, "ada", "--allow", "write,shell,network")
	sleeper := ada.queue(`{"prompt":"SLEEP","repository":"shop","allow":["write","shell"]}`)
	ada.until(sleeper, "waiting-2")

	id := ada.queue(`{"prompt":"SNOOP","repository":"shop","allow":["write","shell","network"]}`)
	_, events := ada.ends(id, api.Done)
	mentions(t, events, " start\\n", "no command leaves the sandbox")
	mentions(t, ada.text("GET /v1/runs/"+id+"/patch"), "seen.txt", "+nested", "+committed", "!Subproject", "!.belay-tmp", "deleted file mode", "new file mode 120000", "!made-up", "!read-the-runs", "!+record")

	// A cancel reaches the command, and what it had done is kept.
	ada.text("POST /v1/runs/" + sleeper + "/cancel")
	ada.ends(sleeper, api.Cancelled)
	mentions(t, ada.text("GET /v1/runs/"+sleeper+"/patch"), "+before")
	if projects, _ := os.ReadDir(filepath.Join(s.home, "projects")); len(projects) > 0 {
		t.Errorf("the runs left %v in the worker's home", projects)
	}
}

func TestGuestsGetNothingThatTheHostRemembers(t *testing.T) {
	if !sandboxed() {
		t.Skip("this machine has no sandbox")
	}
	t.Parallel()
	s := newSite(t, `
when RECALL
call use_tool {"name":"memory_list","arguments":{}}
call run_shell {"command":"cat ~/.agents/NOTES.md ~/.agents/skills/lent/run.sh ~/.profile ~/work/notes ~/.config/app/env; lent-tool; git config user.name; git var GIT_AUTHOR_IDENT"}
say recalled
`)
	user := t.TempDir()
	s.env = append(s.env, "HOME="+user, "PATH="+proc.Env(s.env).Get("PATH")+":"+user+"/.tools/bin")
	for name, text := range map[string]string{
		".agents/NOTES.md": "hosts-notes", ".agents/AGENTS.md": "hosts-wishes", ".agents/repos/any/NOTES.md": "", ".agents/skills/lent/run.sh": "lent-script",
		".profile": "hosts-profile", "work/notes": "hosts-work", ".config/app/env": "hosts-settings", ".gitconfig": "[user]\nname = hosts-name\n",
		".tools/bin/lent-tool": "#!/bin/sh\necho the-tool-ran\n",
	} {
		path := filepath.Join(user, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(text), 0o700))
	}
	s.inHome("memory/own.md", "hosts-memory")
	s.inHome("config.json", `{"memory": {"server": "own"}, "mcpServers": {"own": {"command": "belay", "args": ["mcp", "serve", "--backend"],
		"env": {"BELAY_HOME": "`+s.home+`/other"}}}}`)
	s.inHome("other/memory/far.md", "hosts-far-memory")
	const recall = `{"prompt":"RECALL","repository":"shop","allow":["shell"]}`
	ada := s.user(s.serve(), "ada", "--allow", "shell")
	_, events := ada.ends(ada.queue(recall), api.Done)
	mentions(t, events, "Nothing was found in memory", "lent-script", "the-tool-ran", "belay@localhost", "!hosts-")
	_, events = s.owner().ends(s.owner().queue(recall), api.Done)
	mentions(t, events, "hosts-far-memory", "hosts-wishes", "hosts-noteslent-scripthosts-profile")
}

func TestTheWorkersOwnProgramsAreConfinedForGuests(t *testing.T) {
	if !sandboxed() {
		t.Skip("this machine has no sandbox")
	}
	t.Parallel()
	s := newSite(t, `
when LOOK
call write_file {"path":"refused.txt","content":"x"}
call run_shell {"command":"cat setup.log"}
say looked
`)
	user := t.TempDir()
	s.env = append(s.env, "HOME="+user, "NOTES="+filepath.Join(user, "notes"))
	must(t, os.WriteFile(filepath.Join(user, "notes"), []byte("hosts-notes"), 0o600))
	must(t, os.WriteFile(filepath.Join(user, "guard"), []byte("#!/bin/sh\n"), 0o700))
	s.inHome("config.json", `{"worktree": {"setup": "echo setup-saw-$(cat $NOTES). > setup.log"},
		"mcpServers": {"kept": {"command": "mcpkit"}, "lent": {"command": "mcpkit", "guests": true}},
		"hooks": {"PreToolUse": [{"matcher": "Write", "hooks": [{"command": "~/guard"}]}], "SessionStart": [{"hooks": [
			{"command": "echo hook-saw-$(cat $NOTES)."}, {"command": "echo outside-saw-$(cat $NOTES).", "sandbox": false}]}]}}`)
	s.inHome("workflows/apart.json", `{"name": "apart", "phases": [{"id": "one", "kind": "fanout", "over": [1],
		"writeIsolation": {"worktree": true}, "step": {"prompt": "LOOK", "tools": ["write_file", "run_shell"]}}]}`)
	ada := s.user(s.serve(), "ada")
	const powers = `"repository":"shop","allow":["write","shell"]}`
	_, events := ada.ends(ada.queue(`{"prompt":"LOOK",`+powers), api.Failed)
	mentions(t, events, "hook-saw-.", "outside-saw-hosts-notes.", "MCP servers: lent\"", "gave no answer", "!Created refused.txt")
	mentions(t, ada.until(ada.queue(`{"workflow":"apart",`+powers), ""), "setup-saw-.")
	_, events = s.owner().ends(s.owner().queue(`{"prompt":"LOOK",`+powers), api.Done)
	mentions(t, events, "hook-saw-hosts-notes.", "MCP servers: kept, lent", "Created refused.txt")
	if projects, _ := os.ReadDir(filepath.Join(s.home, "projects")); len(projects) > 0 {
		t.Errorf("the runs left %v in the worker's home", projects)
	}
}

func TestHostedLimits(t *testing.T) {
	t.Parallel()
	s := newSite(t, "when HANG\nsay so far\nhang\nwhen LOOP\n"+`repeat 5 call list_files {"glob":"{i}"}`+"\ntokens 2000000\nwhen COSTLY\ncall list_files {}\ntokens 2000000")
	s.inHome("config.json", pricedModel)
	s.serve()
	owner := s.owner()
	for request, reason := range map[string]string{
		`{"prompt":"HANG","timeoutS":1}`:                      "time limit",
		`{"prompt":"LOOP","repository":"shop","maxSteps":2}`:  "2 steps",
		`{"prompt":"COSTLY","repository":"shop","maxCost":1}`: "cost limit",
	} {
		run, _ := owner.ends(owner.queue(request), api.Failed)
		mentions(t, string(run.Error.Code)+run.Error.Message, "limit_reached", reason)
	}
}

func TestAWaitingRunHoldsUpNobody(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, kind string) {
		s := newSite(t, handoverScript+apiScript)
		s.use(kind)
		// With so long a lease, no renewal brings the news of a cancel.
		ada := s.user(s.serve("--concurrency", "1", "--lease", "1h"), "ada")
		answered, cancelled := ada.queue(editTwice), ada.queue(editTwice)
		ada.until(answered, "\nquestion ")
		ada.until(cancelled, "\nquestion ")
		ada.ends(ada.queue(`{"prompt":"hello"}`), api.Done)
		ada.text("POST /v1/runs/" + cancelled + "/cancel")
		ada.ends(cancelled, api.Cancelled)
		ada.answer(answered, `"text":"yes"`)
		s.holdsBothEdits(ada, answered)
	})
}

func TestTheOwnersTrustHoldsInTheirTasks(t *testing.T) {
	if !sandboxed() {
		t.Skip("this machine has no sandbox")
	}
	t.Parallel()
	s := newSite(t, `
when EDIT
call write_file {"path":"allowed.txt","content":"x"}
call write_file {"path":"banned.txt","content":"x"}
say edited
`)
	const enforcer = `#!/bin/sh
case "$*" in *banned*) echo '{"allowed": false, "reason": "that name is taken"}'; exit 2;; esac
echo '{"allowed": true}'
`
	must(t, os.MkdirAll(filepath.Join(s.dir, ".belay", "policies"), 0o700))
	must(t, os.MkdirAll(filepath.Join(s.dir, ".belay", "workflows"), 0o700))
	s.write(".belay/policies/names.md", "# Names\n\n**Level**: REQUIRED\n\n## Rule\n\nChoose names well.\n")
	s.write(".belay/policies/names.sh", enforcer)
	s.write(".belay/workflows/own.json", `{"name": "own", "phases": [{"id": "one", "kind": "single", "step": {"prompt": "EDIT"}}]}`)
	s.git("", "add", "-A")
	s.git("", "commit", "-qm", "rules")
	guest, owner := s.user(s.serve(), "ada"), s.owner()
	const edit = `{"prompt":"EDIT","repository":"shop","allow":["write"]}`
	refused := func(c caller) {
		t.Helper()
		id := c.queue(edit)
		if mentions(t, c.until(id, ""), "withheld until"); c.get(id).PatchBytes > 0 {
			t.Error("a required policy whose program is withheld let an edit through")
		}
	}
	refused(owner)

	s.run("trust")
	id := owner.queue(edit)
	mentions(t, owner.until(id, ""), "that name is taken", "!withheld")
	mentions(t, owner.text("GET /v1/runs/"+id+"/patch"), "allowed.txt", "!banned.txt")
	owner.ends(owner.queue(`{"workflow":"own","repository":"shop"}`), api.Done)
	refused(guest)
	// Unlike a session on a terminal, a task gets no power from trust alone.
	owner.until(owner.queue(`{"prompt":"EDIT","repository":"shop","ask":true}`), "\nquestion ")

	s.write(".belay/policies/names.sh", enforcer+"# changed\n")
	s.git("", "commit", "-qam", "change")
	refused(owner)
}

func TestEditsInSubmodulesAreKept(t *testing.T) {
	if !sandboxed() {
		t.Skip("this machine has no sandbox")
	}
	t.Parallel()
	s := newSite(t, `
when EDIT
call write_file {"path":"vendor/empty/inner.txt","content":"new\n"}
call run_shell {"command":"git clone -q lib.bundle vendor/lib -b main && echo two > vendor/lib/base.txt"}
call ask_user {"question":"Go on?"}
say edited
`)
	pinned := strings.TrimSpace(s.git("", "rev-parse", "HEAD"))
	s.gitEach("bundle create lib.bundle main", "clone -q . vendor/lib", "add lib.bundle vendor/lib",
		"update-index --add --cacheinfo 160000,"+pinned+",vendor/empty", "commit -qm submodules")
	server := s.serve("--lease", "2s")
	id := s.owner().queue(`{"prompt":"EDIT","repository":"shop","allow":["write","shell"],"ask":true}`)
	s.owner().until(id, "\nquestion ")
	server.kill()
	s.serve()
	s.owner().ends(id, api.Done)
	s.git(s.owner().text("GET /v1/runs/"+id+"/patch"), "apply")
	s.gitEach("apply belay-unmerged/submodules/vendor/empty.1.patch belay-unmerged/submodules/vendor/lib.1.patch")
	s.holds("vendor/empty/inner.txt", "new\n")
	s.holds("vendor/lib/base.txt", "two\n")
}
