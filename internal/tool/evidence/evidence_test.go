package evidence

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/secret"
	"belay/internal/tool"
	"belay/internal/workspace"
)

// Q is the only capital Q that a test's output could hold.
const password = "Q7hQ2xQé9QkQ4wQz1Q"

func withFile(t testing.TB, content string) Options {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "f"), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	ws, err := workspace.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { ws.Close() })
	masker := secret.NewMasker()
	masker.Add(password, strings.ReplaceAll(password, "é", ""))
	return Options{Workspace: ws, Masker: masker, Unreadable: func() func(string) bool { return nil }}
}

func call[A any](t testing.TB, prepare func(context.Context, A) (tool.Action, error), args A) string {
	t.Helper()
	action, err := prepare(t.Context(), args)
	if err != nil {
		t.Fatal(err)
	}
	result, err := action.Run(t.Context(), tool.Call{})
	if err != nil {
		t.Fatal(err)
	}
	return result.Text
}

func TestNoSliceOfAFileShowsASecret(t *testing.T) {
	wide := strings.Join(strings.Split(strings.ReplaceAll(password, "é", ""), ""), "\x00")
	content := "before " + password + "\x00\x01" + wide + "\x00 after"
	o := withFile(t, content)
	for offset := range int64(len(content)) {
		for _, length := range []int{1, 5, 100} {
			dump := call(t, o.hexDump, hexArgs{Path: "f", Offset: offset, Length: length})
			listed := call(t, o.extractStrings, stringsArgs{Path: "f", Offset: offset, MinLength: length})
			if rows, _, _ := strings.Cut(dump, "["); strings.Contains(rows, " 51") || strings.Contains(rows+listed, "Q") {
				t.Fatalf("at %d:\n%s\n%s", offset, dump, listed)
			}
		}
	}
	if got := call(t, o.extractStrings, stringsArgs{Path: "f", Contains: "Q7"}); got != "No strings found." {
		t.Errorf("a guess was confirmed: %s", got)
	}
}

func TestWindowsJoinUp(t *testing.T) {
	start := windowSize - 9
	o := withFile(t, strings.Repeat("\n", start)+"key "+password+" end\x00more\x00last")
	want := fmt.Sprintf("%d: key %s end\n[There are more. Go on with offset %d.]", start, strings.Repeat("*", len(password)), start+len(password)+9)
	if got := call(t, o.extractStrings, stringsArgs{Path: "f", Limit: 1}); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := call(t, o.scan, scanArgs{}), fmt.Sprintf("Files: 1. Findings: 1.\nf:%d: SECRET", start+1); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCommandLinesLoseTheirCredentials(t *testing.T) {
	got := maskArguments("1 db --password=Q8rT2vx91k --port 5432\n2 x --api-key Q9dK3mz77p -H Authorization: Bearer Q1aB2cD3eF4g\n3 y pg://u:Q5sW8nb42c@h\n")
	if strings.Contains(got, "Q") || !strings.Contains(got, "--port 5432") {
		t.Error(got)
	}
}

func BenchmarkLargeFile(b *testing.B) {
	data := make([]byte, 64<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	o := withFile(b, string(data))
	for name, run := range map[string]func(){
		"inspect": func() { call(b, o.inspect, inspectArgs{Path: "f"}) },
		"strings": func() { call(b, o.extractStrings, stringsArgs{Path: "f", Contains: "no such text"}) },
		"scan":    func() { call(b, o.scan, scanArgs{}) },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				run()
			}
		})
	}
}
