package files

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestSearchAndListSkipIgnoredAndSecretFiles(t *testing.T) {
	b := newBench(t, map[string]string{
		".gitignore": "out/\n", ".env": "f(x", "out/o.go": "f(x", "src/a.go": "one\r\nf(x)\r\n", "src/deep/b.ts": "F(x)", "blob": "f(x\x00",
	})
	b.must(os.Link(b.ws.Abs(".env"), b.ws.Abs("hard")))
	b.must(os.Symlink(".env", b.ws.Abs("soft")))
	b.gives("search_files", args{"pattern": `(?i)f\(x`}, "src/a.go:2:f(x)\nsrc/deep/b.ts:1:F(x)")
	b.gives("search_files", args{"pattern": "x", "path": "out"}, "out/o.go:1:f(x")
	b.gives("search_files", args{"pattern": "e$", "path": "src/a.go"}, "src/a.go:1:one")
	b.gives("search_files", args{"pattern": "x", "glob": "!*.{go,md}"}, "src/deep/b.ts:1:F(x)")
	b.gives("search_files", args{"pattern": "nothing"}, "No matches.")
	b.says("search_files", args{"pattern": "f(x"}, "as plain text.]\nsrc/a.go:2:f(x)")
	b.says("search_files", args{"pattern": "x", "path": "hard"}, "may hold secrets")
	b.says("search_files", args{"pattern": "x", "path": "scr"}, "does not exist")
	b.gives("list_files", args{}, ".gitignore\nblob\nhard\nsoft\nsrc/a.go\nsrc/deep/b.ts")
	b.gives("list_files", args{"path": "src", "glob": "deep/*"}, "src/deep/b.ts")
	b.gives("list_files", args{"path": "src", "glob": "src/**/*.go"}, "src/a.go")
	b.says("list_files", args{"glob": "[a"}, "not a glob")
}

func TestLargeResultsAreCutTheSameWayEachTime(t *testing.T) {
	b := newBench(t, map[string]string{"top": strings.Repeat("é", 9000) + "needle" + strings.Repeat("é", 9000)})
	for i := range 400 {
		b.put(fmt.Sprintf("src/%d/file%03d", i/200, i), "hit\n")
	}
	var want string
	for i := range 90 {
		want += fmt.Sprintf("src/0/file%03d:1:hit\n", i)
	}
	for range 5 {
		b.gives("search_files", args{"pattern": "hit"}, want+"[There are more matches. Narrow the pattern, path or glob.]")
	}
	b.says("search_files", args{"pattern": "needle"}, "éneedleé")
	b.gives("list_files", args{}, "src/0/ (200 files)\nsrc/1/ (200 files)\ntop\n[401 files in all. To see more, narrow path or glob.]")
}

func TestASearchThatEndsEarlyGivesTheStartOfAWholeOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	files := map[string]string{}
	for i := range 150 {
		var name string
		for range random.IntN(4) {
			name += []string{"a/", "a-b/", "a0/", "b/"}[random.IntN(4)] // these sort on both sides of a slash
		}
		files[fmt.Sprint(name, []string{"a.", "a1"}[i%2], i)] = strings.Repeat("hit\n", random.IntN(4))
	}
	var all []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		for line := range len(files[name]) / len("hit\n") {
			all = append(all, fmt.Sprintf("%s:%d:hit", name, line+1))
		}
	}
	box := toolbox{ws: newBench(t, files).ws}
	pattern, _, _ := compile("hit")
	for room := 0; room < 5000; room += 1 + random.IntN(200) {
		got, err := box.search(t.Context(), pattern, ".", glob{}, room)
		if shown := min(fitting(all, room)+1, len(all)); err != nil || len(got) < shown || !slices.Equal(got[:shown], all[:shown]) {
			t.Fatalf("within %d bytes: %v: got %q, want %q", room, err, got, all[:shown])
		}
	}
}

// BenchmarkSearch searches Go's own source, and so does ripgrep if it is installed.
func BenchmarkSearch(b *testing.B) {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		b.Fatal(err)
	}
	source := benchAt(b, filepath.Join(strings.TrimSpace(string(goroot)), "src"))
	source.limit = 64 << 20 // so that no search stops early
	for name, pattern := range map[string]string{
		"literal": "ErrUnexpectedEOF", "regexp": `func \w+Reader\(`, "anycase": "(?i)deadline exceeded",
		"either": "TODO|FIXME", "noliteral": `[A-Z][a-z]+[0-9]{3}[a-z]`,
	} {
		b.Run(name+"/belay", func(b *testing.B) {
			for b.Loop() {
				source.call("search_files", args{"pattern": pattern})
			}
		})
		b.Run(name+"/ripgrep", func(b *testing.B) {
			for b.Loop() {
				if _, err := exec.Command("rg", "--no-config", "--hidden", "-n", pattern, source.ws.Root()).Output(); err != nil {
					b.Skip(err)
				}
			}
		})
	}
}
