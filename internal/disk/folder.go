package disk

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// A File is a text that has been read and not yet parsed, or why it could not be read.
type File struct {
	Path, Text string
	Err        error
}

// Name returns the file's name without its extension, in lower case.
func (f File) Name() string {
	return strings.ToLower(strings.TrimSuffix(filepath.Base(f.Path), filepath.Ext(f.Path)))
}

// ReadFolder reads the files in dir that have an extension, in any letter case,
// each of at most limit bytes. It skips hidden ones and a README. A missing folder has none.
func ReadFolder(dir, extension string, limit int64) (files []File) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		file := File{Path: filepath.Join(dir, entry.Name())}
		if strings.EqualFold(filepath.Ext(file.Path), extension) && entry.Name()[0] != '.' && file.Name() != "readme" {
			file.Text, file.Err = ReadBounded(file.Path, limit)
			files = append(files, file)
		}
	}
	return files
}

// ReadProjectFolder is [ReadFolder] within a workspace, whose own path has its
// links resolved. Paths are relative to it, and no file is read through a link.
func ReadProjectFolder(workspace, dir, extension string, limit int64) []File {
	files := ReadFolder(filepath.Join(workspace, dir), extension, limit)
	for i, file := range files {
		files[i].Path = path.Join(dir, filepath.Base(file.Path))
		if resolved, _ := filepath.EvalSymlinks(file.Path); resolved != file.Path {
			files[i].Text, files[i].Err = "", errors.New("links are not followed")
		}
	}
	return files
}
