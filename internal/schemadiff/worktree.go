package schemadiff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"belay/internal/disk"
	"belay/internal/git"
	"belay/internal/proc"
)

// errNoCommit is wrapped by the error for a base that names none.
var errNoCommit = errors.New("names no commit")

var errTooLarge = fmt.Errorf("it is larger than %d MB", largestFile>>20)

// Latest is [WorkTree] for the uncommitted changes, or if there are none for the last commit.
func Latest(ctx context.Context, runner proc.Runner, dir string, paths ...string) (changes Changes, base string, err error) {
	if changes, err = WorkTree(ctx, runner, dir, "HEAD", paths...); err != nil || len(changes) > 0 {
		return changes, "HEAD", err
	}
	if changes, err = WorkTree(ctx, runner, dir, "HEAD~1", paths...); errors.Is(err, errNoCommit) {
		return nil, "HEAD", nil
	}
	return changes, "HEAD~1", err
}

// WorkTree compares the files in the absolute folder dir, untracked ones too, with those of the commit
// base. A base such as "main..." means where HEAD left main. If there are paths, absolute or relative to
// dir, only changes at or below them count. It reads no file of a schema that has not changed.
func WorkTree(ctx context.Context, runner proc.Runner, dir, base string, paths ...string) (Changes, error) {
	if _, err := git.Discover(dir); err != nil {
		return nil, fmt.Errorf("%s is %w, so there is no commit to compare with", dir, err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	t := tree{git.New(runner, dir), root}
	commit, err := t.commit(ctx, base)
	if errors.Is(err, errNoCommit) && base == "HEAD" {
		return nil, nil // Before the first commit there is nothing to break.
	} else if err != nil {
		return nil, err
	}
	blobs, err := t.changed(ctx, commit, paths)
	if err != nil || len(blobs) == 0 {
		return nil, err
	}
	units, err := t.units(ctx, blobs)
	return compareUnits(units), err
}

type tree struct {
	git  git.Git
	root *os.Root
}

func (t tree) commit(ctx context.Context, base string) (string, error) {
	name, forkPoint := strings.CutSuffix(base, "...")
	id, err := t.git.Commit(ctx, name)
	if err == nil && forkPoint {
		id, err = t.git.Line(ctx, "merge-base", id, "HEAD")
	}
	if git.Exited(err, 1) {
		return "", fmt.Errorf("%q %w", base, errNoCommit)
	}
	return id, err
}

// changed returns the old blob, or "", of each file that may be a schema and may differ from the commit's.
func (t tree) changed(ctx context.Context, commit string, paths []string) (map[string]string, error) {
	within := append([]string{"--"}, git.Literal(paths...)...)
	untracked, err := t.git.Run(ctx, append([]string{"ls-files", "-z", "--others", "--exclude-standard"}, within...)...)
	if err != nil {
		return nil, err
	}
	raw, err := t.git.Run(ctx, append([]string{"diff-index", "-z", "--raw", "--no-abbrev", "--no-renames", "--relative", commit}, within...)...)
	blobs := map[string]string{}
	for name := range strings.SplitSeq(untracked, "\x00") {
		blobs[name] = ""
	}
	for record := range slices.Chunk(strings.Split(raw, "\x00"), 2) {
		// The fields are the old and new mode, the old and new blob, and a letter.
		if fields := strings.Fields(record[0]); len(fields) == 5 && len(record) == 2 {
			blobs[record[1]] = ""
			if strings.HasPrefix(fields[0], ":100") {
				blobs[record[1]] = fields[2]
			}
		}
	}
	maps.DeleteFunc(blobs, func(name, _ string) bool { return !counts(name) })
	return blobs, err
}

// counts leaves out other languages, tests, dependencies and the migrations that undo others.
func counts(name string) bool {
	parts := strings.Split(strings.ToLower(name), "/")
	words := strings.FieldsFunc(parts[len(parts)-1], func(c rune) bool { return c == '.' })
	switch lang := languageOf(name); {
	case lang == "" || slices.ContainsFunc(parts, func(part string) bool {
		return slices.Contains([]string{"node_modules", "vendor", "testdata", "fixtures", "__fixtures__", "__tests__"}, part)
	}):
		return false
	case lang == tsLanguage:
		return !slices.Contains(words[1:], "test") && !slices.Contains(words[1:], "spec")
	case lang == sqlLanguage:
		undoes := slices.Contains(words, "down") || slices.Contains(words, "rollback") || slices.Contains(words, "undo")
		return !undoes && !isVersioned(path.Base(name), "U")
	}
	return true
}

// isVersioned knows Flyway's names, such as V2__add_users.sql.
func isVersioned(name, letter string) bool {
	version, found := strings.CutPrefix(name, letter)
	return found && version != "" && isDigit(version[0]) && strings.Contains(version, "__")
}

// unitOf returns the folder of a migration's series, or else the file's own name.
func unitOf(name string) string {
	if languageOf(name) != sqlLanguage {
		return name
	}
	numbered := func(name string) bool { return isDigit(path.Base(name)[0]) || isVersioned(path.Base(name), "V") }
	switch dir := path.Dir(name); {
	case numbered(name):
		return dir
	case numbered(dir):
		return path.Dir(dir)
	case strings.Contains(strings.ToLower(path.Base(dir)), "migrat"):
		return dir
	}
	return name
}

// units returns both versions of each schema that has a changed file.
func (t tree) units(ctx context.Context, blobs map[string]string) (units []unit, err error) {
	members := map[string][]string{}
	var series []string
	for name := range blobs {
		if unitOf(name) != name && members[unitOf(name)] == nil {
			series = append(series, unitOf(name))
		}
		members[unitOf(name)] = append(members[unitOf(name)], name)
	}
	if series != nil {
		tracked, err := t.git.Run(ctx, append([]string{"ls-files", "-z", "--"}, git.Literal(series...)...)...)
		if err != nil {
			return nil, err
		}
		for name := range strings.SplitSeq(tracked, "\x00") {
			if _, changed := blobs[name]; !changed && counts(name) && members[unitOf(name)] != nil {
				members[unitOf(name)] = append(members[unitOf(name)], name)
			}
		}
	}
	old, err := t.readBlobs(ctx, blobs)
	if err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		u := unit{language: languageOf(members[key][0])}
		for _, name := range slices.SortedFunc(slices.Values(members[key]), inVersionOrder) {
			now := t.readFile(name)
			u.new = append(u.new, now...)
			if blob, changed := blobs[name]; !changed {
				u.old = append(u.old, now...)
			} else if blob != "" {
				u.old = append(u.old, source{name, old[blob].text, old[blob].err})
			}
		}
		if !slices.Equal(u.old, u.new) {
			units = append(units, u)
		}
	}
	return units, nil
}

// readFile returns nothing for a file that is gone, or is a link.
func (t tree) readFile(name string) []source {
	info, err := t.root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular():
		return nil
	case err == nil && info.Size() > largestFile:
		return []source{{name: name, err: errTooLarge}}
	}
	data, err := t.root.ReadFile(name)
	return []source{{name, disk.Text(data), err}}
}

