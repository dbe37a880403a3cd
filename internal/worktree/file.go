package worktree

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"syscall"

	"belay/internal/disk"
)

// A file is a regular file or a link, held in memory. The zero file is none.
type file struct {
	mode fs.FileMode
	// data is the content, or where a link leads. It is nil only for no file.
	data []byte
}

func (f file) absent() bool { return f.data == nil }

func (f file) isLink() bool { return f.mode&fs.ModeSymlink != 0 }

func (f file) equal(other file) bool {
	return f.absent() == other.absent() && f.isLink() == other.isLink() &&
		f.mode&0o100 == other.mode&0o100 && bytes.Equal(f.data, other.data)
}

// between opens two folders around work, which no link can then lead out of.
func between(first, second string, work func(first, second *os.Root) error) error {
	a, err := os.OpenRoot(first)
	if err != nil {
		return err
	}
	defer a.Close()
	b, err := os.OpenRoot(second)
	if err != nil {
		return err
	}
	defer b.Close()
	return work(a, b)
}

// readFile counts a folder, a socket and the like as no file.
func readFile(root *os.Root, name string) (file, error) {
	info, err := root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return file{}, nil
	case err != nil:
		return file{}, err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := root.Readlink(name)
		return file{info.Mode(), []byte(target)}, err
	case !info.Mode().IsRegular():
		return file{}, nil
	}
	data, err := root.ReadFile(name)
	return file{info.Mode(), data}, err
}

// create writes f under a name that is free.
func (f file) create(root *os.Root, name string) error {
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	if f.isLink() {
		return root.Symlink(string(f.data), name)
	}
	return root.WriteFile(name, f.data, f.mode.Perm())
}

// put makes name be f in one step. A link there is replaced, not followed.
func (f file) put(root *os.Root, name string) error {
	switch {
	case f.absent():
		return root.Remove(name)
	case f.isLink():
		temp := path.Join(path.Dir(name), disk.TempName())
		if err := f.create(root, temp); err != nil {
			return err
		}
		if err := root.Rename(temp, name); err != nil {
			return errors.Join(err, root.Remove(temp))
		}
		return nil
	}
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	return disk.Replace(root, name, func(out *os.File) error {
		_, err := out.Write(f.data)
		return errors.Join(err, out.Chmod(f.mode.Perm()))
	})
}
