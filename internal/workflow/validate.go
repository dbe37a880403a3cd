package workflow

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"belay/internal/agent"
	"belay/internal/plainjson"
)

var (
	namePattern     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z][\w-]{0,63}$`) })
	variablePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_]\w*$`) })
)

func keyOf(list string, i int) string { return fmt.Sprintf("%s.%d", list, i) }

// A validator gathers every mistake in a workflow.
type validator struct {
	*Workflow
	// visible holds the phases that a selector may name at this point.
	visible  map[string]*Phase
	problems []error
}

func (w *Workflow) validate() error {
	v := &validator{Workflow: w, visible: map[string]*Phase{}}
	v.checkName("name", w.Name)
	for _, name := range slices.Sorted(maps.Keys(w.Args)) {
		v.checkName("args."+name, name)
	}
	for _, name := range slices.Sorted(maps.Keys(w.Schemas)) {
		v.checkSchema("schemas."+name, w.Schemas[name])
	}
	ids := map[string]bool{"args": true, "item": true, "index": true}
	for p := range walk(w.Phases, "phases") {
		v.checkName(p.key+".id", p.ID)
		v.require(!ids[p.ID], p.key+".id", "%q is taken; give the phase another id", p.ID)
		ids[p.ID] = true
	}
	v.checkPhases(w.Phases, "phases", 0)
	_, hasSlug := w.Args["slug"]
	_, hasTitle := w.Args["title"]
	v.require(w.Folder == "" || hasSlug && (hasTitle || w.Folder != "new"), "folder", `needs the argument "slug": {"default": ""}, and a new one also "title"`)
	v.checkTemplate("return", w.Return, locals{})
	v.checkTemplate("report", w.Report, locals{})
	v.checkTemplate("conclusion", w.Conclusion, locals{})
	return errors.Join(v.problems...)
}

func (v *validator) require(holds bool, key, format string, args ...any) bool {
	if !holds {
		v.problems = append(v.problems, v.file.Errorf(key, format, args...))
	}
	return holds
}

func (v *validator) checkName(key, name string) {
	v.require(namePattern().MatchString(name), key, "needs a name of letters, digits, - and _ that starts with a letter")
}

func (v *validator) checkSchema(key string, schema json.RawMessage) {
	_, err := agent.SubmitResult(schema)
	v.require(err == nil, key, "is %v", err)
}

// locals says whether item and index mean anything at a place.
type locals struct{ item, index bool }

func (v *validator) checkPhases(phases []Phase, key string, depth int) {
	v.require(len(phases) > 0, key, "needs at least one phase")
	if !v.require(depth <= maxNesting, key, "repeats may be nested at most %d deep", maxNesting) {
		return
	}
	for i := range phases {
		v.checkPhase(placedPhase{&phases[i], keyOf(key, i)}, depth)
		v.visible[phases[i].ID] = &phases[i]
	}
}

func (v *validator) checkPhase(p placedPhase, depth int) {
	if !v.checkFields(p) {
		return
	}
	outside := locals{index: depth > 0}
	inside := locals{item: p.fansOut(), index: p.fansOut() || depth > 0}
	v.checkSelector(p.key+".when", p.When, outside)
	if over, ok := p.overSelector(); ok {
		v.require(over != "", p.key+".over", "is empty")
		v.checkSelector(p.key+".over", over, outside)
	} else if p.fansOut() {
		v.require(p.Over[0] == '[', p.key+".over", `must be a list, or a selector such as "{find.results}"`)
	}
	v.checkSelector(p.key+".dependsOn", p.DependsOn, inside)
	v.checkTemplate(p.key+".prompt", p.Prompt, inside)
	switch p.Kind {
	case Single, Fanout:
		v.checkStep(p, inside)
	case Gates:
		for _, name := range slices.Sorted(maps.Keys(p.With)) {
			v.checkTemplate(p.key+".with."+name, p.With[name], inside)
		}
	case Command:
		v.checkCommand(p, inside)
	case Value:
		v.checkCases(p, inside)
	case Repeat:
		// Within a repeat, a later phase stands for its previous round.
		for inner := range walk(p.Phases, "") {
			v.visible[inner.ID] = inner.Phase
		}
		v.checkPhases(p.Phases, p.key+".phases", depth+1)
		v.checkSelector(p.key+".until", p.Until, locals{index: true})
	}
}

// checkFields holds a phase to the fields that its kind needs and takes.
func (v *validator) checkFields(p placedPhase) bool {
	fields, known := map[PhaseKind]struct{ needs, takes string }{
		Single:   {"step", "writeIsolation"},
		Fanout:   {"step over", "writeIsolation dependsOn"},
		Gates:    {"", "with"},
		Command:  {"command", "over env timeoutS"},
		Approval: {"prompt", ""},
		Repeat:   {"phases until max", ""},
		Value:    {"value", "cases"},
	}[p.Kind]
	if !v.require(known, p.key, `needs a "kind": single, fanout, gates, command, approval, repeat or value`) {
		return false
	}
	var set map[string]json.RawMessage
	_ = json.Unmarshal(plainjson.Raw(p.Phase), &set) // what is unset is omitted
	before := len(v.problems)
	for name := range strings.FieldsSeq(fields.needs) {
		v.require(set[name] != nil, p.key, "a %s phase needs %q", p.Kind, name)
	}
	allowed := strings.Fields("id kind when " + fields.needs + " " + fields.takes)
	for _, name := range slices.Sorted(maps.Keys(set)) {
		v.require(slices.Contains(allowed, name), p.key+"."+name, "a %s phase does not take this; it takes %s", p.Kind, strings.Join(allowed, ", "))
	}
	return len(v.problems) == before
}

