//go:build unix

package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"belay/internal/event"
)

var record = flag.Bool("record", false, "run the real programs and rewrite the recordings in testdata/runners")

// A runnerCase is a file of testdata/runners: a small project, the output that
// its programs once wrote (recorded/), and a header with these lines:
//
//	needs PROGRAM...  the programs that the tools start, or look for
//	call TOOL ARGS    a call
//	want TEXT         its result holds TEXT, in which \n is a newline
//	lacks TEXT        its result does not
type runnerCase struct {
	file    string
	archive *txtar.Archive
	needs   []string
	// checks has the want and lacks lines of each of calls.
	calls  []string
	checks [][]string
}

func eachRunnerCase(t *testing.T, test func(*testing.T, runnerCase)) {
	files, _ := filepath.Glob("testdata/runners/*.txtar")
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(file)
			must(t, err)
			c := runnerCase{file: file, archive: archive}
			for line := range strings.SplitSeq(string(archive.Comment), "\n") {
				switch word, rest, _ := strings.Cut(line, " "); word {
				case "needs":
					c.needs = strings.Fields(rest)
				case "call":
					c.calls, c.checks = append(c.calls, line), append(c.checks, nil)
				case "want", "lacks":
					c.checks[len(c.calls)-1] = append(c.checks[len(c.calls)-1], line)
				}
			}
			test(t, c)
		})
	}
}

// A stub stands in for each program, and plays the next take from $TAPE.
const (
	nextTake = `#!/bin/sh
echo >>"$TAPE/count"
take=$TAPE/$(($(wc -l <"$TAPE/count")))
for arg; do case $arg in --outputFile*) report=${arg#*=};; esac; done
`
	recorder = `PATH=${PATH#*:} "${0##*/}" "$@" >"$take.out" 2>"$take.err"
echo $? >"$take.status"
[ -z "$report" ] || cp "$report" "$take.report"
`
	player = `play() { [ ! -e "$1" ] || sed "s|/project|$ROOT|g" "$1"; }
[ -z "$report" ] || { mkdir -p "${report%/*}"; play "$take.report" >"$report"; }
play "$take.out"
play "$take.err" >&2
exit $(cat "$take.status")
`
)

func TestRecordedRunners(t *testing.T) {
	eachRunnerCase(t, func(t *testing.T, c runnerCase) {
		b, stubs, tape := c.bench(t), t.TempDir(), t.TempDir()
		stub, path := nextTake+player, "/usr/bin:/bin"
		if *record {
			stub, path = nextTake+recorder+player, c.install(b)
			c.archive.Files = slices.DeleteFunc(c.archive.Files, isRecording)
		}
		for _, program := range c.needs {
			must(t, os.WriteFile(filepath.Join(stubs, program), []byte(stub), 0o700))
		}
		for _, f := range c.archive.Files {
			if isRecording(f) {
				must(t, os.WriteFile(filepath.Join(tape, filepath.Base(f.Name)), f.Data, 0o600))
			}
		}
		if *record {
			must(t, os.Symlink(os.Getenv("BELAY_TEST_NODE_MODULES"), filepath.Join(filepath.Dir(b.dir), "node_modules")))
			defer c.save(b, tape)
		}
		b.env = append(b.env, "PATH="+stubs+":"+path, "TAPE="+tape, "ROOT="+b.dir)
		c.play(b, "--sandbox", "off")
	})
}

func TestRealRunners(t *testing.T) {
	eachRunnerCase(t, func(t *testing.T, c runnerCase) {
		compiles := slices.ContainsFunc([]string{"go", "cargo", "mypy", "pyright"}, func(slow string) bool { return slices.Contains(c.needs, slow) })
		switch {
		case testing.Short() || compiles && os.Getenv("BELAY_TEST_SLOW") != "1":
			t.Skip("slow: never with -short, and compilers only with BELAY_TEST_SLOW=1")
		case !sandboxed():
			t.Skip("no sandbox here")
		}
		b := c.bench(t)
		b.env = append(b.env, "PATH="+c.install(b))
		if modules := os.Getenv("BELAY_TEST_NODE_MODULES"); modules != "" {
			// Runners write into node_modules, so it is the project's own, and holds links.
			entries, err := os.ReadDir(modules)
			must(t, err)
			must(t, os.Mkdir(filepath.Join(b.dir, "node_modules"), 0o700))
			for _, e := range entries {
				must(t, os.Symlink(filepath.Join(modules, e.Name()), filepath.Join(b.dir, "node_modules", e.Name())))
			}
			b.configure(fmt.Sprintf(`{"sandbox":{"read":[%q]}}`, modules))
		}
		c.play(b, "--allow-write")
	})
}

