package cmdline

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// input is where a call's standard input and arguments come from.
type input struct {
	redirects []*syntax.Redirect
	// piped and substituted say that a download feeds the one or the other.
	piped, substituted bool
}

// unknown stands for words that only the running command will see.
func unknown() Word { return Word{Text: "…", Unknown: true} }

// call records a call, then whatever it starts.
func (r *reader) call(c Call, in input, at *scope) {
	if r.budget.depth >= deepest || len(r.script.Calls) >= mostCalls {
		r.budget.err = errors.New("it holds too many commands, or nests them too deeply")
		return
	}
	r.budget.depth++
	defer func() { r.budget.depth-- }()
	name := c.Name()
	if name == "git" {
		c = foldGitOptions(c)
	}
	index := len(r.script.Calls)
	r.script.Calls = append(r.script.Calls, c)
	switch valued, skip, isWrapper := wrapperOptions(name); {
	case isWrapper:
		r.unwrap(c, valued, skip, in, at)
	case Among(name, "sh bash dash zsh ksh ash"):
		r.shell(c, in)
	case name == "eval" || name == "watch":
		r.nested(c, c.Words[firstOperand(c, "-n"):])
		at.dir = ""
	case name == "trap" && len(c.Words) > 2:
		if operands := c.Operands(); len(operands) > 0 && c.Arg(operands[0]) != "-" { // a dash resets the signals
			r.nested(c, []Word{c.Words[operands[0]]})
		}
	case name == "find":
		r.find(c)
	case Among(name, "cd pushd popd"):
		at.dir = r.changeDir(c)
	}
	recorded := &r.script.Calls[index]
	recorded.Downloaded = runsDownload(c, in)
	recorded.Wrapper = len(r.script.Calls) > index+1 && !strings.Contains(c.Arg(0), "/") && !Among(name, "find sudo doas")
}

// wrapperOptions says of a program that starts another which of its options
// take a value, and how many operands come before that other program.
func wrapperOptions(name string) (valued string, skip int, ok bool) {
	switch name {
	case "command", "builtin", "nohup", "setsid", "busybox":
	case "exec":
		valued = "-a"
	case "env":
		valued = "-u -C -S --unset --chdir --split-string"
	case "nice", "ionice":
		valued = "-n -c --adjustment"
	case "stdbuf":
		valued = "-i -o -e"
	case "time":
		valued = "-f -o --format --output"
	case "timeout":
		valued, skip = "-k -s --kill-after --signal", 1
	case "flock":
		valued, skip = "-w -E --timeout", 1
	case "xargs":
		valued = "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars"
	case "sudo", "doas":
		valued = "-u -g -C -D -h -p -U --user --group"
	default:
		return "", 0, false
	}
	return valued, skip, true
}

// firstOperand returns the index of the first word after the leading options.
func firstOperand(c Call, valued string) int {
	i := 1
	for ; strings.HasPrefix(c.Arg(i), "-") && !c.Words[i].Unknown; i++ {
		arg := c.Arg(i)
		if arg == "--" {
			return i + 1
		}
		// In a bundle such as -0n, the last letter may take the next word.
		bundled := arg != "-" && arg[1] != '-' && !Among(arg[:2], valued) && Among("-"+arg[len(arg)-1:], valued)
		if bundled || Among(arg, valued) {
			i++
		}
	}
	return min(i, len(c.Words))
}

func (r *reader) unwrap(c Call, valued string, skip int, in input, at *scope) {
	first := min(firstOperand(c, valued)+skip, len(c.Words))
	options, inner := Call{Words: c.Words[:first]}, c
	for ; strings.Contains(c.Arg(first), "=") && Among(c.Name(), "env sudo"); first++ {
		name, _, _ := strings.Cut(c.Arg(first), "=")
		inner.Altered = inner.Altered || choosesCode(name) || !syntax.ValidName(name)
	}
	inner.Words = c.Words[first:]
	switch name := c.Name(); {
	case name == "env" && options.Option("S", "split-string") > 0, name == "flock" && strings.HasPrefix(inner.Arg(0), "-"):
		inner.Words = []Word{unknown()}
	case len(inner.Words) == 0, name == "command" && options.Option("vV") > 0:
		return
	case name == "env" && options.Option("C", "chdir") > 0:
		inner.Dir = ""
	case name == "xargs":
		inner.Words, in = withInput(inner.Words, placeholder(options)), input{}
	}
	if !Among(c.Name(), "command builtin") {
		at = at.fork()
	}
	r.call(inner, in, at)
}