// readBlobs returns the sources by blob. It asks for many at once, but no more than git's output may hold.
func (t tree) readBlobs(ctx context.Context, blobs map[string]string) (map[string]source, error) {
	ids := without(slices.Collect(maps.Values(blobs)), []string{""})
	if len(ids) == 0 {
		return nil, nil
	}
	listed, err := t.git.WithInput(strings.Join(ids, "\n")+"\n").Run(ctx, "cat-file", "--batch-check=%(objectsize)")
	if err != nil {
		return nil, err
	}
	sources, sizes := map[string]source{}, map[string]int{}
	var batch []string
	total := 0
	for i, line := range strings.SplitN(listed, "\n", len(ids)) {
		size, err := strconv.Atoi(strings.TrimSpace(line))
		switch id := ids[i]; {
		case err != nil:
			return nil, fmt.Errorf("git cat-file: %s", line)
		case size > largestFile:
			sources[id] = source{err: errTooLarge}
		default:
			batch, sizes[id], total = append(batch, id), size, total+size
		}
		if batch == nil || total < largestFile && i < len(ids)-1 {
			continue
		}
		// Each blob comes between an empty header line and a newline.
		out, err := t.git.WithInput(strings.Join(batch, "\n")+"\n").Run(ctx, "cat-file", "--batch=")
		if err != nil || len(out) != total+2*len(batch) {
			return nil, cmp.Or(err, errors.New("git cat-file gave too little"))
		}
		for _, id := range batch {
			sources[id], out = source{text: disk.Text([]byte(out[1 : 1+sizes[id]]))}, out[sizes[id]+2:]
		}
		batch, total = nil, 0
	}
	return sources, nil
}

// inVersionOrder puts 2 before 10, V1__ before V1.1__, and what has a number before what has none.
func inVersionOrder(a, b string) int {
	key := func(name string) string {
		var padded strings.Builder
		for name = strings.Replace(strings.ReplaceAll("/"+name, "/V", "/"), "__", " ", 1); name != ""; {
			n := 1
			if isDigit(name[0]) {
				n = span(name, isDigit)
				padded.WriteString(strings.Repeat("0", max(0, 20-n)))
			}
			padded.WriteString(name[:n])
			name = name[n:]
		}
		return padded.String()
	}
	return cmp.Or(strings.Compare(key(a), key(b)), strings.Compare(a, b))
}
