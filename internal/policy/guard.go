package policy

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/board"
	"belay/internal/disk"
	"belay/internal/hook"
	"belay/internal/policy/expr"
	"belay/internal/proc"
)

// A Guard puts the calls of one session to policies. It is safe for concurrent use.
type Guard struct {
	Set     *Set
	History *History
	Audit   Audit
	Board   *board.Board
	// Local runs git, and Runner the programs of a scope.
	Local  proc.Runner
	Runner func(Scope) proc.Runner
	// Admit reports whether the user trusts one of [Set.Programs].
	Admit    func(disk.File) bool
	Env      proc.Env
	UserHome string
	// Vital has more absolute paths on which the policies' hold depends.
	Vital []string
}

// Before checks a call that is about to run: at pre-exec, and at review if it
// completes work. An error means that the audit trail cannot be written.
func (g *Guard) Before(ctx context.Context, policies []*Policy, call Call) (Report, error) {
	operations := g.inquire(ctx, call).operations()
	var r Report
	for _, o := range operations {
		r.ask(o, policies, PreExec, Always)
	}
	for _, o := range operations {
		if o.completes() {
			r.ask(o, policies, Review)
		}
	}
	return r, g.Audit.record(r, call)
}

// At checks a call at one stage alone, whatever it does.
func (g *Guard) At(ctx context.Context, stage Stage, policies []*Policy, call Call) (r Report, _ error) {
	for _, o := range g.inquire(ctx, call).operations() {
		r.ask(o, policies, stage, Always)
	}
	return r, g.Audit.record(r, call)
}

// A Change is what a command did to a file.
type Change struct {
	// Path is the caller's name for it, and File is absolute.
	Path, File string
	Created    bool
	// Commit is set for a refused change that the command has also committed.
	Commit string
}

// Changed checks what a command has changed, each file as the Write or Edit
// that would have done the same, and returns the changes that may stay. What git
// has brought into line with an earlier commit is not the agent's writing, and is left out.
func (g *Guard) Changed(ctx context.Context, policies []*Policy, call Call, changes []Change) (r Report, own []Change, err error) {
	q := g.inquire(ctx, call)
	movesHead := len(call.Uses) == 1 && q.operation(call.Uses[0]).movesHead()
	for _, change := range changes {
		o := q.fileOperation(change.File, change.Created)
		path, inside := o.path()
		if inside && movesHead && o.tree().committed()[path] == "" {
			if dirty, err := o.tree().uncommitted(); err == nil && o.tree().repo.Root != "" && !slices.Contains(dirty, path) {
				continue
			}
		}
		earlier := len(r.Objections)
		r.ask(o, policies, PreExec, Always)
		if slices.ContainsFunc(r.Objections[earlier:], func(o Objection) bool { return o.Level == Required }) {
			change.Commit = o.tree().committed()[path]
			r.Refused = append(r.Refused, change)
		} else {
			own = append(own, change)
		}
	}
	return r, own, g.Audit.record(r, call)
}

// Unseen returns the changes to files that no allowed call of the session has changed.
func (g *Guard) Unseen(changes []Change) ([]Change, error) {
	deeds, err := g.History.all()
	edited := map[string]bool{}
	for _, d := range deeds {
		edited[d.path] = edited[d.path] || slices.Contains(d.labels, "edit")
	}
	return slices.DeleteFunc(changes, func(c Change) bool { return edited[c.Path] }), err
}

// Remember adds a call to the history if it succeeded, and in any case the files that it changed.
func (g *Guard) Remember(ctx context.Context, call Call, succeeded bool, changes []Change) error {
	q := g.inquire(ctx, call)
	var operations []*operation
	if succeeded {
		operations = q.operations()
	}
	for _, change := range changes {
		operations = append(operations, q.fileOperation(change.File, change.Created))
	}
	var deeds []deed
	for _, o := range operations {
		if !o.derived || !o.ignored() {
			path, _ := o.path()
			deeds = append(deeds, deed{q.now, o.labels, path})
		}
		for _, path := range o.printed() {
			deeds = append(deeds, deed{q.now, []string{"read"}, path})
		}
	}
	return g.History.add(deeds...)
}

