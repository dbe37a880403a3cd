//go:build unix

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"belay/internal/event"
	"belay/internal/policy"
	"belay/internal/testkit"
)

// enforcerCases gives each built-in policy a repository, and a model's replies.
// It must block those that start with ! and let all other calls succeed.
var enforcerCases = map[string]struct{ setUp, replies string }{
	"worktree_required": {"git worktree add -q .worktrees/w", `
		!call write_file {"path": "src/b.go", "content": "package b"}
		call write_file {"path": ".worktrees/w/src/b.go", "content": "package b"}`},
	"task_required": {"", `
		!call write_file {"path": "b.txt", "content": "b"}
		!call git_commit {"message": "b", "all": true}
		call board_create {"title": "Add b", "claim": true}
		call write_file {"path": "b.txt", "content": "b"}`},
	"coord_overlap": {"belay board reserve src --as bo", `
		!call task {"prompt": "Look over src/a.go."}
		!call write_file {"path": "src/b.txt", "content": "b"}
		call task {"prompt": "Look over docs/."}
		call write_file {"path": "b.txt", "content": "b"}`},
	"delivery_enforcement": {"", `
		!call write_file {"path": "src/b.py", "content": "b = 1"}
		call write_file {"path": "src/test_b.py", "content": "b = 1"}`},
	"memory_before_plan": {"", `
		!call todo_write {"todos": [{"content": "Add b", "status": "pending"}]}
		call memory_search {"query": "b"}
		call todo_write {"todos": [{"content": "Add b", "status": "pending"}]}`},
	"codebase_read_before_plan": {"", `
		!call todo_write {"todos": [{"content": "Add b", "status": "pending"}]}
		call read_file {"path": "schema.sql"}
		!call todo_write {"todos": [{"content": "Split src/a.go.", "status": "pending"}]}
		call run_shell {"command": "cd src && sed -n 1,9p a.go"}
		call todo_write {"todos": [{"content": "Split src/a.go.", "status": "pending"}]}`},
	"validate_plan_before_build": {"", `
		call todo_write {"todos": [{"content": "Add b", "status": "pending"}]}
		!call write_file {"path": "b.txt", "content": "b"}
		call task {"prompt": "Look over the plan.", "role": "reviewer"}
		call write_file {"path": "b.txt", "content": "b"}`},
	"test_gate": {"git checkout -qb work; mkdir -p apps/web; echo a >apps/web/a.js; git add apps; git commit -qm a; git checkout -q main", `
		!call run_shell {"command": "git merge work"}
		call run_shell {"command": "git checkout -q work"}
		!call run_shell {"command": "gh pr create --fill"}
		call write_file {"path": "apps/web/a.test.js", "content": "a"}
		call run_shell {"command": "gh pr create --fill"}`},
	"schema_diff_gate": {"echo 'CREATE TABLE users (id int);' >schema.sql", `
		!call git_commit {"message": "b", "paths": ["schema.sql"]}
		call run_shell {"command": "echo 'CREATE TABLE users (id int, email text, age int);' >schema.sql"}
		call git_commit {"message": "b", "paths": ["schema.sql"]}`},
	"expert_review_required": {"", `
		call task {"prompt": "Look over nothing.", "role": "reviewer"}
		call write_file {"path": "b.txt", "content": "b"}
		!call git_commit {"message": "b", "paths": ["b.txt"]}
		call task {"prompt": "Look over b.txt.", "role": "reviewer"}
		call git_commit {"message": "b", "paths": ["b.txt"]}`},
	"architecture_review": {"git checkout -qb work; mkdir src/types; echo a >src/types/a.ts; git add src; git commit -qm a", `
		!call run_shell {"command": "gh pr ready"}
		call write_file {"path": "docs/adr/1.md", "content": "Why"}
		call run_shell {"command": "gh pr ready"}`},
	"artifact_hygiene": {"echo out >.gitignore", `
		!call write_file {"path": "shot.png", "content": "b"}
		!call run_shell {"command": "tar cf all.tar src"}
		call run_shell {"command": "test ! -e all.tar && mkdir out && tar cf out/all.tar src"}
		call write_file {"path": "docs/shot.png", "content": "b"}`},
	"doc_live_over_report": {"", `
		!call apply_patch {"patch": "*** Begin Patch\n*** Add File: LOGIN_SUMMARY.md\n+b\n*** End Patch"}
		call write_file {"path": "docs/login.md", "content": "b"}`},
	"session_memory_write": {"", `
		call write_file {"path": "b.py", "content": "b = 1"}
		!say Finished.
		call memory_write {"name": "b", "description": "b is 1"}`},
	"mcp_router_first": {"", `
		!call find_tools {"query": "all tools"}
		call find_tools {"query": "git blame"}`},
	"rtk_wrap": {"", `
		!call run_shell {"command": "cd src && git status"}
		call run_shell {"command": "cd src && rtk git status"}`},
	"parallel_reads": {"belay policy level parallel_reads --level REQUIRED", `
		call read_file {"path": "src/a.go"}
		call list_files {}
		!call read_file {"path": "schema.sql"}
		call read_file {"path": "schema.sql"}
		also search_files {"pattern": "a"}`},
	"iac_parity": {"", `
		!call run_shell {"command": "kubectl -n web scale deploy/api --replicas 3"}
		call write_file {"path": "infra/api.yaml", "content": "replicas: 3"}
		call run_shell {"command": "kubectl -n web scale deploy/api --replicas 3"}`},
	"cluster_routing": {"mkdir ~/.kube; echo 'current-context: prod-main' >~/.kube/config", `
		!call run_shell {"command": "kubectl scale deploy/grafana --replicas 2"}
		call run_shell {"command": "kubectl scale deploy/grafana --replicas 2 --context eu-observability"}`},
}

