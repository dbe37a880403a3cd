// Package workflow runs declarative workflows: phases of agents, commands and
// approvals whose results feed one another. Every step is journalled by its
// content, so a run that was killed goes on where it was.
package workflow

import (
	"encoding/json"
	"iter"

	"belay/internal/config"
)

// Limits on a workflow, far above real use.
const (
	MaxSpecBytes = 1 << 20
	maxItems     = 100_000
	maxNesting   = 4
)

// A Spec is a workflow as it is written. The jsonschema tags are its reference.
type Spec struct {
	Schema      string                     `json:"$schema,omitempty"`
	Version     int                        `json:"version,omitempty" max:"1" jsonschema:"the format's version, 1"`
	Name        string                     `json:"name"`
	Description string                     `json:"description,omitempty"`
	Args        map[string]Arg             `json:"args,omitempty" jsonschema:"the inputs; one without a default is required"`
	Schemas     map[string]json.RawMessage `json:"schemas,omitempty" jsonschema:"JSON Schemas by name, for steps' results"`
	Phases      []Phase                    `json:"phases" jsonschema:"run in order"`
	Return      string                     `json:"return,omitempty" jsonschema:"the run's result; by default the last phase's"`
	Report      string                     `json:"report,omitempty" jsonschema:"a template shown to people"`
	Conclusion  string                     `json:"conclusion,omitempty" jsonschema:"a template of one word; blocked and unresolved fail the run, and recovered excuses its dropped steps"`
	Folder      string                     `json:"folder,omitempty" enum:"new,current" jsonschema:"the folder in .belay/specs that the run keeps its files in: a new one, or the current one"`
}

// An Arg is one input.
type Arg struct {
	Description string          `json:"description,omitempty"`
	Default     json.RawMessage `json:"default,omitempty"`
}

// A PhaseKind says what a phase does.
type PhaseKind string

// The kinds of phase.
const (
	Single   PhaseKind = "single"
	Fanout   PhaseKind = "fanout"
	Gates    PhaseKind = "gates"
	Command  PhaseKind = "command"
	Approval PhaseKind = "approval"
	Repeat   PhaseKind = "repeat"
	Value    PhaseKind = "value"
)

// A Phase is one stage of a workflow. Its kind says which fields it takes.
type Phase struct {
	ID   string    `json:"id"`
	Kind PhaseKind `json:"kind" enum:"single,fanout,gates,command,approval,repeat,value" jsonschema:"single, fanout, gates, command, approval, repeat or value"`
	When string    `json:"when,omitempty" jsonschema:"a selector; the phase is skipped if it is null, false, 0 or empty"`

	Step           *Step           `json:"step,omitempty" jsonschema:"single and fanout: the agent's work"`
	Over           json.RawMessage `json:"over,omitempty" jsonschema:"fanout and command: a list, or a selector of one"`
	DependsOn      string          `json:"dependsOn,omitempty" jsonschema:"fanout: a selector under item, giving the id fields of the items that must finish first"`
	WriteIsolation *Isolation      `json:"writeIsolation,omitempty" jsonschema:"required for a fanout that writes"`

	Command  []string          `json:"command,omitempty" jsonschema:"command: the program and its arguments, each a template"`
	Env      map[string]string `json:"env,omitempty" jsonschema:"command: variables, each a template"`
	TimeoutS int               `json:"timeoutS,omitempty" jsonschema:"command: seconds"`

	With map[string]string `json:"with,omitempty" jsonschema:"gates: task, gates, protect and unprotect at first, and later unfinished; each a template"`

	Prompt string `json:"prompt,omitempty" jsonschema:"approval: what the person is asked"`

	Phases []Phase `json:"phases,omitempty" jsonschema:"repeat: the phases of one round"`
	Until  string  `json:"until,omitempty" jsonschema:"repeat: a selector, checked after each round"`
	Max    int     `json:"max,omitempty" max:"1000" jsonschema:"repeat: the most rounds"`

	Cases []Case          `json:"cases,omitempty" jsonschema:"value: the first that fits gives the result"`
	Value json.RawMessage `json:"value,omitempty" jsonschema:"value: the result if no case fits; each text in it is a template"`
}

// A Step is one agent's assignment.
type Step struct {
	Summary           string          `json:"summary,omitempty" jsonschema:"a few words for the board"`
	Prompt            string          `json:"prompt"`
	Schema            json.RawMessage `json:"schema,omitempty" jsonschema:"a name in schemas, or a JSON Schema; without one the result is text"`
	Role              string          `json:"role,omitempty" jsonschema:"decides the step's access; by default it only reads"`
	Model             string          `json:"model,omitempty" jsonschema:"a tier or provider/model; by default the session's"`
	ThinkingLevel     string          `json:"thinkingLevel,omitempty" enum:"off,low,medium,high,max" jsonschema:"off, low, medium, high or max"`
	Tools             []string        `json:"tools,omitempty" jsonschema:"the tools that the step starts with"`
	Skills            []string        `json:"skills,omitempty" jsonschema:"loaded before the prompt"`
	Flags             map[string]bool `json:"flags,omitempty" jsonschema:"MCP servers to switch on"`
	DynamicExtensions []string        `json:"dynamicExtensions,omitempty" jsonschema:"tools that earlier steps published"`
	TimeoutS          int             `json:"timeoutS,omitempty" jsonschema:"seconds; by default there is no limit"`
}

// Isolation keeps the writers of a fan-out apart, in one of two ways.
type Isolation struct {
	Worktree bool     `json:"worktree,omitempty" jsonschema:"each step works in its own worktree, merged in order"`
	Paths    []string `json:"paths,omitempty" jsonschema:"templates; each step may write only these, and no two steps may overlap"`
}

// A Workflow is a [Spec] that has passed every check that needs no host.
type Workflow struct {
	Spec
	// Source names where Text came from.
	Source, Text string

	file config.File
}

// Parse reads and checks a workflow. Each mistake is a [*config.Error] that
// names its place and its fix.
func Parse(source, text string) (*Workflow, error) {
	if len(text) > MaxSpecBytes {
		return nil, &config.Error{Source: config.Source{File: source}, Problem: "a workflow may have at most 1 MB; pass large inputs as arguments or files"}
	}
	spec, file, err := config.Decode[Spec](source, text)
	if err != nil {
		return nil, err
	}
	w := &Workflow{Spec: spec, Source: source, Text: text, file: file}
	return w, w.validate()
}

// A placedPhase is a phase and its key in the file.
type placedPhase struct {
	*Phase
	key string
}

// walk yields phases and those inside them, in the order in which they are written.
func walk(phases []Phase, key string) iter.Seq[placedPhase] {
	return func(yield func(placedPhase) bool) {
		for i := range phases {
			p := placedPhase{&phases[i], keyOf(key, i)}
			if !yield(p) {
				return
			}
			for inner := range walk(p.Phases, p.key+".phases") {
				if !yield(inner) {
					return
				}
			}
		}
	}
}

// fansOut reports whether the phase has results rather than a result.
func (p *Phase) fansOut() bool { return p.Over != nil }

// overSelector returns Over when it is a selector and not a list.
func (p *Phase) overSelector() (text string, ok bool) {
	ok = json.Unmarshal(p.Over, &text) == nil
	return text, ok
}

// schemaOf returns the schema that a step's result must fit, or nil for text.
func (w *Workflow) schemaOf(step *Step) json.RawMessage {
	var name string
	if json.Unmarshal(step.Schema, &name) == nil {
		return w.Schemas[name]
	}
	return step.Schema
}
