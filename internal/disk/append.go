package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// OpenLog opens a file to append to, and makes it and its folder if need be.
// Lines of several processes do not mix as long as each is one write.
func OpenLog(path string) (*os.File, error) { return openLog(path, os.O_WRONLY) }

func openLog(path string, access int) (*os.File, error) {
	flags := access | os.O_APPEND | os.O_CREATE
	file, err := os.OpenFile(path, flags, FileMode)
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	if err := os.MkdirAll(filepath.Dir(path), DirMode); err != nil {
		return nil, err
	}
	return os.OpenFile(path, flags, FileMode)
}

// Append adds whole lines to a log in one write. They start on a line of their
// own, even after one that a crash tore or a person left open.
func Append(path string, lines []byte) error { return appendLines(path, lines, false) }

// AppendSynced is [Append] for lines that must outlast a power cut.
func AppendSynced(path string, lines []byte) error { return appendLines(path, lines, true) }

func appendLines(path string, lines []byte, sync bool) error {
	file, err := openLog(path, os.O_RDWR)
	if err != nil {
		return err
	}
	last := []byte{'\n'}
	if info, err := file.Stat(); err == nil && info.Size() > 0 {
		_, _ = file.ReadAt(last, info.Size()-1) // the write meets any fault again
	}
	if last[0] != '\n' {
		lines = append([]byte{'\n'}, lines...)
	}
	if _, err = file.Write(lines); err == nil && sync {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}
