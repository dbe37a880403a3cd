package app

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"testing"

	"belay/internal/board"
	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/policy"
	"belay/internal/proc"
	"belay/internal/tool"
)

// BenchmarkPolicies times all that policies add to an edit that they allow: the
// checks before and after it, the audit trail and the history.
func BenchmarkPolicies(b *testing.B) {
	for name, policies := range map[string][]*policy.Policy{"none": nil, "all": policy.Builtins()} {
		b.Run(name, func(b *testing.B) {
			must := func(err error) {
				if err != nil {
					b.Fatal(err)
				}
			}
			home, main := b.TempDir(), b.TempDir()
			git := exec.Command("sh", "-ec", "git init -q; git -c user.name=a -c user.email=a@example.com commit -qm a --allow-empty; git worktree add -q w")
			git.Dir = main
			must(git.Run())
			project, err := Open(Host{Dir: filepath.Join(main, "w"), Env: proc.Env{"HOME=" + home}}, Options{})
			must(err)
			defer project.Close()
			for _, p := range policies {
				_, err := project.Policies.Install(p.Slug, policy.Project)
				must(err)
			}
			_, err = project.Board.Create(b.Context(), "", board.Change{Title: "Work", Status: board.InProgress})
			must(err)
			a, err := project.Start(Start{})
			must(err)
			defer a.Close()
			edit := gate.Request{
				Tool: "replace_in_file", Arguments: json.RawMessage(`{"path": "src/a_test.go", "old_string": "a", "new_string": "b"}`),
				Effects: tool.Effects{Writes: []string{"src/a_test.go"}},
			}
			for b.Loop() {
				if findings, err := a.policing.check(b.Context(), edit); err != nil || findings != nil {
					b.Fatal(findings, err)
				}
				a.showToPolicies(b.Context(), edit, &event.ToolResult{})
			}
		})
	}
}
