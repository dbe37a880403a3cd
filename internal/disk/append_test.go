package disk

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestAppendEndsATornLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "log")
	err := errors.Join(Append(path, []byte("one\nto")), AppendSynced(path, []byte("two\n")), Append(path, []byte("three\n")))
	if got, _ := os.ReadFile(path); err != nil || string(got) != "one\nto\ntwo\nthree\n" {
		t.Errorf("got %q, %v", got, err)
	}
}
