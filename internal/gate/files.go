package gate

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"belay/internal/cmdline"
	"belay/internal/config"
	"belay/internal/disk"
	"belay/internal/tool"
)

// A target is a file that a command names.
type target struct {
	// path is resolved as in effects when inside, and else absolute.
	path   string
	inside bool
	// written is the absolute path before any link is followed.
	written string
}

// targets returns the files that a word stands for, and false when only the running shell can tell.
func (j *judge) targets(word cmdline.Word, dir string) (found []target, known bool) {
	written := word.Path(dir)
	if written == "" {
		return nil, false
	}
	paths := []string{written}
	if base, _, deep := strings.Cut(written, "**"); word.Glob && deep && !j.locate(filepath.Dir(base)).inside {
		paths[0] = filepath.Dir(base) // too much to search
	} else if word.Glob {
		pattern := word.Path(config.EscapePattern(filepath.ToSlash(dir)))
		matches, _ := doublestar.FilepathGlob(pattern, doublestar.WithNoFollow()) // a bad pattern stands for itself
		// The shell's * skips names that begin with a dot; find's does not.
		hidden := strings.HasPrefix(filepath.Base(written), ".") || strings.Contains(word.Text, "**")
		matches = slices.DeleteFunc(matches, func(match string) bool { return !hidden && strings.HasPrefix(filepath.Base(match), ".") })
		if len(matches) > 0 {
			paths = matches
		}
	}
	for _, path := range paths {
		found = append(found, j.locate(path))
	}
	return found, true
}

func (j *judge) locate(written string) target {
	if j.Resolve != nil {
		if resolved, err := j.Resolve(written); err == nil {
			return target{resolved, true, written}
		}
	}
	return target{filepath.ToSlash(written), false, written}
}

// isScratch reports whether an absolute word names a stream, or a file in a
// temporary folder or one that the user opened to commands.
func (j *judge) isScratch(word cmdline.Word, t target) bool {
	within := func(folder string) bool { return disk.Under(t.path, filepath.ToSlash(folder)) }
	// A workspace or a home in /tmp is not temporary, nor is what lies around it.
	touches := func(folder string) bool {
		return folder != "" && (within(folder) || disk.Under(folder, t.path))
	}
	temporary := isAbsolute(word.Text) && within("/tmp") && !touches(j.Root) && !touches(j.Home)
	return !t.inside && (temporary || within("/dev/fd") || cmdline.Among(t.path, "/dev/null /dev/stdout /dev/stderr /dev/tty") ||
		j.Writable != nil && slices.ContainsFunc(j.Writable(), within))
}

// redirect holds a redirect to what the file tools may do.
func (j *judge) redirect(redirect cmdline.Redirect) {
	if !redirect.Write {
		j.mentioned(redirect.File, redirect.Dir)
		return
	}
	for _, t := range j.changed(redirect.File, redirect.Dir) {
		switch subject := "Writing " + t.path; {
		case j.isScratch(redirect.File, t), t.inside && j.excepted.Holds(t.path):
		case !t.inside:
			j.deny("%s is outside the workspace, where nothing may be written. Use the workspace or $TMPDIR; the user can add a folder with --add-dir.", t.path)
		case j.needWritable(subject):
			j.need(tool.Write, "write", func(r rule) bool { return r.coversPath(t.path) }, subject, pathRule(t.path))
		}
	}
}

// mentioned applies the read rules to a word that may be a path.
func (j *judge) mentioned(word cmdline.Word, dir string) {
	if j.find(Deny, "read", anyRule) == nil && j.find(Ask, "read", anyRule) == nil {
		return
	}
	if _, value, ok := strings.Cut(word.Text, "="); ok && strings.HasPrefix(word.Text, "-") {
		word.Text = value
	}
	found, known := j.targets(word, dir)
	if !known {
		j.suspect("read", word.Text, anyRule)
	}
	for _, t := range found {
		j.restrict("read", "Reading "+t.path, func(r rule) bool { return r.coversPath(t.path) })
	}
}

// changed applies the write rules to a word that names files to change, and returns those.
func (j *judge) changed(word cmdline.Word, dir string) []target {
	found, known := j.targets(word, dir)
	if !known {
		j.suspect("write", word.Text, anyRule)
	}
	for _, t := range found {
		j.restrict("write", "Changing "+t.path, func(r rule) bool { return r.coversPath(t.path) })
		if t.inside && !j.sandboxed() && j.isProtected(t.path) { // the sandbox holds these read-only
			j.askProtected(t.path)
		}
	}
	return found
}

// arguments applies the path rules to a call's words, and returns the hazards among the files that it changes.
func (j *judge) arguments(c cmdline.Call) (found []hazard) {
	if c.Wrapper || cmdline.Among(c.Name(), "echo printf test [") {
		return nil
	}
	for _, word := range c.Words[1:] {
		if !word.Unknown || prints(c) || c.Name() == "cp" { // to any other program, most words are no paths
			j.mentioned(word, c.Dir)
		}
	}
	for _, i := range c.Changes() {
		word := c.Words[i]
		word.Text = strings.TrimPrefix(word.Text, "of=")
		targets := j.changed(word, c.Dir)
		reason := ""
		if c.Removes(i) {
			reason = j.removal(c, word, targets)
		} else if c.Name() == "dd" && strings.HasPrefix(word.Text, "/dev/") && len(targets) > 0 && !j.isScratch(word, targets[0]) {
			reason = "writes to a device"
		}
		if reason != "" {
			found = append(found, hazard{i, reason})
		}
	}
	return found
}

// removal says why taking targets away is a hazard, or returns "".
func (j *judge) removal(c cmdline.Call, word cmdline.Word, targets []target) string {
	if targets == nil && c.Name() == "rm" && c.Option("rR", "recursive") > 0 {
		return "deletes folders that are known only once it runs; name them"
	}
	for _, t := range targets {
		info, err := os.Lstat(t.written)
		if err == nil && info.Mode()&os.ModeSymlink != 0 && !strings.HasSuffix(word.Text, "/") {
			if t = j.locate(filepath.Dir(t.written)); t.inside && !inGitFolder(t.path) {
				continue // only the link goes
			}
		} else if err == nil && info.IsDir() {
			j.restrict("write", "Removing "+t.path, func(r rule) bool { return r.liesIn(t.path) })
		}
		switch {
		case err != nil, j.isScratch(word, t) && strings.HasPrefix(t.path, "/tmp/") && j.sandboxed(): // its /tmp is private
		case inGitFolder(t.path) || c.Name() != "mv" && holdsRepository(t.written):
			return "takes away git's own files" + irreversible
		case c.Name() == "mv":
		case !t.inside || j.Undoable == nil || !j.Undoable(t.path):
			return "deletes " + t.path + ", which undo does not cover"
		}
	}
	return ""
}

func holdsRepository(folder string) bool {
	_, err := os.Lstat(filepath.Join(folder, ".git"))
	return err == nil
}
