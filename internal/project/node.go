package project

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tailscale/hujson"
	"mvdan.cc/sh/v3/shell"
)

// Script returns the gate that runs a script of package.json with the package's manager.
func (pkg Package) Script(name string) (Gate, error) {
	if pkg.Problem != nil {
		return Gate{}, pkg.Problem
	}
	if _, declared := pkg.Scripts[name]; !declared || strings.HasPrefix(name, "-") {
		return Gate{}, fmt.Errorf("%s declares no script %q; it has %q", pkg.file("package.json"), name, slices.Sorted(maps.Keys(pkg.Scripts)))
	}
	return Gate{Package: pkg, Program: []string{pkg.Manager, "run", name}}, nil
}

func (p *Project) scriptGates(pkg Package) []Gate {
	return namedGates(func(kind Kind, name string) (Gate, bool) {
		gate, err := pkg.Script(name)
		gate.Kind = kind
		if kind == Test && err == nil {
			gate = p.withRunner(pkg, gate, pkg.Scripts[name])
		}
		// npm init writes a test script that only fails.
		return gate, err == nil && !strings.Contains(pkg.Scripts[name], "no test specified")
	})
}

// withRunner names the runner of a test script, if options can reach it.
func (p *Project) withRunner(pkg Package, gate Gate, script string) Gate {
	steps := strings.Split(script, "&&")
	last := steps[len(steps)-1]
	words, err := shell.Fields(last, func(string) string { return "" })
	if err != nil || len(words) == 0 {
		return gate
	}
	calls := func(names ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(names, path.Base(word)) })
	}
	switch {
	case calls("turbo", "nx", "lerna", "pnpm", "concurrently"):
	case calls("vitest"):
		gate.Tool = Vitest
	case calls("jest", "jest.js"), calls("react-scripts") && calls("test"):
		gate.Tool = Jest
	case words[0] == "node" && slices.Contains(words, "--test") && len(steps) == 1 && !strings.Contains(script, "$") && pkg.Scripts["pretest"] == "":
		return p.nodeTestGate(pkg, words)
	}
	return gate
}

// nodeTestGate starts node itself, since node takes no options after a script's files.
func (p *Project) nodeTestGate(pkg Package, words []string) Gate {
	gate := pkg.gate(Test, NodeTest, "")
	takesValue := []string{"--import", "--require", "-r", "--loader", "--env-file", "--conditions", "--test-timeout", "--test-concurrency"}
	for i, word := range words {
		switch {
		case strings.HasPrefix(word, "--test-reporter"), i > 0 && strings.HasPrefix(words[i-1], "--test-reporter") && !strings.Contains(words[i-1], "="):
		case i == 0 || strings.HasPrefix(word, "-") || slices.Contains(takesValue, words[i-1]):
			gate.Program = append(gate.Program, word)
		default:
			gate.Targets = append(gate.Targets, p.expand(pkg, word)...)
		}
	}
	return gate
}

// expand does a shell's work on a glob.
func (p *Project) expand(pkg Package, word string) (files []string) {
	for _, file := range p.below(pkg.Dir) {
		if matched, _ := doublestar.Match(pkg.file(word), file.Path); matched {
			files = append(files, "./"+strings.TrimPrefix(file.Path, pkg.Dir+"/"))
		}
	}
	if files == nil {
		return []string{word}
	}
	return files
}

func (p *Project) nodeGates(pkg Package) (gates []Gate) {
	if tsc := p.nodeProgram(pkg, "tsc", "typescript"); tsc != "" {
		for _, config := range p.tsconfigs(pkg) {
			gate := pkg.gate(Types, TSC, tsc+" --noEmit")
			gate.Program = append(gate.Program, "-p", config)
			gates = append(gates, gate)
		}
	}
	configs := strings.Fields(`eslint.config.js eslint.config.mjs eslint.config.cjs eslint.config.ts eslint.config.mts
		.eslintrc .eslintrc.js .eslintrc.cjs .eslintrc.json .eslintrc.yml .eslintrc.yaml`)
	if eslint := p.nodeProgram(pkg, "eslint", "eslint"); eslint != "" && p.nearest(pkg.Dir, configs...) != "" {
		gates = append(gates, pkg.gate(Lint, ESLint, eslint, "."))
	}
	for _, runner := range []Tool{Vitest, Jest} {
		if program := p.nodeProgram(pkg, string(runner), string(runner)); program != "" && p.dependsOn(pkg, string(runner)) {
			return append(gates, pkg.gate(Test, runner, program))
		}
	}
	if p.TestFiles(pkg, pkg.Dir) != nil {
		gates = append(gates, pkg.gate(Test, NodeTest, "node --test"))
	}
	return gates
}

// nodeProgram says how to start a dependency's program without ever fetching it, or returns "".
func (p *Project) nodeProgram(pkg Package, program, dependency string) string {
	if local := p.installed(pkg.Dir, "node_modules/.bin/"+program); local != "" {
		return local
	}
	switch declared := p.dependsOn(pkg, dependency); {
	case declared && pkg.Manager == "yarn": // Plug'n'Play has no node_modules
		return "yarn run " + program
	case declared || p.onPath(program):
		return program
	}
	return ""
}

// dependsOn also counts the dependencies of a monorepo's root.
func (p *Project) dependsOn(pkg Package, name string) bool {
	return slices.ContainsFunc(upward(pkg.Dir), func(dir string) bool {
		return slices.ContainsFunc(p.byDir[dir], func(outer Package) bool { return slices.Contains(outer.Dependencies, name) })
	})
}

// tsconfigs returns the configurations to check. One that only refers to others
// covers no file, and tsc would pass it whatever the code is like.
func (p *Project) tsconfigs(pkg Package) (configs []string) {
	if !p.Has(pkg.file("tsconfig.json")) {
		return nil
	}
	var config struct {
		Files, Include []string
		References     []struct{ Path string }
	}
	if data, err := hujson.Standardize([]byte(p.Text(pkg.file("tsconfig.json")))); err == nil {
		_ = json.Unmarshal(data, &config) // tsc says what is wrong with it
	}
	refersOnly := len(config.References) > 0 && (config.Files != nil || config.Include != nil) && len(config.Files)+len(config.Include) == 0
	if !refersOnly {
		return []string{"tsconfig.json"}
	}
	for _, reference := range config.References {
		configs = append(configs, "./"+path.Clean(reference.Path))
	}
	return configs
}
