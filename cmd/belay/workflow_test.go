//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"belay/internal/workflow"
)

// fanout returns a phase over the numbers below n, with more fields.
func fanout(id string, n int, fields string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprint(i)
	}
	return fmt.Sprintf(`{"id": %q, "kind": "fanout", "over": [%s], %s}`, id, strings.Join(items, ","), fields)
}

func (b *bench) workflow(phases ...string) {
	b.write("w.json", `{"name": "w", "phases": [`+strings.Join(phases, ",")+`]}`)
}

// stepsIn returns the steps of the last run that have a status.
func (b *bench) stepsIn(status workflow.StepStatus) (ids []string) {
	var state workflow.State
	must(b.t, json.Unmarshal([]byte(b.run("workflow", "status", "last", "--json")), &state))
	for _, phase := range state.Phases {
		for _, step := range phase.Steps {
			if step.Status == status {
				ids = append(ids, step.ID)
			}
		}
	}
	return ids
}

// notAskedAgain fails if any of the steps has made a request after the first n.
func (b *bench) notAskedAgain(n int, steps []string) {
	for _, request := range b.model.Requests()[n:] {
		_, rest, _ := strings.Cut(request.Transcript(), "You are step ")
		if id, _, _ := strings.Cut(rest, " "); id == "" || slices.Contains(steps, id) {
			b.t.Errorf("the finished step %q made another request", id)
		}
	}
}

func TestWorkflowKilledAtAnyMomentResumesToTheSameResult(t *testing.T) {
	var script, want strings.Builder
	for i := range 49 {
		fmt.Fprintf(&script, "when step find#%d of\ncall read_file {\"path\":\"w.json\"}\ncall submit_result {\"result\":{\"n\":%[1]d}}\n", i)
		fmt.Fprintf(&script, "when {\"n\":%d}\nsay checked %[1]d\n", i)
		fmt.Fprintf(&want, `"checked %d",`, i)
	}
	text := "when step edit#0\ncall write_file {\"path\":\"out.txt\",\"content\":\"x\"}\nsay edited\nwhen step plan#0\nsay planned\n" + script.String()
	const requests = 1 + 49*2 + 2 + 49
	for seed := range slowly(2, 50) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(seed), 2))
			b := newBench(t, text)
			b.workflow(
				`{"id": "plan", "kind": "single", "step": {"prompt": "Plan."}}`,
				fanout("find", 49, `"step": {"prompt": "Find {item} by {plan.result}", "schema": {"type": "object"}}`),
				`{"id": "edit", "kind": "single", "step": {"role": "worker", "prompt": "Edit."}}`,
				`{"id": "check", "kind": "fanout", "over": "{find.results}", "step": {"prompt": "Check {item}"}}`)
			b.killDuring(b.belay("workflow", "run", "w.json", "--allow-write"), 1+random.IntN(requests), time.Duration(random.IntN(5000))*time.Microsecond)

			finished, before := b.stepsIn(workflow.Done), len(b.model.Requests())
			got, err := b.belay("workflow", "resume", "--allow-write").Output()
			if want := "[" + strings.TrimSuffix(want.String(), ",") + "]\n"; err != nil || string(got) != want {
				t.Errorf("after %d steps the resume gave %s (%v)", len(finished), got, err)
			}
			b.notAskedAgain(before, finished)
			// Interrupted steps go on, so only the requests that were in flight are made twice.
			if made := len(b.model.Requests()); made > requests+5 {
				t.Errorf("%d requests were made, and a run that is not killed makes %d", made, requests)
			}
		})
	}
}

func TestWorkflowStopsAtSpentQuotaAndResumesLater(t *testing.T) {
	t.Parallel()
	b := newBench(t, "say one\nsay two\n"+`status 429 {"error":{"code":"insufficient_quota","message":"spent"}}`+"\nrepeat 48 say more")
	b.workflow(fanout("work", 50, `"step": {"prompt": "Do {item}"}`))
	cmd := b.belay("workflow", "run", "w.json", "--concurrency", "1")
	output, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 1 || len(b.model.Requests()) != 3 || !strings.Contains(string(output), "[quota]") || len(b.stepsIn(workflow.Queued)) != 47 {
		t.Fatalf("after %d requests, %v:\n%s", len(b.model.Requests()), cmd.ProcessState, output)
	}
	b.run("workflow", "resume")
	if b.notAskedAgain(3, []string{"work#0", "work#1"}); len(b.stepsIn(workflow.Done)) != 50 {
		t.Error("not every step is done")
	}
}

