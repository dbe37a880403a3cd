package workspace

import (
	"maps"
	"os"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

func TestWriteKeepsAttributesAndAccessLists(t *testing.T) {
	// The owner and user 1234 may write, and the group and others may not even read.
	const anyone = "\xff\xff\xff\xff"
	list := []byte("\x02\x00\x00\x00" + "\x01\x00\x06\x00" + anyone + "\x02\x00\x06\x00\xd2\x04\x00\x00" +
		"\x04\x00\x00\x00" + anyone + "\x10\x00\x06\x00" + anyone + "\x20\x00\x00\x00" + anyone)
	w := open(t, map[string]string{"marked": "old", "shared/plain": "old"})
	set := func(path, name string, value []byte) {
		if err := unix.Setxattr(w.Abs(path), name, value, 0); err != nil {
			t.Skip("this file system lacks", name)
		}
	}
	set("marked", "user.origin", []byte("kept"))
	set("marked", "user.empty", nil)
	set("marked", accessList, list)
	set("shared", "system.posix_acl_default", list)
	for path, want := range map[string]attributes{
		"marked": {"user.origin": []byte("kept"), "user.empty": {}, accessList: list}, "shared/plain": {},
	} {
		must(t, w.Write(path, []byte("new"), 0))
		f, err := os.Open(w.Abs(path))
		must(t, err)
		got := attributesOf(f)
		must(t, f.Close())
		if delete(got, "security.selinux"); !maps.EqualFunc(got, want, slices.Equal) {
			t.Errorf("%s has %q, want %q", path, got, want)
		}
	}
}