// placeholder returns the text that xargs replaces with its input.
func placeholder(options Call) string {
	i := options.Option("IJ")
	if i == 0 {
		return "{}"
	}
	if arg := options.Arg(i); !strings.HasSuffix(arg, "I") && !strings.HasSuffix(arg, "J") {
		return arg[strings.IndexAny(arg, "IJ")+1:]
	}
	return options.Arg(i + 1)
}

func withInput(words []Word, placeholder string) []Word {
	words = append(slices.Clone(words), unknown())
	for i := range words {
		words[i].Unknown = words[i].Unknown || strings.Contains(words[i].Text, placeholder)
	}
	return words
}

// shell reads the text that a shell is given with -c or on its input. A script in a file stays closed.
func (r *reader) shell(c Call, in input) {
	first := firstOperand(c, "-o -O --rcfile --init-file")
	options := Call{Words: c.Words[:first]}
	switch operands := c.Words[first:]; {
	case options.Option("", "version", "help") > 0:
	case options.Option("c") > 0:
		r.nested(c, operands[:min(1, len(operands))])
	case strings.HasPrefix(c.Arg(first), "+"):
		r.nested(c, []Word{unknown()})
	case len(operands) == 0 || options.Option("s") > 0 || strings.HasPrefix(c.Arg(first), "/dev/"):
		r.nested(c, []Word{r.hereText(in.redirects)})
	}
}

// hereText returns the here-document or here-string that is a call's only input.
func (r *reader) hereText(redirects []*syntax.Redirect) Word {
	text := unknown()
	for _, redirect := range redirects {
		switch {
		case redirect.Op == syntax.WordHdoc:
			text = r.word(redirect.Word, nil)
		case redirect.Hdoc != nil:
			body, quoted := redirect.Hdoc.Lit(), strings.ContainsAny(r.source(redirect.Word), `'"\`)
			text = Word{Text: body, Unknown: body == "" || !quoted && strings.Contains(body, `\`)}
		case redirect.Op == syntax.RdrIn:
			text = unknown()
		}
	}
	return text
}

// nested reads words that a call joins and runs as shell text.
func (r *reader) nested(c Call, words []Word) {
	var texts []string
	for _, word := range words {
		if word.Unknown || word.Glob {
			r.call(Call{Words: []Word{unknown()}, Dir: c.Dir}, input{}, &scope{})
			return
		}
		texts = append(texts, word.Text)
	}
	r.read(strings.Join(texts, " "), scope{dir: c.Dir, altered: c.Altered})
}

func (r *reader) changeDir(c Call) string {
	operands := c.Operands()
	switch {
	case c.Name() == "cd" && len(operands) == 0:
		return r.home
	case c.Name() == "popd" || len(operands) != 1 || c.Arg(operands[0]) == "-" || c.Words[operands[0]].Glob:
		return ""
	}
	return c.Words[operands[0]].Path(c.Dir)
}

func foldGitOptions(c Call) Call {
	first := firstOperand(c, "-C -c --git-dir --work-tree --namespace --config-env --attr-source")
	if first == len(c.Words) {
		return c
	}
	for i := 1; i < first; i++ {
		switch option := c.Arg(i); {
		case option == "-C":
			i++
			c.Dir = c.Words[i].Path(c.Dir)
		case option == "-c" && Among(strings.SplitN(c.Arg(i+1), "=", 2)[0], "user.name user.email color.ui core.quotepath"):
			i++
		case strings.HasPrefix(option, "alias."):
			c.Words = append(slices.Clone(c.Words[:first]), unknown())
		case !Among(option, "--no-pager -P --no-optional-locks"):
			c.Altered = true
		}
	}
	c.Words = slices.Concat(c.Words[:1], c.Words[first:])
	return c
}

// runsDownload reports whether a call takes its program from what the script has fetched.
func runsDownload(c Call, in input) bool {
	name := strings.TrimRight(c.Name(), "0123456789.")
	if c.Name() != "." && !Among(name, "sh bash dash zsh ksh ash fish source eval python node perl ruby php") {
		return false
	}
	program := firstOperand(c, "")
	fromInput := program == len(c.Words) || c.Arg(1) == "-" || c.Arg(1) == "-s"
	return in.piped && fromInput || in.substituted && (fromInput || c.Words[program].Unknown || strings.HasPrefix(c.Arg(program), "/dev/"))
}
