// Package disk writes belay's own files so that a crash or a second process
// never leaves one torn. Folders are private (0700), and so are files (0600).
package disk

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gofrs/flock"
)

// Private permissions for what belay stores.
const (
	DirMode  fs.FileMode = 0o700
	FileMode fs.FileMode = 0o600
)

// WriteFile replaces the file at path with data, all or nothing. A link is
// followed and an existing file keeps its mode.
func WriteFile(path string, data []byte) error {
	mode := FileMode
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	if err := os.MkdirAll(filepath.Dir(path), DirMode); err != nil {
		return err
	}
	dir, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	return Replace(dir, filepath.Base(path), func(f *os.File) error {
		_, err := f.Write(data)
		return errors.Join(err, f.Chmod(mode))
	})
}

// Replace makes name under root the file that fill writes, all or nothing and
// durably. The file starts with mode 0600.
func Replace(root *os.Root, name string, fill func(*os.File) error) error {
	if err := Swap(root, name, fill); err != nil {
		return err
	}
	return SyncFolder(root, filepath.Dir(name))
}

// Swap is the first half of [Replace]. Until [SyncFolder] returns, a power cut
// may bring back the old file, though never a torn one.
func Swap(root *os.Root, name string, fill func(*os.File) error) error {
	temp := filepath.Join(filepath.Dir(name), TempName())
	f, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, FileMode)
	if err != nil {
		return err
	}
	if err = errors.Join(fill(f), f.Sync(), f.Close()); err == nil {
		err = root.Rename(temp, name)
	}
	if err != nil {
		return errors.Join(err, root.Remove(temp))
	}
	return nil
}

// SyncFolder makes the names in a folder under root survive a power cut.
func SyncFolder(root *os.Root, name string) error {
	if runtime.GOOS == "windows" {
		return nil // folders cannot be synced there
	}
	dir, err := root.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// TempPrefix begins the name of a file that [Replace] has not finished.
const TempPrefix = ".belay-tmp-"

const tempLetters = 10

// TempName returns a new name for a file that is to be renamed into place.
func TempName() string { return TempPrefix + rand.Text()[:tempLetters] }

// IsUnfinished reports whether a name is a [TempName].
func IsUnfinished(name string) bool {
	return strings.HasPrefix(name, TempPrefix) && len(name) == len(TempPrefix)+tempLetters
}

// Update rewrites the file at path under a lock that other processes honour,
// so that no concurrent change is lost. change gets nil for a missing file.
func Update(path string, change func(old []byte) ([]byte, error)) error {
	if err := os.MkdirAll(filepath.Dir(path), DirMode); err != nil {
		return err
	}
	return Locked(filepath.Dir(path), func() error {
		old, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		data, err := change(old)
		if err != nil {
			return err
		}
		return WriteFile(path, data)
	})
}

// folderLock locks the folder itself where the system can, which leaves no
// lock file in a user's repository.
func folderLock(dir string) *flock.Flock {
	if runtime.GOOS == "windows" {
		return flock.New(filepath.Join(dir, ".lock"))
	}
	return flock.New(dir, flock.SetFlag(os.O_RDONLY))
}

// Locked runs do under the lock that [Update] takes for the files in dir.
func Locked(dir string, do func() error) error {
	lock := folderLock(dir)
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return do()
}
