package disk

import (
	"io/fs"
	"os"
)

// Stat describes what a path leads to.
func Stat(path string) (Status, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Status{}, err
	}
	return Status{Stamp: StampOf(info), Size: info.Size(), Folder: info.IsDir(), Regular: info.Mode().IsRegular()}, nil
}

// StampOf returns the stamp in the system's description of a file.
func StampOf(info fs.FileInfo) Stamp {
	return Stamp{Modified: info.ModTime().UnixNano(), Changed: info.ModTime().UnixNano()}
}
