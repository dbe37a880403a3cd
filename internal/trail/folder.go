package trail

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"belay/internal/disk"
)

const (
	// FolderName is that of the folder of effort files, at the top of a work tree.
	FolderName = ".trailkeep"
	// maxFile is far above any effort file or notes that a model could use.
	maxFile = 1 << 20
)

func (t *Trail) effortDir() string { return filepath.Join(t.repo.Root, FolderName) }

// A folder holds a work tree's effort files. The repository, or a command in
// the sandbox, may have put anything there, so no link in it is followed.
type folder struct{ *os.Root }

func openFolder(dir string) (folder, error) {
	seen, err := os.Lstat(dir)
	if err != nil {
		return folder{}, err
	}
	if seen.IsDir() {
		root, err := os.OpenRoot(dir)
		if err != nil {
			return folder{}, err
		}
		if opened, err := root.Stat("."); err == nil && os.SameFile(seen, opened) {
			return folder{root}, nil
		}
		_ = root.Close() // it was only read
	}
	return folder{}, fmt.Errorf("%s is a link or a file, and must be a folder; move it away", dir)
}

func (f folder) path(file string) string { return filepath.Join(f.Name(), file) }

func (f folder) read(file string) (*effort, error) {
	info, err := f.Lstat(file)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file; move it away", f.path(file))
	case info.Size() > maxFile:
		return nil, fmt.Errorf("%s is larger than %d KB; shorten it", f.path(file), maxFile>>10)
	}
	data, err := f.ReadFile(file)
	if err != nil {
		return nil, err
	}
	text := disk.Text(data)
	if strings.ContainsRune(text, 0) || strings.ContainsRune(text, utf8.RuneError) && !bytes.ContainsRune(bytes.ToValidUTF8(data, nil), utf8.RuneError) {
		return nil, fmt.Errorf("%s is not UTF-8 text; save it as that", f.path(file))
	}
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	return parseEffort(file, text), nil
}

// all returns the efforts that can be read, and why the others cannot.
func (f folder) all() (efforts []*effort, err error) {
	entries, err := fs.ReadDir(f.FS(), ".")
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".md"); !ok || checkName(name) != nil {
			continue
		}
		if e, failure := f.read(entry.Name()); failure == nil {
			efforts = append(efforts, e)
		} else if !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, failure)
		}
	}
	return efforts, err
}

func (f folder) write(file, text string) error {
	if len(text) > maxFile {
		return fmt.Errorf("%s would be larger than %d KB; write less", f.path(file), maxFile>>10)
	}
	return disk.Replace(f.Root, file, func(out *os.File) error {
		_, err := out.WriteString(text)
		return err
	})
}

// hide keeps the folder out of git without touching the repository's own ignore files.
func (f folder) hide() error {
	if _, err := f.Lstat(".gitignore"); err == nil {
		return nil
	}
	return f.write(".gitignore", "*\n")
}
