package app

import (
	"os"
	"testing"

	"belay/internal/gate"
	"belay/internal/proc"
	"belay/internal/tool"
)

func TestAlwaysIsRememberedForOneProjectOutsideItsRepository(t *testing.T) {
	home, first := t.TempDir(), t.TempDir()
	edit := gate.Request{Tool: "write_file", Effects: tool.Effects{Writes: []string{"docs/a.md"}}}
	// session answers "always" if it is asked, and returns the verdict that it got.
	session := func(dir string) gate.Verdict {
		project, err := Open(Host{Dir: dir, Env: proc.Env{"HOME=" + home}}, Options{Workspace: dir, Interactive: true})
		if err != nil {
			t.Fatal(err)
		}
		defer project.Close()
		agent, err := project.Start(Start{})
		if err != nil {
			t.Fatal(err)
		}
		defer agent.Close()
		decision := agent.Gate.Decide(t.Context(), edit)
		if err := agent.Gate.Grant(decision.Rules...); err != nil {
			t.Fatal(err)
		}
		return decision.Verdict
	}
	if got := [3]gate.Verdict{session(first), session(first), session(t.TempDir())}; got != [3]gate.Verdict{gate.Ask, gate.Allow, gate.Ask} {
		t.Errorf("first, again and elsewhere: %v", got)
	}
	if left, _ := os.ReadDir(first); len(left) > 0 {
		t.Errorf("the repository gained %v", left)
	}
}
