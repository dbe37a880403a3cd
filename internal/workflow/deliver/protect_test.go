package deliver

import (
	"strings"
	"testing"
)

func TestProtects(t *testing.T) {
	g := Guard{
		protection: Protection{Scripts: []string{"run.sh"}, Also: []string{"schema/", "**/*.golden"}, Except: []string{"old_test.go", "web/package.json"}},
		existed:    map[string]bool{},
	}
	const tests = "a_test.go pkg/testdata/in.txt tests/helper.py src/a.spec.ts src/test/java/A.java spec/helper.rb test.js src/a.test.ts.snap"
	for file := range strings.FieldsSeq(tests + " old_test.go main.go") {
		g.existed[file] = true
	}
	for want, files := range map[bool]string{
		true: tests + ` conftest.py tests/unit/conftest.py package.json Makefile makefile GNUmakefile sub/go.mod pytest.py .npmrc
			vitest.config.mts tsconfig.app.json .cargo/config.toml node_modules/.bin/jest run.sh schema/a.sql out/a.golden`,
		false: "main.go new_test.go tests/test_new.py old_test.go web/package.json README.md schemas.go src/config.ts contest.py",
	} {
		for file := range strings.FieldsSeq(files) {
			if g.Protects(file) != want {
				t.Errorf("Protects(%s) is %t", file, !want)
			}
		}
	}
}

func TestInlineTests(t *testing.T) {
	const module = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() {\n        assert!(f());\n    }"
	for source, want := range map[string]string{
		"fn f() {}\n": "",
		"#[cfg(test)]\nuse x;\nfn f() {}\n" + module + "\n}\nfn g() {\n}\n": module,
		"#[cfg(test)]\nmod tests;\nfn f() {\n}\n":                           "#[cfg(test)]\nmod tests",
	} {
		if got := inlineTests(source); got != want {
			t.Errorf("in %q, found %q", source, got)
		}
	}
}
