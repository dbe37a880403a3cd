package trail

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"belay/internal/disk"
	"belay/internal/proc"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open returns the trail of a new repository, on the branch feat.
func open(t testing.TB) *Trail {
	dir, home := t.TempDir(), t.TempDir()
	env := proc.Env{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1"}
	cmd := exec.Command("git", "init", "-q", "-b", "feat")
	cmd.Dir, cmd.Env = dir, env
	must(t, cmd.Run())
	runner := proc.NewLocal(env)
	t.Cleanup(func() { must(t, runner.Close()) })
	return Open(Options{UserHome: home, Dir: dir, Runner: runner, Mask: func(text string) string { return text }, Session: "test:1"})
}

func TestKeys(t *testing.T) {
	for url, want := range map[string]string{
		"git@github.com:Acme/App.git":                "github.com__acme__app",
		"https://me:secret@github.com/acme/app.git/": "github.com__acme__app",
		"ssh://git@host:2222/a/b c@d":                "host__2222__a__b_c_d",
	} {
		if got := originKey(url); got != want {
			t.Errorf("%s gives %s", url, got)
		}
	}
	if got := cksum("123456789"); got != 930766865 {
		t.Errorf("cksum gives %d", got)
	}
}

func TestTheKeyFollowsGitsReadingOfItsSettings(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string]string{
		"[remote \"up\"]\n\turl = h:no\n[remote \"origin\"]\n\turl = h:a\n": "h__a",
		"[Remote \"origin\"]\n\tURL=\"h:b\" # why\n":                        "h__b",
		"[remote \"origin\"]\n\turl = ../\n":                                "local__",
	} {
		trail := open(t)
		must(t, appendLines(filepath.Join(trail.repo.CommonDir, "config"), settings))
		if got := trail.Key(t.Context()); !strings.HasPrefix(got, want) {
			t.Errorf("%q gives %s", settings, got)
		}
	}
}

type noProcesses struct{ t *testing.T }

func (r noProcesses) Start(_ context.Context, spec proc.Spec) (proc.Process, error) {
	r.t.Errorf("started %v", spec.Argv)
	return nil, proc.ErrClosed
}

func TestASessionWithNothingNewStartsNoProcess(t *testing.T) {
	t.Parallel()
	trail, ctx := open(t), t.Context()
	session := func() string {
		options := trail.options
		options.Runner = noProcesses{t}
		quiet := Open(options)
		briefing, err := quiet.Brief(ctx, Reader{Budget: usualBudget})
		must(t, errors.Join(err, quiet.Begin(ctx), quiet.Harvest(ctx)))
		return briefing.Text
	}
	if text := session(); text != "" || disk.Exists(trail.Home) {
		t.Errorf("without a trail: %q", text)
	}
	_, err := trail.Update(ctx, Change{Decision: "kept"})
	must(t, errors.Join(err, trail.Harvest(ctx)))
	if text := session(); !strings.Contains(text, "kept") {
		t.Errorf("with one: %q", text)
	}
}

// A kill leaves some prefix of what a harvest appends to the log and then to the list of what was seen.
func TestAHarvestCutAtAnyByteIsMended(t *testing.T) {
	t.Parallel()
	trail, ctx := open(t), t.Context()
	_, err := trail.Update(ctx, Change{Progress: "one", Decision: "two", DeadEnd: "three"})
	must(t, errors.Join(err, trail.Harvest(ctx)))
	logPath, seenPath := trail.months(ctx)[0], trail.repoPath(ctx, "log", ".seen", "feat")
	log, _ := os.ReadFile(logPath)
	seen, _ := os.ReadFile(seenPath)
	stride := 17
	if os.Getenv("BELAY_TEST_SLOW") == "1" {
		stride = 1
	}
	for cut := 0; cut <= len(log)+len(seen); cut += stride {
		must(t, os.WriteFile(logPath, log[:min(cut, len(log))], disk.FileMode))
		must(t, os.WriteFile(seenPath, seen[:max(cut-len(log), 0)], disk.FileMode))
		must(t, os.Mkdir(trail.repoPath(ctx, "log", ".lock"), ownLock))
		must(t, errors.Join(trail.Harvest(ctx), trail.Harvest(ctx)))
		after, _ := disk.ReadText(logPath)
		for part, count := range map[string]int{"\n": 3, "\t": 24, " one\t": 1, " two\t": 1, " three\t": 1} {
			if strings.Count(after, part) != count {
				t.Fatalf("cut at %d:\n%s", cut, after)
			}
		}
	}
}

