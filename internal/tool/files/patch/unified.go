package patch

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
)

const noFile = "/dev/null"

func (p *parser) atUnified() bool { return p.sees(0, "diff --git ") || p.atNames() }

// atNames asks for all three lines, since a hunk may remove "-- a" and add "++ b".
func (p *parser) atNames() bool { return p.sees(0, "--- ") && p.sees(1, "+++ ") && p.sees(2, "@@") }

// unified reads one file of a unified diff.
func (p *parser) unified() (file File, err error) {
	if names, ok := p.take("diff --git "); ok {
		// Unless the file moves, which later lines tell, the two names are equally long.
		file.Path = strings.TrimPrefix(unquote(names[(len(names)+1)/2:]), "b/")
		if err := p.gitHeaders(&file); err != nil {
			return file, err
		}
	}
	if p.atNames() {
		from, _ := p.take("--- ")
		to, _ := p.take("+++ ")
		file.name(unquote(from), unquote(to))
	}
	file.Hunks, err = p.hunks()
	return file, err
}

// gitHeaders reads the lines between "diff --git" and "---".
func (p *parser) gitHeaders(file *File) error {
	for ; p.more(); p.at++ {
		switch line := p.lines[p.at]; {
		case p.sees(0, "rename from "):
			file.Path = unquote(strings.TrimPrefix(line, "rename from "))
		case p.sees(0, "rename to "):
			file.MoveTo = unquote(strings.TrimPrefix(line, "rename to "))
		case p.sees(0, "deleted file mode "):
			file.Op = Delete
		case line == "new file mode 100644":
			file.Op = Add
		case line == "new file mode 100755":
			file.Op, file.Mode = Add, 0o755
		case line == "new mode 100644":
			file.Mode = 0o644
		case line == "new mode 100755":
			file.Mode = 0o755
		case p.sees(0, "Binary files ", "GIT binary patch", "copy from ", "new file mode ", "new mode "):
			return errors.New("binary files, copies and links cannot be patched; use a command")
		case !p.sees(0, "index ", "old mode ", "similarity index ", "dissimilarity index "):
			return nil
		}
	}
	return nil
}

// name takes the paths of the --- and +++ lines.
func (f *File) name(from, to string) {
	prefixed := (from == noFile || strings.HasPrefix(from, "a/")) && (to == noFile || strings.HasPrefix(to, "b/"))
	if prefixed {
		from, to = strings.TrimPrefix(from, "a/"), strings.TrimPrefix(to, "b/")
	}
	switch {
	case from == noFile:
		f.Op, f.Path = Add, to
	case to == noFile:
		f.Op, f.Path = Delete, from
	case from != to && (prefixed || f.MoveTo != ""):
		f.Path, f.MoveTo = from, to
	default:
		f.Path = to // diff -u x.orig x
	}
}

// unquote drops the time that diff puts after a name, and git's quoting.
func unquote(name string) string {
	name, _, _ = strings.Cut(name, "\t")
	plain, _ := strconv.Unquote(name)
	return cmp.Or(plain, name)
}
