// Package deliver is the judge behind a workflow's gates phases. It commits
// what a worker made, less its changes to tests and settings, and runs the
// project's gates on that commit in a checkout that the worker never touches.
package deliver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/internal/printable"
	"belay/internal/proc"
	"belay/internal/project"
	"belay/internal/session"
	"belay/internal/workflow"
	"belay/internal/worktree"
)

// Name is the bundled workflow's.
const Name = "deliver"

const (
	formatVersion = 1
	// maxOutput is how many bytes of the end of a failed gate's output a verdict keeps.
	maxOutput = 4000
	maxSaid   = 600
)

var errNoGates = errors.New("found no build, type, lint or test command, so nothing could show that the task is done; name one with --gate COMMAND")

// A Gate is a command that must succeed.
type Gate struct {
	Command string `json:"command"`
	// Kind and Argv are unset for one that the user named, which is shell text.
	Kind project.Kind `json:"kind,omitempty"`
	Argv []string     `json:"argv,omitempty"`
	// Dir is relative to the workspace.
	Dir string `json:"dir"`
	// Before is how it went on the base commit, and After on the work.
	Before Run `json:"before"`
	After  Run `json:"after,omitzero"`
}

// A Run is how a gate went once.
type Run struct {
	OK bool `json:"ok"`
	// Ending is "passed", or how it failed.
	Ending string `json:"ending"`
	// Output is the end of what a gate that failed printed.
	Output string `json:"output,omitempty"`
}

// A Verdict is the result of a gates phase. It holds all that the next one needs.
type Verdict struct {
	Format int  `json:"format"`
	OK     bool `json:"ok"`
	// Status is completed or blocked, and Reason explains blocked.
	Status string `json:"status"`
	Reason string `json:"reason,omitempty"`
	Task   string `json:"task"`

	// Worktree is the name of the worker's, and Dir the workspace within it.
	Worktree string `json:"worktree"`
	Dir      string `json:"dir"`
	Branch   string `json:"branch"`
	Base     string `json:"base"`
	// Commit is what the gates last ran on.
	Commit string `json:"commit"`
	// LeftOut counts the uncommitted files of the user's checkout, which Base lacks.
	LeftOut int `json:"leftOut,omitempty"`

	Gates      []Gate     `json:"gates"`
	Protection Protection `json:"protection"`
	Changed    []string   `json:"changed,omitempty"`
	Rounds     []Round    `json:"rounds,omitempty"`
	// Feedback is for the next worker, and Report for people.
	Feedback string `json:"feedback"`
	Report   string `json:"report"`
}

// A Round is one judging of the work.
type Round struct {
	// Problems is empty for the round that passed.
	Problems []string `json:"problems,omitempty"`
	// TakenBack are the protected files that the worker had changed.
	TakenBack []string `json:"takenBack,omitempty"`
	// Objections are those of the policies to any of them.
	Objections string `json:"objections,omitempty"`
	// Said is the worker's last word, which decides nothing.
	Said string `json:"said,omitempty"`
}

// A request is what a gates phase has under "with".
type request struct {
	Task       string `json:"task"`
	Gates      words  `json:"gates"`
	Protect    words  `json:"protect"`
	Unprotect  words  `json:"unprotect"`
	Unfinished words  `json:"unfinished"`
	Said       string `json:"said"`
}

// words is a list of texts, or one.
type words []string

func (w *words) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]string)(w))
}

// A Bench runs gates in one checkout, through the gate and in the sandbox.
type Bench interface {
	Detect(ctx context.Context) (*project.Project, error)
	Run(ctx context.Context, g Gate) workflow.Outcome
	Close()
}

// A Judge judges the work of one run.
type Judge struct {
	// Run is the run's id, and Root the user's workspace.
	Run, Root string
	Repo      *worktree.Repo
	// Git starts git.
	Git proc.Runner
	// SetUp readies a new checkout's workspace, and Open gives a bench in it.
	SetUp func(ctx context.Context, dir string) error
	Open  func(ctx context.Context, dir string) (Bench, error)
	// Police is given the changed files below dir, and for each whether it is new.
	// It returns those that the policies refuse, and why.
	Police func(ctx context.Context, dir string, created map[string]bool) (refused []string, why string, err error)
}

// A refusal is the outcome of a gate that was not run.
type refusal struct{ workflow.Outcome }

func (r refusal) Error() string { return r.Message }

