package memory

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"belay/internal/disk"
	"belay/internal/workspace"
)

// A folder holds the files of one scope.
type folder struct {
	scope Scope
	dir   string
	// within is set for a repository's folder, where no link is followed.
	within *workspace.Workspace
	watch  *folderWatch
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

// reachable fails for a repository's folder that is, or lies behind, a link.
func (f *folder) reachable() error {
	for dir := f.dir; f.within != nil && len(dir) > len(f.within.Root()); dir = filepath.Dir(dir) {
		if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
			return fmt.Errorf("%s is not a plain folder, and links in a repository are not followed", dir)
		}
	}
	return nil
}

// stat follows the user's own links. A watch cannot see their targets change, so it ends.
func (f *folder) stat(name string) (fs.FileInfo, error) {
	info, err := os.Lstat(f.path(name))
	if err != nil || f.within != nil || info.Mode()&fs.ModeSymlink == 0 {
		return info, err
	}
	f.unwatch()
	return os.Stat(f.path(name))
}

// read returns a file as it is stored, and when it last changed.
func (f *folder) read(name string) (data []byte, modified time.Time, err error) {
	info, err := f.stat(name)
	switch {
	case err != nil:
		return nil, modified, err
	case !info.Mode().IsRegular():
		err = errors.New("it is not a plain file, and links in a repository are not followed")
	case info.Size() > maxFileBytes:
		err = fmt.Errorf("it is larger than %d KB; keep one fact in each file", maxFileBytes>>10)
	case f.within != nil:
		data, err = f.within.ReadFile(f.path(name))
	default:
		data, err = os.ReadFile(f.path(name))
	}
	return data, info.ModTime(), err
}

func (f *folder) load(name string) (Memory, error) {
	data, modified, err := f.read(name)
	if err != nil {
		return Memory{}, err
	}
	m, err := parse(f.path(name), disk.Text(data))
	m.Scope = f.scope
	if m.Updated.IsZero() {
		m.Updated = modified
	}
	return m, err
}

func (f *folder) write(name, text string) error {
	if f.within != nil {
		return f.within.Write(f.path(name), []byte(text), 0)
	}
	return disk.WriteFile(f.path(name), []byte(text))
}

// relist keeps the folder's contents file in step with one memory; see [relisted].
func (f *folder) relist(name, description string) error {
	if f.scope == Private || name == ContentsFile {
		return nil
	}
	if _, _, err := f.read(ContentsFile); errors.Is(err, fs.ErrNotExist) {
		// Made here, it gets the folder's usual permissions.
		if err := f.write(ContentsFile, ""); err != nil {
			return err
		}
	} else if err != nil {
		return fmt.Errorf("%s: %w", f.path(ContentsFile), err)
	}
	return disk.Update(f.path(ContentsFile), func(old []byte) ([]byte, error) {
		return []byte(relisted(disk.Text(old), name, description)), nil
	})
}
