package check

import (
	"maps"
	"path"
	"slices"
	"strings"
)

type goEvent struct{ Action, Package, Test, Output, FailedBuild string }

type goKey struct{ pkg, test string }

// A goRun follows the events of go test -json. Only tests without subtests are counted.
type goRun struct {
	Command
	Results
	// running holds the output of each test and package that has not ended.
	running map[goKey][]string
	// parents are the tests that have subtests, and explained those with a failure below them.
	parents, explained map[goKey]bool
	build              strings.Builder
}

func (c Command) goTest(out Output) Results {
	run := &goRun{Command: c, running: map[goKey][]string{}, parents: map[goKey]bool{}, explained: map[goKey]bool{}}
	for e := range jsonLines[goEvent](out.Report, "{") {
		run.Read = true
		run.follow(e)
	}
	// Before Go 1.24, and for a broken go.mod, the errors are plain text.
	if out.Status != 0 {
		run.failBuild(c.compilerLines(run.build.String() + out.Rest))
	}
	run.Read = run.Read || strings.Contains(out.Rest, "matched no packages")
	run.abandon(func(goKey) bool { return true })
	return run.Results
}

func (r *goRun) follow(e goEvent) {
	key := goKey{e.Package, e.Test}
	switch e.Action {
	case "build-output":
		r.build.WriteString(e.Output)
	case "run":
		r.running[key] = nil
		markAbove(r.parents, key)
	case "output":
		if _, open := r.running[key]; open || e.Test == "" {
			r.running[key] = append(r.running[key], e.Output)
		}
	case "pass", "skip", "fail":
		r.end(key, e)
		delete(r.running, key)
	}
}

func markAbove(marks map[goKey]bool, key goKey) {
	for key.test != "" {
		key.test = key.test[:max(strings.LastIndexByte(key.test, '/'), 0)]
		marks[key] = true
	}
}

func (r *goRun) end(key goKey, e goEvent) {
	switch {
	case e.Action == "fail" && key.test == "":
		r.abandon(func(k goKey) bool { return k.pkg == key.pkg })
		text := strings.Join(r.running[key], "")
		if broken := e.FailedBuild != "" || strings.Contains(text, " failed]"); !broken && !r.explained[key] {
			r.record(key, text)
		} else if broken && len(r.compilerLines(r.build.String())) == 0 && r.build.Len() > 0 {
			r.fail(Failure{Message: r.build.String()})
			r.build.Reset()
		}
	case e.Action == "fail":
		r.failTest(key)
	case key.test == "" || r.parents[key]:
	case e.Action == "pass":
		r.Passed++
	default:
		r.Skipped++
	}
}

func (r *goRun) failTest(key goKey) {
	text := strings.Join(r.running[key], "")
	last := len(r.Failures) - 1
	switch {
	case !r.explained[key]:
		r.record(key, text)
	case strings.Contains(text, "panic: ") && last >= 0:
		// A subtest's panic is printed under its parent.
		r.Failures[last].Position, r.Failures[last].Message = r.describe(key.pkg, text)
	}
}

const unfinished = "the test did not finish"

// abandon fails the tests that never ended, as after a timeout or an exit.
func (r *goRun) abandon(which func(goKey) bool) {
	// Backwards, a subtest comes before its parent.
	for _, key := range slices.SortedFunc(maps.Keys(r.running), func(a, b goKey) int { return strings.Compare(b.pkg+" "+b.test, a.pkg+" "+a.test) }) {
		if key.test == "" || !which(key) {
			continue
		}
		// A test that still waits for its parallel turn is not at fault.
		if lines := r.running[key]; len(lines) == 0 || !strings.HasPrefix(lines[len(lines)-1], "=== PAUSE") {
			r.running[key] = append(lines, unfinished+"\n")
			r.failTest(key)
		}
		delete(r.running, key)
	}
}

func (r *goRun) record(key goKey, text string) {
	markAbove(r.explained, key)
	f := Failure{Test: key.test}
	if key.test == "" {
		f.Test = key.pkg
	}
	f.Position, f.Message = r.describe(key.pkg, text)
	r.fail(f)
}

var (
	goLog   = pattern(`^\s+([^\s:]+\.go):(\d+): ?(.*)`)
	goFrame = pattern(`(?m)^\t(.+\.go):(\d+)`)
)

// describe takes the place of a panic, or else of the last line that the test logged.
func (r *goRun) describe(pkg, text string) (at Position, message string) {
	text, stack, _ := strings.Cut(text, "\ngoroutine ")
	var lines []string
	for line := range strings.Lines(text) {
		if m := goLog().FindStringSubmatch(line); m != nil {
			at, line = Position{File: path.Join(r.local(pkg), m[1]), Line: number(m[2])}, m[3]
		}
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "=== ") && !strings.HasPrefix(line, "--- FAIL") {
			lines = append(lines, line)
		}
	}
	for _, m := range goFrame().FindAllStringSubmatch(stack, -1) {
		// Under -trimpath, a frame starts with the module's name.
		for _, file := range []string{r.locate(m[1]), r.local(m[1])} {
			if r.place.Project.Has(file) {
				return Position{File: file, Line: number(m[2])}, strings.Join(lines, "\n")
			}
		}
	}
	return at, strings.Join(lines, "\n")
}

// local turns an import path of the module into a path from the root.
func (r *goRun) local(importPath string) string {
	return path.Join(r.Gate.Dir, strings.TrimPrefix(importPath, r.Gate.Name))
}
