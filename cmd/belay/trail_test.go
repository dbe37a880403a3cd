//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A trailClone is a work tree with an effort file. All that have one environment share a log.
type trailClone struct {
	*bench
	effort string
}

func newTrailClone(t testing.TB, env []string, branch string) *trailClone {
	c := &trailClone{bench: &bench{t: t, dir: t.TempDir(), env: env}}
	c.effort = filepath.Join(c.dir, ".trailkeep", branch+".md")
	must(t, c.command("sh", "-ec", `git init -q -b main; git remote add origin host:app; echo 1 >a; git add a; git commit -qm 1
		git checkout -qb "$0"; echo 2 >a; git commit -qam 2; echo 3 >a; mkdir .trailkeep`, branch).Run())
	must(t, os.WriteFile(c.effort, []byte("Branch: "+branch+" · Kind: branch\n## Decisions and dead ends\n"), 0o600))
	return c
}

func (c *trailClone) hook(name string) *exec.Cmd {
	cmd := c.command("belay", "trail", name, "--for", "claude")
	cmd.Stdin = strings.NewReader(`{"session_id":"s","transcript_path":"/whole"}`)
	return cmd
}

func (c *trailClone) decide(lines string) {
	file, err := os.OpenFile(c.effort, os.O_WRONLY|os.O_APPEND, 0)
	must(c.t, err)
	defer file.Close()
	_, err = file.WriteString(lines)
	must(c.t, err)
}

func TestTwentyHarvestsAtOnceSomeKilledLogEachLineOnce(t *testing.T) {
	t.Parallel()
	rounds := 2
	if os.Getenv("BELAY_TEST_SLOW") == "1" {
		rounds = 40
	}
	env, random, logged := append(isolated(t), "TRAILKEEP_HOME="+t.TempDir()), rand.New(rand.NewPCG(7, 7)), map[string]int{}
	log := filepath.Join(strings.TrimPrefix(env[len(env)-1], "TRAILKEEP_HOME="), "repos", "host__app", "log")
	var clones []*trailClone
	for i := range 4 {
		clones = append(clones, newTrailClone(t, env, fmt.Sprint("b", i)))
	}
	read := func() (text string) {
		months, _ := filepath.Glob(filepath.Join(log, "*.tsv"))
		for _, month := range months {
			data, _ := os.ReadFile(month)
			text += string(data)
		}
		return text
	}
	size := func() (bytes int64) {
		if info, err := os.Stat(filepath.Join(log, time.Now().Format("2006-01")+".tsv")); err == nil {
			bytes = info.Size()
		}
		return bytes
	}
	var killed atomic.Int64
	for round := range rounds {
		for i, c := range clones {
			var lines strings.Builder
			for n := range 50 {
				text := fmt.Sprintf("round %d, clone %d, line %d", round, i, n)
				logged[text] = 0
				lines.WriteString("- " + text + "\n")
			}
			c.decide(lines.String())
		}
		var running sync.WaitGroup
		for i := range 20 {
			cmd, before, ended := clones[i%len(clones)].hook("harvest"), size(), make(chan struct{})
			must(t, cmd.Start())
			running.Go(func() {
				if _ = cmd.Wait(); !cmd.ProcessState.Exited() { // on a busy machine one may also give up waiting
					killed.Add(1)
				}
				close(ended)
			})
			if delay := time.Duration(random.IntN(2)*random.IntN(2000)) * time.Microsecond; random.IntN(2) == 0 {
				// The worst moment is just after the log has grown.
				running.Go(func() {
					for size() == before {
						select {
						case <-ended:
							return
						case <-time.After(200 * time.Microsecond):
						}
					}
					time.Sleep(delay)
					_ = cmd.Process.Kill()
				})
			}
		}
		running.Wait()
	}
	for _, c := range clones {
		must(t, c.hook("harvest").Run())
	}
	for row := range strings.Lines(read()) {
		fields := strings.Split(row, "\t")
		if len(fields) != 9 || fields[8] != "/whole\n" {
			t.Fatalf("torn: %q", row)
		}
		logged[fields[6]]++
	}
	for text, times := range logged {
		if times != 1 {
			t.Errorf("%q is logged %d times", text, times)
		}
	}
	t.Logf("%d lines; %d of %d processes were killed", len(logged), killed.Load(), rounds*20)
}

// BenchmarkTrailHooks times whole processes. The end hook has a new line to log each time.
func BenchmarkTrailHooks(b *testing.B) {
	c := newTrailClone(b, isolated(b), "feat")
	for _, name := range []string{"harvest", "context"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if name == "harvest" {
					c.decide(fmt.Sprintln("-", time.Now().UnixNano()))
				}
				must(b, c.hook(name).Run())
			}
		})
	}
}