func (v *validator) checkStep(p placedPhase, in locals) {
	step, key := p.Step, p.key+".step"
	v.require(strings.TrimSpace(step.Prompt) != "", key, `needs a "prompt"`)
	v.checkTemplate(key+".prompt", step.Prompt, in)
	v.checkTemplate(key+".summary", step.Summary, in)
	v.checkTemplate(key+".model", step.Model, in)
	v.checkTemplates(key+".dynamicExtensions", step.DynamicExtensions, in)
	if step.Schema != nil && step.Schema[0] == '"' {
		v.require(v.schemaOf(step) != nil, key+".schema", "%s is not in schemas, which has: %s", step.Schema, names(v.Schemas))
	} else if step.Schema != nil {
		v.checkSchema(key+".schema", step.Schema)
	}
	if isolation := p.WriteIsolation; isolation != nil {
		v.require(isolation.Worktree != (len(isolation.Paths) > 0), p.key+".writeIsolation", `is either {"worktree": true} or {"paths": [...]}`)
		v.checkTemplates(p.key+".writeIsolation.paths", isolation.Paths, in)
	}
}

// checkCommand keeps values out of the places where they would be run.
func (v *validator) checkCommand(p placedPhase, in locals) {
	v.checkTemplates(p.key+".command", p.Command, in)
	if i := scriptIn(p.Command); i >= 0 {
		v.require(len(parseTemplate(p.Command[i]).selectors) == 0, keyOf(p.key+".command", i),
			`a value is never spliced into a script; pass it in "env" or as a later argument, and in a shell write "$NAME" or "$1"`)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		v.require(variablePattern().MatchString(name), p.key+".env."+name, "is not the name of a variable")
		v.checkTemplate(p.key+".env."+name, p.Env[name], in)
	}
}

// scriptIn returns the place of the word that an interpreter would run as a program,
// also behind a wrapper such as env or timeout, or -1.
func scriptIn(command []string) int {
	letters := map[string]string{"sh": "c", "bash": "c", "dash": "c", "zsh": "c", "ksh": "c", "fish": "c", "python": "c", "node": "ep", "perl": "eE", "ruby": "e"}
	var inline string // the interpreter's options that announce a script
	announced := false
	for i, word := range command {
		switch option := strings.HasPrefix(word, "-") && !strings.ContainsAny(word, " {"); {
		case inline == "":
			inline = letters[strings.TrimRight(path.Base(word), "0123456789.")]
		case option:
			announced = announced || word == "--eval" || !strings.HasPrefix(word, "--") && strings.ContainsAny(word, inline)
		case announced:
			return i
		case word != "pipefail": // a file, whose arguments follow
			return -1
		}
	}
	return -1
}

func (v *validator) checkSelector(key, text string, in locals) {
	if _, sole := parseTemplate(text).sole(); v.require(sole || text == "", key, `must be one selector, such as "{plan.result.ready}"`) {
		v.checkTemplate(key, text, in)
	}
}

func (v *validator) checkTemplates(key string, texts []string, in locals) {
	for i, text := range texts {
		v.checkTemplate(keyOf(key, i), text, in)
	}
}

func (v *validator) checkTemplate(key, text string, in locals) {
	for _, sel := range parseTemplate(text).selectors {
		problem := v.selectorProblem(sel, in)
		v.require(problem == "", key, "%s: %s", sel, problem)
	}
}

func (v *validator) selectorProblem(sel selector, in locals) string {
	var first string
	if len(sel.path) > 0 {
		first = sel.path[0]
	}
	phase, isPhase := v.visible[sel.root]
	_, declared := v.Args[first]
	switch {
	case sel.root == "args" && !declared:
		return "declare it under args, which has: " + names(v.Args)
	case sel.root == "item" && !in.item:
		return `there is an item only in the steps of a phase with "over"`
	case sel.root == "index" && (!in.index || first != ""):
		return `index is a number, in a phase with "over" or inside a repeat`
	case sel.root == "args" || sel.root == "item" || sel.root == "index":
		return ""
	case !isPhase:
		return fmt.Sprintf("no phase %q comes before this point (there is: %s); for the text itself, double the braces", sel.root, names(v.visible))
	}
	own := "result"
	if phase.fansOut() {
		own = "results"
	}
	switch {
	case first != own && first != "failures":
		return fmt.Sprintf("this phase has {%s.%s} and {%[1]s.failures}", sel.root, own)
	case first != "result" && len(sel.path) > 1 && sel.path[1] != flatten:
		return fmt.Sprintf("%s is a list; write {%s.%[1]s[].%[3]s}", first, sel.root, sel.path[1])
	}
	return ""
}

func names[V any](m map[string]V) string {
	if len(m) == 0 {
		return "none"
	}
	return strings.Join(slices.Sorted(maps.Keys(m)), ", ")
}
