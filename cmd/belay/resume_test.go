//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"belay/internal/event"
	"belay/internal/testkit"
)

// The scripted model refuses an invalid history, so a resume that succeeds has sent a valid one.
func TestKillAtAnyMomentLosesNoFinishedStep(t *testing.T) {
	script := "when resumed after a kill\nsay ok\nwhen the long task\n"
	for i := range 6 {
		script += fmt.Sprintf(`call write_file {"path":"f%d.txt","content":"text-%[1]d"}
			also read_file {"path":"f%[1]d.txt"}
			also run_shell {"command":"echo ran-%[1]d | tee -a ran.txt"}
			`, i)
	}
	for seed := range slowly(8, 200) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			b := newBench(t, script+"say done\nhang")
			shown := b.killAfter(1+random.IntN(7), time.Duration(random.IntN(6000))*time.Microsecond)
			ran, _ := os.ReadFile(filepath.Join(b.dir, "ran.txt"))

			b.run("run", "-c", "last", "resumed after a kill", "--allow-write", "--allow-shell")
			history := b.lastRequest().Transcript()
			for _, e := range shown {
				if result, ok := e.Body.(event.ToolResult); ok && !strings.Contains(history, "tool: "+result.Text) {
					t.Errorf("the finished result %q is missing from:\n%s", result.Text, history)
				}
			}
			for line := range strings.Lines(string(ran)) {
				if !strings.Contains(history, "echo "+strings.TrimSpace(line)) {
					t.Errorf("%q ran off the record:\n%s", line, history)
				}
			}
		})
	}
}

// killAfter kills a run some time after its nth request, and returns the events that it had shown.
func (b *bench) killAfter(n int, delay time.Duration) (shown []event.Event) {
	var output bytes.Buffer
	cmd := b.belay("run", "the long task", "--json", "--allow-write", "--allow-shell")
	cmd.Stdout = &output
	b.killDuring(cmd, n, delay)
	for line := range bytes.Lines(output.Bytes()) {
		if e := (event.Event{}); json.Unmarshal(line, &e) == nil {
			shown = append(shown, e)
		}
	}
	return shown
}

// killDuring starts cmd, and kills it some time after its nth request.
func (b *bench) killDuring(cmd *exec.Cmd, n int, delay time.Duration) {
	reached := make(chan struct{})
	b.model.OnRequest(func(i int, _ testkit.Request) {
		if i == n {
			close(reached)
		}
	})
	must(b.t, cmd.Start())
	select {
	case <-reached:
		time.Sleep(delay)
	case <-time.After(time.Minute):
		b.t.Errorf("request %d never came", n)
	}
	must(b.t, cmd.Process.Kill())
	_ = cmd.Wait()
}

func TestResumeSendsTheSameBytesFirst(t *testing.T) {
	b := newBench(t, "call write_file {\"path\":\"a\",\"content\":\"<\\u00e9>\"}\nalso run_shell {\"command\":\"printf '\\\\377&'\"}\nsay one\nsay two")
	b.gitEach("init -b main")
	b.env = append(b.env, "TZ=Etc/GMT+12")
	b.run("run", "first", "--allow-write", "--allow-shell")
	before := b.lastRequest()

	// 26 hours east it is always another day.
	b.env = append(b.env, "TZ=Etc/GMT-14")
	b.gitEach("checkout -b other")
	b.run("run", "-c", "last", "second")
	after := b.lastRequest()

	if encode(t, before.Tools) != encode(t, after.Tools) || encode(t, before.Messages) != encode(t, after.Messages[:len(before.Messages)]) {
		t.Errorf("the prefix shifted:\n%s\n%s", before.Body, after.Body)
	}
	if !strings.Contains(after.Transcript(), "git branch other") {
		t.Errorf("the new branch was not appended:\n%s", after.Transcript())
	}
}

func encode[T any](t *testing.T, value T) string {
	data, err := json.Marshal(value)
	must(t, err)
	return string(data)
}

func TestThousandsOfStepsFitASmallWindow(t *testing.T) {
	steps := slowly(200, 2000)
	t.Parallel()
	b := newBench(t, fmt.Sprintf("window 16000\nrepeat %d call read_file {\"path\":\"a.txt\",\"start_line\":{i},\"end_line\":{i}00}\nsay finished\nwhen working notes\nsay notes", steps))
	must(t, os.WriteFile(filepath.Join(b.dir, "a.txt"), bytes.Repeat([]byte("ab\n"), 3000), 0o600))
	output := b.run("run", "the first instruction", "--max-steps", "5000", "--context-tokens", "16000")
	if !strings.Contains(output, "finished") || strings.Contains(output, "too large") || strings.Contains(output, "dropped") {
		t.Errorf("the run did not go smoothly:\n%s", output[max(0, len(output)-2000):])
	}
	if history := b.lastRequest().Transcript(); !strings.Contains(history, "the first instruction") {
		t.Errorf("the first instruction is gone:\n%s", history)
	}
}

func TestFirstRequestStaysSmall(t *testing.T) {
	b := newBench(t, "say ok")
	b.run("run", "Do the task.", "--allow-write", "--allow-shell")
	if r := b.lastRequest(); len(r.Body) > 6500 {
		t.Errorf("the first request has %d bytes, and 6500 is the budget:\n%s", len(r.Body), r.Body)
	}
}

func TestAPatchThatAKillCutShortIsReportedAndTakenBack(t *testing.T) {
	t.Parallel()
	const files = 60
	patch := ""
	for _, name := range numbered("f%d", files) {
		patch += `*** Update File: ` + name + `\n-old\n+new\n`
	}
	b := newBench(t, `call apply_patch {"patch":"`+patch+`"}`+"\nsay done\nhang\nwhen go on\nsay ok")
	for _, name := range numbered("f%d", files) {
		b.write(name, "old\n")
	}
	cmd := b.belay("run", "patch them", "--allow-write")
	must(t, cmd.Start())
	for deadline := time.Now().Add(time.Minute); b.read("f3") == "old\n" && time.Now().Before(deadline); {
		time.Sleep(100 * time.Microsecond)
	}
	must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	finished := b.read(fmt.Sprint("f", files-1)) == "new\n"

	if finished {
		b.run("undo")
	} else {
		b.run("run", "-c", "last", "go on", "--allow-write")
		b.sent("apply_patch call had changed f0, f1, ")
		b.sent("none of the call is applied")
	}
	for _, name := range numbered("f%d", files) {
		if got := b.read(name); got != "old\n" {
			t.Errorf("%s holds %q", name, got)
		}
	}
}
