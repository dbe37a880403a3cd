package trust

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func write(t *testing.T, root string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func review(t *testing.T, l *Ledger, items ...Item) Review {
	t.Helper()
	r, err := l.Review(func(text string) string { return text }, func() ([]Item, error) { return items, nil })
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func approve(t *testing.T, l *Ledger, r Review) {
	t.Helper()
	if err := l.Approve(r); err != nil {
		t.Fatal(err)
	}
}

func TestTheScriptsBehindACommandAreFound(t *testing.T) {
	root := t.TempDir()
	write(t, root, map[string]string{
		"hooks/check.sh": `. "$(dirname "$0")/lib.sh"; cat README.md`, "hooks/lib.sh": "bash hooks/plain", "hooks/plain": "",
		"my hooks/a.sh": "", "README.md": "", "data.db": "",
		"package.json": `{"scripts": {"mcp": "node srv/main.js"}}`, "srv/main.js": `require("./util")`, "srv/util.js": "",
		"tool/__main__.py": "import helper", "tool/helper.py": "", "Makefile": "", "cmd/x/main.go": "",
	})
	for value, want := range map[string][]string{
		`[{"hooks": [{"command": "\"$CLAUDE_PROJECT_DIR\"/hooks/check.sh"}]}]`: {"hooks/check.sh", "hooks/lib.sh", "hooks/plain"},
		`{"command": "sh", "args": ["${workspaceFolder}/my hooks/a.sh"]}`:      {"my hooks/a.sh"},
		`{"command": "npm run mcp"}`:                                           {"package.json", "srv/main.js", "srv/util.js"},
		`{"command": "node", "args": ["util.js"], "cwd": "srv"}`:               {"srv/util.js"},
		`{"command": ["python3", "-m", "tool"]}`:                               {"tool/__main__.py", "tool/helper.py"},
		`{"Command": "make lint && go run ./cmd/x"}`:                           {"Makefile", "cmd/x/main.go"},
		`{"command": "server", "args": [".", "--db=data.db", "README.md"]}`:    nil,
		`{"description": "hooks/check.sh"}`:                                    nil,
	} {
		var got []string
		for _, s := range filesBehind(root, JSONItem("item", json.RawMessage(value), nil)) {
			got = append(got, s.path)
		}
		if slices.Sort(got); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q, want %q", value, got, want)
		}
	}
}

func TestAChangedScriptWithholdsOnlyItsItem(t *testing.T) {
	home, root := t.TempDir(), t.TempDir()
	write(t, root, map[string]string{"a.sh": "API_TOKEN='q8Zk31vTmw72'\necho one\n", "package.json": `{"scripts": {"b": "true"}}`})
	a, b, c := Item{Name: "a", Commands: []string{"./a.sh"}}, Item{Name: "b", Commands: []string{"npm run b"}}, Item{Name: "c", Commands: []string{"./later.sh"}}
	l := Open(home, root)
	approve(t, l, review(t, l, a, b, c))
	if stored, _ := os.ReadFile(l.store.path(l.root)); strings.Contains(string(stored), "q8Zk31vTmw72") {
		t.Errorf("the store holds the token: %s", stored)
	}

	write(t, root, map[string]string{"a.sh": "API_TOKEN=$(date)\n", "later.sh": "", "package.json": `{"version": "2", "scripts": {"b": "true"}}`})
	l = Open(home, root)
	if l.Admit(a) || !l.Admit(b) || l.Admit(c) || !l.Trusted() {
		t.Errorf("admitted a %v, b %v, c %v", l.Admit(a), l.Admit(b), l.Admit(c))
	}
	if shown := review(t, l, a, b).String(); !strings.Contains(shown, "-echo one") || !strings.Contains(shown, "+API_TOKEN=$(date)") {
		t.Errorf("the diff is not shown: %s", shown)
	}
}

func TestOnlyWhatWasReviewedIsApproved(t *testing.T) {
	root := t.TempDir()
	write(t, root, map[string]string{"a.sh": "shown"})
	l, item := Open(t.TempDir(), root), Item{Name: "a", Commands: []string{"./a.sh"}}
	shown := review(t, l, item)
	write(t, root, map[string]string{"a.sh": "swapped"})
	if approve(t, l, shown); l.Admit(item) {
		t.Error("a script that changed during the review was admitted")
	}
}

func TestADamagedRecordTrustsNothing(t *testing.T) {
	home, root, item := t.TempDir(), t.TempDir(), Item{Name: "a"}
	l := Open(home, root)
	approve(t, l, review(t, l, item))
	write(t, "", map[string]string{l.store.path(l.root): "{"})
	if l = Open(home, root); l.Trusted() || l.Admit(item) || !strings.Contains(l.Notice(), "cannot be read") {
		t.Error("the damage was passed over")
	}
	if approve(t, l, review(t, l, item)); !Open(home, root).Admit(item) {
		t.Error("trusting again did not mend it")
	}
}

func TestAFolderCannotMakeItselfAWorktree(t *testing.T) {
	home, trusted := t.TempDir(), t.TempDir()
	write(t, trusted, map[string]string{".git/HEAD": "ref: refs/heads/main"})
	l := Open(home, trusted)
	approve(t, l, review(t, l))
	own := "x/.git/worktrees/w"
	for _, files := range []map[string]string{
		{".git": "gitdir: " + filepath.Join(trusted, ".git")},
		{".git": "gitdir: " + own, own + "/HEAD": "x", own + "/commondir": filepath.Join(trusted, ".git"), own + "/gitdir": "../../../../.git"},
	} {
		root := t.TempDir()
		if write(t, root, files); Open(home, root).Trusted() {
			t.Errorf("trusted: %q", files)
		}
	}
}