func TestEightChildrenEditOneRepositoryAtOnce(t *testing.T) {
	t.Parallel()
	eightChildrenEdit(t, func(*bench, *exec.Cmd) bool { return false })
}

func TestWorktreeStepsSurviveAKill(t *testing.T) {
	for seed := range slowly(1, 20) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(seed), 3))
			eightChildrenEdit(t, func(b *bench, cmd *exec.Cmd) bool {
				b.killDuring(cmd, 1+random.IntN(24), time.Duration(random.IntN(200))*time.Millisecond)
				return true
			})
		})
	}
}

// eightChildrenEdit checks that all their work lands. kill may start the run and kill it, and says so.
// Each child makes its edits twice, since a kill can take one away.
func eightChildrenEdit(t *testing.T, kill func(*bench, *exec.Cmd) bool) {
	var script, shared strings.Builder
	for i := range 8 {
		fmt.Fprintf(&shared, "line %d\n\n\n\n", i)
		edits := fmt.Sprintf(`call replace_in_file {"path":"shared.txt","old_string":"line %d","new_string":"edited %[1]d"}
			also write_file {"path":"own/%[1]d.txt","content":"%[1]d"}
			`, i)
		fmt.Fprintf(&script, "when step edit#%d\n%s%[2]ssay done\n", i, edits)
	}
	b := newBench(t, script.String())
	b.write("shared.txt", shared.String())
	b.workflow(fanout("edit", 8, `"writeIsolation": {"worktree": true}, "step": {"role": "worker", "prompt": "Edit."}`))
	prepare := exec.Command("sh", "-c", "git init -q && git add -A && git commit -qm start")
	prepare.Dir, prepare.Env = b.dir, b.env
	must(t, prepare.Run())

	run := []string{"workflow", "run", "w.json", "--concurrency", "8", "--allow-write"}
	if kill(b, b.belay(run...)) {
		run = append(run, "--continue", "last")
	}
	b.run(run...)
	if got := b.read("shared.txt"); got != strings.ReplaceAll(shared.String(), "line", "edited") {
		t.Errorf("the shared file is:\n%s", got)
	}
	for i := range 8 {
		if b.read(fmt.Sprintf("own/%d.txt", i)) != fmt.Sprint(i) {
			t.Errorf("the file of child %d is missing", i)
		}
	}
}

func TestTheStepOfAWorkflowThatTheModelRunsAsksTheUser(t *testing.T) {
	t.Parallel()
	b := newBench(t, `call run_workflow {"spec":{"name":"w","phases":[{"id":"edit","kind":"single","step":{"prompt":"Write","role":"worker"}}]}}
		call write_file {"path":"a.txt","content":"x"}
		say written
		say all over`)
	b.write(".belay/config.json", `{"permissions":{"ask":["write(a.txt)"]}}`)
	s := b.open("--tools", "run_workflow", "go")
	s.answer("edit#0: Changing a.txt")
	if s.await("all over"); b.read("a.txt") != "x" {
		t.Error("the approved write is missing")
	}
}

func TestSlashCommandsOfChildren(t *testing.T) {
	t.Parallel()
	b := newBench(t, `when Say more
		say there is more
		when Write it
		call write_file {"path":"a.txt","content":"x"}
		say it is written
		when Never end
		say thinking
		hang
		when Delegate
		call task {"prompt":"Never end"}`)
	b.write(".belay/config.json", `{"permissions":{"ask":["write(a.txt)"]}}`)
	s := b.open()
	s.say("/roles", "verifier", "Makes one well-defined change")
	s.say("/spawn worker Write it", "worker-1: Changing a.txt")
	s.answer("Allow it?")
	s.await("worker-1: done")
	s.say("/wait 1", "it is written")
	s.say("/agent 1 steer Say more", "Sent.")
	s.say("/wait worker-1 60000", "there is more")
	s.say("/spawn explorer Never end", "Started explorer-2")
	s.say("/agents", "running, explorer (read)")
	s.say("/agent 2 abort", "explorer-2: it was aborted")
	s.say("/agent 1", "user: Write it", "assistant: → write_file")
	s.say("Delegate", "explorer-3 · step 1")
}
