//go:build linux

package sandbox

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// needs skips the test unless a program works in the rig's home, or with
// BELAY_TEST_TOOLCHAINS fails it. Version managers are told where their toolchains are.
func (r *rig) needs(program, argument string) {
	for name, dir := range map[string]string{"RUSTUP_HOME": ".rustup", "PYENV_ROOT": ".pyenv"} {
		if dir = filepath.Join(os.Getenv("HOME"), dir); stampOf(dir).exists() {
			r.Environ = r.Environ.With(name + "=" + dir)
		}
	}
	cmd := exec.Command(program, argument)
	cmd.Env, cmd.Dir = r.Environ, r.base
	if err := cmd.Run(); err != nil && os.Getenv("BELAY_TEST_TOOLCHAINS") != "" {
		r.Fatalf("needs %s: %v", program, err)
	} else if err != nil {
		r.Skipf("needs %s: %v", program, err)
	}
}

func TestGoTest(t *testing.T) {
	eachBackend(t, func(r *rig) {
		r.needs("go", "version")
		r.write("go.mod", "module m\n")
		r.write("m_test.go", "package m\nimport \"testing\"\nfunc TestTemp(t *testing.T) { t.TempDir() }\n")
		// A cold cache means compiling the standard library, which takes half a minute.
		warm, _ := exec.Command("go", "env", "GOCACHE").Output()
		if dir := strings.TrimSpace(string(warm)); r.is(Namespaces) && stampOf(dir).exists() {
			r.Environ = r.Environ.With("GOCACHE=" + dir)
		} else if os.Getenv("BELAY_TEST_SLOW") == "" {
			r.write("m.go", "package m\nfunc F() {}\n")
			r.succeeds("go build .")
			r.Skip("go build works; set BELAY_TEST_SLOW for go test with a cold cache")
		}
		r.contains(r.succeeds("go test -vet=off ."), "ok")
	})
}

func TestGoBuildsOfflineFromTheUsersModules(t *testing.T) {
	eachBackend(t, func(r *rig) {
		r.needs("go", "version")
		r.Environ = r.Environ.With("GOFLAGS=-mod=mod", "GOSUMDB=off", "GOPROXY=off")
		r.write("../lib/go.mod", "module lib.test/lib\n")
		r.write("../lib/lib.go", "package lib\nconst N = 1\n")
		r.write("../proxy/lib.test/lib/@v/v1.0.0.mod", "module lib.test/lib\n")
		r.write("../proxy/lib.test/lib/@v/v1.0.0.info", `{"Version": "v1.0.0"}`)
		r.write("go.mod", "module m\nrequire lib.test/lib v1.0.0\n")
		r.write("m.go", "package m\nimport \"lib.test/lib\"\nconst N = lib.N\n")
		r.user(`(cd ../lib; git init -q; git add .; git commit -qm x
			git archive --prefix lib.test/lib@v1.0.0/ -o ../proxy/lib.test/lib/@v/v1.0.0.zip HEAD)
			GOPROXY=file://$PWD/../proxy go build .`)
		compiled := r.succeeds("go build -v .")
		if r.sandbox.helper.caches[0].From != "" && compiled != "" {
			r.Errorf("compiled again under an overlay: %s", compiled)
		}
	})
}

func TestCachesPersistAndTheUsersAreUntouched(t *testing.T) {
	eachBackend(t, func(r *rig) {
		large := strings.Repeat("x", 20<<10)
		r.write("package.json", "{}")
		r.write("../home/.npm/_cacache/index", "user\n")
		r.write("../home/.npm/_cacache/content", large)
		const enter = "cd ${npm_config_cache:-~/.npm}/_cacache; "
		r.succeeds(enter + "grep -q x content; echo own >> index; echo own > content || true")
		r.reopen()
		r.contains(r.succeeds(enter+"cat index"), "user\nown\n")
		r.sandbox = nil // A second session at once.
		r.succeeds(enter + "echo second >> index")
		r.holds("../home/.npm/_cacache/index", "user\n")
		r.holds("../home/.npm/_cacache/content", large)
	})
}

