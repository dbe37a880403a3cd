package hook

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"belay/internal/cmdline"
)

// A matcher says whether a hook is for a name: a tool's, a source, a trigger.
type matcher func(name string) bool

// compileMatcher reads plain names as a list, in any letter case, and anything else as an unanchored regular expression.
func compileMatcher(text string) (matcher, error) {
	if text = strings.TrimSpace(text); text == "" || text == "*" {
		return func(string) bool { return true }, nil
	}
	if !strings.ContainsAny(text, `.*+?^$()[]{}\`) {
		names := strings.FieldsFunc(text, func(r rune) bool { return r == '|' || r == ',' || r == ' ' })
		return func(name string) bool {
			return slices.ContainsFunc(names, func(listed string) bool { return strings.EqualFold(listed, name) })
		}, nil
	}
	pattern, err := regexp.Compile(text)
	if err != nil {
		return nil, fmt.Errorf("the matcher %.80q is not a regular expression in Go's syntax (%w)", text, err)
	}
	return pattern.MatchString, nil
}

// applies reports whether a hook is for an input, which came from belay's tool of that name, if any.
func (c command) applies(in Input, tool, root string) bool {
	switch in.Event {
	case UserPromptSubmit, Stop:
		return true
	case PreToolUse, PostToolUse, PostToolUseFailure:
		named := c.matches(in.ToolName) || c.matches(tool) || in.ToolName == "Task" && c.matches("Agent")
		return named && (c.If == "" || fits(c.If, in, root))
	}
	return c.matches(in.Source + in.Trigger + in.AgentType + in.NotificationType + in.Reason) // an event has only one of them
}

// fits reads a condition such as Bash(git *) or Edit(src/**).
func fits(condition string, in Input, root string) bool {
	name, pattern, narrow := strings.Cut(strings.TrimSuffix(strings.TrimSpace(condition), ")"), "(")
	if name != in.ToolName && (name != "Edit" || !cmdline.Among(in.ToolName, "Write MultiEdit")) {
		return false
	}
	input := parseObject(in.ToolInput)
	switch path := input.text("file_path"); {
	case narrow && name == "Bash":
		return fitsCommand(pattern, input.text("command"), root)
	case narrow && path != "":
		relative, _ := filepath.Rel(root, path)
		return doublestar.MatchUnvalidated("**/"+strings.TrimLeft(strings.TrimPrefix(pattern, "./"), "/"), filepath.ToSlash(relative))
	}
	return true
}

// fitsCommand looks at every part of a command line. One that cannot be read fits.
func fitsCommand(pattern, text, root string) bool {
	script, err := cmdline.Parse(text, root, "")
	wildcard := strings.ReplaceAll(regexp.QuoteMeta(strings.Replace(pattern, ":*", " *", 1)), `\*`, ".*")
	expression := regexp.MustCompile("(?s)^" + strings.ToValidUTF8(wildcard, "") + " ?$")
	return err != nil || slices.ContainsFunc(script.Calls, func(call cmdline.Call) bool {
		var line strings.Builder
		for _, word := range call.Words {
			line.WriteString(word.Text + " ")
		}
		return call.Words[0].Unknown || expression.MatchString(line.String())
	})
}
