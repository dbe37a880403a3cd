package main

import (
	"os"
	"os/exec"
	"testing"
)

func TestEachTaskFailsUntilItIsSolved(t *testing.T) {
	if os.Getenv("BELAY_TEST_SLOW") == "" {
		t.Skip("it starts a compiler or an interpreter twice for each task; set BELAY_TEST_SLOW=1")
	}
	tasks, err := loadTasks()
	if err != nil {
		t.Fatal(err)
	}
	for _, task := range tasks {
		t.Run(task.name, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath(task.checker()[0]); err != nil {
				t.Skip(err)
			}
			dir := t.TempDir()
			for _, folder := range []string{".", solution} {
				if err := task.write(folder, dir); err != nil {
					t.Fatal(err)
				}
				if passed, err := task.check(t.Context(), dir); err != nil || passed != (folder == solution) {
					t.Errorf("with %s: passed = %v, %v", folder, passed, err)
				}
			}
		})
	}
}
