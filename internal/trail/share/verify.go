package share

import (
	"bytes"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/internal/disk"
	"belay/internal/git"
	"belay/internal/peer"
	"belay/internal/printable"
	"belay/internal/proc"
	"belay/internal/trail"
)

//go:embed question.txt
var question string

const answerPatience = 3 * time.Minute

// A Sighting says which layers of the trail reached an agent.
type Sighting struct {
	Agent      peer.Name `json:"agent"`
	Personal   bool      `json:"personal"`
	Repository bool      `json:"repository"`
	Notes      bool      `json:"notes"`
	Effort     bool      `json:"effort"`
	// Logged is set if a decision in the effort file reached the log.
	Logged bool `json:"logged"`
	// Output is the end of what the agent printed.
	Output string `json:"output"`
}

// Complete reports whether every layer did.
func (s Sighting) Complete() bool {
	return s.Personal && s.Repository && s.Notes && s.Effort && s.Logged
}

// Verify plants a random word in each layer of a scratch repository, asks the
// named agents, or all on the PATH, which they see, and clears everything
// away. open returns the trail as it is seen from a folder.
func (m Machine) Verify(ctx context.Context, names []peer.Name, open func(dir string) *trail.Trail) (sightings []Sighting, err error) {
	var agents []peer.Name
	for _, a := range m.Agents {
		_, missing := m.Env.LookPath(string(a.Name))
		if named := slices.Contains(names, a.Name); named && missing != nil {
			return nil, fmt.Errorf("%s is not on the PATH", a.Name)
		} else if named || len(names) == 0 && missing == nil {
			agents = append(agents, a.Name)
		}
	}
	if len(agents) == 0 {
		return nil, errors.New("none of claude, codex and copilot is on the PATH")
	}
	path, personal := m.Trail.PersonalPath(), marker()
	if _, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("%w; run 'belay trail install' first", err)
	}
	// Only this line is taken out again, so an edit made meanwhile stays.
	line := []byte("\nA marker that 'belay trail verify' adds for a moment: " + personal + "\n")
	if err := disk.Update(path, func(old []byte) ([]byte, error) { return append(old, line...), nil }); err != nil {
		return nil, err
	}
	defer func() {
		err = errors.Join(err, disk.Update(path, func(old []byte) ([]byte, error) { return bytes.Replace(old, line, nil, 1), nil }))
	}()
	// The agents need the user's keys, so this runner has the whole environment.
	runner := proc.NewLocal(m.Env.With(git.Unattended()...))
	defer runner.Close()
	for _, name := range agents {
		sighting, err := try(ctx, runner, name, personal, open)
		if err != nil {
			return sightings, err
		}
		sightings = append(sightings, sighting)
	}
	return sightings, nil
}

func marker() string { return "TRAIL-" + rand.Text()[:10] }

func try(ctx context.Context, runner proc.Runner, name peer.Name, personal string, open func(string) *trail.Trail) (s Sighting, err error) {
	dir, err := os.MkdirTemp("", "belay-verify-")
	if err != nil {
		return s, err
	}
	defer os.RemoveAll(dir)
	if _, err := git.New(runner, dir).Run(ctx, "init", "--quiet", "--initial-branch=verify"); err != nil {
		return s, err
	}
	t := open(dir)
	repository, notes, effort, decision := marker(), marker(), marker(), marker()
	notesPath, err := t.Note(ctx, trail.ThisRepository, notes)
	if err != nil {
		return s, err
	}
	defer os.RemoveAll(filepath.Dir(notesPath))
	_, err = t.Update(ctx, trail.Change{Goal: effort, Decision: decision})
	if err = errors.Join(err, disk.WriteFile(filepath.Join(dir, "AGENTS.md"), []byte(repository+"\n"))); err != nil {
		return s, err
	}

	asking, cancel := context.WithTimeoutCause(ctx, answerPatience, fmt.Errorf("no answer in %s", answerPatience))
	defer cancel()
	out, failure := proc.Capture(asking, runner, proc.Spec{Argv: name.Ask(strings.TrimSpace(question)), Dir: dir, Env: proc.Env{"PWD=" + dir}}, 1<<20)
	if ctx.Err() != nil {
		return s, context.Cause(ctx)
	}
	logged, err := t.Search(ctx, trail.Query{Grep: decision})
	answer, output := string(out.Stdout), strings.TrimSpace(string(out.Stderr)+string(out.Stdout))
	if failure != nil {
		output += "\n" + failure.Error()
	}
	return Sighting{
		Agent: name, Personal: strings.Contains(answer, personal), Repository: strings.Contains(answer, repository),
		Notes: strings.Contains(answer, notes), Effort: strings.Contains(answer, effort), Logged: len(logged) == 1,
		Output: printable.Tail(output, 500),
	}, err
}
