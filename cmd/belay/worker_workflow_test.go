//go:build unix

package main

import (
	"fmt"
	"strings"
	"testing"

	"belay/internal/api"
)

func TestHostedWorkflowGoesOnElsewhere(t *testing.T) {
	t.Parallel()
	var script strings.Builder
	for _, name := range []string{"left", "right", "last"} {
		fmt.Fprintf(&script, `
when WRITE-%s
call write_file {"path":"%[1]s.txt","content":"%[1]s\n"}
say wrote %[1]s
`, name)
	}
	s := newSite(t, script.String())
	s.inHome("workflows/sides.json", `{"name": "sides", "args": {"end": {}}, "phases": [
		{"id": "both", "kind": "fanout", "over": ["left", "right"], "writeIsolation": {"worktree": true},
		 "step": {"prompt": "WRITE-{item}", "tools": ["write_file"]}},
		{"id": "check", "kind": "approval", "prompt": "Finish?"},
		{"id": "end", "kind": "single", "step": {"prompt": "WRITE-{args.end}", "tools": ["write_file"]}}]}`)
	server := s.serve("--lease", "2s")
	owner := s.owner()
	id := owner.queue(`{"workflow":"sides","prompt":"last","repository":"shop","allow":["write"]}`)
	owner.until(id, "\nquestion ")
	server.kill()
	asked := len(s.model.Requests())

	s.serve()
	owner = s.owner()
	owner.until(id, `"reused":true`)
	mentions(t, owner.answer(id, `"text":"Approve"`).Text, "Finish?")
	run, _ := owner.ends(id, api.Done)
	if more := len(s.model.Requests()) - asked; run.Output != "wrote last" || more != 2 || run.Usage.Output != 20*(asked+more) {
		t.Errorf("after %d requests and %d more, the run is %+v", asked, more, run)
	}
	mentions(t, owner.text("GET /v1/runs/"+id+"/patch"), "+left", "+right", "+last", "!.worktrees")

	// What a dropped step left in its worktree outlives the checkout.
	s.inHome("workflows/broken.json", `{"name": "broken", "phases": [{"id": "one", "kind": "fanout", "over": [1],
		"writeIsolation": {"worktree": true}, "step": {"prompt": "WRITE-left", "tools": ["write_file"], "schema": {"type": "number"}}}]}`)
	run, _ = owner.ends(owner.queue(`{"workflow":"broken","repository":"shop","allow":["write"]}`), api.Failed)
	mentions(t, run.Error.Message+owner.text("GET /v1/runs/"+run.ID+"/patch"), "changes in belay-unmerged", "+++ b/belay-unmerged/one-0-", "++left")

	run, _ = owner.ends(owner.queue(`{"workflow":"unknown","repository":"shop"}`), api.Failed)
	mentions(t, run.Error.Message, "unknown")
}

func TestABundledWorkflowOnAWorker(t *testing.T) {
	t.Parallel()
	s := newSite(t, `
when step explore#
say base.txt holds one
when step spec#
call write_file {"path":".belay/specs/export-csv/spec.md","content":"# Export CSV\n"}
call submit_result {"result":{"written":true,"summary":"Reports gain CSV.","blockers":[]}}
when step tasks#
call write_file {"path":".belay/specs/export-csv/tasks.md","content":"- [ ] 1. Write\n"}
call submit_result {"result":{"written":true,"summary":"One task.","blockers":[]}}
`)
	server := s.serve("--lease", "2s")
	ada := s.user(server, "ada")
	id := ada.queue(`{"workflow":"spec","prompt":"Export CSV","repository":"shop","allow":["write"]}`)
	ada.until(id, "\nquestion ")
	server.kill()
	ada.url = s.serve().url
	ada.until(id, `"reused":true`)
	ada.answer(id, `"text":"Approve"`)
	run, _ := ada.ends(id, api.Done)
	mentions(t, run.Output+ada.text("GET /v1/runs/"+id+"/patch"), "# Export CSV: approved", "export-csv/spec.md", "+- [ ] 1. Write", `"status": "approved"`, "!export-csv-2")
}

// unfinishedStepScript stops for an approval between its edits.
const unfinishedStepScript = `
when EDIT-TWICE
call replace_in_file {"path":"base.txt","old_string":"one","new_string":"two"}
call write_file {"path":"dir/new.bin","content":"\u0001\u00ff\r\n"}
also write_file {"path":"kept.log","content":"ignored by git\n"}
call run_shell {"command":"touch refused"}
call replace_in_file {"path":"base.txt","old_string":"two","new_string":"three"}
say finished
`

func TestAnUnfinishedStepGoesOnElsewhere(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, kind string) {
		s := newSite(t, unfinishedStepScript)
		s.use(kind)
		s.inHome("workflows/long.json", `{"name": "long", "phases": [{"id": "one", "kind": "single",
			"step": {"prompt": "EDIT-TWICE", "tools": ["write_file", "replace_in_file", "run_shell"]}}]}`)
		ada := s.user(s.serve("--concurrency", "0", "--lease", "2s"), "ada")
		first := s.start("worker", "--lease", "2s")
		id := ada.queue(`{"workflow":"long","repository":"shop","allow":["write"],"ask":true}`)
		ada.until(id, "\nquestion ")
		first.kill()
		s.start("worker")
		ada.until(id, `"status":"running","attempt":2`)
		ada.answer(id, `"consent":"no"`)
		s.holdsBothEdits(ada, id)
		if asked := len(s.model.Requests()); asked != 5 {
			t.Errorf("the step made %d requests, so it did not go on from its log", asked)
		}
	})
}

