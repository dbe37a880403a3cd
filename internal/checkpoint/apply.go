package checkpoint

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"belay/internal/disk"
)

// apply carries out a plan. What it replaces is on record first and the marks
// come last, so an undo that is killed can be run again.
func (p *plan) apply() error {
	if err := p.recordStart(); err != nil {
		return err
	}
	return errors.Join(p.write(), p.recordMarks())
}

// write takes every step on the disk.
func (p *plan) write() error {
	w := &restorer{pack: p.store.pack, roots: map[string]*os.Root{}, modes: map[place]fs.FileMode{}}
	for _, s := range slices.Backward(p.steps) {
		w.run(s, w.clear)
	}
	for _, s := range p.steps {
		w.run(s, w.fill)
	}
	return w.close()
}

func (p *plan) recordStart() error {
	records := map[*pastTurn][]record{}
	for _, s := range p.steps {
		for _, c := range s.adopted {
			records[c.turn] = append(records[c.turn], record{Adopt: &adoption{c.index, c.change}})
		}
	}
	errs := []error{p.store.pack.sync()}
	for _, t := range p.turns {
		errs = append(errs, p.store.amend(t.number, append(records[t], record{Applying: true})...))
	}
	return errors.Join(errs...)
}

func (p *plan) recordMarks() error {
	var undone int64
	if !p.Redo {
		undone = time.Now().UnixNano()
	}
	indexes := map[*pastTurn][]int{}
	for _, s := range p.steps {
		for _, c := range s.changes[:s.passed] {
			c.undone, indexes[c.turn] = undone, append(indexes[c.turn], c.index)
		}
	}
	var errs []error
	for _, t := range p.turns {
		errs = append(errs, p.store.amend(t.number, record{Mark: &mark{indexes[t], undone}}))
	}
	return errors.Join(errs...)
}

// A restorer writes states to the disk, never outside the roots.
type restorer struct {
	pack  *pack
	roots map[string]*os.Root
	// modes are given to folders at the end, since they may forbid writing.
	modes map[place]fs.FileMode
}

type place struct {
	root *os.Root
	name string
}

func (at place) parent() place { return place{at.root, path.Dir(at.name)} }

// run does one half of a step, and stops the step if that fails.
func (w *restorer) run(s *step, half func(*step, place) error) {
	if s.Before == s.After {
		return
	}
	top, name, _ := s.roots.split(string(s.Path))
	root, err := w.open(s.roots.abs(top))
	if err == nil {
		err = half(s, place{root, name})
	}
	if err != nil {
		s.stop(Failed, err.Error())
	}
}

func (w *restorer) open(dir string) (*os.Root, error) {
	if root := w.roots[dir]; root != nil {
		return root, nil
	}
	if err := os.MkdirAll(dir, fs.ModePerm); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err == nil {
		w.roots[dir] = root
	}
	return root, err
}

// clear removes what cannot be replaced in one rename.
func (w *restorer) clear(s *step, at place) error {
	if s.Before.Kind == absent || s.After.Kind != absent && (s.Before.Kind == folder) == (s.After.Kind == folder) {
		return nil
	}
	w.unlock(at.parent())
	if err := at.root.Remove(at.name); err != nil {
		return err
	}
	delete(w.modes, at)
	return nil
}

// fill puts the new state in place, with the owner of what it replaces or else of its folder.
func (w *restorer) fill(s *step, at place) error {
	if s.After.Kind == absent {
		return nil
	}
	w.unlock(at.parent())
	heir, err := at.root.Lstat(at.name)
	if err != nil {
		heir, _ = at.root.Lstat(at.parent().name)
	}
	if err := w.put(s, at); err != nil || heir == nil || os.Geteuid() != 0 {
		return err
	}
	// Root may be working in another user's checkout. A change of owner would drop these bits.
	if s.After.Mode&(fs.ModeSetuid|fs.ModeSetgid) == 0 || s.After.Kind == folder {
		uid, gid := disk.Owner(heir)
		_ = at.root.Lchown(at.name, uid, gid) // Not every file system has owners.
	}
	return nil
}

func (w *restorer) put(s *step, at place) error {
	if s.After.Kind == folder {
		err := at.root.MkdirAll(at.name, fs.ModePerm)
		if err == nil {
			w.modes[at] = s.After.Mode
		}
		return err
	}
	if err := at.root.MkdirAll(at.parent().name, fs.ModePerm); err != nil {
		return err
	}
	if s.After.Kind == link {
		return w.relink(at, s.After.ID)
	}
	if s.Before.Kind == file && !slices.ContainsFunc(s.changes, func(c *pastChange) bool { return !c.InPlace }) {
		return w.overwrite(at, s.After)
	}
	return disk.Replace(at.root, at.name, func(f *os.File) error {
		return errors.Join(w.pack.writeTo(f, s.After.ID), f.Chmod(s.After.Mode))
	})
}

// overwrite keeps a file joined to its other names. It touches nothing until it has the whole content.
func (w *restorer) overwrite(at place, to state) error {
	var content bytes.Buffer
	if err := w.pack.writeTo(&content, to.ID); err != nil {
		return err
	}
	f, err := at.root.OpenFile(at.name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = content.WriteTo(f)
	return errors.Join(err, f.Truncate(to.Size), f.Chmod(to.Mode), f.Sync(), f.Close())
}

func (w *restorer) relink(at place, content id) error {
	var target strings.Builder
	if err := w.pack.writeTo(&target, content); err != nil {
		return err
	}
	temp := path.Join(at.parent().name, disk.TempName())
	if err := at.root.Symlink(target.String(), temp); err != nil {
		return err
	}
	return at.root.Rename(temp, at.name)
}

// unlock makes a read-only folder writable until the end. If it cannot, the write says so.
func (w *restorer) unlock(dir place) {
	const ownerAll = 0o700
	info, err := dir.root.Lstat(dir.name)
	if err != nil || !info.IsDir() || info.Mode()&ownerAll == ownerAll || dir.root.Chmod(dir.name, info.Mode()|ownerAll) != nil {
		return
	}
	if _, planned := w.modes[dir]; !planned {
		w.modes[dir] = info.Mode()
	}
}

func (w *restorer) close() error {
	var errs []error
	deepestFirst := func(a, b place) int { return len(b.name) - len(a.name) }
	for _, dir := range slices.SortedFunc(maps.Keys(w.modes), deepestFirst) {
		errs = append(errs, dir.root.Chmod(dir.name, w.modes[dir]))
	}
	for _, root := range w.roots {
		errs = append(errs, root.Close())
	}
	return errors.Join(errs...)
}
