//go:build unix

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"mvdan.cc/sh/v3/syntax"
)

var checkout = os.DirFS(filepath.Join("..", ".."))

// TestManual runs testdata/manual/*.txtar, as TestScripts does, in a copy of the
// project in testdata/manual/sample. CONTRIBUTING.md says what an example is.
// $EXAMPLES is the folder of that name, and there is one more command:
//
//	follow PAGE   run the examples of a page, in order and in one shell
func TestManual(t *testing.T) {
	for _, program := range []string{"bash", "make"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip("needs " + program)
		}
	}
	// Requests to other hosts end here. So do those of a script that starts no model,
	// for belay would otherwise look for one on this machine.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("an example tried to reach %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	examples, err := filepath.Abs(filepath.Join("..", "..", "examples"))
	must(t, err)
	params := scriptsIn("manual")
	isolate := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("EXAMPLES", examples)
		env.Vars = append(env.Vars, "http_proxy="+proxy.URL, "https_proxy="+proxy.URL, "no_proxy=127.0.0.1", "BELAY_BASE_URL="+proxy.URL)
		return errors.Join(isolate(env), os.CopyFS(env.WorkDir, os.DirFS(filepath.Join(params.Dir, "sample"))))
	}
	params.Cmds["follow"] = follow
	testscript.Run(t, params)
}

func follow(ts *testscript.TestScript, _ bool, args []string) {
	script, err := examplesOf(args[0])
	ts.Check(err)
	prelude := `set -Eeuo pipefail; trap 'echo "$0:$LINENO: $BASH_COMMAND: status $?" >&2' ERR; ` +
		`trap 'test ! -e ~/.belay/server/local.json || belay serve --stop' EXIT; `
	ts.Check(ts.Exec("bash", "-c", prelude+script, args[0]))
}

func TestEveryPageWithExamplesIsFollowed(t *testing.T) {
	var fixtures strings.Builder
	files, _ := filepath.Glob(filepath.Join("testdata", "manual", "*.txtar"))
	for _, file := range files {
		text, err := os.ReadFile(file)
		must(t, err)
		fixtures.Write(text)
	}
	for _, glob := range []string{"*.md", "docs/*.md", "examples/README.md", "examples/*/README.md"} {
		pages, _ := fs.Glob(checkout, glob)
		for _, page := range pages {
			if script, err := examplesOf(page); err != nil {
				t.Error(err)
			} else if strings.TrimSpace(script) != "" && !strings.Contains(fixtures.String(), "follow "+page+"\n") {
				t.Errorf("no script in testdata/manual has the line: follow %s", page)
			}
		}
	}
}

var (
	fencedBlock = regexp.MustCompile("(?ms)(?:`([^`\n]+)`:\n\n)?^(?:```(\\w*)\n(.*?)^```|````(\\w*)\n(.*?)^````)$")
	needsMore   = regexp.MustCompile(`(?m)^.*# needs .*$`)
	exitsWith   = regexp.MustCompile(`(?m)^(.*) # exits (\d+).*$`)
)

// examplesOf turns a page into a bash script whose lines have the page's numbers.
func examplesOf(page string) (string, error) {
	data, err := fs.ReadFile(checkout, page)
	text, script := string(data), ""
	for _, at := range fencedBlock.FindAllStringSubmatchIndex(text, -1) {
		group := func(n int) string { return text[max(at[2*n], 0):max(at[2*n+1], 0)] }
		file, language, body := group(1), group(2)+group(4), group(3)+group(5)
		opensAt := strings.Count(text[:max(at[4], at[8])], "\n") + 1
		script += strings.Repeat("\n", opensAt-1-strings.Count(script, "\n"))
		switch language {
		case "sh":
			script += "\n" + commandsToRun(body)
		case "json", "jsonc", "markdown", "yaml", "sql":
			if file == "" {
				return "", fmt.Errorf("%s:%d: end the sentence before this block with its `PATH`:, or mark the block as text", page, opensAt)
			}
			load := ""
			if strings.HasSuffix(file, ".belay/config.json") {
				load = "; belay config --trust"
			}
			script += fmt.Sprintf("mkdir -p $(dirname %s); cat >%[1]s <<'END_OF_FILE'%s\n%sEND_OF_FILE\n", file, load, body)
		}
	}
	return script, err
}

func commandsToRun(block string) string {
	commands := needsMore.ReplaceAllString(block, "")
	if strings.HasPrefix(block, "# needs ") || !callsBelay(commands) {
		return ""
	}
	return exitsWith.ReplaceAllString(commands, `status=0; $1 || status=$$?; test $$status = $2`)
}

func callsBelay(commands string) bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(commands), "")
	if err != nil {
		return true // and bash says what is wrong
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "belay" {
			return true
		}
	}
	return false
}