// Hear is a [workflow.Judge].
func (j Judge) Hear(ctx context.Context, h workflow.Hearing) workflow.Outcome {
	var asked request
	var v Verdict
	decoder := json.NewDecoder(bytes.NewReader(h.With))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&asked)
	switch {
	case err != nil:
		err = fmt.Errorf(`"with" takes texts as task and said, and lists of texts as gates, protect, unprotect and unfinished: %w`, err)
	case h.Earlier == nil:
		err = j.begin(ctx, asked, &v)
	default:
		if v, err = j.Reopen(h.Earlier); err == nil {
			err = j.judge(ctx, asked, &v)
		}
	}
	if refused, is := errors.AsType[refusal](err); is {
		return refused.Outcome
	} else if err != nil {
		return workflow.Unstarted(err)
	}
	v.conclude()
	result, _ := json.Marshal(v) // it is plain data
	return workflow.Outcome{Result: result, Changed: true}
}

// Read decodes the result of a gates phase.
func Read(result json.RawMessage) (v Verdict, err error) {
	if err := json.Unmarshal(result, &v); err != nil || v.Format != formatVersion {
		return v, errors.New("the verdict is damaged, or was written by a newer belay; start the delivery again")
	}
	return v, nil
}

// Reopen is [Read] for a verdict on which work goes on, perhaps in another clone than it began in.
func (j Judge) Reopen(result json.RawMessage) (Verdict, error) {
	v, err := Read(result)
	if err != nil {
		return v, err
	}
	w, err := j.Repo.Find(v.Worktree)
	if err != nil || w.Missing {
		return v, fmt.Errorf("the worktree %s is gone; start the delivery again", v.Worktree)
	}
	v.Dir = j.Repo.WorkspaceIn(w.Path)
	return v, nil
}

// begin fixes the gates and what is protected, records which gates fail already, and makes the worker's worktree.
func (j Judge) begin(ctx context.Context, asked request, v *Verdict) (err error) {
	*v = Verdict{Format: formatVersion, Task: strings.TrimSpace(asked.Task)}
	if v.Task == "" {
		return errors.New("the task is empty; say what to change")
	}
	if v.Base, v.LeftOut, err = j.head(ctx); err != nil {
		return err
	}
	v.Commit = v.Base
	err = j.inCheckout(ctx, v, func(bench Bench, _ string) error {
		found, err := bench.Detect(ctx)
		if err != nil {
			return err
		}
		if v.Gates = gatesOf(found, asked.Gates); len(v.Gates) == 0 {
			return errNoGates
		}
		if v.Protection, err = protect(found, v.Gates, asked); err != nil {
			return err
		}
		for i, g := range v.Gates {
			if v.Gates[i].Before, err = run(ctx, bench, g); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	w, err := j.Repo.Create(ctx, slug(v.Task), v.Base, printable.Excerpt(v.Task, 200))
	if err != nil {
		return err
	}
	v.Worktree, v.Branch, v.Dir = w.Name, w.Branch, j.Repo.WorkspaceIn(w.Path)
	return j.SetUp(ctx, v.Dir)
}

func gatesOf(found *project.Project, named []string) (gates []Gate) {
	for _, command := range named {
		if command = strings.TrimSpace(command); command != "" {
			gates = append(gates, Gate{Command: command, Dir: "."})
		}
	}
	if gates != nil {
		return gates
	}
	// Those of every package, or a worker could choose its gates by what it touches.
	for _, g := range found.GatesFor(nil) {
		gates = append(gates, Gate{Command: strings.Join(g.Argv(), " "), Kind: g.Kind, Argv: g.Argv(), Dir: g.Dir})
	}
	return gates
}

// slug names a worktree after the first words of its task.
func slug(task string) string {
	const mostWords, mostBytes = 4, 40
	all := printable.Words(task, func(r rune) bool { return 'a' <= r && r <= 'z' || '0' <= r && r <= '9' })
	name := strings.Join(append([]string{Name}, all[:min(len(all), mostWords)]...), "-")
	return name[:min(len(name), mostBytes)]
}

// inCheckout lends a new checkout of the verdict's commit. It is set up while it
// still holds the base, since setup may reach the network and the work may not.
func (j Judge) inCheckout(ctx context.Context, v *Verdict, use func(bench Bench, dir string) error) error {
	return j.Repo.Borrow(ctx, "gates-"+session.Fingerprint(j.Run)[:10], v.Base, func(dir string) error {
		if err := j.SetUp(ctx, dir); err != nil {
			return err
		}
		if _, err := j.git(dir).Run(ctx, "reset", "--quiet", "--hard", v.Commit); err != nil {
			return err
		}
		bench, err := j.Open(ctx, dir)
		if err != nil {
			return err
		}
		defer bench.Close()
		return use(bench, dir)
	})
}
