package cmdline

import (
	"path"
	"slices"
	"strings"
)

// find records what -exec starts, and -delete as the rm that it amounts to.
func (r *reader) find(c Call) {
	for i := 1; i < len(c.Words); i++ {
		inner := Call{Dir: c.Dir, Altered: c.Altered}
		if c.Arg(i) == "-delete" {
			inner.Words = append([]Word{{Text: "rm"}, {Text: "-r"}}, found(c)...)
		} else if Among(c.Arg(i), "-exec -execdir -ok -okdir") {
			for i++; i < len(c.Words) && !Among(c.Arg(i), "; +"); i++ {
				if word := c.Words[i]; word.Text == "{}" && len(inner.Words) > 0 {
					inner.Words = append(inner.Words, found(c)...)
				} else {
					inner.Words = append(inner.Words, withInput(c.Words[i:i+1], "{}")[0])
				}
			}
		}
		if len(inner.Words) > 0 {
			r.call(inner, input{}, &scope{})
		}
	}
}

// found returns patterns that cover all that a find can yield.
func found(c Call) []Word {
	first := 1
	for Among(c.Arg(first), "-H -L -P") {
		first++
	}
	end := first
	for end < len(c.Words) && !strings.HasPrefix(c.Arg(end), "-") && !Among(c.Arg(end), "( !") {
		end++
	}
	starts := slices.Clone(c.Words[first:end])
	if len(starts) == 0 {
		starts = []Word{{Text: "."}}
	}
	// A -name narrows the search only if it comes before any action, and nothing offers a way round it.
	name := slices.IndexFunc(c.Words, func(w Word) bool { return Among(w.Text, "-name -delete -exec -execdir -ok -okdir ! -not") })
	if c.Arg(name) != "-name" || name+1 == len(c.Words) || slices.ContainsFunc(c.Words, func(w Word) bool { return Among(w.Text, "-o -or ,") }) {
		return starts
	}
	for i, start := range starts {
		starts[i] = Word{Text: path.Join(start.Text, "**", c.Arg(name+1)), Unknown: start.Unknown || c.Words[name+1].Unknown, Glob: true}
	}
	return starts
}