func TestTrailkeepsLockIsHonouredUntilItIsStale(t *testing.T) {
	t.Parallel()
	trail := open(t)
	lock := trail.repoPath(t.Context(), "log", ".lock")
	must(t, os.MkdirAll(lock, 0o755))
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if trail.write(ctx, func(*writer) error { return nil }) == nil {
		t.Error("wrote under another's lock")
	}
	must(t, os.Chtimes(lock, time.Time{}, time.Now().Add(-2*staleAfter)))
	if must(t, trail.Add(t.Context(), "note", "text")); disk.Exists(lock) {
		t.Error("the lock stayed")
	}
}

func TestABriefingFitsAndCutsNothing(t *testing.T) {
	t.Parallel()
	trail, ctx, random := open(t), t.Context(), rand.New(rand.NewPCG(1, 1))
	effortPath, effortErr := trail.New(ctx)
	notesPath, err := trail.Notes(ctx)
	must(t, errors.Join(effortErr, err))
	for range 200 {
		files := map[string]string{}
		for i, path := range []string{effortPath, notesPath, trail.commonNotesPath()} {
			files[path] = fmt.Sprintf("<%d%s>", i, strings.Repeat("é", random.IntN(5000)))
			must(t, os.WriteFile(path, []byte(files[path]), disk.FileMode))
		}
		b, err := trail.Brief(ctx, Reader{Program: "belay", Budget: usualBudget})
		must(t, err)
		whole := 0
		for path, text := range files {
			if whole += strings.Count(b.Text, text); !strings.Contains(b.Text, path) {
				t.Fatalf("%s is not named", path)
			}
		}
		if len(b.Text) > usualBudget || whole != strings.Count(b.Text, "<") || whole+len(b.Omitted) != len(files) {
			t.Fatalf("%d bytes with %d files whole and %v left out", len(b.Text), whole, b.Omitted)
		}
	}
}

func fillLog(t testing.TB, trail *Trail, entries int) {
	rows := make([]string, entries)
	for i := range rows {
		rows[i] = Entry{
			fmt.Sprintf("%07x", i), "2026-01-01T10:00", Decision, "feat", "abc1234",
			fmt.Sprintf("src/part%d/a.go,src/part%[1]d/a_test.go,docs/part.md,internal/app/wiring.go", i),
			fmt.Sprintf("2026-01-01: Chose Approach %d over the other, because it is simpler to test and to undo", i),
			"claude:0b5d8166-b2ee-4363-906a-1f116f51251a", "/home/user/.claude/projects/app/0b5d8166-b2ee-4363-906a-1f116f51251a.jsonl",
		}.encode()
	}
	must(t, appendLines(trail.repoPath(t.Context(), "log", "2026-01.tsv"), rows...))
}

func TestALongLogIsReadWholeAndInOrder(t *testing.T) {
	t.Parallel()
	trail := open(t)
	fillLog(t, trail, 1000)
	long := Entry{Text: strings.Repeat("É", 200_000)}
	must(t, appendLines(trail.months(t.Context())[0], long.encode()+"\r", "torn\tline"))
	if found, err := trail.Search(t.Context(), Query{Grep: "éé"}); err != nil || len(found) != 1 || found[0] != long {
		t.Errorf("%d long entries, %v", len(found), err)
	}
	found, err := trail.Search(t.Context(), Query{Type: "Decision", Limit: 2000})
	if err != nil || len(found) != 1000 {
		t.Fatalf("%d entries, %v", len(found), err)
	}
	for i, e := range found {
		if e.ID != fmt.Sprintf("%07x", 999-i) || !strings.HasSuffix(e.Transcript, ".jsonl") {
			t.Fatalf("entry %d is %v", i, e)
		}
	}
	if _, err := trail.Entry(t.Context(), "00001"); err == nil {
		t.Error("an ambiguous id was taken")
	}
}

// BenchmarkSearch finds the oldest of 100,000 entries, so it reads them all.
func BenchmarkSearch(b *testing.B) {
	trail := open(b)
	fillLog(b, trail, 100_000)
	for name, q := range map[string]Query{"grep": {Grep: "approach 0 "}, "path": {Path: "src/part0"}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if found, err := trail.Search(b.Context(), q); err != nil || len(found) != 1 {
					b.Fatal(len(found), err)
				}
			}
		})
	}
}
