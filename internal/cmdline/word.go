package cmdline

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// words returns the arguments that a command's words become, braces expanded.
func (r *reader) words(written []*syntax.Word, at *scope) []Word {
	var words []Word
	for _, word := range written {
		split := *word
		syntax.SplitBraces(&split)
		for each, err := range expand.BracesSeq(nil, &split) {
			if r.budget.words++; err != nil || r.budget.words > mostWords {
				r.budget.err = fmt.Errorf("it expands to more than %d words", mostWords)
				return nil
			}
			words = append(words, r.word(each, at))
		}
	}
	return words
}

func (r *reader) word(written *syntax.Word, at *scope) Word {
	var word Word
	var text strings.Builder
	r.spell(&text, &word, written.Parts, false, at)
	word.Text = text.String()
	if len(written.Parts) == 0 {
		return word
	}
	if first, ok := written.Parts[0].(*syntax.Lit); ok && strings.HasPrefix(first.Value, "~") {
		if rest := word.Text[1:]; r.home != "" && (rest == "" || rest[0] == '/') {
			word.Text = r.home + rest
		} else {
			word.Unknown = true
		}
	}
	return word
}

func (r *reader) spell(text *strings.Builder, word *Word, parts []syntax.WordPart, quoted bool, at *scope) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			word.Glob = unescape(text, part.Value, quoted) || word.Glob
		case *syntax.SglQuoted:
			value := part.Value
			if part.Dollar {
				value, _, _ = expand.Format(nil, value, nil) // without arguments it only reads escapes
			}
			text.WriteString(value)
		case *syntax.DblQuoted:
			r.spell(text, word, part.Parts, true, at)
		default:
			value, known := r.expansion(part, at)
			if !known || !quoted && strings.ContainsAny(value, " \t\n*?[") {
				value, word.Unknown = r.source(part), true
			}
			text.WriteString(value)
		}
	}
}

// unescape writes a literal without its backslashes, and reports whether it is a pattern.
func unescape(text *strings.Builder, value string, quoted bool) (glob bool) {
	for i := 0; i < len(value); i++ {
		if value[i] == '\\' && i+1 < len(value) && (!quoted || strings.IndexByte("$`\"\\", value[i+1]) >= 0) {
			i++
		} else if !quoted && strings.IndexByte("*?[", value[i]) >= 0 {
			glob = true
		}
		text.WriteByte(value[i])
	}
	return glob
}

// source returns a node as it was written.
func (r *reader) source(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(r.text))
	return r.text[min(int(node.Pos().Offset()), end):end]
}

// expansion returns the value of a variable or substitution, where the text alone settles it.
func (r *reader) expansion(part syntax.WordPart, at *scope) (value string, known bool) {
	if at == nil {
		return "", false
	}
	source := r.source(part)
	switch part := part.(type) {
	case *syntax.ParamExp:
		if part.Param != nil && (source == "$"+part.Param.Value || source == "${"+part.Param.Value+"}") {
			value = r.variable(part.Param.Value, at)
		}
	case *syntax.ProcSubst:
		value = "/dev/fd/63"
	case *syntax.CmdSubst:
		switch strings.Trim(source, "$()` ") {
		case "pwd":
			value = at.dir
		case "mktemp", "mktemp -d":
			value = tempPath
		}
	}
	return value, value != ""
}

func (r *reader) variable(name string, at *scope) string {
	given := map[string]string{"HOME": r.home, "PWD": at.dir, "TMPDIR": "/tmp"}[name]
	if given != "" && r.mentions(name) == 0 {
		return given
	}
	return r.values[name]
}

// mentions counts the places that could set a variable: all that name it but to read it.
func (r *reader) mentions(name string) int {
	count := 0
	for word := range strings.FieldsFuncSeq(r.text, func(c rune) bool {
		return c != '$' && c != '_' && c != '/' && c != '.' && c != '-' && !syntax.ValidName("a"+string(c))
	}) {
		if word == name {
			count++
		}
	}
	return count - strings.Count(r.text, "${"+name+"}")
}

// assign reads assignments, and keeps the value of a variable that has no other.
func (r *reader) assign(assigns []*syntax.Assign, at *scope) {
	const mostValues = 32
	for _, assign := range assigns {
		r.within(assign, at)
		if assign.Name == nil || assign.Value == nil || assign.Append || assign.Index != nil || at.maybe || len(r.values) >= mostValues {
			continue
		}
		r.values[assign.Name.Value] = ""
		if value := r.word(assign.Value, at); !value.Unknown && len(value.Text) < 4096 && r.mentions(assign.Name.Value) == 1 {
			r.values[assign.Name.Value] = value.Text
		}
	}
}

// literal returns the text of a word in which the shell has nothing to expand.
func literal(written *syntax.Word) (string, bool) {
	split := *written
	syntax.SplitBraces(&split)
	if slices.ContainsFunc(split.Parts, func(part syntax.WordPart) bool { _, ok := part.(*syntax.BraceExp); return ok }) {
		return "", false
	}
	word := (&reader{}).word(written, nil)
	return word.Text, !word.Unknown && !word.Glob
}

func altersPrograms(assigns []*syntax.Assign) bool {
	return slices.ContainsFunc(assigns, func(assign *syntax.Assign) bool {
		if assign.Name == nil { // an option, or a name that is worked out at run time
			return assign.Value != nil && !strings.HasPrefix(assign.Value.Lit(), "-")
		}
		return choosesCode(assign.Name.Value)
	})
}

// choosesCode reports whether a variable picks the program to run, or code for it to load.
func choosesCode(name string) bool {
	if strings.HasPrefix(name, "GIT_") {
		return !strings.HasPrefix(name, "GIT_AUTHOR_") && !strings.HasPrefix(name, "GIT_COMMITTER_")
	}
	return strings.HasPrefix(name, "LD_") || strings.HasPrefix(name, "DYLD_") ||
		Among(name, "PATH CDPATH HOME XDG_CONFIG_HOME IFS ENV BASH_ENV PS4 SHELL PAGER EDITOR VISUAL NODE_OPTIONS GOFLAGS PERL5OPT RUBYOPT")
}
