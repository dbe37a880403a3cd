// Package cmdline reads shell text without running it, and says what it would
// start and which files it would open. What only the running shell can know is
// marked as unknown, never guessed.
package cmdline

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/printable"
)

// A Script is every part of one command line.
type Script struct {
	// Calls are in the order written, with those inside substitutions, functions
	// and wrappers such as env, xargs and sh -c.
	Calls     []Call
	Redirects []Redirect
	// Recursive is set for a function that starts copies of itself.
	Recursive bool
	// Detaches is set when it starts a command with &.
	Detaches bool
	// Plain holds the arguments of each command when the text is nothing but
	// literal commands in a list, with no redirect other than 2>&1.
	Plain [][]string
}

// A Call is one program with its arguments. Git's own options, those before its
// subcommand, are folded into Dir and Altered.
type Call struct {
	// Words is never empty.
	Words []Word
	// Dir is the absolute working folder, or "" when it is unknown.
	Dir string
	// Wrapper is set when the call does nothing but start the calls after it.
	Wrapper bool
	// Altered is set when a variable or an option may change what the program is or starts.
	Altered bool
	// Downloaded is set when the call runs code that the script has just fetched.
	Downloaded bool
}

// A Redirect is a file that the shell itself opens.
type Redirect struct {
	File  Word
	Dir   string
	Write bool
}

// A Word is one argument, without its quotes.
type Word struct {
	// Text keeps as written any part that is unknown.
	Text    string
	Unknown bool
	// Glob is set when Text is a pattern that stands for the files it matches.
	Glob bool
}

// Path returns the absolute path that a word names from dir, or "" when that is unknown.
func (w Word) Path(dir string) string {
	switch {
	case w.Unknown:
		return ""
	case filepath.IsAbs(w.Text) || strings.HasPrefix(w.Text, "/"):
		return filepath.Clean(w.Text)
	case dir == "":
		return ""
	}
	return filepath.Join(dir, w.Text)
}

// tempPath stands for whatever mktemp returns.
const tempPath = "/tmp/$(mktemp)"

// Name returns the program's name in lower case without its folder, or "" when it is unknown.
func (c Call) Name() string {
	program := c.Words[0]
	dir, name := path.Split(program.Text)
	if program.Glob && name != "[" || program.Unknown && (dir == "" || strings.ContainsAny(name, "$`)}")) {
		return ""
	}
	return strings.TrimSuffix(strings.ToLower(name), ".exe")
}

// Arg returns the text of word i, or "" past the end.
func (c Call) Arg(i int) string {
	if i < 0 || i >= len(c.Words) {
		return ""
	}
	return c.Words[i].Text
}

// Option returns the index of the first word that [IsOption], or 0.
func (c Call) Option(letters string, names ...string) int {
	for i := 1; i < len(c.Words) && c.Arg(i) != "--"; i++ {
		if IsOption(c.Arg(i), letters, names...) {
			return i
		}
	}
	return 0
}

// Operands returns the indexes of the arguments that are not options.
func (c Call) Operands() []int {
	var indexes []int
	ended := false
	for i := 1; i < len(c.Words); i++ {
		if arg := c.Arg(i); ended || arg == "-" || !strings.HasPrefix(arg, "-") {
			indexes = append(indexes, i)
		} else {
			ended = arg == "--"
		}
	}
	return indexes
}

// String returns the call for a message, cut short if it is long.
func (c Call) String() string {
	const longest = 80
	var texts []string
	for _, word := range c.Words[:min(len(c.Words), longest)] {
		texts = append(texts, word.Text)
	}
	return printable.Cut(printable.OneLine(strings.Join(texts, " ")), longest)
}

// IsOption reports whether arg is one of these letters or long options, bundled
// or abbreviated as git and the GNU tools allow.
func IsOption(arg, letters string, names ...string) bool {
	long, isLong := strings.CutPrefix(arg, "--")
	if !isLong {
		return strings.HasPrefix(arg, "-") && strings.ContainsAny(arg, letters)
	}
	long, _, _ = strings.Cut(long, "=")
	return long != "" && slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, long) })
}

// Among reports whether word is in a list that is separated by spaces.
func Among(word, list string) bool {
	for item := range strings.FieldsSeq(list) {
		if item == word {
			return true
		}
	}
	return false
}

// Removes reports whether the call takes away the file at one of its [Call.Changes].
func (c Call) Removes(index int) bool {
	return Among(c.Name(), "rm unlink shred") || c.Name() == "mv" && index < len(c.Words)-1
}

// Changes returns the indexes of the words that a well-known program changes as files.
func (c Call) Changes() []int {
	operands := c.Operands()
	switch c.Name() {
	case "rm", "unlink", "shred", "mv", "tee", "touch", "truncate":
		return operands
	case "cp", "ln", "install":
		return operands[max(0, len(operands)-1):]
	case "chmod":
		return operands[min(1, len(operands)):]
	case "sed", "perl":
		if c.Option("i", "in-place") > 0 {
			return operands[min(1, len(operands)):]
		}
	case "dd":
		return slices.DeleteFunc(operands, func(i int) bool { return !strings.HasPrefix(c.Arg(i), "of=") })
	}
	return nil
}