func TestCachesOfAProjectLongLeftAloneArePruned(t *testing.T) {
	r := newRig(t, Landlock)
	for _, project := range []string{"idle", "recent", "running"} {
		for _, name := range []string{useLock, "cache/a", "overlay/0/b", "set-aside/c"} {
			r.write("stores/"+project+"/"+name, "x")
		}
	}
	release := holdStore(Options{Store: r.path("stores/running")})
	defer func() { r.must(release()) }()
	r.user("chmod a-w stores/*/overlay/0; touch -d '31 days ago' stores/idle/use.lock stores/running/use.lock")
	pruneStores(r.path("stores/*"))
	const want = "idle/set-aside/c idle/use.lock recent/cache/a recent/overlay/0/b recent/set-aside/c recent/use.lock running/cache/a running/overlay/0/b"
	r.contains(r.user("cd stores; echo $(find * -type f | sort)"), want)
	r.holds("stores/idle/cache/a", "")
	r.holds("stores/idle/overlay/0/b", "")
}

func TestCachesOverTheirLimitStartAfreshOnceNoSessionHasThem(t *testing.T) {
	r := newRig(t, Landlock)
	r.write("full/cache/a", strings.Repeat("x", 600<<10))
	r.write("full/overlay/0/b", strings.Repeat("x", 600<<10))
	r.write("full/set-aside/c", "x")
	roomy := Options{Store: r.path("full")}
	tight := roomy
	tight.MaxCacheMB = 1
	measureCaches(roomy.Store)
	release := holdStore(roomy)
	r.must(holdStore(tight)())
	r.contains(r.user("echo $(find full -type f | sort)"), "full/cache/a full/overlay/0/b")
	r.must(release())
	r.must(holdStore(tight)())
	pruneStores(roomy.Store)
	r.contains(r.user("echo [$(find full -type f | sort)]"), "[full/set-aside/c full/use.lock]")
}

func TestNpmInstallAndTest(t *testing.T) {
	eachBackend(t, func(r *rig) {
		r.needs("npm", "--version")
		r.write("../package/package.json", `{"name": "answer", "version": "1.0.0"}`)
		r.write("../package/index.js", "module.exports = 42")
		tarball := r.user("tar czf - -C .. package")
		w := r.world(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			switch request.URL.Path {
			case "/answer.tgz":
				fmt.Fprint(w, tarball)
			case "/answer":
				fmt.Fprint(w, `{"name": "answer", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0":
					{"name": "answer", "version": "1.0.0", "dist": {"tarball": "http://registry.test/answer.tgz"}}}}`)
			default:
				fmt.Fprint(w, "{}")
			}
		}), "registry.test")
		r.write("../home/.npmrc", "registry=http://registry.test/\n")
		r.write("package.json", `{"scripts": {"test": "node -p 'require(\"answer\")'"}}`)
		r.contains(r.succeeds("npm install answer; npm test"), "42")
		r.contains(w.String(), "asked [registry.test] ")
	})
}

func TestPytest(t *testing.T) {
	eachBackend(t, func(r *rig) {
		r.needs("pytest", "--version")
		r.write("test_a.py", "import multiprocessing\ndef test_a(tmp_path):\n    multiprocessing.Lock()\n    (tmp_path / 'a').write_text('a')\n")
		r.contains(r.succeeds("pytest -q"), "1 passed")
	})
}

func TestCargoTest(t *testing.T) {
	eachBackend(t, func(r *rig) {
		r.needs("cargo", "--version")
		r.write("Cargo.toml", "[package]\nname = \"a\"\nversion = \"0.1.0\"\nedition = \"2021\"\n")
		r.write("src/lib.rs", "#[test]\nfn passes() {}\n")
		r.contains(r.succeeds("cargo test --lib"), "1 passed")
	})
}