// policyRepo returns a way to run programs in a new repository, where gh, kubectl and rtk do nothing.
func policyRepo(t testing.TB, setUp string, env ...string) func(...string) *exec.Cmd {
	dir, stubs := t.TempDir(), t.TempDir()
	env = slices.Concat(isolated(t), env, []string{"PATH=" + stubs + ":" + os.Getenv("PATH")})
	command := func(argv ...string) *exec.Cmd {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Dir, cmd.Env = dir, env
		return cmd
	}
	const start = `for p in gh kubectl rtk; do echo '#!/bin/sh' >"$0/$p"; chmod +x "$0/$p"; done
		mkdir src; echo 'package a' >src/a.go; echo 'CREATE TABLE users (id int, email text);' >schema.sql
		git init -q -b main --template=; git add .; git commit -qm start; `
	if output, err := command("sh", "-ec", start+setUp, stubs).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return command
}

func TestEachEnforcerBlocksAndAllowsARealCall(t *testing.T) {
	t.Parallel()
	for _, p := range policy.Builtins() {
		t.Run(p.Slug, func(t *testing.T) {
			t.Parallel()
			c := enforcerCases[p.Slug]
			var script, want, got []string
			for _, line := range strings.Split(strings.TrimSpace(c.replies), "\n") {
				line, blocked := strings.CutPrefix(strings.TrimSpace(line), "!")
				script, want = append(script, line), append(want, map[bool]string{true: "blocked", false: "allowed"}[blocked])
			}
			model, err := testkit.NewModel(strings.Join(script, "\n") + "\nsay Done.\nwhen Look over\nsay It is fine.")
			must(t, err)
			defer model.Close()
			command := policyRepo(t, "belay policy install "+p.Slug+"; "+c.setUp, model.Env()...)
			output, err := command("belay", "run", "work", "--json", "--allow-write", "--allow-shell", "--allow-network", "--sandbox", "off",
				"--allow", "shell(gh pr create)", "--allow", "shell(gh pr ready)").Output()
			for line := range strings.Lines(string(output)) {
				var e event.Event
				must(t, json.Unmarshal([]byte(line), &e))
				result, isResult := e.Body.(event.ToolResult)
				told, _ := e.Body.(event.Context)
				switch objection := "Policy " + p.Slug + ": "; {
				case result.Failed && strings.Contains(result.Text, objection) && !strings.Contains(result.Text, "cannot be checked"), strings.Contains(told.Text, objection):
					got = append(got, "blocked")
				case result.Failed:
					got = append(got, result.Text)
				case isResult:
					got = append(got, "allowed")
				}
			}
			if err != nil || !slices.Equal(got, want) || !slices.Contains(got, "blocked") || !slices.Contains(got, "allowed") {
				t.Errorf("the calls were %q, want %q (%v)", got, want, err)
			}
		})
	}
}

// BenchmarkPolicyHook times the whole process, with every built-in policy on. The test binary stands in for belay.
func BenchmarkPolicyHook(b *testing.B) {
	command := policyRepo(b, "belay policy install --all; belay board create Work --claim")
	input := `{"session_id": "s", "tool_name": "Edit", "tool_input": {"file_path": "docs/a.md"}}`
	for b.Loop() {
		cmd := command("belay", "policy", "hook")
		cmd.Stdin = strings.NewReader(input)
		if output, err := cmd.CombinedOutput(); err != nil || len(output) > 0 {
			b.Fatalf("%v: %s", err, output)
		}
	}
}
