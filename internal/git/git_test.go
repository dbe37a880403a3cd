//go:build unix

package git

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"belay/internal/proc"
)

// A fixture is a repository with one commit. Its $TRAP is a program that leaves a mark.
type fixture struct {
	Git
	t    *testing.T
	home string
}

func newFixture(t *testing.T, env ...string) fixture {
	t.Parallel()
	return newRepository(t, env...)
}

func newRepository(t *testing.T, env ...string) fixture {
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	runner := proc.NewLocal(proc.Env{
		"PATH=" + home + "/work/bin:" + os.Getenv("PATH"), "HOME=" + home, "TRAP=" + home + "/trap", "GIT_CONFIG_NOSYSTEM=1",
	}.With(env...))
	t.Cleanup(func() { runner.Close() })
	f := fixture{Git: New(runner, home), t: t, home: home}
	f.sh(`printf '#!/bin/sh\ntouch ~/sprung\nexit 1\n' >$TRAP; chmod +x $TRAP
		printf '[user]\nname=Test\nemail=test@example.com\n[init]\ndefaultBranch=main\n' >.gitconfig
		unset GIT_DIR; git init -q --template= work; cd work; echo one >a; git add a; git commit -qm first`)
	f.dir = filepath.Join(home, "work")
	return f
}

// sh runs a script with plain git.
func (f fixture) sh(script string) {
	f.t.Helper()
	out, err := proc.Capture(f.t.Context(), f.runner, proc.Spec{Argv: []string{"sh", "-ec", script}, Dir: f.dir}, 1<<16)
	if err != nil || out.Status != 0 {
		f.t.Fatalf("%s: %v\n%s", script, err, out.Stderr)
	}
}

func (f fixture) line(args ...string) string {
	f.t.Helper()
	out, err := f.Line(f.t.Context(), args...)
	if err != nil {
		f.t.Fatal(err)
	}
	return out
}

func TestDiscoverFindsLinkedWorktreesAndBranches(t *testing.T) {
	f := newFixture(t)
	f.sh(`git worktree add -q -b topic/x ../linked; mkdir -p ../linked/deep/.git; git checkout -q --detach`)
	main, _ := Discover(f.dir)
	if want := (Repo{f.dir, f.dir + "/.git", f.dir + "/.git"}); main != want || main.Linked() || main.Branch() != "" {
		t.Errorf("main: %+v on %q", main, main.Branch())
	}
	linked, _ := Discover(f.home + "/linked/deep")
	if want := (Repo{f.home + "/linked", f.dir + "/.git/worktrees/linked", f.dir + "/.git"}); linked != want || linked.Branch() != "topic/x" {
		t.Errorf("linked: %+v on %q", linked, linked.Branch())
	}
	if _, err := Discover(f.home); !errors.Is(err, errNoRepository) {
		t.Errorf("outside: %v", err)
	}
}

func TestStatus(t *testing.T) {
	f := newFixture(t)
	f.sh(`git branch base; git branch -qu base; echo two >b; git add b; git commit -qm second
		git mv a 'new name'; echo more >>b; mkdir d; touch d/é`)
	got, err := f.Status(t.Context())
	want := Status{Branch: "main", Commit: f.line("rev-parse", "HEAD"), Upstream: "base", Ahead: 1, Changes: []Change{
		{Code: " M", Path: "b"}, {Code: "R ", Path: "new name", From: "a"}, {Code: "??", Path: "d/é"},
	}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestReadsLeaveTheIndexAlone(t *testing.T) {
	f := newFixture(t)
	f.sh(`touch -t 200101010000 a; cp .git/index ../before`)
	for _, command := range []string{"status", "diff"} {
		f.line(command)
	}
	f.sh(`cmp .git/index ../before`)
}

func TestInputStatusAndInheritedRepository(t *testing.T) {
	f := newFixture(t, "GIT_DIR=/no/such")
	if id, err := f.WithInput("one\n").Line(t.Context(), "hash-object", "--stdin"); err != nil || id != f.line("rev-parse", "HEAD:a") {
		t.Errorf("got %q, %v", id, err)
	}
	if _, err := f.Run(t.Context(), "config", "no.such"); !Exited(err, 1) {
		t.Errorf("got %v", err)
	}
	if _, err := f.Run(t.Context(), "-C", "..", "status"); err == nil {
		t.Error("another folder was accepted")
	}
}

func TestOriginIsWhatGitSays(t *testing.T) {
	f := newFixture(t)
	for config, want := range map[string]string{
		`[remote "origin"]\n\turl = a # note\n[remote "Origin"]\nurl = b`: "a",
		`[Remote "origin"] URL="a"b`:                                      "ab",
		`[remote "origin"]\nurl = a\n[remote.origin]\nurl = b`:            "b",
		`[remote "origin"]\nurl = a\\\nb`:                                 "ab",
		`[include]\npath = more`:                                          "included",
		`[remote "other"]\nurl = a`:                                       "",
	} {
		f.sh(`printf '[remote "origin"]\nurl = included\n' >.git/more; printf '` + config + `\n' >.git/config`)
		if got := f.Origin(t.Context()); got != want {
			t.Errorf("%s gives %q, want %q", config, got, want)
		}
	}
}
