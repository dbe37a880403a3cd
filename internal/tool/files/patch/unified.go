package patch

import (
	"cmp"
	"errors"
	"io/fs"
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

func (p *parser) gitHeaders(file *File) error {
	for {
		if path, ok := p.take("rename from "); ok {
			file.Path = unquote(path)
		} else if path, ok := p.take("rename to "); ok {
			file.MoveTo = unquote(path)
		} else if _, ok := p.take("deleted file mode "); ok {
			file.Op = Delete
		} else if p.sees(0, "new file mode 100", "new mode 100") {
			p.mode(file)
		} else if p.sees(0, "index ", "old mode ", "similarity index ", "dissimilarity index ") {
			p.at++
		} else if p.sees(0, "Binary files ", "GIT binary patch", "copy from ", "new file mode ", "new mode ") {
			return errors.New("binary files, copies and links cannot be patched; use a command")
		} else {
			return nil
		}
	}
}

// mode reads a regular file's mode, of which git knows two.
func (p *parser) mode(file *File) {
	line, _ := p.take("new ")
	file.Mode = fs.FileMode(0o644)
	if strings.HasPrefix(line, "file ") {
		file.Op, file.Mode = Add, 0
	}
	if strings.HasSuffix(line, "755") {
		file.Mode = 0o755
	}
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
