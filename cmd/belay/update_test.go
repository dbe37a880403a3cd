package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func archiveOf(t *testing.T, program string) []byte {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	for name, text := range map[string]string{"LICENSE": "MIT", "completions/belay": "other", "./belay": program} {
		must(t, files.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(text))}))
		_, err := files.Write([]byte(text))
		must(t, err)
	}
	must(t, files.Close())
	must(t, zipped.Close())
	return archive.Bytes()
}

func TestUpdateInstallsOnlyWhatTheUsersFeedVouchesFor(t *testing.T) {
	t.Parallel()
	archive := archiveOf(t, "#!/bin/sh\necho the new one\n")
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasSuffix(r.URL.Path, "checksums.txt"):
			for _, version := range []string{"v1.9.0", "v1.10.0", "v2.0.0-rc.1"} {
				fmt.Fprintf(w, "%x  belay_%s_%s_%s.tar.gz\r\n", sha256.Sum256(archive), version, runtime.GOOS, runtime.GOARCH)
			}
			fmt.Fprintln(w, "00  belay_v3.0.0_plan9_arm.tar.gz")
		case strings.HasPrefix(r.URL.Path, "/good/belay_v1.10.0_"):
			_, _ = w.Write(archive)
		default:
			_, _ = w.Write(archiveOf(t, "tampered"))
		}
	}))
	t.Cleanup(site.Close)

	self, err := os.Executable()
	must(t, err)
	program, err := os.ReadFile(self)
	must(t, err)
	copied, work, env := filepath.Join(t.TempDir(), "belay"), t.TempDir(), isolated(t)
	// A child writes it, so that no fork of this process holds it open for writing.
	write := exec.Command("sh", "-c", `cat >"$0" && chmod 755 "$0"`, copied)
	write.Stdin = bytes.NewReader(program)
	must(t, write.Run())
	home := t.TempDir()
	forHooks := filepath.Join(home, "bin", "belay")
	env = append(env, "BELAY_HOME="+home)
	must(t, os.Mkdir(filepath.Dir(forHooks), 0o700))
	must(t, os.WriteFile(forHooks, []byte("the old one"), 0o700))
	for _, step := range [][2]string{
		{"config set --project update.feed " + site.URL + "/good", "Saved"},
		{"trust", ""},
		{"update", "no release feed"},
		{"config set update.feed " + site.URL + "/bad", "Saved"},
		{"update", "does not match its checksum"},
		{"config set update.feed " + site.URL + "/good", "Saved"},
		{"update --check", "belay v1.10.0 is out"},
		{"update", "to v1.10.0"},
		{"--version", "the new one"},
	} {
		run := exec.Command(copied, strings.Fields(step[0])...)
		run.Dir, run.Env = work, env
		if out, _ := run.CombinedOutput(); !strings.Contains(string(out), step[1]) {
			t.Fatalf("belay %s printed %q, want %q", step[0], out, step[1])
		}
	}
	if out, err := exec.Command(forHooks).Output(); string(out) != "the new one\n" {
		t.Errorf("the copy for hooks printed %q, %v", out, err)
	}
}
