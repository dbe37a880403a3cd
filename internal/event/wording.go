package event

import (
	"slices"
	"strings"
	"time"
)

// UnsandboxedWarning goes with an [Approval] that is Unsandboxed.
const UnsandboxedWarning = "It runs outside the sandbox, with all your files and the network."

// Verb returns what people call an everyday tool, and the name of any other.
func Verb(tool string) string {
	switch tool {
	case "read_file", "read_many_files":
		return "Read"
	case "search_files":
		return "Search"
	case "list_files":
		return "List"
	case "replace_in_file", "multi_edit", "apply_patch":
		return "Edit"
	case "write_file":
		return "Write"
	case "run_shell":
		return "Run"
	}
	return tool
}

// Facts returns the name and value of all that the command or the diff does not show.
func (a *Approval) Facts() [][2]string {
	var timeout, writes string
	if a.TimeoutSeconds > 0 {
		timeout = strings.Replace((time.Duration(a.TimeoutSeconds) * time.Second).String(), "m0s", "m", 1)
	}
	if a.Diff == "" {
		writes = strings.Join(a.Paths, ", ")
	}
	facts := [][2]string{
		{"folder", a.Dir}, {"timeout", timeout}, {"writes", writes}, {"hosts", strings.Join(a.Hosts, ", ")}, {"always", strings.Join(a.Rules, ", ")},
	}
	return slices.DeleteFunc(facts, func(fact [2]string) bool { return fact[1] == "" })
}
