package workspace

import (
	"io/fs"
	"os"
	"path"
	"sync"
)

// An Opener opens many files of a walk, by the rules of [Workspace.Open] but
// resolving each folder once. It serves one goroutine.
type Opener struct {
	workspace *Workspace
	secrets   func() []fs.FileInfo
	path      string
	dir       *os.Root
}

// Opener returns an opener, which the caller closes.
func (w *Workspace) Opener() *Opener {
	return &Opener{workspace: w, secrets: sync.OnceValue(w.secretFiles)}
}

// Open opens a regular file that a walk of the same workspace met.
func (o *Opener) Open(e Entry) (*os.File, error) {
	if !e.Type().IsRegular() {
		return nil, ErrSpecial
	}
	if dir := path.Dir(e.Path); dir != o.path {
		o.Close()
		p, ok := o.workspace.placeOf(o.workspace.Abs(dir))
		if !ok {
			return nil, ErrOutside
		}
		root, err := p.root.OpenRoot(p.name)
		if err != nil {
			return nil, err
		}
		o.path, o.dir = dir, root
	}
	f, _, err := openRegular(o.dir, e.Name(), e.Path, o.secrets)
	return f, err
}

// Close releases the folder of the last file.
func (o *Opener) Close() {
	if o.dir != nil {
		_ = o.dir.Close() // nothing was written
	}
	o.path, o.dir = "", nil
}
