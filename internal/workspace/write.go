package workspace

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"belay/internal/disk"
)

var errIdentity = errors.New("cannot keep the owner or the attributes")

// attributes are a file's extended attributes, by name.
type attributes map[string][]byte

// Write makes data the content of a file, all or nothing, and creates the
// folders above it. It writes through links, and keeps the owner, the group and
// extended attributes. A zero mode keeps the file's own, or gives a new file the
// user's default.
func (w *Workspace) Write(path string, data []byte, mode fs.FileMode) error {
	p, err := w.admit(path)
	if err != nil {
		return err
	}
	// Opening the file first honours its permissions, which a rename would not.
	f, err := p.root.OpenFile(p.name, os.O_RDWR|syscall.O_NONBLOCK, 0)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return w.create(p, data, mode)
	case err != nil:
		return err
	}
	return w.overwrite(p, f, data, mode)
}

// create claims the name with an empty file, so that the system picks the
// mode and group as it would for any other program.
func (w *Workspace) create(p place, data []byte, mode fs.FileMode) error {
	if err := p.root.MkdirAll(filepath.Dir(p.name), 0o777); err != nil {
		return err
	}
	f, err := p.root.OpenFile(p.name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if err := w.overwrite(p, f, data, mode); err != nil {
		return errors.Join(err, p.root.Remove(p.name))
	}
	return nil
}

// overwrite replaces the open file f, and closes it.
func (w *Workspace) overwrite(p place, f *os.File, data []byte, mode fs.FileMode) error {
	info, err := f.Stat()
	if err == nil {
		err = checkRegular(f, info, p.shown, w.secretFiles)
	}
	linked, extended := err == nil && hardLinked(f, info), attributesOf(f)
	// Windows cannot rename over an open file.
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	if linked {
		return writeInPlace(p, data, mode)
	}
	err = disk.Swap(p.root, p.name, func(temp *os.File) error {
		if keepOwner(temp, info) != nil || extended.giveTo(temp) != nil {
			return errIdentity
		}
		_, err := temp.Write(data)
		return errors.Join(err, temp.Chmod(cmp.Or(mode, info.Mode())))
	})
	if errors.Is(err, errIdentity) {
		return writeInPlace(p, data, mode)
	}
	if err == nil {
		w.syncSoon(p)
	}
	return err
}

// syncSoon makes a renamed file's name durable while the caller goes on.
func (w *Workspace) syncSoon(p place) {
	w.syncing.Go(func() error {
		err := disk.SyncFolder(p.root, filepath.Dir(p.name))
		if _, statErr := p.root.Lstat(p.name); err == nil || statErr != nil {
			return nil // A file that has gone meanwhile needs no name.
		}
		return fmt.Errorf("the change to %s may not be on the disk: %w", p.shown, err)
	})
}

// writeInPlace is for a file that a rename would part from its other names, its
// owner or its attributes. A backup lies beside it until the file is whole again.
func writeInPlace(p place, data []byte, mode fs.FileMode) error {
	f, err := p.root.OpenFile(p.name, os.O_RDWR|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	old, err := io.ReadAll(f)
	if err != nil {
		return err
	}
	backup := filepath.Join(filepath.Dir(p.name), disk.TempPrefix+"backup-"+rand.Text()[:10])
	if err := disk.Replace(p.root, backup, func(b *os.File) error { return setContent(b, old) }); err != nil {
		return err
	}
	if err = setContent(f, data); err != nil && setContent(f, old) != nil {
		return fmt.Errorf("%w; the old content is in %s", err, backup)
	}
	if err == nil && mode != 0 {
		err = f.Chmod(mode)
	}
	return errors.Join(err, p.root.Remove(backup))
}

func setContent(f *os.File, data []byte) error {
	if _, err := f.WriteAt(data, 0); err != nil {
		return err
	}
	return errors.Join(f.Truncate(int64(len(data))), f.Sync())
}

// Remove deletes a file, an empty folder, or a link and not its target.
func (w *Workspace) Remove(path string) error {
	path = w.Abs(path)
	parent, err := w.locate(filepath.Dir(path))
	if err != nil {
		return err
	}
	name := filepath.Join(parent.name, filepath.Base(path))
	if w.hides(filepath.ToSlash(filepath.Join(parent.shown, filepath.Base(path)))) {
		return fmt.Errorf("%s %w", name, ErrSecret)
	}
	return parent.root.Remove(name)
}
