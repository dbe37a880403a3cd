package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"belay/internal/disk"
	"belay/internal/git"
)

// errConflict marks one path that cannot be merged.
var errConflict = errors.New("conflict")

// A planner works out a merge without changing a file. It compares what git
// would store, so line endings and filters make no conflicts of their own.
type planner struct {
	*Isolated
	parent, child *os.Root
	// deleted has the parent's files that the edits so far remove.
	deleted map[string]bool
}

// plan returns the edits, deletions first, since those make room for the rest.
func (p *planner) plan(ctx context.Context) (edits []edit, err error) {
	changes, err := p.changes(ctx)
	if err != nil || changes == nil {
		return nil, err
	}
	ours, err := p.repo.current(ctx, p.repo.top)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(changes, func(a, b change) int { return len(a.theirs.mode) - len(b.theirs.mode) })
	p.deleted = map[string]bool{}
	var conflicts []string
	for _, c := range changes {
		switch e, err := p.edit(ctx, c, ours[c.path]); {
		case errors.Is(err, errConflict):
			conflicts = append(conflicts, p.repo.shown(c.path))
		case err != nil:
			return nil, err
		case !e.old.equal(e.new):
			edits, p.deleted[c.path] = append(edits, e), e.new.absent()
		}
	}
	if conflicts != nil {
		return nil, &ConflictError{p.Path, conflicts}
	}
	return edits, nil
}

func (p *planner) edit(ctx context.Context, c change, ours version) (e edit, err error) {
	switch {
	case c.theirs.mode == submoduleMode || c.base.mode == submoduleMode:
		return e, errConflict
	case ours == c.theirs:
		return e, nil
	}
	e.path = c.path
	if e.old, err = p.existing(c); err != nil {
		return e, err
	}
	if c.theirs != (version{}) {
		if e.new, err = readFile(p.child, c.path); err != nil {
			return e, err
		}
	}
	switch {
	case ours.isRegular() && c.base.isRegular() && c.theirs.isRegular():
		e.new, err = p.combine(ctx, c, ours, e)
	case e.old.equal(e.new):
	case ours != c.base, ours == version{} && !e.old.absent(): // The second is a file that the parent ignores.
		err = errConflict
	}
	return e, err
}

// existing returns the parent's file at a change's path. It is a conflict if
// something that stays is in the way: a file or link above it, or a folder at it.
func (p *planner) existing(c change) (file, error) {
	for dir := path.Dir(c.path); dir != "."; dir = path.Dir(dir) {
		if p.deleted[dir] {
			return file{}, nil
		}
	}
	for dir := path.Dir(c.path); dir != "."; dir = path.Dir(dir) {
		if info, err := p.parent.Lstat(dir); err == nil && !info.IsDir() {
			return file{}, errConflict
		}
	}
	if info, err := p.parent.Lstat(c.path); err != nil || !info.IsDir() {
		return readFile(p.parent, c.path)
	}
	return file{}, fs.WalkDir(p.parent.FS(), c.path, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !p.deleted[name] {
			return errConflict
		}
		return err
	})
}

// combine merges a regular file's mode and its content, each on its own.
func (p *planner) combine(ctx context.Context, c change, ours version, e edit) (merged file, err error) {
	merged = e.old
	if c.theirs.mode != c.base.mode {
		if merged.mode &^= 0o111; c.theirs.mode == executableMode {
			merged.mode |= merged.mode & 0o444 >> 2
		}
	}
	switch {
	case c.theirs.id == c.base.id || c.theirs.id == ours.id:
	case ours.id == c.base.id:
		merged.data = e.new.data
	default:
		merged.data, err = p.mergeText(ctx, c.path, ours.id, c.base.id, c.theirs.id)
	}
	return merged, err
}

// mergeText merges three blobs, and returns the result as git would check it out at name.
func (p *planner) mergeText(ctx context.Context, name string, blobs ...string) ([]byte, error) {
	temp, err := os.MkdirTemp(p.repo.store, disk.TempPrefix)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(temp)
	g, files := p.repo.git(p.repo.top), make([]string, len(blobs))
	for i, id := range blobs {
		files[i] = filepath.Join(temp, id)
		text, err := g.Run(ctx, "cat-file", "blob", id)
		if err := errors.Join(err, os.WriteFile(files[i], []byte(text), disk.FileMode)); err != nil {
			return nil, err
		}
	}
	// It writes to the first file, and fails for overlapping changes and for binary files.
	if _, err := g.Run(ctx, append([]string{"merge-file", "--quiet"}, files...)...); err != nil {
		if _, refused := errors.AsType[*git.Error](err); refused {
			return nil, errConflict
		}
		return nil, err
	}
	id, err := g.Line(ctx, "hash-object", "-w", "--no-filters", files[0])
	if err != nil {
		return nil, err
	}
	text, err := g.Run(ctx, "cat-file", "--filters", "--path="+name, id)
	return []byte(text), err
}
