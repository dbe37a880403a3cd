//go:build linux || darwin

package sandbox

import (
	"io/fs"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// spawnHelper does without a proc.Runner, which has no way to pass a socket or
// to ask for namespaces. The helper gets no environment and no terminal.
func spawnHelper(backend Backend, socket *os.File) (*os.Process, error) {
	program, attributes, err := helperLaunch(backend)
	if err != nil {
		return nil, err
	}
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer null.Close()
	return os.StartProcess(program, []string{"belay", helperFlag}, &os.ProcAttr{
		Dir: "/", Env: []string{"GOMAXPROCS=2"}, Files: []*os.File{null, null, null, socket}, Sys: attributes,
	})
}

func socketPair() (near *net.UnixConn, far *os.File, err error) {
	fds, err := privateSocketPair()
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	file, far := os.NewFile(uintptr(fds[0]), "near"), os.NewFile(uintptr(fds[1]), "far")
	defer file.Close()
	if near, err = unixConn(file); err != nil {
		far.Close()
	}
	return near, far, err
}

func packFiles(files []*os.File) []byte {
	if len(files) == 0 {
		return nil
	}
	fds := make([]int, len(files))
	for i, file := range files {
		fds[i] = int(file.Fd())
	}
	return syscall.UnixRights(fds...)
}

func unpackFiles(control []byte) (files []*os.File) {
	messages, _ := syscall.ParseSocketControlMessage(control)
	for _, message := range messages {
		fds, _ := syscall.ParseUnixRights(&message)
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), "passed"))
		}
	}
	return files
}

func stampOf(path string) stamp {
	var info unix.Stat_t
	if unix.Lstat(path, &info) != nil {
		return stamp{}
	}
	mode := fs.FileMode(info.Mode) & fs.ModePerm
	switch info.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	case unix.S_IFSOCK:
		mode |= fs.ModeSocket
	default:
		mode |= fs.ModeIrregular
	}
	return stamp{inode: info.Ino, changed: info.Ctim.Nano(), size: info.Size, mode: mode}
}
