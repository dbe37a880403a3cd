package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
}

func open(t testing.TB, files map[string]string, added ...string) *Workspace {
	t.Helper()
	w, err := Open(t.TempDir(), added...)
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	put(t, w.Root(), files)
	return w
}

func TestFindPrefersGitThenInstructions(t *testing.T) {
	w := open(t, map[string]string{
		"repo/.git/HEAD": "", "repo/a/AGENTS.md": "", "repo/linked/.git": "gitdir: elsewhere",
		"notes/AGENTS.md": "", "notes/a/.git/stray": "",
	})
	for cwd, want := range map[string]string{"repo/a/b": "repo", "repo/linked/a": "repo/linked", "notes/a": "notes"} {
		if got := Find(w.Abs(cwd)); got != w.Abs(want) {
			t.Errorf("Find(%s) = %s, want %s", cwd, got, want)
		}
	}
}

func TestResolveGivesOneNameAndKeepsInside(t *testing.T) {
	w := open(t, map[string]string{"dir/file": ""}, t.TempDir())
	outside, added := t.TempDir(), w.Added()[0]
	for link, target := range map[string]string{
		"short": "dir/file", "absolute": w.Abs("dir"), "dangling": "dir/new", "loop": "loop",
		"out": outside, "danglingOut": filepath.Join(outside, "new"), "extra": added,
	} {
		must(t, os.Symlink(target, w.Abs(link)))
	}
	for path, want := range map[string]string{
		"": ".", "./dir/../dir/file": "dir/file", w.Abs("dir/file"): "dir/file", "short": "dir/file",
		"absolute/a/b": "dir/a/b", "dangling": "dir/new", "extra/x": filepath.ToSlash(added) + "/x",
		"~/x": "", "~x": "~x", "..": "", "dir/../../x": "", "out/x": "", "danglingOut": "", "loop": "", w.Root() + "-twin/x": "", "a\x00": "",
	} {
		if got, err := w.Resolve(path); got != want || (err != nil) != (want == "") {
			t.Errorf("Resolve(%q) = %q, %v; want %q", path, got, err, want)
		}
	}
	if err := w.Write("danglingOut", []byte("x"), 0); !errors.Is(err, errOutside) {
		t.Errorf("a write through a link that leaves: %v", err)
	}
}

func TestSecretFilesAreRefusedUnderEveryName(t *testing.T) {
	w := open(t, map[string]string{".gitignore": "keys/", "keys/a.pem": "k", ".env": "A=1", ".env.example": "A=", "plain": "p"})
	must(t, os.Symlink(".env", w.Abs("soft")))
	must(t, os.Symlink("plain", w.Abs(".env.local")))
	must(t, os.Link(w.Abs("keys/a.pem"), w.Abs("hard")))
	for _, path := range []string{".env", ".ENV", "keys/../.env", ".env/", w.Abs(".env"), "soft", "hard", ".env.local"} {
		if _, err := w.ReadFile(path); !errors.Is(err, ErrSecret) {
			t.Errorf("read %s: %v", path, err)
		}
		if err := w.Write(path, nil, 0); !errors.Is(err, ErrSecret) {
			t.Errorf("write %s: %v", path, err)
		}
	}
	if err := w.Remove(".env"); !errors.Is(err, ErrSecret) {
		t.Errorf("remove: %v", err)
	}
	_, err := w.ReadFile(".env.example")
	must(t, err)
	if data, _ := w.WithSecrets().ReadFile(".env"); string(data) != "A=1" {
		t.Errorf("the view with secrets read %q", data)
	}
}

func TestRemoveTakesTheLinkAndNotItsTarget(t *testing.T) {
	w := open(t, map[string]string{"file": "x"})
	must(t, os.Symlink("file", w.Abs("link")))
	must(t, w.Remove("link"))
	if entries, _ := os.ReadDir(w.Root()); len(entries) != 1 || entries[0].Name() != "file" {
		t.Errorf("left %v", entries)
	}
}

func TestDiffTellsAbsentFromEmpty(t *testing.T) {
	for want, got := range map[string]string{
		"":                         Diff("f", []byte("a"), []byte("a")),
		"--- /dev/null\n+++ b/f\n": Diff("f", nil, []byte{}),
		"--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n": Diff("f", []byte("a\n"), []byte("b\n")),
		"Binary files a/f and /dev/null differ\n": Diff("f", []byte{0}, nil),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