// After checks a call that has run, at post-exec.
func (g *Guard) After(ctx context.Context, policies []*Policy, call Call) (Report, error) {
	if !slices.ContainsFunc(policies, func(p *Policy) bool { return p.Stage == PostExec || p.Stage == Always }) {
		return Report{}, nil
	}
	return g.At(ctx, PostExec, policies, call)
}

// Stopping is [Guard.After] for the end of a turn, which is the operation "stop".
func (g *Guard) Stopping(ctx context.Context, policies []*Policy, call Call) (Report, error) {
	deeds, err := g.History.all()
	if err != nil {
		return Report{}, err
	}
	input, _ := json.Marshal(map[string]bool{"code_changed": latest(deeds, []string{"edit"}) >= 0})
	call.Tool, call.Uses = stopOperation, []hook.Use{{Name: stopOperation, Input: input}}
	return g.After(ctx, policies, call)
}

// objection returns what a policy has against the operation, or "".
func (o *operation) objection(p *Policy) (string, error) {
	o.err, o.warning = nil, ""
	for _, c := range p.checks {
		if holds := c.condition.Eval(o).True(); o.err != nil {
			return "", o.err
		} else if holds {
			if said := c.say(o); strings.TrimSpace(said) != "" {
				return said, nil
			}
			return p.rule(), nil
		}
	}
	for _, r := range p.rules {
		if text := o.once(memoKey{fact: "whole"}, (*operation).whole).Items[0]; holdsAny(text, r.Keywords) != "" && holdsAny(text, r.AntiPatterns) != "" {
			return fmt.Sprintf("The call has %q, against the rule %q. %s", holdsAny(text, r.AntiPatterns), r.Title, p.Summary), nil
		}
	}
	if p.Program == "" || o.derived && o.ignored() {
		return "", nil
	}
	return o.askProgram(p)
}

// whole is the text that rules search.
func (o *operation) whole() expr.Value {
	return expr.Value{Items: []string{strings.ToLower(o.Name + " " + string(o.Input))}}
}

func holdsAny(text string, words []string) string {
	for _, word := range words {
		if word != "" && strings.Contains(text, strings.ToLower(word)) {
			return word
		}
	}
	return ""
}

// trespass says which of the paths that a policy protects the operation would change, or returns "".
func (o *operation) trespass(p *Policy) string {
	for _, pattern := range p.Protects {
		path, inside := o.path()
		if inside && o.is("edit") && (fitsWord(pattern+"/**", path) || fitsWord(pattern, path) || o.removed && strings.HasPrefix(pattern, path+"/")) {
			return path + " may not be changed. " + p.Summary
		}
	}
	return ""
}

// tampering says how the operation would loosen the policies' hold, or returns "".
func (o *operation) tampering() string {
	const remedy = " Only the user changes the policies; ask them."
	if calls := o.running([]string{"belay policy {install,add,add-tool,remove,enable,disable,toggle,level,stage,hook}", "belay trust"}); calls != nil {
		return "`" + calls[0].String() + "` would change what binds you." + remedy
	}
	if o.file == "" || !o.is("edit") {
		return ""
	}
	file := strings.ToLower(o.file)
	path, inProject := o.path()
	for _, vital := range append([]string{o.Set.personal, o.Set.projects, filepath.Join(o.tree().dir, ProjectDir)}, o.Vital...) {
		if !inProject { // the project's own path has no links
			vital = disk.Canonical(vital)
		}
		_, inside := disk.Within(strings.ToLower(vital), file)
		if _, around := disk.Within(file, strings.ToLower(vital)); inside || around && o.removed {
			return path + " is part of what binds you." + remedy
		}
	}
	return ""
}
