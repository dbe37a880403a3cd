//go:build unix

package workspace

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"testing"
)

func stat(t *testing.T, path string) (fs.FileMode, *syscall.Stat_t) {
	t.Helper()
	info, err := os.Lstat(path)
	must(t, err)
	return info.Mode(), info.Sys().(*syscall.Stat_t)
}

func TestWriteKeepsModeOwnerAndLinks(t *testing.T) {
	w := open(t, map[string]string{"script": "old", "one": "longer old text"})
	must(t, os.Chmod(w.Abs("script"), 0o750))
	if os.Geteuid() == 0 {
		must(t, os.Chown(w.Abs("script"), 1234, 5678))
	}
	_, before := stat(t, w.Abs("script"))
	must(t, os.Symlink("script", w.Abs("link")))
	must(t, os.Link(w.Abs("one"), w.Abs("two")))
	must(t, w.Write("link", []byte("new"), 0))
	must(t, w.Write("one", []byte("new"), 0))

	if mode, after := stat(t, w.Abs("script")); mode != 0o750 || after.Uid != before.Uid || after.Gid != before.Gid {
		t.Errorf("mode %v, owner %d:%d", mode, after.Uid, after.Gid)
	}
	for _, name := range []string{"script", "link", "one", "two"} {
		if data, _ := w.ReadFile(name); string(data) != "new" {
			t.Errorf("%s holds %q", name, data)
		}
	}
	if entries, _ := os.ReadDir(w.Root()); len(entries) != 4 {
		t.Errorf("a backup or temporary file is left: %v", entries)
	}
}

func TestNewFileGetsTheUsersDefaultMode(t *testing.T) {
	w := open(t, nil)
	must(t, os.WriteFile(w.Abs("reference"), nil, 0o666))
	must(t, w.Write("a/b/new", []byte("x"), 0))
	want, _ := stat(t, w.Abs("reference"))
	if got, _ := stat(t, w.Abs("a/b/new")); got != want {
		t.Errorf("mode %v, want %v", got, want)
	}
}

func TestReadOnlyFileIsNotReplaced(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root may write any file")
	}
	w := open(t, map[string]string{"file": "old"})
	must(t, os.Chmod(w.Abs("file"), 0o444))
	if err := w.Write("file", nil, 0); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("got %v", err)
	}
}

func TestPipesNeverBlock(t *testing.T) {
	w := open(t, nil)
	must(t, syscall.Mkfifo(w.Abs(".gitignore"), 0o644))
	if _, err := w.ReadFile(".gitignore"); !errors.Is(err, errSpecial) {
		t.Errorf("read: %v", err)
	}
	if err := w.Write(".gitignore", nil, 0); !errors.Is(err, errSpecial) {
		t.Errorf("write: %v", err)
	}
	if got := listed(t, w, "."); len(got) != 1 {
		t.Errorf("listed %v", got)
	}
}
