// Solve gives an agent a dozen small coding tasks, and checks each with tests
// that the agent never saw. docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

type result struct {
	spending
	passed int
	took   time.Duration
}

func main() {
	log.SetFlags(0)
	name := flag.String("agent", "belay", "belay or pi")
	only := flag.String("only", "", "run the tasks whose name contains this `text`")
	timeout := flag.Duration("timeout", 5*time.Minute, "for each task")
	flag.Parse()
	a, known := agents[*name]
	if !known {
		log.Fatalf("unknown agent %q; choose belay or pi", *name)
	}
	if err := run(a, *only, *timeout); err != nil {
		log.Fatal(err)
	}
}

func run(a agent, only string, timeout time.Duration) error {
	tasks, err := loadTasks()
	if err != nil {
		return err
	}
	root, err := os.MkdirTemp("", "belay-solve-")
	if err != nil {
		return err
	}
	log.Println("Workspaces and transcripts are kept in", root)
	fmt.Printf("%-24s %6s %8s %9s %10s %8s %7s\n", "task", "passed", "requests", "tokens in", "tokens out", "dollars", "seconds")
	var sum result
	for _, t := range tasks {
		if !strings.Contains(t.name, only) {
			continue
		}
		r, err := attempt(a, t, root, timeout)
		if err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
		r.print(t.name)
		sum.add(r.spending)
		sum.passed, sum.took = sum.passed+r.passed, sum.took+r.took
	}
	sum.print("total")
	return nil
}

func (r result) print(name string) {
	fmt.Printf("%-24s %6d %8d %9d %10d %8.4f %7.0f\n", name, r.passed, r.requests, r.input, r.output, r.cost, r.took.Seconds())
}

// attempt runs the agent in a new repository, with a home that holds no settings.
func attempt(a agent, t task, root string, timeout time.Duration) (r result, err error) {
	dir, home := filepath.Join(root, t.name), filepath.Join(root, "home")
	if err := errors.Join(os.MkdirAll(home, 0o700), os.Mkdir(dir, 0o755), t.write(".", dir), exec.Command("git", "init", "-q", dir).Run()); err != nil {
		return r, err
	}
	argv, err := a.command(home, t.prompt())
	if err != nil {
		return r, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, append(os.Environ(), "HOME="+home, "BELAY_HOME=", "PWD="+dir), time.Second
	started := time.Now()
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		return r, err
	}
	r = result{spending: a.total(output), took: time.Since(started)}
	passed, err := t.check(context.Background(), dir)
	if passed {
		r.passed = 1
	}
	return r, errors.Join(err, os.WriteFile(dir+".jsonl", output, 0o600))
}
