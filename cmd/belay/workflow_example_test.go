//go:build unix

package main

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestTheExampleWorkflowMendsUntilItsCheckPasses(t *testing.T) {
	t.Parallel()
	example, err := filepath.Abs("../../examples/workflow/until-green.json")
	must(t, err)
	b := newBench(t, `say nothing yet
		call write_file {"path":"a.txt","content":"green"}
		say mended`)
	b.run("workflow", "validate", example)
	for _, want := range []string{"The check is mended.", "The check is already passing."} {
		got := b.run("workflow", "run", example, "--arg", `check=["grep","green","a.txt"]`, "--allow-write", "--allow-shell", "--sandbox", "off")
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}
