//go:build unix

package main

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"belay/internal/testkit"
)

// A site is a bench whose workspace is a repository, with servers and workers.
type site struct {
	*bench
	home string
}

func newSite(t testing.TB, script string) *site {
	s := &site{bench: newBench(t, script), home: t.TempDir()}
	s.env = append(s.env, "BELAY_HOME="+s.home)
	s.write("base.txt", "one\n")
	s.write(".gitignore", "*.log\n")
	s.git("", "init", "-q", "-b", "main")
	s.git("", "add", "-A")
	s.git("", "commit", "-qm", "start")
	return s
}

func (s *site) inHome(name, text string) {
	must(s.t, os.MkdirAll(filepath.Dir(filepath.Join(s.home, name)), 0o700))
	must(s.t, os.WriteFile(filepath.Join(s.home, name), []byte(text), 0o600))
}

// use has every later process share a new database of a kind, sqlite or postgres, and returns where it is.
func (s *site) use(kind string) string {
	location := filepath.Join(s.t.TempDir(), "runs.db")
	if admin := os.Getenv("BELAY_TEST_POSTGRES"); kind == "postgres" {
		if admin == "" {
			s.t.Skip("BELAY_TEST_POSTGRES does not give the URL of a server on which to create databases")
		}
		ctx, name := context.Background(), "belay_test_"+strings.ToLower(rand.Text())
		conn, err := pgx.Connect(ctx, admin)
		must(s.t, err)
		_, err = conn.Exec(ctx, "CREATE DATABASE "+name)
		must(s.t, err)
		s.t.Cleanup(func() {
			_, _ = conn.Exec(ctx, "DROP DATABASE "+name+" WITH (FORCE)")
			_ = conn.Close(ctx)
		})
		u, err := url.Parse(admin)
		must(s.t, err)
		u.Path = "/" + name
		location = u.String()
	}
	s.env = append(s.env, "BELAY_DATABASE_URL="+location)
	return location
}

func onEachDatabase(t *testing.T, test func(t *testing.T, kind string)) {
	t.Parallel()
	for _, kind := range []string{"sqlite", "postgres"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(t, kind)
		})
	}
}

// A daemon is a running server or worker.
type daemon struct {
	*exec.Cmd
	url     string
	logFile string
	ended   chan struct{}
}

func (s *site) start(args ...string) *daemon {
	s.t.Helper()
	log, err := os.Create(filepath.Join(s.t.TempDir(), "log"))
	must(s.t, err)
	defer log.Close()
	d := &daemon{Cmd: s.belay(args...), logFile: log.Name(), ended: make(chan struct{})}
	d.Stderr = log
	must(s.t, d.Start())
	go func() {
		_ = d.Wait()
		close(d.ended)
	}()
	s.t.Cleanup(func() {
		if d.kill(); s.t.Failed() {
			s.t.Logf("belay %s:\n%.3000s", args[0], d.log())
		}
	})
	ready := regexp.MustCompile(`(?m)^(?:serving at (\S+)|working on.*|(belay: .*))\n`)
	testkit.Eventually(s.t, "belay "+args[0], func() bool { return ready.MatchString(d.log()) })
	match := ready.FindStringSubmatch(d.log())
	if d.url = match[1]; match[2] != "" {
		s.t.Fatal(match[2])
	}
	return d
}

func (s *site) serve(flags ...string) *daemon {
	s.t.Helper()
	return s.start(append([]string{"serve", "--listen", "127.0.0.1:0", "--repo", "shop=" + s.dir, "--rate", "1000000"}, flags...)...)
}

func (d *daemon) log() string {
	text, _ := os.ReadFile(d.logFile)
	return string(text)
}

func (d *daemon) kill() {
	_ = d.Process.Kill()
	<-d.ended
}
