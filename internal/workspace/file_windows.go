package workspace

import (
	"io/fs"
	"os"
	"syscall"
)

func hardLinked(f *os.File, _ fs.FileInfo) bool {
	var info syscall.ByHandleFileInformation
	return syscall.GetFileInformationByHandle(syscall.Handle(f.Fd()), &info) == nil && info.NumberOfLinks > 1
}

// keepOwner has nothing to do: a new file takes its access list from its folder.
func keepOwner(*os.File, fs.FileInfo) error { return nil }