func TestWorktreesGoOnElsewhere(t *testing.T) {
	t.Parallel()
	s := newSite(t, unfinishedStepScript+`
when EDIT-ONCE
call write_file {"path":"held.log","content":"waits to be merged\n"}
say finished
`)
	s.inHome("workflows/apart.json", `{"name": "apart", "return": "finished", "phases": [{"id": "both", "kind": "fanout", "over": ["TWICE", "ONCE"],
		"writeIsolation": {"worktree": true}, "step": {"prompt": "EDIT-{item}", "tools": ["write_file", "replace_in_file", "run_shell"]}}]}`)
	server := s.serve("--lease", "2s")
	ada := s.user(server, "ada")
	var ids []string
	for range 2 {
		id := ada.queue(`{"workflow":"apart","repository":"shop","allow":["write"],"ask":true}`)
		ada.until(id, "\nquestion ")
		ada.until(id, "\nstep_held ")
		ids = append(ids, id)
	}
	server.kill()
	asked := len(s.model.Requests())
	ada.url = s.serve("--concurrency", "0").url
	ada.text("POST /v1/runs/" + ids[1] + "/cancel")
	s.start("worker")
	ada.until(ids[0], `"status":"running","attempt":2`)
	ada.answer(ids[0], `"consent":"no"`)
	s.holdsBothEdits(ada, ids[0])
	s.holds("held.log", "waits to be merged\n")
	ada.ends(ids[1], api.Cancelled)
	mentions(t, ada.text("GET /v1/runs/"+ids[1]+"/patch"), "belay-unmerged/both-0-", "++two", "++waits to be merged")
	if more := len(s.model.Requests()) - asked; more != 2 {
		t.Errorf("the steps made %d more requests, so they did not go on from their logs", more)
	}
}

func TestADeliveryOnAWorkerEndsInThePatch(t *testing.T) {
	if !sandboxed() {
		t.Skip("this machine has no sandbox")
	}
	t.Parallel()
	s := newSite(t, `
when DELEGATE
call run_workflow {"name":"deliver","args":{"task":"MEND","gates":["grep -q fixed app.txt"]}}
say delegated
when MEND
call write_file {"path":"app.txt","content":"fixed\n"}
say mended
when SPOIL
call write_file {"path":"app.txt","content":"spoilt\n"}
say spoilt
hang
`)
	s.inHome("workflows/checked.json", `{"name": "checked", "args": {"gates": {"default": ["grep -q fixed app.txt"]}}, "phases": [
		{"id": "baseline", "kind": "gates", "with": {"task": "mend", "gates": "{args.gates}"}},
		{"id": "work", "kind": "single", "step": {"prompt": "MEND", "tools": ["write_file"]}},
		{"id": "check", "kind": "gates"},
		{"id": "pause", "kind": "approval", "prompt": "Finish?"},
		{"id": "again", "kind": "gates"}]}`)
	s.inHome("config.json", `{"workflow": {"autoEnable": true}}`)
	server := s.serve("--lease", "2s")
	ada := s.user(server, "ada")
	const powers = `"repository":"shop","allow":["write","shell"],"deliver":"branch"`
	const request = `{"workflow":"deliver","prompt":%q,"args":{"gates":["grep -q fixed app.txt"]},` + powers + `}`
	run, _ := ada.ends(ada.queue(fmt.Sprintf(request, "MEND")), api.Done)
	mentions(t, s.git("", "diff", run.Commit, run.Branch), "+fixed", "!.worktrees")

	id := ada.queue(fmt.Sprintf(request, "SPOIL"))
	ada.until(id, "Created app.txt")
	ada.text("POST /v1/runs/" + id + "/cancel")
	run, _ = ada.ends(id, api.Cancelled)
	mentions(t, run.Branch+ada.text("GET /v1/runs/"+id+"/patch"), "+spoilt", "!belay/run_")

	run, _ = ada.ends(ada.queue(`{"prompt":"DELEGATE",`+powers+`}`), api.Done)
	mentions(t, ada.text("GET /v1/runs/"+run.ID+"/patch"), "belay-unmerged/001-deliver-mend.patch", "++fixed")

	// Another worker goes on with the worktree, and judges it.
	id = ada.queue(`{"workflow":"checked",` + powers + `}`)
	ada.until(id, "\nquestion ")
	server.kill()
	asked := len(s.model.Requests())
	ada.url = s.serve().url
	ada.until(id, `"status":"running","attempt":2`)
	ada.answer(id, `"text":"Approve"`)
	ada.ends(id, api.Done)
	mentions(t, ada.text("GET /v1/runs/"+id+"/patch"), "+fixed")
	if len(s.model.Requests()) > asked {
		t.Error("the delivery began again")
	}
}
