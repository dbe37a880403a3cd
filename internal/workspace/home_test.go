package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestKeepOutHidesOnlyWhatBelayStores(t *testing.T) {
	t.Parallel()
	user := t.TempDir()
	home := filepath.Join(user, "state")
	checkout := filepath.Join(home, "server", "checkout")
	if err := os.MkdirAll(checkout, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		root, path string
		secret     bool
	}{
		{user, "state/projects/a/log.jsonl", true},
		{user, "STATE/Trust", true},
		{user, "state", false},
		{user, "state/skills/a/SKILL.md", false},
		{user, "statement/projects", false},
		{home, "projects/a/log.jsonl", true},
		{home, ".", false},
		{home, "config.json", false},
		{checkout, "projects/main.go", false},
		{checkout, filepath.Join(home, "projects"), true},
	} {
		w, err := Open(c.root, user)
		if err != nil {
			t.Fatal(err)
		}
		w.KeepOut(home)
		if _, err := w.ResolveFile(c.path); errors.Is(err, ErrSecret) != c.secret {
			t.Errorf("in %s, %s gives %v", c.root, c.path, err)
		}
		if err := w.Close(); err != nil {
			t.Error(err)
		}
	}
}
