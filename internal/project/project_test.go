package project

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"belay/internal/workspace"
)

// detect finds the project in a tree whose files are "path: content" lines, on a machine with no programs.
func detect(t *testing.T, dress func(string) string, files ...string) *Project {
	dir, archive := t.TempDir(), &txtar.Archive{}
	for _, file := range files {
		name, content, _ := strings.Cut(file, ": ")
		archive.Files = append(archive.Files, txtar.File{Name: name, Data: []byte(dress(content))})
	}
	if err := txtar.Write(archive, dir); err != nil {
		t.Fatal(err)
	}
	ws, err := workspace.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = ws.Close() })
	p, err := Detect(t.Context(), ws, nil)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func show(gates []Gate) string {
	var lines []string
	for _, g := range gates {
		lines = append(lines, fmt.Sprintf("%s %s: %s", g.Dir, g.Kind, strings.Join(g.Argv(), " ")))
	}
	return strings.Join(lines, "; ")
}

func plain(text string) string       { return text }
func fromWindows(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") }

func TestGates(t *testing.T) {
	for want, files := range map[string][]string{
		". types: yarn run typecheck; . test: yarn run test":                             {"yarn.lock", `package.json: {"scripts":{"test":"jest","typecheck":"tsc","//":["note"]}}`},
		"a lint: bun run lint":                                                           {"package-lock.json", `package.json: {"packageManager":"bun@1"}`, `a/package.json: {"scripts":{"lint":"x"}}`},
		". test: node --import tsx --test ./t/a.ts":                                      {"t/a.ts", `package.json: {"scripts":{"test":"node --import tsx --test t/*.ts"}}`},
		". types: tsc --noEmit -p ./app.json":                                            {`package.json: {"devDependencies":{"typescript":"5"}}`, `tsconfig.json: {"files":[],"references":[{"path":"app.json"},]}`},
		". types: mypy; . test: ./.venv/bin/python -m pytest":                            {"pyproject.toml: [tool.mypy]\nfiles = ['a']\n", ".venv/bin/pytest", "tests/test_a.py"},
		". test: pytest":                                                                 {"a.py", "test_a.py"},
		". build: make build; . test: make test":                                         {"Makefile: build:\n\tcc\ntest: build\n"},
		". build: ./mvnw compile; . test: ./mvnw test":                                   {"pom.xml", "mvnw"},
		". types: cargo check --all-targets --workspace; . test: cargo test --workspace": {"Cargo.toml: [workspace]\n"},
		"": {`package.json: {"scripts":{"test":"echo no test specified && exit 1"}}`, "testdata/go.mod", "node_modules/x/go.mod"},
	} {
		for _, dress := range []func(string) string{plain, fromWindows} {
			if got := show(detect(t, dress, files...).GatesFor(nil)); got != want {
				t.Errorf("%q:\n got %s\nwant %s", files, got, want)
			}
		}
	}
}

func TestGatesFollowAChange(t *testing.T) {
	p := detect(t, plain,
		`a/package.json: {"name":"a","scripts":{"test":"x"}}`,
		`a-b/package.json: {"name":"b","scripts":{"test":"x"},"dependencies":{"a":"*"}}`,
		`c/package.json: {"scripts":{"test":"x"},"devDependencies":{"b":"*"}}`,
		"c/pyproject.toml", "c/test_c.py")
	for changed, want := range map[string]string{
		"a/deep/x.js":    "a test: npm run test; a-b test: npm run test; c test: npm run test",
		"a-b/x.ts":       "a-b test: npm run test; c test: npm run test",
		"c/x.py":         "c test: pytest",
		"c/data.csv":     "c test: npm run test; c test: pytest",
		"a/README.MD":    "",
		"/added/main.js": "",
	} {
		if got := show(p.GatesFor([]string{changed})); got != want {
			t.Errorf("%s:\n got %s\nwant %s", changed, got, want)
		}
	}
}

func TestABrokenManifestIsNamed(t *testing.T) {
	for _, file := range []string{"package.json", "Cargo.toml", "pyproject.toml"} {
		if err := detect(t, plain, file+": {oops").Packages[0].Problem; err == nil || !strings.Contains(err.Error(), file) {
			t.Errorf("%s: %v", file, err)
		}
	}
}
