package files

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"belay/internal/event"
)

// commit writes all of the plan or none of it.
func (p *plan) commit() error {
	var writes, deletions []*change
	for _, c := range p.changes {
		if !p.asPlanned(c) {
			return c.refuse(errors.New("something else changed it just now; read it again"))
		}
		switch {
		case c.idle():
		case c.after == nil:
			deletions = append(deletions, c)
		default:
			writes = append(writes, c)
		}
	}
	// Deletions come last, so that a crash in a move leaves two copies, not none.
	changes := slices.Concat(writes, deletions)
	folders := p.missingFolders(writes)
	for i, c := range changes {
		if err := p.set(c.path, c.after, c.newMode); err != nil {
			return errors.Join(fmt.Errorf("%s could not be written: %w", c.path, err), p.takeBack(changes[:i], folders))
		}
	}
	return nil
}

// known returns the files whose new content the model knows in full.
func (p *plan) known() (files []event.FileSpan) {
	for _, c := range p.changes {
		if c.unseen == nil {
			files = append(files, spanOf(c.path, 0, c.after))
		}
	}
	return files
}

// asPlanned reports whether a file is still what the user approved a change to.
func (p *plan) asPlanned(c *change) bool {
	resolved, _ := p.ws.Resolve(c.path)
	now, err := p.content(c.path)
	return err == nil && resolved == c.path && same(now, c.before)
}

func (p *plan) set(path string, data []byte, mode fs.FileMode) error {
	if data == nil {
		return p.ws.Remove(path)
	}
	return p.ws.Write(path, data, mode)
}

// missingFolders returns the folders that the writes will create, inner ones first.
func (p *plan) missingFolders(writes []*change) []string {
	var folders []string
	for _, c := range writes {
		for dir := path.Dir(c.path); c.before == nil && dir != path.Dir(dir); dir = path.Dir(dir) {
			if _, err := p.ws.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
				break
			}
			folders = append(folders, dir)
		}
	}
	slices.SortFunc(folders, func(a, b string) int { return len(b) - len(a) })
	return folders
}

// takeBack restores the files that were written before one failed, and names
// any that it cannot.
func (p *plan) takeBack(done []*change, folders []string) error {
	var errs []error
	for _, c := range slices.Backward(done) {
		if err := p.set(c.path, c.before, c.mode); err != nil {
			errs = append(errs, fmt.Errorf("%s was changed and could not be restored: %w", c.path, err))
		}
	}
	for _, dir := range folders {
		_ = p.ws.Remove(dir) // it may never have been made, or hold another's file by now
	}
	if len(errs) == 0 {
		return errors.New("nothing was changed")
	}
	return errors.Join(errs...)
}