func isRecording(f txtar.File) bool { return strings.HasPrefix(f.Name, "recorded/") }

func (c runnerCase) bench(t *testing.T) *bench {
	b := newBench(t, strings.Join(c.calls, "\n")+"\nsay done")
	var err error
	b.dir, err = filepath.EvalSymlinks(b.dir)
	must(t, err)
	must(t, txtar.Write(&txtar.Archive{Files: slices.DeleteFunc(slices.Clone(c.archive.Files), isRecording)}, b.dir))
	return b
}

// install lends the machine's toolchains, and returns a PATH that has the programs. It skips the test if one is missing.
func (c runnerCase) install(b *bench) string {
	bin := filepath.Join(os.Getenv("BELAY_TEST_NODE_MODULES"), ".bin")
	for _, program := range c.needs {
		fromNPM := slices.Contains([]string{"vitest", "jest", "tsc", "eslint", "pnpm", "yarn", "pyright", "ast-grep"}, program)
		if fromNPM {
			program = filepath.Join(bin, program)
		}
		if _, err := exec.LookPath(program); err != nil {
			b.t.Skipf("%v (programs from npm are taken from BELAY_TEST_NODE_MODULES)", err)
		}
	}
	home, _ := os.UserHomeDir()
	cache, _ := os.UserCacheDir()
	b.env = append(b.env, "RUSTUP_HOME="+filepath.Join(home, ".rustup"), "GOCACHE="+filepath.Join(cache, "go-build"), "GOFLAGS="+os.Getenv("GOFLAGS"))
	return bin + ":" + os.Getenv("PATH")
}

func (c runnerCase) play(b *bench, flags ...string) {
	results := b.results(append(flags, "--allow-shell")...)
	if len(results) != len(c.calls) {
		b.t.Fatalf("%d results for %d calls", len(results), len(c.calls))
	}
	for _, f := range c.archive.Files {
		if data, _ := os.ReadFile(filepath.Join(b.dir, f.Name)); !isRecording(f) && string(data) != string(f.Data) {
			b.t.Errorf("%s was changed", f.Name)
		}
	}
	for i, result := range results {
		b.t.Logf("%s\n%s", c.calls[i], result.Text)
		for _, check := range c.checks[i] {
			word, text, _ := strings.Cut(check, " ")
			if strings.Contains(result.Text, strings.ReplaceAll(text, `\n`, "\n")) != (word == "want") {
				b.t.Errorf("unmet: %s", check)
			}
		}
	}
}

// results runs the script, and returns what each call gave.
func (b *bench) results(flags ...string) (results []event.ToolResult) {
	for line := range strings.Lines(b.run(append([]string{"run", "go", "--json"}, flags...)...)) {
		var e event.Event
		if json.Unmarshal([]byte(line), &e) == nil {
			if result, ok := e.Body.(event.ToolResult); ok {
				results = append(results, result)
			}
		}
	}
	return results
}

// save keeps the recordings, without the paths of the machine that made them.
func (c runnerCase) save(b *bench, tape string) {
	elsewhere := regexp.MustCompile(`(/[\w.-]+)+/(node_modules|lib/python|cargo/debug|toolchains|bin/|vitest-)`)
	takes, _ := filepath.Glob(filepath.Join(tape, "*.*"))
	for _, take := range takes {
		data, err := os.ReadFile(take)
		must(b.t, err)
		if text := strings.ReplaceAll(string(data), b.dir, "/project"); text != "" {
			c.archive.Files = append(c.archive.Files, txtar.File{Name: "recorded/" + filepath.Base(take), Data: []byte(elsewhere.ReplaceAllString(text, "/opt/$2"))})
		}
	}
	must(b.t, os.WriteFile(c.file, txtar.Format(c.archive), 0o600))
}
