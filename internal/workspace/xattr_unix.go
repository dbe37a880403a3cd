//go:build linux || darwin

package workspace

import (
	"bytes"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// accessList is the attribute in which Linux keeps a file's access list.
const accessList = "system.posix_acl_access"

// attributesOf returns the extended attributes of f that can be read.
func attributesOf(f *os.File) attributes {
	found := attributes{}
	names := sized(func(buffer []byte) (int, error) { return unix.Flistxattr(int(f.Fd()), buffer) })
	for name := range strings.SplitSeq(string(names), "\x00") {
		if name == "" {
			continue
		}
		if value := sized(func(buffer []byte) (int, error) { return unix.Fgetxattr(int(f.Fd()), name, buffer) }); value != nil {
			found[name] = value
		}
	}
	return found
}

// sized asks a system call for its size and then for its bytes. It returns nil if either fails.
func sized(call func([]byte) (int, error)) []byte {
	size, err := call(nil)
	if err != nil {
		return nil
	}
	buffer := make([]byte, size)
	if size > 0 {
		size, err = call(buffer)
	}
	if err != nil {
		return nil
	}
	return buffer[:size]
}

// giveTo sets the attributes on a new file.
func (a attributes) giveTo(f *os.File) error {
	inherited := attributesOf(f)
	for name, value := range a {
		if own, has := inherited[name]; has && bytes.Equal(own, value) {
			continue // setting a security label takes a right, even to the same one
		}
		if err := unix.Fsetxattr(int(f.Fd()), name, value, 0); err != nil {
			return err
		}
	}
	if inherited[accessList] != nil && a[accessList] == nil {
		return unix.Fremovexattr(int(f.Fd()), accessList)
	}
	return nil
}
