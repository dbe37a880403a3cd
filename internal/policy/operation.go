package policy

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"belay/internal/cmdline"
	"belay/internal/disk"
	"belay/internal/git"
	"belay/internal/hook"
	"belay/internal/policy/expr"
)

// A Call is one use of a tool, by belay or by another agent.
type Call struct {
	// Tool is its own name, and Uses what it does in Claude Code's terms.
	Tool string
	Uses []hook.Use
	// Root is the caller's workspace, and Dir the absolute folder that paths and commands start from.
	Root, Dir string
	// Actor is the caller's name on the board.
	Actor string
	// Batched is set when the model sent it together with other calls.
	Batched bool
	// Delivering is set within the bundled deliver workflow.
	Delivering bool
	// Mark is when a command began, which tells the commits that it made.
	Mark git.Mark
}

// An inquiry is one look at one call. Its operations share what it has found out.
type inquiry struct {
	*Guard
	Call
	ctx   context.Context
	now   time.Time
	trees map[string]*tree
	runs  map[*Policy]int
}

func (g *Guard) inquire(ctx context.Context, call Call) *inquiry {
	return &inquiry{Guard: g, Call: call, ctx: ctx, now: time.Now(), trees: map[string]*tree{}, runs: map[*Policy]int{}}
}

// An operation is what a check sees: one use, or one file that a command changes.
type operation struct {
	*inquiry
	hook.Use
	// labels are the names that is() answers to.
	labels []string
	// file is the absolute path of the file that it is about, if any.
	file             string
	created, removed bool
	// derived is set for a file that a command changes.
	derived bool
	script  cmdline.Script

	place *tree
	known map[memoKey]outcome
	// given stands in for the world in an example.
	given map[string]expr.Value
	// err is the first fact that the check at hand could not have.
	err error
	// warning is what its program said in letting the operation pass.
	warning string
}

// operations returns the call's uses, each followed by the files that it says it will change.
func (q *inquiry) operations() (all []*operation) {
	for _, use := range q.Uses {
		o := q.operation(use)
		all = append(append(all, o), o.named()...)
	}
	return all
}

func (q *inquiry) operation(use hook.Use) *operation {
	o := &operation{inquiry: q, Use: use}
	if path := o.arg("file_path") + o.arg("notebook_path"); path != "" {
		o.file = disk.Canonical(cmdline.Word{Text: filepath.FromSlash(path)}.Path(q.Dir))
	}
	if o.Name == "Bash" {
		o.script, _ = cmdline.Parse(o.arg("command"), q.Dir, q.UserHome) // see [operation.commands]
	}
	o.label()
	if o.is("edit") && o.file != "" {
		if _, err := os.Lstat(o.file); err != nil {
			o.created = true
		}
		if o.created && o.Name == "Edit" && hook.ToolName(q.Tool) != "Edit" {
			o.Name, o.labels[0] = "Write", "Write" // a patch that adds a file
		}
	}
	return o
}

// fileOperation returns the Write or Edit that stands for a command's change to a file.
func (q *inquiry) fileOperation(file string, created bool) *operation {
	input, _ := json.Marshal(map[string]string{"file_path": file})
	o := &operation{inquiry: q, Use: hook.Use{Name: "Edit", Input: input}, file: file, created: created, derived: true}
	if created {
		o.Name = "Write"
	}
	o.labels = []string{o.Name, "edit"}
	return o
}

func (o *operation) arg(name string) string { return gjson.GetBytes(o.Input, name).String() }

func (o *operation) is(labels ...string) bool { return overlap(o.labels, labels) }

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(item string) bool { return slices.Contains(b, item) })
}

// completes reports whether the operation hands work over, and so is reviewed.
func (o *operation) completes() bool { return o.is("push", "pr", "merge", "deploy", "release", "done") }

// stopOperation is the name of the operation that ends a turn.
const stopOperation = "stop"

// label sets the names that the operation answers to: its own, its tool's, and its acts.
func (o *operation) label() {
	o.labels = []string{o.Name, o.Tool}
	add := func(act string, applies bool) {
		if applies && !slices.Contains(o.labels, act) {
			o.labels = append(o.labels, act)
		}
	}
	tool := o.Tool
	if strings.HasPrefix(tool, "mcp__") {
		tool = tool[strings.LastIndex(tool, "__")+2:]
	}
	named := func(names string) bool { return cmdline.Among(o.Name, names) || cmdline.Among(tool, names) }
	add("edit", named("Edit Write MultiEdit NotebookEdit"))
	add("read", o.Name == "Read")
	add("look", named("Read Grep Glob WebFetch grep glob web_fetch"))
	add("lone_look", o.is("look") && !o.Batched)
	add("spawn", named("Task Agent task spawn_agent"))
	add("recall", named("memory_search memory_recall memory_read trail_log"))
	add("remember", named("memory_write"))
	add("done", named("board_close") && o.arg("wont_do") != "true")
	if o.is("spawn") {
		role := strings.ToLower(o.arg("subagent_type") + o.arg("agent_type"))
		add("review", strings.Contains(role, "review"))
		add("plan", cmdline.Among(role+o.arg("role"), "architect plan"))
	}
	// A list in which nothing is done yet is a new plan; any other is progress.
	add("plan", named("ExitPlanMode Plan") || named("TodoWrite update_plan update_todo") && !strings.Contains(string(o.Input), `"completed"`))
	add("review", named("run_workflow") && strings.Contains(o.arg("name"), "review"))
	if o.Name == "Bash" {
		for _, act := range commandActs() {
			add(act.name, len(o.running(splitList(act.patterns))) > 0)
		}
	} else if words := strings.Split(Slug(tool), "_"); o.Name == o.Tool && !strings.HasPrefix(tool, "board_") && !cmdline.Among(words[0], "get list read search") {
		for _, act := range []string{"merge", "deploy", "release"} {
			add(act, slices.Contains(words, act))
		}
		add("pr", cmdline.Among(Slug(tool), "create_pull_request pr_ready pr_create signoff ready_for_review"))
		add("done", cmdline.Among(Slug(tool), "mark_done complete_task close_task"))
	}
}

// A memoKey names a fact, or a let of one policy.
type memoKey struct {
	fact string
	let  *expr.Expr[*operation]
}

type outcome struct {
	value expr.Value
	err   error
}

// once works a value out the first time that any check asks for it.
func (o *operation) once(key memoKey, find func(*operation) expr.Value) expr.Value {
	known, found := o.known[key]
	if !found {
		earlier := o.err
		o.err = nil
		known.value = find(o)
		known.err, o.err = o.err, earlier
		if o.known == nil {
			o.known = map[memoKey]outcome{}
		}
		o.known[key] = known
	}
	o.fail(known.err)
	return known.value
}

func (o *operation) fail(err error) {
	if o.err == nil {
		o.err = err
	}
}

// remembered returns e, worked out once for each operation.
func remembered(e expr.Expr[*operation]) expr.Expr[*operation] {
	return expr.Expr[*operation]{Kind: e.Kind, Eval: func(o *operation) expr.Value { return o.once(memoKey{let: &e}, e.Eval) }}
}
