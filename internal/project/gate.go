package project

import (
	"os"
	"path"
	"slices"
	"strings"
)

// A Kind is what a gate shows of the code.
type Kind string

// The kinds of gate, in the order in which they are worth running.
const (
	Build Kind = "build"
	Types Kind = "types"
	Lint  Kind = "lint"
	Test  Kind = "test"
)

// A Tool is a program whose options and output are known.
type Tool string

// The known tools.
const (
	GoBuild    Tool = "go build"
	GoVet      Tool = "go vet"
	GoTest     Tool = "go test"
	TSC        Tool = "tsc"
	ESLint     Tool = "eslint"
	Vitest     Tool = "vitest"
	Jest       Tool = "jest"
	NodeTest   Tool = "node --test"
	Mypy       Tool = "mypy"
	Pyright    Tool = "pyright"
	Ruff       Tool = "ruff"
	Pytest     Tool = "pytest"
	CargoCheck Tool = "cargo check"
	Clippy     Tool = "cargo clippy"
	CargoTest  Tool = "cargo test"
)

// A Gate is a command that must succeed before a change is done.
type Gate struct {
	Kind Kind
	// Tool is "" for a script or a program of which only the exit status is understood.
	Tool Tool
	// Package is what it covers. It runs in the package's Dir.
	Package
	// Program starts it, and Targets are the arguments that make it cover the whole package.
	Program, Targets []string
}

// Argv returns the command as a person would run it.
func (g Gate) Argv() []string { return g.With(g.Targets...) }

// With returns the command with other arguments in place of its targets.
func (g Gate) With(args ...string) []string {
	if len(args) > 0 && g.Program[0] == "npm" {
		// Without this, npm keeps the options for itself.
		return slices.Concat(g.Program, []string{"--"}, args)
	}
	return slices.Concat(g.Program, args)
}

// Gates returns the commands that build, check and test a package, in that
// order. The package's own scripts win over the tools that they would call.
func (p *Project) Gates(pkg Package) []Gate { return prefer(p.scriptGates(pkg), p.toolGates(pkg)) }

// GatesFor returns the gates that a change to these resolved paths must pass:
// those of the packages that own them or depend on those. With no path, it
// returns the gates of every package.
func (p *Project) GatesFor(changed []string) (gates []Gate) {
	packages := p.Packages
	if len(changed) > 0 {
		packages = p.withDependents(p.Affected(slices.DeleteFunc(slices.Clone(changed), isProse)))
	}
	for _, pkg := range packages {
		gates = append(gates, p.Gates(pkg)...)
	}
	return gates
}

// Checkers returns a package's type checkers and linters. Here the tools win,
// since their output can be read, and a script may also rewrite files.
func (p *Project) Checkers(pkg Package) []Gate {
	return slices.DeleteFunc(prefer(p.toolGates(pkg), p.scriptGates(pkg)), func(g Gate) bool {
		return g.Kind == Test || g.Kind == Build && g.Tool != GoBuild
	})
}

// Tests returns the gates that run a package's tests.
func (p *Project) Tests(pkg Package) []Gate { return ofKind(p.Gates(pkg), Test) }

func ofKind(gates []Gate, kind Kind) []Gate {
	return slices.DeleteFunc(slices.Clone(gates), func(g Gate) bool { return g.Kind != kind })
}

// prefer takes each kind from first, or else from second.
func prefer(first, second []Gate) (gates []Gate) {
	for _, kind := range []Kind{Build, Types, Lint, Test} {
		found := ofKind(first, kind)
		if len(found) == 0 {
			found = ofKind(second, kind)
		}
		gates = append(gates, found...)
	}
	return gates
}

// gate returns a gate of the package. The program is words with spaces between them.
func (pkg Package) gate(kind Kind, tool Tool, program string, targets ...string) Gate {
	return Gate{Kind: kind, Tool: tool, Package: pkg, Program: strings.Fields(program), Targets: targets}
}

func (p *Project) toolGates(pkg Package) []Gate {
	switch pkg.Ecosystem {
	case Go:
		return p.goGates(pkg)
	case Node:
		return p.nodeGates(pkg)
	case Python:
		return p.pythonGates(pkg)
	case Rust:
		return p.rustGates(pkg)
	case JVM:
		return p.jvmGates(pkg)
	}
	return p.makeGates(pkg)
}

func (p *Project) goGates(pkg Package) []Gate {
	gates := []Gate{
		// A lone main package would otherwise leave its binary behind.
		pkg.gate(Build, GoBuild, "go build -o "+os.DevNull, "./..."),
		pkg.gate(Lint, GoVet, "go vet", "./..."),
		pkg.gate(Test, GoTest, "go test", "./..."),
	}
	if p.nearest(pkg.Dir, ".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json") != "" && p.onPath("golangci-lint") {
		gates = append(gates, pkg.gate(Lint, "", "golangci-lint run", "./..."))
	}
	return gates
}

func (p *Project) rustGates(pkg Package) []Gate {
	scope := ""
	if pkg.isWorkspace {
		scope = " --workspace"
	}
	gates := []Gate{
		pkg.gate(Types, CargoCheck, "cargo check --all-targets"+scope),
		pkg.gate(Test, CargoTest, "cargo test"+scope),
	}
	if p.onPath("cargo-clippy") {
		gates = append(gates, pkg.gate(Lint, Clippy, "cargo clippy --all-targets"+scope))
	}
	return gates
}

func (p *Project) jvmGates(pkg Package) []Gate {
	program, build := "gradle", "assemble"
	if pkg.Manager == "mvn" {
		program, build = "mvn", "compile"
	}
	if wrapper := p.installed(pkg.Dir, program+"w"); wrapper != "" {
		program = wrapper
	}
	return []Gate{pkg.gate(Build, "", program, build), pkg.gate(Test, "", program, "test")}
}

func (p *Project) makeGates(pkg Package) []Gate {
	makefile := "\n" + p.Text(pkg.file("Makefile"))
	return namedGates(func(kind Kind, name string) (Gate, bool) {
		return pkg.gate(kind, "", "make "+name), strings.Contains(makefile, "\n"+name+":")
	})
}

// namedGates returns for each kind the first of its usual names that find knows.
func namedGates(find func(kind Kind, name string) (Gate, bool)) (gates []Gate) {
	for _, usual := range []struct {
		kind  Kind
		names string
	}{{Build, "build"}, {Types, "typecheck type-check check-types check:types tsc"}, {Lint, "lint"}, {Test, "test test:unit"}} {
		for name := range strings.FieldsSeq(usual.names) {
			if gate, found := find(usual.kind, name); found {
				gates = append(gates, gate)
				break
			}
		}
	}
	return gates
}

func (p *Project) onPath(program string) bool {
	_, err := p.env.LookPath(program)
	return err == nil
}

// installed returns the path from dir to the nearest of these programs, or "".
// It follows links out of the workspace, as virtual environments and package stores have them.
func (p *Project) installed(dir string, programs ...string) string {
	up := "./"
	for _, each := range upward(dir) {
		for _, program := range programs {
			if _, err := os.Stat(p.ws.Abs(path.Join(each, program))); err == nil {
				return up + program
			}
		}
		up = strings.TrimPrefix(up, "./") + "../"
	}
	return ""
}

// BuiltBefore reports whether Cargo has a target folder for the package in dir.
func (p *Project) BuiltBefore(dir string) bool { return p.nearest(dir, "target/CACHEDIR.TAG") != "" }
