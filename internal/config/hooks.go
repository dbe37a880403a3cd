package config

// Hooks maps the name of an event to the commands that it runs, in Claude Code's shape.
type Hooks map[string][]HookGroup

// A HookGroup holds the hooks that run when Matcher fits: a list of names, or a regular expression.
type HookGroup struct {
	Matcher string `json:"matcher,omitempty"`
	Hooks   []Hook `json:"hooks"`
}

// A Hook is one command.
type Hook struct {
	Type string `json:"type,omitempty" enum:"command"`
	// Command is shell text or, with Args, a program.
	Command string   `json:"command"`
	Args    []string `json:"args,omitzero"`
	// If narrows a hook on tools to the calls that fit, as in "Bash(git *)" or "Edit(*.go)".
	If             string  `json:"if,omitempty"`
	TimeoutSeconds float64 `json:"timeout,omitempty" max:"86400"`
	// Async runs it in the background, where it decides nothing.
	Async         bool   `json:"async,omitempty"`
	StatusMessage string `json:"statusMessage,omitempty"`
	// Sandbox confines one of the user's hooks; unless it is set, only in a guest's run. A project's always are.
	Sandbox *bool `json:"sandbox,omitempty"`
}

// HooksOf returns the hooks in force from the sources that pass test.
func (l *Loaded) HooksOf(test func(Source) bool) Hooks {
	hooks := Hooks{}
	for name := range l.Hooks {
		for _, a := range l.origins["hooks."+name] {
			if test(a.source) {
				hooks[name] = append(hooks[name], a.value.Interface().([]HookGroup)...)
			}
		}
	}
	return hooks
}
