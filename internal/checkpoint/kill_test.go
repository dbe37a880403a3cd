package checkpoint

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"belay/internal/config"
	"belay/internal/event"
	"belay/internal/proc"
	"belay/internal/workspace"
)

// The test binary is also the victim, which repeats one kind of work until it is killed.
func TestMain(m *testing.M) {
	if len(os.Args) != 5 || os.Args[1] != "victim" {
		m.Run()
		return
	}
	k := New(Options{Dir: os.Args[3], Roots: os.Args[4:], Runner: proc.NewLocal(os.Environ()), Settings: tinyStore, Sink: event.Discard})
	ws, err := workspace.Open(os.Args[4])
	for i := 0; err == nil; i++ {
		if i == 1 {
			fmt.Println("at work")
		}
		err = repeat(k, ws, os.Args[2], i)
	}
	fmt.Println(err)
}

var tinyStore = config.Undo{MaxStoreMB: 1}

func repeat(k *Keeper, ws *workspace.Workspace, work string, i int) error {
	if work == "undo" {
		_, err := k.Undo(context.Background(), Request{Redo: i%2 == 1})
		return err
	}
	path, content := fmt.Sprintf("new/%d/f", i%5), []byte(rand.Text())
	if work == "prune" {
		path, content = "noise", append(content, make([]byte, 400<<10)...)
	}
	done, err := k.Guard(context.Background(), []string{path}, work == "prune")
	if err != nil {
		return err
	}
	err = ws.Write(path, content, 0)
	if _, unrecorded := done(); work == "prune" {
		return errors.Join(err, unrecorded, k.EndTurn())
	}
	return err
}

// kill starts a victim, and kills it at a moment that depends on the round.
func (b *bench) kill(work string, round int) {
	cmd := exec.Command(os.Args[0], "victim", work, b.opts.Dir, b.opts.Roots[0])
	cmd.Env = b.env
	out, err := cmd.StdoutPipe()
	b.must(errors.Join(err, cmd.Start()))
	line, _ := bufio.NewReader(out).ReadString('\n')
	time.Sleep(time.Duration(round*7919%40_000) * time.Microsecond)
	_ = cmd.Process.Kill()
	if err := cmd.Wait(); err == nil || line != "at work\n" {
		b.Fatalf("the victim ended by itself: %s", line)
	}
}

func TestAKilledEditIsUndone(t *testing.T) {
	t.Parallel()
	b := newBench(t, tinyStore)
	before := b.picture()
	for round := range rounds(6, 200) {
		b.kill("edit", round)
		b.expect(before, b.undo(Request{}))
	}
}

func TestAKilledUndoOrRedoCanBeRunAgain(t *testing.T) {
	t.Parallel()
	b := newBench(t, tinyStore)
	b.sh("mkdir -m 700 private gone; for n in 1 2 3; do echo $n | tee file$n gone/$n > private/$n; ln -s $n gone/link$n; done")
	k, before := b.keeper(), b.picture()
	b.act(k, "rm -r *; echo > private; mkdir -m 750 file1 file2 made; echo > file1/in; echo > made/in")
	b.must(k.EndTurn())
	for round := range rounds(6, 200) {
		b.kill("undo", round)
		if report, err := k.Undo(t.Context(), Request{Redo: true}); !report.Complete() {
			t.Fatal(report.Text(), err)
		}
		b.expect(before, b.undo(Request{}))
		b.undo(Request{Redo: true})
	}
}

func TestAKilledPruneLeavesAWorkingStore(t *testing.T) {
	t.Parallel()
	b := newBench(t, tinyStore)
	b.sh(someFiles + commitAll)
	for round := range rounds(3, 200) {
		b.kill("prune", round)
		if round == 0 { // The kill came while the links to git's objects were being removed.
			b.must(os.RemoveAll(filepath.Join(b.opts.Dir, "git", "refs")))
		}
		k := b.keeper()
		_, err := k.List(t.Context()) // It completes the killed turn.
		b.must(err)
		before := b.picture()
		b.act(k, "rm -r a c")
		b.must(k.Close())
		b.expect(before, b.undo(Request{}))
	}
}

func TestAnEditThatStoppedHalfwayIsTakenBackUnlessTheUserWentOn(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		killed, since string
		mayWrite      bool
		want          string
	}{
		{"echo new >a; mkdir d; echo >d/b", "", true, "{[a d/b] [c] true}"},
		{"echo new >a; mkdir d; echo >d/b", "echo mine >a", true, "{[a d/b] [c] false}"},
		{"echo new >a; mkdir d; echo >d/b", "", false, "{[a d/b] [c] false}"},
		{"echo new >a; mkdir d; echo >d/b; rm c", "", true, "{[a c d/b] [] false}"},
	} {
		b := newBench(t, config.Undo{})
		b.sh("echo first | tee a >c")
		k := b.keeper()
		b.act(k, "echo second >a", "a")
		want := b.picture()
		_, err := k.Guard(Naming(t.Context(), "patch"), []string{"a", "c", "d/b"}, false)
		b.sh(c.killed)
		b.must(errors.Join(err, k.Close(), os.WriteFile(k.store.turnFile(1, lockExt), nil, 0o600))) // as a kill leaves it
		k = b.keeper()
		_, err = k.List(t.Context())
		b.sh(c.since)
		found := b.picture()
		done, mendErr := k.Mend(t.Context(), "patch", c.mayWrite)
		if b.must(errors.Join(err, mendErr)); fmt.Sprint(done) != c.want {
			t.Errorf("%+v: got %v", c, done)
		}
		if !done.TakenBack {
			want = found
		}
		b.expect(want, Report{})
	}
}
