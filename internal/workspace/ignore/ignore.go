// Package ignore matches paths against files in the format of .gitignore.
package ignore

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"belay/internal/disk"
)

// Rules is a stack of ignore files, in which a later one wins. It never
// changes once made, and the nil Rules ignores nothing.
type Rules struct {
	parent   *Rules
	prefix   string // the folder that the patterns start from, with its slash
	patterns []pattern
}

type pattern struct {
	glob string
	// head and tail are the plain text at the ends of glob, which rule out
	// most paths at little cost.
	head, tail                     string
	negated, anchored, foldersOnly bool
}

// New returns the rules of one file in dir. Paths have forward slashes, and
// "." is the folder that relative ones start from.
func New(dir string, file []byte) *Rules {
	r := &Rules{}
	if dir != "." {
		r.prefix = strings.TrimSuffix(dir, "/") + "/"
	}
	for line := range strings.SplitSeq(disk.Text(file), "\n") {
		if p, ok := parse(line); ok {
			r.patterns = append(r.patterns, p)
		}
	}
	return r
}

// With returns r with one more file, which lies in dir.
func (r *Rules) With(dir string, file []byte) *Rules {
	added := New(dir, file)
	added.parent = r
	return added
}

// Match reports whether the rules ignore the path itself. That all under an
// ignored folder is ignored too is left to the caller, who walks from the top.
func (r *Rules) Match(name string, isDir bool) bool {
	base := path.Base(name)
	for ; r != nil; r = r.parent {
		relative, inside := strings.CutPrefix(name, r.prefix)
		if !inside {
			continue
		}
		for _, p := range slices.Backward(r.patterns) {
			subject := base
			if p.anchored {
				subject = relative
			}
			if (isDir || !p.foldersOnly) && p.matches(subject) {
				return !p.negated
			}
		}
	}
	return false
}

func (p pattern) matches(name string) bool {
	return strings.HasPrefix(name, p.head) && strings.HasSuffix(name, p.tail) && doublestar.MatchUnvalidated(p.glob, name)
}

func parse(line string) (p pattern, ok bool) {
	glob := strings.TrimRight(line, " ")
	if backslashes := len(glob) - len(strings.TrimRight(glob, `\`)); backslashes%2 == 1 && glob != line {
		glob += " "
	}
	glob, p.negated = strings.CutPrefix(glob, "!")
	glob, p.foldersOnly = strings.CutSuffix(glob, "/")
	if glob == "" || line[0] == '#' {
		return p, false
	}
	p.anchored = strings.Contains(glob, "/")
	p.glob = translate(strings.TrimPrefix(glob, "/"))
	p.head, p.tail = p.glob, p.glob
	if first := strings.IndexAny(p.glob, `*?[\`); first >= 0 {
		p.head = p.glob[:first]
		p.tail = strings.TrimPrefix(p.glob[strings.LastIndexAny(p.glob, `*?]\`)+1:], "/")
	}
	return p, doublestar.ValidatePattern(p.glob)
}

// translate turns git's dialect into doublestar's: braces are plain text,
// classes have no names, and a/** is what is inside a, without a itself.
func translate(glob string) string {
	if strings.ContainsAny(glob, "{}[") {
		glob = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`,
			"[:digit:]", "0-9", "[:lower:]", "a-z", "[:upper:]", "A-Z", "[:alpha:]", "a-zA-Z",
			"[:alnum:]", "a-zA-Z0-9", "[:xdigit:]", "a-fA-F0-9", "[:space:]", " \t").Replace(glob)
	}
	if strings.HasSuffix(glob, "/**") {
		glob += "/*"
	}
	return glob
}
