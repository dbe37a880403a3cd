package workspace

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"syscall"

	"belay/internal/secret"
)

// maxFileSize is the largest file that [Workspace.ReadFile] holds in memory.
const maxFileSize = 64 << 20

// readFlags keep a pipe from blocking the open that finds out what it is.
const readFlags = os.O_RDONLY | syscall.O_NONBLOCK

// Open opens a regular file for reading. It refuses a secret file under any
// name, and never blocks on a pipe or a device.
func (w *Workspace) Open(path string) (*os.File, fs.FileInfo, error) {
	return w.open(path, w.secretFiles)
}

// An Opener opens the files that a walk of its workspace met, by the rules of
// [Workspace.Open] and at less cost. It is safe for concurrent use.
type Opener func(Entry) (File, error)

// A File is a regular file that is open for reading.
type File interface {
	io.ReadCloser
	io.ReaderAt
}

// Opener returns an opener for the files of one walk.
func (w *Workspace) Opener() Opener {
	secrets := sync.OnceValue(w.secretFiles)
	return func(e Entry) (File, error) {
		if f, ok := openDirect(w.Abs(e.Path)); ok {
			return f, nil
		}
		f, _, err := w.open(e.Path, secrets)
		return f, err
	}
}

// ReadFile returns the bytes of a file that [Workspace.Open] accepts.
func (w *Workspace) ReadFile(path string) ([]byte, error) {
	f, info, err := w.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info.Size() > maxFileSize {
		return nil, fmt.Errorf("%s is larger than %d MB; use a command on it", path, maxFileSize>>20)
	}
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = data.ReadFrom(f)
	return data.Bytes(), err
}

// Stat describes what a path leads to.
func (w *Workspace) Stat(path string) (fs.FileInfo, error) {
	p, err := w.admit(path)
	if err != nil {
		return nil, err
	}
	return p.root.Stat(p.name)
}

func (w *Workspace) open(path string, secrets func() []fs.FileInfo) (*os.File, fs.FileInfo, error) {
	p, err := w.admit(path)
	if err != nil {
		return nil, nil, err
	}
	f, err := p.root.OpenFile(p.name, readFlags, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	if err == nil {
		err = checkRegular(f, info, path, secrets)
	}
	if err != nil {
		_ = f.Close() // nothing was written
		return nil, nil, err
	}
	return f, info, nil
}

// checkRegular refuses all but a regular file that is no other name of a secret one.
func checkRegular(f *os.File, info fs.FileInfo, shown string, secrets func() []fs.FileInfo) error {
	switch {
	case info.IsDir():
		return fmt.Errorf("%s %w", shown, ErrFolder)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s %w", shown, errSpecial)
	case hardLinked(f, info) && slices.ContainsFunc(secrets(), func(s fs.FileInfo) bool { return os.SameFile(s, info) }):
		return fmt.Errorf("%s %w", shown, ErrSecret)
	}
	return nil
}

// secretFiles finds every secret file. A file does not know its other names,
// so this walks the whole workspace; only a hard-linked file pays for it.
func (w *Workspace) secretFiles() []fs.FileInfo {
	if w.showSecrets {
		return nil
	}
	var mu sync.Mutex
	var found []fs.FileInfo
	for _, f := range w.folders {
		// The visitor never fails, and a folder that is gone holds no secrets.
		_ = w.WithSecrets().WalkAll(context.Background(), f.path, func(e Entry) error {
			if !secret.IsFile(e.Path) {
				return nil
			}
			if info, err := os.Stat(w.Abs(e.Path)); err == nil {
				mu.Lock()
				defer mu.Unlock()
				found = append(found, info)
			}
			return nil
		})
	}
	return found
}
